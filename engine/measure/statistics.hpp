// From a case's rounds to its time, and how far that can be trusted.
#pragma once

#include <span>

#include "engine/measure/settings.hpp"
#include "engine/result/result.hpp"

namespace opbench::engine {

/// The quantile of the rounds that is reported. The very best may be luck that a rerun won't have.
inline constexpr double undisturbed = 0.1;

/// Interpolates between neighbours. There must be values.
double quantile(std::vector<double> values, double share);

/// The time that is reported for rounds of these times.
double typical_of(const std::vector<double>& times, bool periodic);

/// Student's t lies further from 0 than this with the given chance.
double t_quantile(double degrees_of_freedom, double chance);

/// The logarithm of how far a rerun's time may lie.
std::optional<double> half_width_of(const Timing& timing);

/// The clock's pace in its undisturbed rounds. Nothing if none is stored, or the time is a GPU's.
std::optional<double> pace_of(const Result& result);

/// Widens each interval to the times that the case would take at the other paces that the sweep
/// met.
void allow_for_clock(std::span<Result> sweep);

/// There must be runs.
Timing timing_of(std::span<const Round> runs, const Settings& settings);

}  // namespace opbench::engine
