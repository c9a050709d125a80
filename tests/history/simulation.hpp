// Made-up histories.
#pragma once

#include <cmath>
#include <functional>
#include <numbers>

#include "engine/core/random.hpp"
#include "engine/history/analysis.hpp"

namespace opbench::engine::simulation {

inline double normal(Random& random) {
  const double radius = std::sqrt(-2 * std::log(1 - random.unit()));
  return radius * std::cos(2 * std::numbers::pi * random.unit());
}

/// `log_time` gives the logarithm of a case's time on a night, over 100 µs.
inline History nights(std::size_t cases, std::uint32_t count,
                      const std::function<double(std::size_t, std::uint32_t)>& log_time) {
  History history{.machine = "made-up"};
  for (std::uint32_t sweep = 0; sweep < count; ++sweep)
    history.sweeps.push_back({sweep + 1, "", ""});
  for (std::size_t c = 0; c < cases; ++c) {
    Record record{.id = "op/" + std::to_string(c) + "/f32/cpu", .backend = "eigen", .op = "op"};
    for (std::uint32_t sweep = 0; sweep < count; ++sweep) {
      record.measurements.push_back(
          {.sweep = sweep, .time_ns = static_cast<float>(1e5 * std::exp(log_time(c, sweep)))});
    }
    history.records.push_back(std::move(record));
  }
  return history;
}

/// From night `first` on; the whole ratio is reached after `length` nights.
inline void slow_down(Record& record, std::uint32_t first, double ratio, double length = 1) {
  for (Measurement& m : record.measurements) {
    if (m.sweep < first) continue;
    const double factor = std::pow(ratio, std::min((m.sweep - first + 1) / length, 1.0));
    m.time_ns = static_cast<float>(m.time_ns * factor);
    m.high_ns = static_cast<float>(m.high_ns * factor);
  }
}

inline std::size_t count_open(const Analysis& analysis) {
  std::size_t count = 0;
  for (const Series& series : analysis.series) count += series.open.size();
  return count;
}

}  // namespace opbench::engine::simulation
