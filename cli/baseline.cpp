#include "cli/baseline.hpp"

#include <algorithm>

#include "cli/options.hpp"
#include "cli/stored.hpp"
#include "engine/gate/findings.hpp"

namespace opbench::cli {

using namespace engine;

Standard whole_standard(const Options& options) {
  return {.name = options.baseline.string(),
          .results = read_timed(options.baseline),
          .max_slowdown = options.max_slowdown.value_or(default_max_slowdown),
          .any_machine = options.any_machine};
}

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

void compare_stored(Results& sweep, const Standard& standard, const Options& options,
                    Purpose purpose) {
  forget_baseline(sweep);
  for (Context& context : sweep.contexts) context.settings.erase(paired_limit);
  require_comparable(standard, sweep);
  // Every case tells of the shift, whichever of them are shown.
  judge(sweep, standard);
  add_missing(sweep, standard);
  keep_selected(sweep, options.selection);
  require_backends(options, {&sweep});
  std::erase_if(sweep.results, [&](const Result& r) { return !names_backend(options, r); });
  if (purpose == Purpose::gate) require_intervals(standard, sweep);
}

}  // namespace opbench::cli
