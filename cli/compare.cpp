// `opbench compare`: a stored sweep against a baseline.
#include <future>

#include "cli/options.hpp"
#include "cli/stored.hpp"
#include "cli/verdict.hpp"
#include "engine/report/formats.hpp"

namespace opbench::cli {
namespace {

constexpr engine::Format comparison_table{"table", ".txt", engine::write_comparison_text};
constexpr engine::Format comparison_json{"json", ".json", engine::write_comparison_json};

Exit compare(const Options& options) {
  Outputs outputs(options);
  outputs.substitute(comparison_table);
  outputs.substitute(comparison_json);
  auto reading = std::async(std::launch::async, [&] { return whole_baseline(options); });
  Stored sweep = read_stored(options.paths);
  const engine::Baseline baseline = reading.get();
  judge_stored(sweep.results, baseline, options.selection, options.backends);
  require_intervals(baseline, sweep.results);
  outputs.set_origins(std::move(sweep.origins));
  return deliver(sweep.results, {}, outputs).status;
}

}  // namespace

Command compare_command(Options& options) {
  return {
      .name = "compare",
      .summary = "Compare stored results with a baseline, as a gate",
      .examples = {"opbench compare baseline.json tonight.json",
                   "opbench compare baseline.json tonight.json --op 'conv*' -o changes.html"},
      .groups = {{"Arguments",
                  {required(option("baseline", "FILE", options.baseline, "The earlier results")),
                   required(option("results", "FILE", options.paths,
                                   "The later ones, or their shards"))}},
                 stored_selection_options(options),
                 gate_options(options, false),
                 output_options(options)},
      .run = [&] { return compare(options); }};
}

}  // namespace opbench::cli
