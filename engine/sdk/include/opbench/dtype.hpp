// Element types, and the devices and passes that a kernel is registered for.
#pragma once

#include <opbench/abi.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <type_traits>

namespace opbench {

enum class Device : std::uint8_t { cpu = OPBENCH_CPU, cuda };
enum class Pass : std::uint8_t { forward = OPBENCH_FORWARD, backward, compile };
enum class DType : std::uint8_t { f16 = OPBENCH_F16, bf16, f32, f64, i8, u8, i32, i64, boolean };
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

inline constexpr DTypes floats = f16 | bf16 | f32 | f64;
inline constexpr DTypes integers = i8 | u8 | i32 | i64;

/// Storage for f16. Conversion from float rounds to nearest, ties to even.
struct Half {
  std::uint16_t bits;

  Half() = default;
  explicit Half(float value) {
    const float size = std::fabs(value);
    const auto word = std::bit_cast<std::uint32_t>(size);
    std::uint32_t magnitude = 0;
    if (std::isnan(value)) {
      magnitude = 0x7e00;
    } else if (size >= 65520.0F) {
      magnitude = 0x7c00;
    } else if (size < 0x1p-14F) {  // Floats near 0.5 are as far apart as f16's denormals.
      magnitude = std::bit_cast<std::uint32_t>(size + 0.5F) - std::bit_cast<std::uint32_t>(0.5F);
    } else {
      magnitude = (word - (112U << 23) + 0xfff + ((word >> 13) & 1)) >> 13;
    }
    bits = static_cast<std::uint16_t>(magnitude | (std::signbit(value) ? 0x8000 : 0));
  }
  explicit operator float() const {
    const std::uint32_t magnitude = bits & 0x7fffU;
    const float size = magnitude < 0x400    ? static_cast<float>(magnitude) * 0x1p-24F
                       : magnitude < 0x7c00 ? std::bit_cast<float>((magnitude << 13) + (112U << 23))
                                            : std::bit_cast<float>((magnitude << 13) | 0x7f800000U);
    return (bits & 0x8000) != 0 ? -size : size;
  }
};

/// Storage for bf16. Conversion from float rounds to nearest, ties to even.
struct BFloat16 {
  std::uint16_t bits;

  BFloat16() = default;
  explicit BFloat16(float value) {
    const auto word = std::bit_cast<std::uint32_t>(value);
    bits = static_cast<std::uint16_t>(
        std::isnan(value) ? 0x7fc0 : (word + 0x7fff + ((word >> 16) & 1)) >> 16);
  }
  explicit operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }
};

/// Calls `f` with a zero of the C++ type that stores `dtype`.
template <class F>
constexpr decltype(auto) with_type(DType dtype, F&& f) {
  switch (dtype) {
    case f16: return f(Half{});
    case bf16: return f(BFloat16{});
    case f32: return f(float{});
    case f64: return f(double{});
    case i8: return f(std::int8_t{});
    case u8: return f(std::uint8_t{});
    case i32: return f(std::int32_t{});
    case i64: return f(std::int64_t{});
    case boolean: break;
  }
  return f(bool{});
}

template <class T>
inline constexpr DType dtype_of = [] {
  DType dtype = f16;
  while (!with_type(dtype, [](auto zero) { return std::is_same_v<decltype(zero), T>; })) {
    if (dtype == boolean) throw "no dtype is stored as this type";
    dtype = static_cast<DType>(static_cast<int>(dtype) + 1);
  }
  return dtype;
}();

constexpr std::size_t size_of(DType dtype) {
  return with_type(dtype, [](auto zero) { return sizeof(zero); });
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
