// Tells a kernel's own two speeds from a noisy machine's. A round of another speed is only a
// suspicion: the proof is a second preparation, its twin, that differs from it turn by turn.
#pragma once

#include <span>

#include "engine/result/result.hpp"

namespace opbench::engine {

/// Per call, without any slow calls.
inline double usual_time_of(const Round& round) { return std::min(round.best_ns, round.median_ns); }

bool are_two_speeds(double a_ns, double b_ns);

/// How many twins the last of these rounds should meet, unless one differs.
int twins_to_try(std::span<const Round> rounds);

/// In how many rounds one did.
std::size_t twins_differed(std::span<const Round> rounds);

/// Whether each run is of the slow mode. Empty unless the kernel is bimodal.
std::vector<bool> slow_rounds(std::span<const Round> runs);

}  // namespace opbench::engine
