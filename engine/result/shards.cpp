#include "engine/result/shards.hpp"

#include <fmt/ranges.h>

#include <sstream>

namespace opbench::engine {
namespace {

template <class T>
std::optional<T> setting(const Context& context, const char* key) {
  const auto found = context.settings.find(key);
  if (found == context.settings.end() || !std::holds_alternative<T>(found->second)) return {};
  return std::get<T>(found->second);
}

std::vector<std::string> names_in(const Context& context, const char* key) {
  std::vector<std::string> names;
  std::istringstream list(setting<std::string>(context, key).value_or(""));
  for (std::string name; std::getline(list, name, ',');) names.push_back(name);
  return names;
}

}  // namespace

void record(const ShardRecord& shard, Context& context) {
  Values& settings = context.settings;
  const Requirements& required = shard.required;
  settings["shard"] = fmt::format("{}/{}", shard.index, shard.count);
  settings["shard_sweep"] = shard.sweep;
  settings["shard_entries"] = shard.entries;
  settings["shard_backends"] = fmt::format("{}", fmt::join(required.backends, ","));
  settings["shard_devices"] = fmt::format("{}", fmt::join(required.devices, ","));
  settings["shard_max_slowdown"] = required.max_slowdown ? Value(*required.max_slowdown) : Value();
}

std::optional<ShardRecord> shard_of(const Context& context) {
  std::int64_t index = 0;
  std::int64_t count = 0;
  std::istringstream part(setting<std::string>(context, "shard").value_or(""));
  (part >> index).ignore() >> count;
  const auto sweep = setting<std::string>(context, "shard_sweep");
  const auto entries = setting<std::int64_t>(context, "shard_entries");
  if (!sweep || !entries || index < 1 || index > count) return {};
  Requirements required{names_in(context, "shard_backends"), names_in(context, "shard_devices"),
                        setting<double>(context, "shard_max_slowdown")};
  // jq rewrites 0.0 as 0.
  if (const auto whole = setting<std::int64_t>(context, "shard_max_slowdown")) {
    required.max_slowdown = static_cast<double>(*whole);
  }
  return ShardRecord{index, count, *sweep, *entries, std::move(required)};
}

std::vector<std::span<const Context>> sweeps_of(std::span<const Context> contexts) {
  std::vector<std::span<const Context>> sweeps;
  std::optional<ShardRecord> first;
  std::set<std::int64_t> seen;
  for (const Context& context : contexts) {
    const std::optional<ShardRecord> shard = shard_of(context);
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
    if (const auto shard = shard_of(context)) {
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
    const auto missing = setting<std::string>(context, shards_missing);
    const auto shard = shard_of(context);
    if (!missing || !shard) continue;
    const bool several = missing->find_first_of(",-") != std::string::npos;
    return fmt::format("{} {} of {} {} missing", several ? "shards" : "shard", *missing,
                       shard->count, several ? "are" : "is");
  }
  return "";
}

}  // namespace opbench::engine
