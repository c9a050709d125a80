// What a case's rounds so far say, and whether it needs more.
#pragma once

#include <span>

#include "engine/measure/settings.hpp"
#include "engine/result/result.hpp"

namespace opbench::engine {

/// Every case gets this many rounds, unless `--rounds`, `--budget` or its own slowness say fewer.
std::size_t usual_rounds(const Settings& settings);

/// Sets the time, ratio and flags of each of one case's entries that has rounds. Returns whether
/// more rounds would help. `comparisons` counts those of the whole sweep.
bool conclude(std::span<Result> results, std::size_t comparisons, const Settings& settings);

}  // namespace opbench::engine
