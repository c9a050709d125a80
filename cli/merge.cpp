// `opbench merge`: joins shards, and ends as their sweep would have in one piece.
#include "engine/result/merge.hpp"

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "cli/history_db.hpp"
#include "cli/options.hpp"
#include "cli/verdict.hpp"
#include "engine/core/text.hpp"
#include "engine/machine/in_order.hpp"
#include "engine/result/json.hpp"

namespace opbench::cli {
namespace {

using namespace engine;

Results read_and_merge(std::span<const std::filesystem::path> paths) {
  std::vector<NamedResults> files;
  files.reserve(paths.size());
  make_in_order(
      paths.size(), [&](std::size_t i) { return read_timed(paths[i]); },
      [&](std::size_t i, Results results) { files.push_back({paths[i], std::move(results)}); });
  return merge(std::move(files));
}

void warn_of_mixed_machines(std::span<const Context> sweep) {
  std::set<std::string> machines;
  for (const Context& context : sweep) machines.insert(printable(context.machine));
  if (machines.size() < 2) return;
  spdlog::warn(
      "the shards ran on different machines ({}); a case is compared only with its own machine's "
      "earlier times",
      fmt::join(machines, ", "));
}

Exit merge_files(const Options& options) {
  Outputs outputs(options);
  Results results = read_and_merge(options.paths);
  for (Context& context : results.contexts) name_commit(context, options.commit);
  hold_pairs_to(results, options.max_slowdown, !options.db.empty());
  std::ranges::for_each(sweeps_of(results.contexts), warn_of_mixed_machines);
  SweepHistory history(options, Store::Use::create);
  Results selected = results;
  keep_selected(selected, options.selection);
  GatePolicy policy;
  history.add(results, policy);
  outputs.set_trends(history.trends());
  return deliver(results, selected, std::move(policy), outputs, Print::without_files).status;
}

}  // namespace

Command merge_command(Options& options) {
  return {.name = "merge",
          .summary = "Join shards into one result",
          .examples = {"opbench merge shard-*.json -o results.json"},
          .groups = {{"Arguments",
                      {required(option("results", "FILE", options.paths, "Result files"))}},
                     selection_options(options),
                     {"Gate",
                      {option("--max-slowdown", quantity::share, options.max_slowdown,
                              "For back ends against the first, and for the history")}},
                     history_options(options),
                     output_options(options)},
          .run = [&] { return merge_files(options); }};
}

}  // namespace opbench::cli
