// What a case's rounds so far say, and whether it needs more.
#pragma once

#include <span>

#include "engine/measure/settings.hpp"
#include "engine/result/result.hpp"

namespace opbench::engine {

/// Every case gets this many rounds, unless `--rounds`, `--budget` or its own slowness say fewer.
std::size_t usual_rounds(const Settings& settings);

/// What a case still needs.
struct Outlook {
  bool wants_more = false;
  double rounds = 0;                ///< How many it is likely to have had in the end.
  Seconds timed{};                  ///< What the calls of another round would take.
  bool too_few_for_a_gate = false;  ///< Preparations, of which some may be slow.
};

/// Sets the time, ratio and flags of each of one case's entries that has rounds. `comparisons`
/// counts those of the whole sweep.
Outlook conclude(std::span<Result> results, std::size_t comparisons, const Settings& settings);

}  // namespace opbench::engine
