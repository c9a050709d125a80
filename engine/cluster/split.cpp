#include "engine/cluster/split.hpp"

#include <fmt/format.h>

#include "engine/core/names.hpp"

namespace opbench::engine {
namespace {

/// A sum, so that the order in which specs were named does not count.
std::string identity(const Lineup& whole, const Requirements& required) {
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

ShardRecord keep_shard(Lineup& lineup, Shard shard, Requirements& required) {
  ShardRecord record{shard.index, shard.count, identity(lineup, required), 0, required};
  Lineup kept;
  for (std::size_t i = 0; i < lineup.cases.size(); ++i) {
    if (!shard.holds(lineup.cases[i].id)) {
      for (const Result& entry : lineup.results_of(i)) waive(required, entry);
      continue;
    }
    for (std::size_t entry = lineup.firsts[i]; entry < lineup.firsts[i + 1]; ++entry) {
      kept.results.push_back(std::move(lineup.results[entry]));
      kept.sides.push_back(lineup.sides[entry]);
    }
    kept.cases.push_back(std::move(lineup.cases[i]));
    kept.firsts.push_back(kept.results.size());
  }
  lineup.cases = std::move(kept.cases);
  lineup.firsts = std::move(kept.firsts);
  lineup.results = std::move(kept.results);
  lineup.sides = std::move(kept.sides);
  record.entries = std::ssize(lineup.results);
  return record;
}

}  // namespace opbench::engine
