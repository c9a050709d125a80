// `opbench report`: stored results in any format.
#include <spdlog/spdlog.h>

#include "cli/history_db.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/stored.hpp"

namespace opbench::cli {
namespace {

Exit report(const Options& options) {
  Outputs outputs(options);
  auto [results, origins] =
      read_stored(options.paths,
                  options.baseline.empty() && options.db.empty() ? Times::optional : Times::needed);
  if (options.baseline.empty()) {
    hold_pairs_to(results, options.max_slowdown, !options.db.empty());
    keep_selected(results, options.selection);
  } else {
    judge_stored(results, whole_baseline(options), options.selection, options.backends);
  }
  outputs.set_origins(std::move(origins));
  SweepHistory history(options, engine::Store::Use::read);
  engine::GatePolicy policy;
  history.consult(results, policy);
  outputs.set_trends(history.trends());

  results.findings = findings_of(results, policy);
  std::set<std::string> failed;
  for (const std::string& cause : outputs.save(results, failed)) spdlog::error("{}", cause);
  if (outputs.wants_print()) outputs.print(results);
  return failed.empty() ? all_well : trouble;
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
