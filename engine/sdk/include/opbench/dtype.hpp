// Element types, and the devices and passes that a kernel is registered for.
#pragma once

#include <opbench/abi.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <opbench/narrow_floats.hpp>
#include <stdexcept>
#include <type_traits>

namespace opbench {

enum class Device : std::uint8_t { cpu = OPBENCH_CPU, cuda };
enum class Pass : std::uint8_t { forward = OPBENCH_FORWARD, backward, compile };
enum class DType : std::uint8_t {
  f16 = OPBENCH_F16,
  bf16,
  f32,
  f64,
  i8,
  u8,
  i32,
  i64,
  boolean,
  f8e4m3,
  f8e5m2,
  f8e8m0,
  i4x2,
  f4x2
};
using enum Device;
using enum DType;

/// A set of dtypes: `f32 | f64`.
struct DTypes {
  std::uint32_t bits = 0;

  constexpr DTypes() = default;
  constexpr DTypes(DType dtype) : bits(OPBENCH_DTYPE_BIT(static_cast<unsigned>(dtype))) {}
  constexpr explicit DTypes(std::uint32_t mask) : bits(mask) {}
  constexpr bool contains(DType dtype) const { return (bits & DTypes(dtype).bits) != 0; }
};
constexpr DTypes operator|(DTypes a, DTypes b) { return DTypes(a.bits | b.bits); }
constexpr DTypes operator|(DType a, DType b) { return DTypes(a) | DTypes(b); }

/// The floating dtypes that arithmetic is done in, and that have gradients.
inline constexpr DTypes floats = f16 | bf16 | f32 | f64;
inline constexpr DTypes integers = i8 | u8 | i32 | i64;
inline constexpr DTypes fp8 = f8e4m3 | f8e5m2;
/// An element is a byte of two values, so a shape's last size is half their number.
inline constexpr DTypes nibble_pairs = i4x2 | f4x2;

/// Whether an element is one floating-point number.
constexpr bool is_floating(DType dtype) { return (floats | fp8 | f8e8m0).contains(dtype); }

/// Calls `f` with a zero of the C++ type that stores `dtype`.
template <class F>
constexpr decltype(auto) with_type(DType dtype, F&& f) {
  switch (dtype) {
    case f16: return f(Half{});
    case bf16: return f(BFloat16{});
    case f32: return f(float{});
    case f64: return f(double{});
    case i8: return f(std::int8_t{});
    case u8:
    case i4x2:
    case f4x2: return f(std::uint8_t{});
    case i32: return f(std::int32_t{});
    case i64: return f(std::int64_t{});
    case boolean: return f(bool{});
    default: throw std::logic_error("an 8-bit float needs with_any_type");
  }
}

/// The same, and for the 8-bit floats too.
template <class F>
constexpr decltype(auto) with_any_type(DType dtype, F&& f) {
  switch (dtype) {
    case f8e4m3: return f(Float8E4M3{});
    case f8e5m2: return f(Float8E5M2{});
    case f8e8m0: return f(Float8E8M0{});
    default: return with_type(dtype, f);
  }
}

template <class T>
inline constexpr DType dtype_of = [] {
  DType dtype = f16;
  while (!with_any_type(dtype, [](auto zero) { return std::is_same_v<decltype(zero), T>; })) {
    if (dtype == f4x2) throw "no dtype is stored as this type";
    dtype = static_cast<DType>(static_cast<int>(dtype) + 1);
  }
  return dtype;
}();

constexpr std::size_t size_of(DType dtype) {
  return with_any_type(dtype, [](auto zero) { return sizeof(zero); });
}

/// The exact value of any element.
template <class T>
long double widen(T value) {
  if constexpr (std::is_class_v<T>) {
    return static_cast<float>(value);
  } else {
    return static_cast<long double>(value);
  }
}

}  // namespace opbench
