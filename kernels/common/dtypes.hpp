// Sets of dtypes, and `with_type` for a part of them, so that no other kernel is instantiated.
#pragma once

#include <opbench/element.hpp>
#include <opbench/views.hpp>

namespace opbench {

inline constexpr DTypes numeric = floats | integers;
inline constexpr DTypes every_dtype = numeric | boolean;

template <class F>
decltype(auto) with_float(DType dtype, F&& f) {
  switch (dtype) {
    case DType::f16: return f(Half{});
    case DType::bf16: return f(BFloat16{});
    case DType::f32: return f(float{});
    case DType::f64: return f(double{});
    default: throw Unsupported("the kernel takes floating dtypes only");
  }
}

/// A bool is a u8 that holds 0 or 1.
template <class F>
decltype(auto) with_integer(DType dtype, F&& f) {
  switch (dtype) {
    case DType::i8: return f(std::int8_t{});
    case DType::i32: return f(std::int32_t{});
    case DType::i64: return f(std::int64_t{});
    default: return f(std::uint8_t{});
  }
}

/// PyTorch rounds a threshold to the tensor's dtype before comparing with it.
inline double rounded_to(DType dtype, double value) {
  if (dtype == f64) return value;
  const auto single = static_cast<float>(value);
  if (dtype == f16) return static_cast<float>(Half(single));
  return dtype == bf16 ? static_cast<float>(BFloat16(single)) : single;
}

}  // namespace opbench
