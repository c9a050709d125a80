// Which contexts are shards of one sweep, and which of its shards are missing.
#pragma once

#include <span>

#include "engine/result/result.hpp"

namespace opbench::engine {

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
