// The keys of an entry that don't depend on its axes, and what the command line puts in their
// place.
#pragma once

#include "engine/spec/space.hpp"
#include "engine/spec/spec.hpp"

namespace opbench::engine::spec {

/// Reads each item of a list, and keeps the first of equal ones.
template <class Read>
auto read_distinct(const Node& list, std::string_view what, Read read) {
  std::vector<decltype(read(list))> values;
  std::set<decltype(read(list))> seen;
  for (const Node* item : list.items(what)) {
    auto value = read(*item);
    if (seen.insert(value).second) values.push_back(std::move(value));
  }
  return values;
}

std::vector<int> read_threads(const Node& list, int usable_cpus);
std::vector<Cache> read_cache(const Node& list);
std::vector<std::string> read_tags(const Node& list);
Tolerance read_tolerance(const Node& map);
double read_share(const Node& node);
/// All but the case's own share.
Traced read_model(const Node& map);
std::vector<BackendChoice> read_backends(const Node& list, const SpecContext& context);
/// The op of that name, whatever its letter case.
const Op& read_op(const Node& name, const Ops& ops);

/// `--set`, `--threads`, `--cache` and `--tolerance`.
struct Overrides {
  explicit Overrides(const SpecContext& context);

  const Axis* find(std::string_view name) const;

  std::vector<Document> documents;
  std::vector<Axis> axes;
  std::vector<int> threads;
  std::vector<Cache> cache;
  std::optional<Tolerance> tolerance;
};

/// The entry that `run --op` stands for.
Document ad_hoc_entry(const AdHoc& request, const Ops& ops);

}  // namespace opbench::engine::spec
