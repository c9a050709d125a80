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
  std::set<std::uint64_t> present;
  for (const Context& context : sweep) {
    if (!context.shard) continue;
    present.insert(context.shard->index);
    present.insert(static_cast<std::uint64_t>(context.shard->count) + 1);  // It ends the last gap.
  }
  std::vector<std::string> gaps;
  std::uint64_t first = 1;
  for (const std::uint64_t index : present) {
    if (index == first + 1) gaps.push_back(std::to_string(first));
    if (index > first + 1) gaps.push_back(fmt::format("{}-{}", first, index - 1));
    first = index + 1;
  }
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
