#include "engine/report/exports.hpp"

#include <cmath>

#include "engine/core/text.hpp"
#include "engine/result/json.hpp"

namespace opbench::engine {

std::vector<NamedEntry> named_entries(const Results& results) {
  struct Sources {
    std::set<std::string_view> backends;
    std::set<std::string_view> machines;
  };
  // Entries with no time count too, or one back end's failure would rename the other's entry.
  std::map<std::string_view, Sources> sources_by_id;
  for (const Result& r : results.results) {
    Sources& sources = sources_by_id[r.id];
    sources.backends.insert(r.backend);
    sources.machines.insert(results.contexts.at(r.context).machine);
  }
  std::vector<NamedEntry> entries;
  entries.reserve(results.results.size());
  for (const Result& r : results.results) {
    const Sources& sources = sources_by_id.at(r.id);
    std::string name = r.id;
    if (sources.backends.size() > 1) name += "/backend:" + r.backend;
    if (sources.machines.size() > 1) name += "/machine:" + results.contexts[r.context].machine;
    entries.push_back({&r, printable(name)});
  }
  return entries;
}

std::string backend_with_marks(const Result& r) {
  std::vector<std::string> marks(r.flags.begin(), r.flags.end());
  if (r.status != Status::ok) marks.insert(marks.begin(), name_of(r.status));
  return printable(marks.empty() ? r.backend : fmt::format("{} ({})", r.backend, joined(marks)));
}

bool has_finite_time(const Result& r) { return r.timing && std::isfinite(r.timing->time_ns); }

}  // namespace opbench::engine
