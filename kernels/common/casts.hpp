// Any cast is two: to one of three types, and from it. So no kernel is made for a pair of dtypes.
#pragma once

#include "kernels/common/dtypes.hpp"

namespace opbench {

inline constexpr DTypes cast_dtypes = every_dtype | fp8;

/// f32, f64 or i64. As in PyTorch, whatever becomes a float narrower than f32 is an f32 first.
constexpr DType cast_through(DType from, DType to) {
  if (!is_floating(from) && !is_floating(to)) return i64;
  if (from == f64) return to == f64 || !is_floating(to) ? f64 : f32;
  return to == f64 && (i32 | i64).contains(from) ? f64 : f32;
}

/// What has no i64 becomes the lowest one, as `long` defines it.
template <class Real>
constexpr std::int64_t to_i64(Real x) {
  return x > Real{-0x1p63} && x < Real{0x1p63} ? static_cast<std::int64_t>(x) : INT64_MIN;
}

}  // namespace opbench
