// `opbench merge`: joins shards, and ends as their sweep would have in one piece.
#include "engine/result/merge.hpp"

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "cli/history_db.hpp"
#include "cli/options.hpp"
#include "cli/stored.hpp"
#include "cli/verdict.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/machine/in_order.hpp"
#include "engine/result/json.hpp"
#include "engine/run/journal.hpp"

namespace opbench::cli {
namespace {

using namespace engine;

Results read_and_merge(std::span<const std::filesystem::path> paths) {
  std::vector<NamedResults> files;
  files.reserve(paths.size());
  const auto read = [&](std::size_t i) {
    const std::string name = paths[i].string();
    if (!is_journal(name)) return NamedResults{name, read_timed(name)};
    throw InputError(name + ": this is a journal; finish its sweep with --resume first");
  };
  make_in_order(paths.size(), read,
                [&](std::size_t, NamedResults file) { files.push_back(std::move(file)); });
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
  hold_pairs_to(results, options);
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
