#pragma once

#include "cli/common.hpp"
#include "engine/run/sweep_plan.hpp"

namespace opbench::cli {

/// The cases of every shard, each bound to its back ends.
engine::SweepPlan whole_plan(Options options, engine::Catalogue& catalogue);

/// Throws the InputError that `run` would throw for its specs, plugins and options on any machine.
/// Returns whether some case has several back ends.
bool check_sweep(const Options& options);

}  // namespace opbench::cli
