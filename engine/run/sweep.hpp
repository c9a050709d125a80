// Visits every case once, then again and again, until each has had its rounds.
#pragma once

#include "engine/run/lineup.hpp"

namespace opbench::engine {

struct Progress {
  std::string_view id;
  double fraction = 0;
  std::optional<Seconds> remaining;
};

struct SweepHooks {
  std::function<void(const Progress&)> before_visit;
  /// The entries from `first` on have changed, and may each have one more round.
  std::function<void(std::size_t first, std::span<const Result> entries)> after_visit;
  /// Once every case is closed: the cases that should have more rounds. It is asked a few times.
  std::function<std::vector<std::size_t>()> suspects{};
  bool gates_pairs = false;  ///< Whether they are suspected for their ratios to each other.
};

struct SweepSummary {
  Seconds elapsed{};
  std::size_t cut_short = 0;  ///< Cases to which the budget denied rounds.
};

/// Finishes every unfinished entry. If it throws Interrupted, the visit in progress has left no
/// trace.
SweepSummary sweep(Lineup& lineup, const Settings& settings, const Workshop& workshop,
                   const SweepHooks& hooks);

}  // namespace opbench::engine
