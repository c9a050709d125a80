// What a history has to say of the cases in a report, with all of its machines' sweeps in one list.
#pragma once

#include "engine/history/analysis.hpp"

namespace opbench::engine {

struct Trend {
  const History& history;
  const Record& record;
  const Series& series;
  std::uint32_t first_sweep;  ///< Where its machine's sweeps begin in `Trends::sweeps`.
};

struct Trends {
  explicit Trends(std::span<const SelectedSeries> machines) {
    for (const auto& [history, cases] : machines) {
      const auto first = static_cast<std::uint32_t>(sweeps.size());
      sweeps.insert(sweeps.end(), history.sweeps.begin(), history.sweeps.end());
      for (const auto& [record, its] : cases) {
        if (!was_ever_run(record)) continue;
        series.emplace(SeriesKey{history.machine, record.id, record.backend},
                       Trend{history, record, its, first});
      }
    }
  }

  std::vector<PastSweep> sweeps;
  std::map<SeriesKey, Trend> series;
};

}  // namespace opbench::engine
