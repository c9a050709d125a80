#include "engine/history/select.hpp"

#include "engine/core/error.hpp"
#include "engine/core/names.hpp"

namespace opbench::engine {
namespace {

void require_among(const char* what, const std::string& name, const std::set<std::string>& names) {
  if (names.contains(name)) return;
  throw InputError(unknown(what, name, std::vector(names.begin(), names.end())));
}

}  // namespace

std::vector<Analysis> analyses_for(std::vector<History> histories, const Results& results,
                                   double max_slowdown) {
  std::set<std::string_view> machines;
  for (const Result& r : results.results)
    machines.insert(home_of(r, results.contexts.at(r.context)));
  std::vector<Analysis> analyses;
  for (History& history : histories) {
    if (!machines.contains(history.machine)) continue;
    analyses.push_back(analyse(std::move(history), max_slowdown));
  }
  return analyses;
}

std::vector<Analysis> analyses_of(std::vector<History> histories, const std::string& file,
                                  const std::string& machine, double max_slowdown) {
  if (histories.empty()) {
    throw InputError(file + ": this history has no runs; `history add` adds them");
  }
  std::set<std::string> machines;
  std::vector<Analysis> analyses;
  for (History& history : histories) {
    machines.insert(history.machine);
    if (!machine.empty() && history.machine != machine) continue;
    analyses.push_back(analyse(std::move(history), max_slowdown));
  }
  if (!machine.empty()) require_among("machine", machine, machines);
  return analyses;
}

std::vector<SelectedSeries> select_series(std::span<const Analysis> analyses,
                                          const Results& results) {
  std::set<SeriesKey> named;
  for (const Result& result : results.results) {
    named.insert({home_of(result, results.contexts.at(result.context)), result.id, result.backend});
  }
  std::vector<SelectedSeries> all;
  for (const Analysis& analysis : analyses) {
    const History& history = analysis.history;
    SelectedSeries chosen{history};
    for (std::size_t r = 0; r < history.records.size(); ++r) {
      const Record& record = history.records[r];
      if (named.contains({history.machine, record.id, record.backend}))
        chosen.cases.push_back({record, analysis.series[r]});
    }
    if (!chosen.cases.empty()) all.push_back(std::move(chosen));
  }
  return all;
}

std::vector<SelectedSeries> select_series(std::span<const Analysis> analyses,
                                          const std::string& file, const Selection& selection,
                                          std::span<const std::string> backends) {
  std::vector<Selectable> items;
  std::vector<std::pair<const Analysis*, std::size_t>> places;
  std::set<std::string> known;
  std::set<std::string> wanted;
  for (const std::string& name : backends) wanted.insert(lower(name));
  for (const Analysis& analysis : analyses) {
    for (std::size_t i = 0; i < analysis.history.records.size(); ++i) {
      const Record& r = analysis.history.records[i];
      if (!was_ever_run(r)) continue;
      const std::string name = lower(r.backend);
      known.insert({name, without_knobs(name)});
      if (!wanted.empty() && !wanted.contains(name) && !wanted.contains(without_knobs(name))) {
        continue;
      }
      items.push_back({r.id, r.op, r.dtype, r.device, r.pass, r.tags});
      places.emplace_back(&analysis, i);
    }
  }
  for (const std::string& name : wanted) require_among("back end", name, known);
  if (items.empty()) throw InputError(file + ": every case in it was skipped");
  std::vector<SelectedSeries> all;
  for (const std::size_t index : select(items, selection)) {
    const auto [analysis, record] = places[index];
    if (all.empty() || &all.back().history != &analysis->history)
      all.push_back({analysis->history});
    all.back().cases.push_back({analysis->history.records[record], analysis->series[record]});
  }
  return all;
}

}  // namespace opbench::engine
