#include "engine/cluster/split.hpp"

#include <fmt/format.h>

#include "engine/core/names.hpp"

namespace opbench::engine {
namespace {

/// A sum, so that the order in which specs were named does not count.
std::string identity(const Results& whole, const Requirements& required) {
  std::uint64_t hash = fixed_hash(fmt::format("{}", required.max_slowdown.value_or(-1)));
  for (const Result& entry : whole.results) {
    hash += fixed_hash(entry.id + " " + entry.backend + " " + entry.spec_entry);
  }
  return fmt::format("{:016x}", hash);
}

void waive(Requirements& required, const Result& elsewhere) {
  if (!is_unfinished(elsewhere)) return;
  required.something = false;
  std::erase_if(required.backends,
                [&](const std::string& name) { return is_on_backend(elsewhere, name); });
  std::erase_if(required.devices,
                [&](const std::string& name) { return parse_device(name) == elsewhere.device; });
}

}  // namespace

void keep_shard(Shard shard, SweepPlan& plan, Results& blank, Requirements& required) {
  ShardRecord kept{shard.index, shard.count, identity(blank, required), 0, required};
  std::erase_if(plan.cases, [&](const PlannedCase& one) { return !shard.holds(one.c.id); });
  std::erase_if(blank.results, [&](const Result& entry) {
    if (shard.holds(entry.id)) return false;
    waive(required, entry);
    return true;
  });
  kept.entries = std::ssize(blank.results);
  blank.contexts.at(0).shard = std::move(kept);
}

}  // namespace opbench::engine
