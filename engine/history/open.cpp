#include "engine/history/open.hpp"

#include <algorithm>
#include <array>

namespace opbench::engine {

std::vector<OpenRegression> open_in(const SelectedSeries& chosen) {
  std::vector<OpenRegression> all;
  for (const std::size_t r : chosen.records) {
    for (const Regression& regression : chosen.analysis->series[r].open) {
      all.push_back({&chosen.analysis->history.records[r], &regression});
    }
  }
  std::ranges::stable_sort(all, std::greater(), [](const OpenRegression& open) {
    return std::pair(open.regression->ratio == 0, open.regression->ratio);
  });
  return all;
}

std::vector<std::vector<OpenRegression>> shared_steps(std::span<const OpenRegression> open) {
  std::map<std::pair<std::uint32_t, std::string>, std::vector<OpenRegression>> groups;
  for (const OpenRegression& one : open) {
    if (one.regression->shared) groups[{one.regression->began, one.record->backend}].push_back(one);
  }
  std::vector<std::vector<OpenRegression>> steps;
  steps.reserve(groups.size());
  for (auto& [key, members] : groups) steps.push_back(std::move(members));
  return steps;
}

AcceptedStep to_store(const History& history, const Record& record, const Acceptance& acceptance) {
  return {.series = {history.machine, record.id, record.backend},
          .began = history.sweeps[acceptance.began].number,
          .through = history.sweeps[acceptance.through].number,
          .ratio = acceptance.ratio};
}

std::vector<AcceptedStep> accept_latest(const SelectedSeries& chosen) {
  const History& history = chosen.analysis->history;
  std::vector<AcceptedStep> steps;
  for (const std::size_t r : chosen.records) {
    const Series& series = chosen.analysis->series[r];
    const Record& record = history.records[r];
    for (const Regression& open : series.open) {
      steps.push_back(to_store(history, record, open.to_accept));
    }
    if (series.unproven) steps.push_back(to_store(history, record, *series.unproven));
  }
  return steps;
}

std::string name_of(Regression::Kind kind) {
  return std::array{"step", "drift", "broken", "missing"}.at(static_cast<std::size_t>(kind));
}

}  // namespace opbench::engine
