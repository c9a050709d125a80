#include "engine/history/open.hpp"

#include <algorithm>
#include <array>

#include "engine/history/select.hpp"

namespace opbench::engine {

std::vector<OpenRegression> open_in(const SelectedSeries& chosen,
                                    std::optional<std::int64_t> began) {
  std::vector<OpenRegression> all;
  for (const auto& [record, series] : chosen.cases) {
    for (const Regression& regression : series.open) {
      if (began && chosen.history.sweeps[regression.began].number != *began) continue;
      all.push_back({&record, &regression});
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

std::vector<AcceptedStep> steps_to_accept(std::vector<History> histories, const Results& sweep,
                                          std::span<const AcceptedEntry> accepted,
                                          double max_slowdown) {
  const std::string started = std::ranges::max(sweep.contexts, {}, &Context::started).started;
  for (History& history : histories) {
    const auto later = std::ranges::upper_bound(history.sweeps, started, {}, &PastSweep::started);
    const auto count = static_cast<std::uint32_t>(later - history.sweeps.begin());
    history = until(std::move(history), count);
  }
  std::set<std::pair<std::string_view, std::string_view>> named;
  for (const AcceptedEntry& entry : accepted) named.emplace(entry.id, entry.backend);
  const std::vector<Analysis> analyses = analyses_for(std::move(histories), sweep, max_slowdown);
  std::vector<AcceptedStep> steps;
  for (const auto& [history, cases] : select_series(analyses, sweep)) {
    for (const auto& [record, series] : cases) {
      if (!named.contains({record.id, record.backend})) continue;
      for (const Regression& open : series.open)
        steps.push_back(to_store(history, record, open.to_accept));
      if (series.unproven) steps.push_back(to_store(history, record, *series.unproven));
    }
  }
  return steps;
}

std::string name_of(Regression::Kind kind) {
  return std::array{"step", "drift", "broken", "missing"}.at(static_cast<std::size_t>(kind));
}

}  // namespace opbench::engine
