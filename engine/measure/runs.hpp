// From a run's batches to its figures, and whose its slow calls are.
#pragma once

#include <span>

#include "engine/result/result.hpp"

namespace opbench::engine {

/// A cost that recurs within this time of ordinary calls is counted.
inline constexpr double long_run_ns = 20e6;

/// Takes time that is known not to be the kernel's out of the slow batches, and out of no others.
std::vector<double> without_theft(std::span<const std::int64_t> calls,
                                  std::vector<double> elapsed_ns, double stolen_ns);

/// A run's figures, from its batches' calls and nanoseconds.
Round summarise(std::span<const std::int64_t> calls, std::span<const double> elapsed_ns);

/// The share of the run that a short run would probably miss, if that matters; else 0.
double unevenness(std::span<const std::int64_t> calls, std::span<const double> elapsed_ns);

/// Whether it is over twice the usual long run, as one that confirms slow calls is.
bool is_extended(const Round& round);

bool has_slow_calls(const Round& round);

/// If slow calls come so reliably that they are the kernel's own: the round that found them. Those
/// before it were too short, and count for nothing; so a late finding stands only once enough runs
/// bear it out.
std::optional<std::size_t> periodic_from(std::span<const Round> rounds,
                                         std::size_t fewest_if_late = 3);

/// The same, however few have yet.
inline std::optional<std::size_t> suspected_from(std::span<const Round> rounds) {
  return periodic_from(rounds, 1);
}

inline bool is_periodic(std::span<const Round> rounds) { return periodic_from(rounds).has_value(); }

/// The rounds that count towards a time.
std::vector<Round> runs_of(std::span<const Round> rounds);

inline bool is_throttled(const Round& round) { return round.breakdown.throttled; }

/// Per call, slow ones included.
double whole_time_of(const Round& round);

/// What the round counts as, towards its case's time.
inline double time_of(const Round& round, bool periodic) {
  return periodic ? whole_time_of(round) : round.best_ns;
}

}  // namespace opbench::engine
