// The part of a round that is timed.
#pragma once

#include "engine/run/case_runner.hpp"

namespace opbench::engine {

/// Adds a round to each open entry. Returns what it spent on the round's calls and, in a first
/// round, on the search for shortcuts. `now` gives the time since the sweep began.
Seconds measure_round(CaseRunner& runner, const std::function<Seconds()>& now);

/// In place of all rounds and checks: one call, checked and timed. Closes the entries.
void profile(CaseRunner& runner);

}  // namespace opbench::engine
