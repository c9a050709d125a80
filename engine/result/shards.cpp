#include "engine/result/shards.hpp"

#include <fmt/ranges.h>

namespace opbench::engine {

std::vector<std::span<const Context>> sweeps_of(std::span<const Context> contexts) {
  std::vector<std::span<const Context>> sweeps;
  std::optional<ShardRecord> first;
  std::set<std::int64_t> seen;
  for (const Context& context : contexts) {
    const std::optional<ShardRecord>& shard = context.shard;
    if (first && shard && shard->sweep == first->sweep && shard->count == first->count &&
        seen.insert(shard->index).second) {
      sweeps.back() = {sweeps.back().data(), sweeps.back().size() + 1};
    } else {
      sweeps.emplace_back(&context, 1);
      first = shard;
      seen = {shard ? shard->index : 0};
    }
  }
  return sweeps;
}

std::vector<std::size_t> peers_of(std::span<const Context> contexts) {
  std::vector<std::size_t> peers;
  for (const std::span<const Context> sweep : sweeps_of(contexts)) {
    std::map<std::string_view, std::size_t> firsts;
    for (const Context& context : sweep) {
      peers.push_back(firsts.try_emplace(context.machine, peers.size()).first->second);
    }
  }
  return peers;
}

std::string missing_shards(std::span<const Context> sweep) {
  std::set<std::int64_t> present;
  std::int64_t count = 0;
  for (const Context& context : sweep) {
    if (const auto& shard = context.shard) {
      present.insert(shard->index);
      count = shard->count;
    }
  }
  std::vector<std::string> gaps;
  std::int64_t before = 0;
  const auto add_gap = [&](std::int64_t last) {
    if (last == before) return;
    gaps.push_back(last == before + 1 ? std::to_string(last)
                                      : fmt::format("{}-{}", before + 1, last));
  };
  for (const std::int64_t index : present) {
    add_gap(index - 1);
    before = index;
  }
  add_gap(count);
  return fmt::format("{}", fmt::join(gaps, ","));
}

std::string gaps_in(std::span<const Context> contexts) {
  for (const Context& context : contexts) {
    const std::optional<ShardRecord>& shard = context.shard;
    if (!shard || shard->missing.empty()) continue;
    const bool several = shard->missing.find_first_of(",-") != std::string::npos;
    return fmt::format("{} {} of {} {} missing", several ? "shards" : "shard", shard->missing,
                       shard->count, several ? "are" : "is");
  }
  return "";
}

}  // namespace opbench::engine
