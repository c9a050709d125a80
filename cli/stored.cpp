#include "cli/stored.hpp"

#include <spdlog/spdlog.h>

#include "cli/options.hpp"
#include "engine/core/text.hpp"
#include "engine/machine/in_order.hpp"
#include "engine/result/json.hpp"
#include "engine/result/shards.hpp"
#include "engine/run/journal.hpp"

namespace opbench::cli {

using namespace engine;

Stored read_stored(std::span<const std::filesystem::path> files, Times times) {
  const auto read = [&](std::size_t i) -> Stored {
    const std::filesystem::path& file = files[i];
    if (is_journal(file)) return {read_journal(file), {}};
    Stored one{times == Times::needed ? read_timed(file) : read_results(file), {}};
    if (std::error_code absent; is_regular_file(file, absent)) {
      one.origins.assign(one.results.contexts.size(), {path_argument(file)});
    }
    return one;
  };
  Stored all;
  make_in_order(files.size(), read, [&](std::size_t i, Stored one) {
    if (const std::string gaps = gaps_in(one.results.contexts); !gaps.empty()) {
      spdlog::warn("{}", printable(files[i].string() + " is incomplete: " + gaps));
    }
    append(all.results, std::move(one.results));
    std::ranges::move(one.origins, std::back_inserter(all.origins));
    all.origins.resize(all.results.contexts.size());
  });
  return all;
}

double max_slowdown_of(const Options& options) {
  return options.max_slowdown.value_or(default_max_slowdown);
}

Baseline whole_baseline(const Options& options) {
  return {.name = options.baseline.string(),
          .results = read_timed(options.baseline),
          .max_slowdown = max_slowdown_of(options),
          .paired_slowdown = options.max_slowdown.value_or(default_paired_slowdown),
          .any_machine = options.any_machine};
}

Group gate_options(Options& options, bool with_baseline) {
  Group group{"Gate",
              {option("--max-slowdown", quantity::share, options.max_slowdown,
                      "Fail if slower by more; 5% against stored times, 2% against a build"),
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
