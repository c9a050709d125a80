#include "engine/core/error.hpp"
#include "engine/core/names.hpp"
#include "engine/spec/select.hpp"

namespace opbench::engine {

std::vector<Selectable> selectable(std::span<const Result> entries) {
  std::vector<Selectable> items;
  items.reserve(entries.size());
  for (const Result& r : entries) {
    items.push_back({r.id, r.op, r.dtype, r.device, r.pass, r.tags});
  }
  return items;
}

bool is_on_any(const Result& entry, std::span<const std::string> backends) {
  const auto is_its = [&](const std::string& name) { return is_on_backend(entry, name); };
  return backends.empty() || std::ranges::any_of(backends, is_its);
}

void require_backends(std::span<const std::string> backends,
                      std::initializer_list<const Results*> all) {
  for (const std::string& name : backends) {
    std::set<std::string> known;
    bool found = false;
    for (const Results* results : all) {
      for (const Result& entry : results->results) {
        known.insert(entry.backend);
        found = found || is_on_backend(entry, name);
      }
    }
    if (found) continue;
    throw InputError(unknown("back end", name, std::vector(known.begin(), known.end())));
  }
}

void mark_if_narrowed(Results& results, const Selection& selection) {
  const auto& [ops, tags, dtypes, devices, passes, cases, excludes, shard] = selection;
  const bool narrows =
      std::ranges::any_of(std::array{&ops, &tags, &dtypes, &passes, &cases, &excludes},
                          [](const auto* words) { return !words->empty(); });
  if (!narrows ||
      std::ranges::none_of(results.results, [](auto& r) { return r.calls.has_value(); }))
    return;
  for (Context& context : results.contexts) context.narrowed = true;
}

void keep_selected(Results& results, const Selection& selection) {
  if (results.results.empty()) return;  // An empty shard.
  std::size_t kept = 0;
  for (const std::size_t index : select(selectable(results.results), selection)) {
    std::swap(results.results[kept++], results.results[index]);
  }
  const bool dropped = kept < results.results.size();
  results.results.resize(kept);
  if (!dropped) return;
  mark_if_narrowed(results, selection);
  for (Context& context : results.contexts) context.scope.emplace();  // It covers nothing more.
  std::set<std::string_view> ids{""};
  for (const Result& result : results.results) ids.insert(result.id);
  std::erase_if(results.findings, [&](const Finding& one) { return !ids.contains(one.id); });
}

}  // namespace opbench::engine
