// Intervals, and what an op's definition must say for them to be followed through it.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <opbench/views.hpp>
#include <vector>

namespace opbench::fusion {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// Both ends are values of the element's dtype, or both are NaN. Only the whole line admits both
/// numbers and NaN.
struct Interval {
  double low;
  double high;

  bool is_nan() const { return std::isnan(low); }
  bool is_point() const { return !(low < high); }
  bool is_anything() const { return low == -infinity && high == infinity; }
  bool is_finite() const { return std::isfinite(low) && std::isfinite(high); }
  bool contains(double x) const { return low <= x && x <= high; }
};

inline constexpr Interval anything{-infinity, infinity};

inline Interval hull(Interval a, Interval b) {
  if (a.is_nan() != b.is_nan()) return anything;
  return {std::min(a.low, b.low), std::max(a.high, b.high)};
}

/// An interval for each of an op's inputs.
using Box = std::span<const Interval>;

/// A turning point, jump or pole. At `at`, and whole periods away from it up to `last`, an op of
/// one input reaches these values.
struct CriticalPoint {
  double at;
  Interval values;
  double period = 0;
  double last = infinity;
};

/// Where an op has extremes other than at the corners of a box and at zero. Most have none.
struct Extremes {
  std::vector<CriticalPoint> points{};
  /// Widens `y`, the hull of the samples in a box that is not a point.
  Interval (*widen)(Box x, Interval y) = nullptr;
  /// The op promises nothing where its first input is below this.
  double (*lowest_input)(const Problem&) = nullptr;
};

}  // namespace opbench::fusion
