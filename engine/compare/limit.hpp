// Whether a ratio is beyond `--max-slowdown`: one rule, for back ends in a pair and for a baseline.
#pragma once

#include "engine/result/result.hpp"

namespace opbench::engine {

inline constexpr double default_max_slowdown = 0.05;
/// Against an older build that runs in turns with the new one.
inline constexpr double default_paired_slowdown = 0.02;
/// From this ratio on, noise is no excuse.
inline constexpr double inexcusable = 1.5;

enum class Standing : std::uint8_t { within, slower, undecided };

inline Standing standing_of(const Ratio& ratio, double max_slowdown) {
  if (!ratio.interval) return Standing::undecided;
  if (ratio.value <= 1 + max_slowdown) return Standing::within;
  if (ratio.verdict == Verdict::slower) return Standing::slower;
  return ratio.value < inexcusable ? Standing::within : Standing::undecided;
}

/// Whether it is near enough to the limit, or beyond it, for more rounds to be worth their time.
inline bool is_suspect(const Ratio& ratio, double max_slowdown) {
  return ratio.verdict != Verdict::same && ratio.value > 1 + (0.8 * max_slowdown);
}

/// It must have a ratio.
inline Ratio ratio_in(const Change& change) {
  return {change.to, change.ratio.value(), change.interval, change.verdict};
}

}  // namespace opbench::engine
