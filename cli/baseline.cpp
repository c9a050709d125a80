#include "cli/baseline.hpp"

#include <algorithm>

#include "cli/options.hpp"
#include "cli/stored.hpp"
#include "engine/gate/findings.hpp"

namespace opbench::cli {

using namespace engine;

Baseline whole_baseline(const Options& options) {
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

std::optional<Baseline> baseline_of(const Options& options) {
  if (options.baseline.empty()) return {};
  Baseline baseline = whole_baseline(options);
  const std::vector<Result>& entries = baseline.results.results;
  baseline.expected = matching(selectable(entries), options.selection);
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (!names_backend(options, entries[i])) baseline.expected[i] = false;
  }
  return baseline;
}

void compare_stored(Results& sweep, const Baseline& baseline, const Options& options,
                    Purpose purpose) {
  forget_baseline(sweep);
  for (Context& context : sweep.contexts) context.settings.erase(paired_limit);
  require_comparable(baseline, sweep);
  // Every case tells of the shift, whichever of them are shown.
  judge(sweep, baseline);
  add_missing(sweep, baseline);
  keep_selected(sweep, options.selection);
  require_backends(options, {&sweep});
  std::erase_if(sweep.results, [&](const Result& r) { return !names_backend(options, r); });
  if (purpose == Purpose::gate) require_intervals(baseline, sweep);
}

}  // namespace opbench::cli
