// Cuts one shard out of a sweep. Every shard binds the whole sweep first, so that its machine label
// and its allowance for false alarms don't depend on which cases fell to it.
#pragma once

#include "engine/result/shards.hpp"
#include "engine/run/lineup.hpp"
#include "engine/spec/shard.hpp"

namespace opbench::engine {

/// Drops the other shards' cases. It takes from `required` what those may still meet, which is for
/// `merge` to judge.
ShardRecord keep_shard(Lineup& lineup, Shard shard, Requirements& required);

}  // namespace opbench::engine
