#include "cli/baseline.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "cli/files.hpp"
#include "cli/options.hpp"
#include "cli/stored.hpp"
#include "engine/report/text.hpp"
#include "engine/result/json.hpp"

namespace opbench::cli {
namespace {

using namespace engine;

Standard whole_standard(const Options& options) {
  refuse_to_replace({&options.baseline, 1}, options.outputs);
  return {.name = options.baseline.string(),
          .results = read_timed(options.baseline),
          .max_slowdown = options.max_slowdown.value_or(default_max_slowdown),
          .any_machine = options.any_machine};
}

std::string what_tripped(const Result& r) {
  const Change& change = r.baseline.value();
  if (!change.ratio)
    return fmt::format("{} is {} on {}: {}", r.id, name_of(change.verdict), r.backend, r.reason);
  return fmt::format("{} is {:.1f}% slower on {} than in {}", r.id, 100 * (*change.ratio - 1),
                     r.backend, change.to);
}

}  // namespace

Group gate_options(Options& options, bool with_baseline) {
  Group group{"Gate",
              {option("--max-slowdown", quantity::share, options.max_slowdown,
                      "Fail if slower by more than this; 5% against a baseline"),
               flag_option("--any-machine", options.any_machine,
                           "Compare with another machine's baseline")}};
  if (with_baseline) {
    group.options.insert(group.options.begin(), option("--baseline", "FILE", options.baseline,
                                                       "Compare with these stored results"));
  }
  return group;
}

std::optional<Standard> standard_of(const Options& options) {
  if (options.baseline.empty()) return {};
  Standard standard = whole_standard(options);
  const std::vector<Result>& entries = standard.results.results;
  standard.expected = matching(selectable(entries), options.selection);
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (!names_backend(options, entries[i])) standard.expected[i] = false;
  }
  return standard;
}

void compare_stored(Results& sweep, const Options& options) {
  const Standard standard = whole_standard(options);
  forget_baseline(sweep);
  require_comparable(standard, sweep);
  // Every case tells of the shift, whichever of them are shown.
  judge(sweep, standard);
  add_missing(sweep, standard);
  keep_selected(sweep, options.selection);
  require_backends(options, {&sweep});
  std::erase_if(sweep.results, [&](const Result& r) { return !names_backend(options, r); });
}

bool passes_baseline(const Results& sweep) {
  constexpr std::size_t most_shown = 20;
  std::size_t count = 0;
  for (const Result* result : worst_first(sweep)) {
    if (trips(*result) && ++count <= most_shown)
      spdlog::error("{}", printable(what_tripped(*result)));
  }
  if (count > 0) {
    spdlog::error("the baseline's gate tripped on {}; `opbench accept` takes in what is intended",
                  counted(count, "result"));
  }
  return count == 0;
}

}  // namespace opbench::cli
