#include "cli/baseline.hpp"

#include "cli/options.hpp"
#include "engine/result/json.hpp"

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
  expect_only(baseline, options.selection, options.backends);
  return baseline;
}

}  // namespace opbench::cli
