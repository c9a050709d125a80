// From a run's batches to its figures, and whose its slow calls are.
#pragma once

#include <span>

#include "engine/measure/settings.hpp"
#include "engine/result/result.hpp"

namespace opbench::engine {

/// A run's figures, from its batches' calls and nanoseconds. `stolen_ns` is known not to be the
/// kernel's.
Round summarise(std::span<const std::int64_t> calls, std::span<const double> elapsed_ns,
                double stolen_ns = 0);

bool has_slow_calls(const Round& round);

/// Whether slow calls come so reliably that they are the kernel's own.
bool is_periodic(std::span<const Round> rounds, const Settings& settings);

/// Per call, slow ones included.
double whole_time_of(const Round& round);

/// What the round counts as, towards its case's time.
inline double time_of(const Round& round, bool periodic) {
  return periodic ? whole_time_of(round) : round.best_ns;
}

}  // namespace opbench::engine
