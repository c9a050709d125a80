#include "cli/stored.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "engine/core/error.hpp"
#include "engine/core/names.hpp"
#include "engine/core/text.hpp"
#include "engine/gate/findings.hpp"
#include "engine/machine/in_order.hpp"
#include "engine/result/json.hpp"
#include "engine/result/shards.hpp"
#include "engine/result/totals.hpp"
#include "engine/run/journal.hpp"

namespace opbench::cli {
namespace {

void append(engine::Results& all, engine::Results more) {
  for (engine::Result& result : more.results) {
    result.context += all.contexts.size();
    all.results.push_back(std::move(result));
  }
  all.contexts.insert(all.contexts.end(), more.contexts.begin(), more.contexts.end());
  all.findings.insert(all.findings.end(), more.findings.begin(), more.findings.end());
}

}  // namespace

engine::Results read_timed(const std::filesystem::path& file) {
  engine::Results results = engine::read_results(file);
  if (std::ranges::all_of(results.contexts, &engine::Context::timed)) return results;
  throw engine::InputError(
      engine::printable(file.string()) +
      ": this is from `opbench check`, and holds no times; give a result file of `opbench run`");
}

Stored read_stored(std::span<const std::filesystem::path> files, Times times) {
  Stored stored;
  const auto read = [&](std::size_t i) {
    return engine::is_journal(files[i]) ? engine::read_journal(files[i])
           : times == Times::needed     ? read_timed(files[i])
                                        : engine::read_results(files[i]);
  };
  engine::make_in_order(files.size(), read, [&](std::size_t i, engine::Results results) {
    const std::filesystem::path& file = files[i];
    if (const std::string gaps = engine::gaps_in(results.contexts); !gaps.empty()) {
      spdlog::warn("{}", engine::printable(file.string() + " is incomplete: " + gaps));
    }
    append(stored.results, std::move(results));
    std::vector<std::string> origin;
    if (std::error_code absent; is_regular_file(file, absent) && !engine::is_journal(file)) {
      origin.push_back(engine::path_argument(file));
    }
    stored.origins.resize(stored.results.contexts.size(), origin);
  });
  return stored;
}

std::vector<engine::Selectable> selectable(std::span<const engine::Result> entries) {
  std::vector<engine::Selectable> items;
  items.reserve(entries.size());
  for (const engine::Result& r : entries) {
    items.push_back({r.id, r.op, r.dtype, r.device, r.pass, r.tags});
  }
  return items;
}

bool names_backend(const Options& options, const engine::Result& entry) {
  const auto is_its = [&](const std::string& name) { return engine::is_on_backend(entry, name); };
  return options.backends.empty() || std::ranges::any_of(options.backends, is_its);
}

void require_backends(const Options& options, std::initializer_list<const engine::Results*> all) {
  for (const std::string& name : options.backends) {
    std::set<std::string> known;
    bool found = false;
    for (const engine::Results* results : all) {
      for (const engine::Result& entry : results->results) {
        known.insert(entry.backend);
        found = found || engine::is_on_backend(entry, name);
      }
    }
    if (found) continue;
    throw engine::InputError(unknown("back end", name, std::vector(known.begin(), known.end())));
  }
}

void hold_pairs_to(engine::Results& results, const Options& options) {
  if (!options.max_slowdown || !options.baseline.empty()) return;
  std::set<std::size_t> paired;
  for (const engine::CaseResults entries : engine::by_case(results)) {
    if (entries.size() > 1) paired.insert(entries[0].context);
  }
  if (paired.empty() && options.db.empty()) {
    throw engine::InputError(
        "--max-slowdown compares back ends, and these cases have one each; drop it, or add "
        "--baseline or --db");
  }
  for (const std::size_t index : paired) {
    engine::Context& context = results.contexts[index];
    // With a history it has another use, and a baseline has held each back end to its own past.
    if (options.db.empty() || !context.baseline)
      context.settings[engine::paired_limit] = *options.max_slowdown;
  }
}

void mark_if_narrowed(engine::Results& results, const engine::Selection& selection) {
  const auto& [ops, tags, dtypes, devices, passes, cases, excludes, shard] = selection;
  const bool narrows =
      std::ranges::any_of(std::array{&ops, &tags, &dtypes, &passes, &cases, &excludes},
                          [](const auto* words) { return !words->empty(); });
  if (!narrows ||
      std::ranges::none_of(results.results, [](auto& r) { return r.calls.has_value(); }))
    return;
  for (engine::Context& context : results.contexts) context.settings[engine::narrowed] = true;
}

void keep_selected(engine::Results& results, const engine::Selection& selection) {
  if (results.results.empty()) return;  // An empty shard.
  std::size_t kept = 0;
  for (const std::size_t index : engine::select(selectable(results.results), selection)) {
    std::swap(results.results[kept++], results.results[index]);
  }
  const bool dropped = kept < results.results.size();
  results.results.resize(kept);
  if (!dropped) return;
  mark_if_narrowed(results, selection);
  for (engine::Context& context : results.contexts)
    context.scope.emplace();  // It covers nothing more.
  std::set<std::string_view> ids{""};
  for (const engine::Result& result : results.results) ids.insert(result.id);
  std::erase_if(results.findings,
                [&](const engine::Finding& one) { return !ids.contains(one.id); });
}

}  // namespace opbench::cli
