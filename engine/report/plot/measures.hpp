// What a plot can show of a result.
#pragma once

#include "engine/report/plot/axes.hpp"

namespace opbench::engine::plot {

struct Reading {
  double value = 0;  ///< Finite, and above 0.
  std::optional<Interval> interval{};
};

struct Measure {
  enum class Kind : std::uint8_t { time, gflops, gbps, ratio, speedup };

  Kind kind;
  std::string_view name;
  std::string_view noun;   ///< For a heading.
  std::string_view title;  ///< For the axis. A time's unit and a ratio's back end go after it.
  bool higher_is_better;
  double log_from;        ///< Its axis is logarithmic once its values span this factor.
  std::string_view lack;  ///< What a timed result has that has no such figure.
};

std::span<const Measure> all_measures();
std::vector<std::string> measure_names();
/// Ignores letter case, and throws InputError with the choices.
const Measure& measure_named(std::string_view name);

struct Readings {
  const Measure* measure = nullptr;
  std::vector<std::optional<Reading>> of{};  ///< For each entry.
  /// The back end that most ratios are to. Those to another are left out, as they don't compare.
  std::string reference{};

  /// Of the axis, less any unit of time.
  std::string title() const;
  bool is_empty() const;
};

Readings readings_of(std::span<const Entry> entries, const Measure& measure);

/// Speed-up against threads, and otherwise the rate that the table shows, or else the time.
const Measure& usual_measure(std::span<const Entry> entries, const Axis& x);

}  // namespace opbench::engine::plot
