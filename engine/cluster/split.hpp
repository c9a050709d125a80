// Cuts one shard out of a sweep. Every shard binds the whole sweep first, so that its machine label
// and its allowance for false alarms don't depend on which cases fell to it.
#pragma once

#include "engine/result/shards.hpp"
#include "engine/run/sweep_plan.hpp"
#include "engine/spec/shard.hpp"

namespace opbench::engine {

/// Drops the other shards' cases, and records the shard in the context. It takes from `required`
/// what those may still meet, which is for `merge` to judge.
void keep_shard(Shard shard, SweepPlan& plan, Results& blank, Requirements& required);

}  // namespace opbench::engine
