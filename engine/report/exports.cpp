#include "engine/report/exports.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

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
  std::map<std::string_view, Sources> varieties;
  for (const Result& r : results.results) {
    Sources& variety = varieties[r.id];
    variety.backends.insert(r.backend);
    variety.machines.insert(results.contexts.at(r.context).machine);
  }
  std::vector<NamedEntry> entries;
  entries.reserve(results.results.size());
  for (const Result& r : results.results) {
    const Sources& variety = varieties.at(r.id);
    std::string name = r.id;
    if (variety.backends.size() > 1) name += "/backend:" + r.backend;
    if (variety.machines.size() > 1) name += "/machine:" + results.contexts[r.context].machine;
    entries.push_back({&r, printable(name)});
  }
  return entries;
}

std::string backend_with_marks(const Result& r) {
  std::vector<std::string> marks(r.flags.begin(), r.flags.end());
  if (r.status != Status::ok) marks.insert(marks.begin(), name_of(r.status));
  return printable(marks.empty() ? r.backend
                                 : fmt::format("{} ({})", r.backend, fmt::join(marks, ", ")));
}

bool has_finite_time(const Result& r) { return r.timing && std::isfinite(r.timing->time_ns); }

}  // namespace opbench::engine
