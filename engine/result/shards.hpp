// What a shard's context says of the sweep that it is a part of.
#pragma once

#include <span>

#include "engine/result/result.hpp"

namespace opbench::engine {

namespace flag {
inline constexpr const char* incomplete = "incomplete";  // merged while shards were missing
}  // namespace flag

/// What a command line asks of a sweep as a whole, besides right answers.
struct Requirements {
  std::vector<std::string> backends{};  ///< Each of these must time something.
  std::vector<std::string> devices{};
  std::optional<double> max_slowdown{};  ///< Of a back end against the first.
  bool something = true;                 ///< Whether it is a failure to time nothing at all.
};

struct ShardRecord {
  std::int64_t index = 1;  ///< From 1.
  std::int64_t count = 1;
  std::string sweep;         ///< A hash that all of its shards share.
  std::int64_t entries = 0;  ///< In this shard.
  Requirements required{};
};

/// These settings say nothing of how a case was measured.
inline bool is_shard_setting(std::string_view key) { return key.starts_with("shard"); }
/// The setting in which `merge` lists them, as `missing_shards` does.
inline constexpr const char* shards_missing = "shards_missing";

void record(const ShardRecord& shard, Context& context);
/// Nothing if the sweep was not split, or the record is damaged.
std::optional<ShardRecord> shard_of(const Context& context);

/// Each context alone, but adjacent shards of one sweep together.
std::vector<std::span<const Context>> sweeps_of(std::span<const Context> contexts);
/// For each context, the first of its sweep that has the same machine. Times may be added up or
/// set against one another where these are equal.
std::vector<std::size_t> peers_of(std::span<const Context> contexts);

/// Those that one sweep's contexts lack: "2,5-7", or "".
std::string missing_shards(std::span<const Context> sweep);
/// "shards 2,5-7 of 8 are missing", if `merge` found that; or "".
std::string gaps_in(std::span<const Context> contexts);

}  // namespace opbench::engine
