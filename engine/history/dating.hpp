// When a series changed, by two-phase regression (Quandt, 1958; Hinkley, 1969).
#pragma once

#include <cstddef>
#include <span>

namespace opbench::engine {

/// The best fit to one stretch of a series.
struct Rise {
  std::size_t first = 0;  ///< The first value that is off the old level.
  double size = 0;        ///< How far the fit has moved by the last value.
  bool gradual = false;
};

/// The series is flat, and then either jumps to another level or climbs in a line. Returns the
/// rise of either kind that leaves the least squared error. There must be two values.
Rise best_rise(std::span<const double> values);

}  // namespace opbench::engine
