// What a history has to say of the cases in a report.
#include <algorithm>
#include <cmath>

#include "engine/history/analysis.hpp"

namespace opbench::engine {

Trends trends_of(std::span<const SelectedSeries> chosen) {
  Trends trends;
  for (const auto& [analysis, records] : chosen) {
    const History& history = analysis->history;
    const auto offset = static_cast<std::uint32_t>(trends.sweeps.size());
    trends.sweeps.insert(trends.sweeps.end(), history.sweeps.begin(), history.sweeps.end());
    for (const std::size_t r : records) {
      const Record& record = history.records[r];
      const Series& series = analysis->series[r];
      Trend trend;
      for (std::size_t i = 0; i < record.measurements.size(); ++i) {
        const Measurement& m = record.measurements[i];
        if (m.status == Status::skipped) continue;
        trend.points.push_back(
            {offset + m.sweep, m.status == Status::ok ? m.time_ns : NAN, series.levels_ns[i]});
      }
      if (trend.points.empty()) continue;
      for (const ChangePoint& change : series.changes) {
        const auto at =
            std::ranges::lower_bound(trend.points, offset + change.began, {}, &Point::sweep);
        trend.steps.push_back({.sweep = at->sweep,
                               .ratio = change.ratio,
                               .drift = change.ended > change.began,
                               .open = change.state == ChangePoint::State::open});
      }
      for (const Regression& open : series.open) {
        if (open.kind == Regression::Kind::missing) trend.missing_since = offset + open.began;
      }
      trends.series[{history.machine, record.id, record.backend}] = std::move(trend);
    }
  }
  return trends;
}

}  // namespace opbench::engine
