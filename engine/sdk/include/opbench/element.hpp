// Single elements of any dtype: their precision and rounding.
#pragma once

#include <algorithm>
#include <cstring>
#include <limits>
#include <opbench/dtype.hpp>

namespace opbench {

struct FloatFormat {
  int digits;        ///< Of the significand, with its leading one.
  int min_exponent;  ///< Of the smallest normal number.
  int max_exponent;  ///< Of the first power of two that overflows.
  int top_nans = 0;  ///< How many of the codes just below that are NaN.

  /// The ends of the normal numbers.
  double least() const { return std::ldexp(1.0, min_exponent); }
  double greatest() const {
    return std::ldexp(2 - std::ldexp(1.0 + top_nans, 1 - digits), max_exponent - 1);
  }

  /// The gap between the numbers around `size`.
  double ulp(double size) const {
    const int exponent = static_cast<int>(std::bit_cast<std::uint64_t>(size) >> 52 & 0x7ff) - 1023;
    const int power = std::clamp(exponent, min_exponent, max_exponent - 1) - digits + 1;
    return std::bit_cast<double>(power >= -1022 ? static_cast<std::uint64_t>(power + 1023) << 52
                                                : std::uint64_t{1} << (power + 1074));
  }
};

constexpr FloatFormat format_of(DType dtype) {
  if (dtype == f16) return {11, -14, 16};
  if (dtype == bf16) return {8, -126, 128};
  if (dtype == f8e4m3) return {4, -6, 9, 1};
  if (dtype == f8e5m2) return {3, -14, 16};
  if (dtype == f8e8m0) return {1, -127, 128};
  return dtype == f32 ? FloatFormat{24, -126, 128} : FloatFormat{53, -1022, 1024};
}

/// The nearest element. Integers saturate.
template <class T, class Real>
  requires std::is_arithmetic_v<Real>
T narrow(Real value) {
  if constexpr (std::is_class_v<T>) {
    return T(static_cast<float>(value));
  } else if constexpr (std::is_integral_v<T>) {
    using Limits = std::numeric_limits<T>;
    if (value >= static_cast<Real>(Limits::max())) return Limits::max();
    return value > static_cast<Real>(Limits::min()) ? static_cast<T>(value) : Limits::min();
  } else {
    return static_cast<T>(value);
  }
}

inline long double rounded(DType dtype, long double value) {
  return with_any_type(dtype, [&]<class T>(T) { return widen(narrow<T>(value)); });
}

/// Calls `f` with a zero of the unsigned type that is as wide as `dtype`.
template <class F>
decltype(auto) with_word(DType dtype, F&& f) {
  switch (size_of(dtype)) {
    case 1: return f(std::uint8_t{});
    case 2: return f(std::uint16_t{});
    case 4: return f(std::uint32_t{});
    default: return f(std::uint64_t{});
  }
}

}  // namespace opbench
