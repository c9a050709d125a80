// The full checks of a case: before its first round, after its last, or in place of any.
#pragma once

#include "engine/run/case_runner.hpp"

namespace opbench::engine {

/// How hard a fault that comes and goes is looked for.
struct RaceSearch {
  int calls = Checker::usual_repeats;
  Seconds patience{5};

  /// With at most a quarter of each case's share of a budget.
  RaceSearch within(std::optional<Seconds> budget, std::size_t cases) const {
    return {calls, std::min(patience, budget.value_or(Seconds(INFINITY)) / (4 * cases))};
  }
};

/// On buffers of their own. Returns what one full check of every back end took.
Seconds check_before_timing(CaseRunner& runner, RaceSearch races);

/// Closes the entries.
void check_after_timing(CaseRunner& runner);

/// With every touch beyond a tensor a fault. Closes the entries.
void check_without_timing(CaseRunner& runner, RaceSearch races);

}  // namespace opbench::engine
