#include "engine/report/plot/entry.hpp"

#include <charconv>

#include "engine/core/names.hpp"
#include "engine/core/text.hpp"

namespace opbench::engine::plot {
namespace {

using ByIdAndBackend = std::map<std::pair<std::string_view, std::string_view>, const Result*>;

/// Contexts that may be drawn as one sweep, as shards may.
struct Sweep {
  std::vector<const Context*> contexts{};
  std::vector<std::string> names{};
  ByIdAndBackend results{};
  std::string label{};
};

bool same_build(const Context& a, const Context& b) {
  return a.revision == b.revision && a.build == b.build &&
         std::ranges::all_of(a.backends, [&](const auto& backend) {
           const auto found = b.backends.find(backend.first);
           return found == b.backends.end() || found->second == backend.second;
         });
}

bool admits(const Sweep& sweep, const Context& context, const ByIdAndBackend& results) {
  return std::ranges::all_of(sweep.contexts,
                             [&](auto* one) { return same_build(*one, context); }) &&
         std::ranges::none_of(results,
                              [&](auto& one) { return sweep.results.contains(one.first); });
}

void label_sweeps(std::vector<Sweep>& sweeps) {
  if (sweeps.size() == 1) return;
  std::map<std::string, std::size_t> uses;
  for (Sweep& sweep : sweeps) {
    const std::vector<std::string>& names = sweep.names;
    sweep.label = names.size() <= 2 ? joined(names, " + ")
                                    : fmt::format("{} + {} more", names[0], names.size() - 1);
    if (const std::size_t use = ++uses[sweep.label]; use > 1) {
      sweep.label += fmt::format(" ({})", use);
    }
  }
}

}  // namespace

IdParts parts_of(const Result& result) {
  std::vector<std::string> parts = split_at(result.id, '/');
  if (parts.empty()) return {};
  IdParts id{.name = parts[0], .serial_id = result.id};
  // From the end, since an attribute may be called `threads` too.
  const auto ends_with = [&](const std::string& word) {
    const bool found = parts.size() > 1 && parts.back() == word;
    if (found) parts.pop_back();
    return found;
  };
  id.graph = ends_with("graph");
  for (const Cache cache : {Cache::cold, Cache::weights}) {
    if (ends_with(name_of(cache))) id.cache = cache;
  }
  constexpr std::string_view mark = "threads=";
  if (const std::string last = parts.back(); last.starts_with(mark) && ends_with(last)) {
    std::from_chars(last.data() + mark.size(), last.data() + last.size(), id.threads);
    id.serial_id.erase(id.serial_id.rfind('/' + last), last.size() + 1);
  }
  ends_with(name_of(result.pass));
  ends_with(name_of(result.device));
  ends_with(name_of(result.dtype));
  if (parts.size() > 1 && parts.back().find('=') != std::string::npos) {
    id.attributes = split_at(parts.back(), ',');
    parts.pop_back();
  }
  id.inputs = joined(std::span(parts).subspan(1), "/");
  return id;
}

std::vector<Entry> entries_of(const Results& results, std::span<const std::string> names) {
  std::vector<ByIdAndBackend> by_context(results.contexts.size());
  for (const Result& r : results.results) {
    if (ran(r)) by_context.at(r.context).try_emplace({r.id, r.backend}, &r);
  }
  std::map<std::string, std::vector<Sweep>> by_machine;
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < results.contexts.size(); ++i) {
    const Context& context = results.contexts[i];
    std::vector<Sweep>& sweeps = by_machine[context.machine];
    if (sweeps.empty() || !admits(sweeps.back(), context, by_context[i])) sweeps.emplace_back();
    Sweep& sweep = sweeps.back();
    sweep.contexts.push_back(&context);
    if (std::ranges::count(sweep.names, names[i]) == 0) sweep.names.push_back(names[i]);
    sweep.results.merge(by_context[i]);
    places.push_back(sweeps.size() - 1);
  }
  for (auto& [machine, sweeps] : by_machine) label_sweeps(sweeps);

  std::vector<Entry> entries;
  entries.reserve(results.results.size());
  for (const Result& r : results.results) {
    const std::string& machine = results.contexts[r.context].machine;
    const Sweep& sweep = by_machine[machine][places[r.context]];
    Entry entry{.result = &r, .id = parts_of(r), .machine = machine, .sweep = sweep.label};
    const auto serial = sweep.results.find({entry.id.serial_id, r.backend});
    if (serial != sweep.results.end()) entry.serial = serial->second;
    entries.push_back(std::move(entry));
  }
  return entries;
}

}  // namespace opbench::engine::plot
