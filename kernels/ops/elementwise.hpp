// What the tables of elementwise ops have in common.
#pragma once

#include <array>
#include <limits>

#include "kernels/fusion/extremes.hpp"
#include "kernels/ops/domains.hpp"

namespace opbench::ops::elementwise {

using fusion::anything, fusion::Box, fusion::Extremes, fusion::infinity, fusion::Interval;

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

struct Range {
  double low;
  double high;
};

struct Bound {
  double wide;    ///< f32 and f64
  double narrow;  ///< f16 and bf16
  const char* summary;
  double on_gpu = wide;  ///< In place of `wide`, where CUDA's maths promises less.

  double in(DType dtype, Device device = cpu) const {
    if (!floats.contains(dtype)) return 0;
    if (is_narrow(dtype)) return narrow;
    return device == cpu ? wide : on_gpu;
  }
};

inline constexpr Bound exact{0, 0, "exact"};
inline constexpr Bound rounded{0.5, 0.5, "0.5 ulp: one correct rounding"};
inline constexpr Bound faithful{1, 1, "1 ulp: either neighbour of the true value"};
inline constexpr Bound library{4, 1,
                               "4 ulp, as vector maths libraries promise; 1 ulp in f16 and bf16"};
// CUDA's table counts from the correctly rounded result, which is half an ulp from the true one.
// Only tanf, powf and lgammaf reach our bounds there.
inline constexpr Bound library_at_its_worst{4, 1, "4 ulp, or 4.5 on a GPU; 1 ulp in f16 and bf16",
                                            4.5};

// A rounding adds up to 1 ulp to a result in another binade, and a library's 4 ulp up to 8.
// Autograd rounds every step of a derivative to the tensor's dtype, f16 and bf16 included.
inline constexpr Bound steps{4, 4, "4 ulp: four roundings"};
inline constexpr Bound chained{12, 4,
                               "12 ulp: a library function and three roundings; 4 in f16 and bf16"};
inline constexpr Bound compounded{
    20, 8, "20 ulp: a library function's error counts twice; 8 in f16 and bf16"};

inline Expected scaled(long double value, long double scale) {
  return {value, std::isfinite(scale) ? static_cast<double>(std::abs(scale)) : 0};
}

/// Autograd keeps the result and each step of a derivative in the tensor's dtype. A gradient whose
/// steps come near its greatest number proves nothing, and a slope below its normal ones may be 0.
inline Expected within_steps(DType dtype, Expected slope, long double result) {
  constexpr double near = 16;
  const FloatFormat format = format_of(dtype);
  const long double size = std::abs(slope.value);
  if (!(near * std::max(size, std::abs(result)) < format.greatest())) return left_out(slope.value);
  if (size < format.least())
    slope.scale = std::max(slope.scale, std::ldexp(format.least(), format.digits));
  return slope;
}

/// A generic function, in double and in long double. It may leave out the last argument, and may
/// return an `Expected` to state a scale.
template <class Last, std::size_t operands>
class Formula {
 public:
  template <class F>
  Formula(F /*stateless*/) : in_double_(call<F, double>), in_long_double_(call<F, long double>) {}

  using Operands = std::array<long double, operands>;

  Expected operator()(DType dtype, const Operands& x, const Last& last) const {
    return (dtype == f64 || dtype == i64 ? in_long_double_ : in_double_)(x, last);
  }

 private:
  template <class F, class T>
  static Expected call(const Operands& x, const Last& last) {
    return [&]<std::size_t... i>(std::index_sequence<i...>) {
      if constexpr (requires { F{}(static_cast<T>(x[i])...); }) {
        return expect(F{}(static_cast<T>(x[i])...));
      } else {
        return expect(F{}(static_cast<T>(x[i])..., last));
      }
    }(std::make_index_sequence<operands>());
  }
  static Expected expect(long double value) { return {value, 0}; }
  static Expected expect(Expected expected) { return expected; }

  Expected (*in_double_)(const Operands&, const Last&);
  Expected (*in_long_double_)(const Operands&, const Last&);
};

inline OpDefinition in_place_form(OpDefinition op) {
  op.name += '_';
  op.summary += ", in place";
  op.flags |= OPBENCH_OP_IN_PLACE;
  return op;
}

/// The type that kernels compute in, where the reference computes in T.
template <class T>
using Working = std::conditional_t<std::is_same_v<T, double>, float, double>;

/// Holds any product of two elements.
using Whole = __int128;

/// Integer arithmetic wraps, as in PyTorch.
inline Expected wrapped(DType dtype, Whole value) {
  return with_type(dtype, [&]<class T>(T) -> Expected {
    if constexpr (std::is_integral_v<T>) return {widen(static_cast<T>(value)), 0};
    return {};
  });
}

/// With any other, PyTorch would refuse an integer tensor or give a floating result.
inline void require_whole(const Problem& problem, const char* attribute, double value) {
  const bool fits = std::abs(value) <= 0x1p53 &&
                    wrapped(problem.dtype(), static_cast<Whole>(value)).value == value;
  require(fits, problem, "`", attribute, "` to be a whole number that the dtype holds");
}

}  // namespace opbench::ops::elementwise
