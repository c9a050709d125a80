// From paired rounds to a ratio, and how far it can be trusted.
#pragma once

#include <span>

#include "engine/measure/settings.hpp"
#include "engine/result/result.hpp"

namespace opbench::engine {

/// Where a worker's code and stack lie could make a ratio of identical kernels this far from 1.
inline bool may_be_luck(const Ratio& ratio) { return ratio.value < 1.5 && ratio.value > 1 / 1.5; }
/// Where a worker's code lies changes no time that a GPU measures.
inline bool shares_workers_luck(const Result& result) {
  return result.device == cpu || result.pass == Pass::compile;
}

struct Comparison {
  Ratio ratio;
  bool decided = false;         ///< More rounds would add little.
  double rounds_to_decide = 0;  ///< In all, if the rounds go on as they have; 0 if unknown.
};

/// From the turns of the rounds that were paired with `to`. The chance of a false
/// alarm is shared among the sweep's `comparisons`, and among the looks at each.
Comparison compare_turns(std::span<const Round> rounds, const std::string& to,
                         std::size_t comparisons, const Settings& settings);

/// Whether one contender's runs have a larger share of slowish calls than the other's. Turns sample
/// a kernel's calls, and their median would miss those.
bool differ_in_skew(std::span<const Round> a, std::span<const Round> b);

/// From each round's two runs instead, which hold the true share of slow calls.
Comparison compare_runs(const Result& result, const Result& first, std::size_t comparisons,
                        const Settings& settings);

/// From the two times instead, for a contender whose rounds have two speeds. Both must be timed.
Comparison compare_times(const Result& result, const Result& first, const Settings& settings);

/// Rounds in one worker share its luck, so they agree too well. Widens such a ratio's interval to
/// hold what each worker said; and to hold 1, if there were too few workers to tell.
void allow_for_luck(Ratio& ratio, std::span<const Round> rounds, const Settings& settings);

/// Whether a ratio may be judged after this many rounds. Stopping at the first round that looks
/// convincing would raise false alarms.
bool is_look(std::size_t rounds);
inline constexpr std::size_t first_look = 8;
/// The rounds that a gate gives a suspect before it lets it pass.
inline constexpr std::size_t suspect_rounds = 2 * first_look;
inline constexpr std::size_t last_look = 128;

}  // namespace opbench::engine
