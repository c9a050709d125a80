// `opbench merge`: joins shards, and ends as their sweep would have in one piece.
#include "engine/result/merge.hpp"

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "cli/baseline.hpp"
#include "cli/demands.hpp"
#include "cli/history_db.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/stored.hpp"
#include "engine/core/error.hpp"
#include "engine/report/text.hpp"
#include "engine/result/json.hpp"
#include "engine/run/journal.hpp"

namespace opbench::cli {
namespace {

using namespace engine;

Results read_and_merge(std::span<const std::filesystem::path> paths) {
  std::vector<NamedResults> files;
  files.reserve(paths.size());
  for (const std::filesystem::path& path : paths) {
    if (is_journal(path)) {
      throw InputError(path.string() + ": this is a journal; finish its sweep with --resume first");
    }
    files.push_back({path.string(), read_timed(path)});
  }
  return merge(std::move(files));
}

/// The report has the details, but it may not be printed.
bool none_failed(const Results& results) {
  const auto first = std::ranges::find_if(results.results, is_failure);
  if (first == results.results.end()) return true;
  const auto count = static_cast<std::size_t>(std::ranges::count_if(results.results, is_failure));
  spdlog::error("{} failed{} {} on {}", counted(count, "result"), count == 1 ? ":" : ", such as",
                printable(first->id), printable(first->backend));
  return false;
}

/// Cases for an absent GPU are skipped quietly, but not if that was the luck of the draw.
bool all_found_a_gpu(const Results& results, std::span<const Context> sweep,
                     std::span<const CaseResults> cases) {
  if (std::ranges::all_of(sweep, [](const Context& shard) { return shard.gpu.empty(); }))
    return true;
  std::set<std::int64_t> without;
  for (const CaseResults entries : cases) {
    const Context& context = results.contexts[entries[0].context];
    if (entries[0].device != cpu && context.gpu.empty()) without.insert(shard_of(context)->index);
  }
  for (const std::int64_t index : without) {
    spdlog::error("shard {} found no GPU, though others did; run it on a node with one", index);
  }
  return without.empty();
}

bool sweep_passes(const Results& results, std::span<const Context> sweep, const Options& options) {
  const std::optional<ShardRecord> shard = shard_of(sweep.front());
  Demands demands = shard ? shard->demands : Demands{.something = false};
  if (options.max_slowdown && options.db.empty()) demands.max_slowdown = options.max_slowdown;
  std::set<std::string> machines;
  for (const Context& context : sweep) machines.insert(printable(context.machine));
  if (machines.size() > 1) {
    spdlog::warn(
        "the shards ran on different machines ({}); a case is compared only with its own machine's "
        "earlier times",
        fmt::join(machines, ", "));
  }
  std::vector<CaseResults> cases = by_case(results);
  std::erase_if(cases, [&](CaseResults entries) {
    const Context* context = &results.contexts[entries[0].context];
    return context < &sweep.front() || context > &sweep.back();
  });
  const bool equipped = all_found_a_gpu(results, sweep, cases);
  const std::string gaps = gaps_in(sweep);
  if (gaps.empty()) return meets(cases, demands) && equipped;
  meets(cases, {.max_slowdown = demands.max_slowdown, .something = false});
  spdlog::error("{}, so the results are marked incomplete", gaps);
  return false;
}

Exit merge_files(const Options& options) {
  refuse_to_replace(options.paths, options.outputs);
  Outputs outputs(options);
  const Results results = read_and_merge(options.paths);
  if (options.max_slowdown && options.db.empty() &&
      by_case(results).size() == results.results.size()) {
    throw InputError("--max-slowdown compares back ends, and these cases have one each; drop it");
  }
  RunHistory history(options);
  Results selected = results;
  keep_selected(selected, options.selection);
  bool well = history.add(results);
  outputs.set_trends(history.trends());
  well &= outputs.save(selected);
  if (options.outputs.empty() || !options.format.empty()) outputs.print(selected);

  well &= none_failed(results);
  well &= passes_baseline(results);
  for (const std::span<const Context> sweep : sweeps_of(results.contexts)) {
    well &= sweep_passes(results, sweep, options);
  }
  return history.passes() && well ? all_well : trouble;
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
                              "For the history, or else for back ends against the first")}},
                     history_options(options),
                     output_options(options)},
          .run = [&] { return merge_files(options); }};
}

}  // namespace opbench::cli
