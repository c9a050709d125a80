// `opbench report`: stored results in any format.
#include "cli/baseline.hpp"
#include "cli/history_db.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/stored.hpp"

namespace opbench::cli {
namespace {

Exit report(const Options& options) {
  refuse_to_replace(options.paths, options.outputs);
  Outputs outputs(options);
  Stored stored =
      read_stored(options.paths,
                  options.baseline.empty() && options.db.empty() ? Times::optional : Times::needed);
  if (options.baseline.empty()) {
    keep_selected(stored.results, options.selection);
  } else {
    compare_stored(stored.results, options);
  }
  outputs.set_origins(std::move(stored.origins));
  const std::optional<engine::Trends> trends = trends_for(stored.results, options);
  if (trends) outputs.set_trends(&*trends);
  const bool saved = outputs.save(stored.results);
  if (options.outputs.empty() || !options.format.empty()) outputs.print(stored.results);
  return saved ? all_well : trouble;
}

}  // namespace

Command report_command(Options& options) {
  return {
      .name = "report",
      .summary = "Write stored results in any format",
      .examples = {"opbench report results.json -o results.csv -o results.md"},
      .groups = {{"Arguments",
                  {required(option("results", "FILE", options.paths, "Result files or journals"))}},
                 selection_options(options),
                 gate_options(options, true),
                 {"History", {db_option(options, "Give the report each case's past runs")}},
                 output_options(options)},
      .run = [&] { return report(options); }};
}

}  // namespace opbench::cli
