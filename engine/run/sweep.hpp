// Gives every case a round, cycle after cycle, until each has had enough.
#pragma once

#include "engine/run/sweep_plan.hpp"

namespace opbench::engine {

struct Progress {
  std::string_view id;
  double fraction = 0;
  std::optional<Seconds> remaining;
};

struct SweepHooks {
  std::function<void(const Progress&)> before_round;
  /// The entries from `first` on have changed, and may each have one more round.
  std::function<void(std::size_t first, std::span<const Result> entries)> after_round;
};

/// What a gate asks of the measuring.
struct Suspicion {
  /// Once every case is closed: the entries that should have more rounds. It is asked a few times,
  /// and may neither add, drop nor move an entry.
  std::function<std::vector<std::size_t>(Results&)> suspects{};
  bool of_pairs = false;  ///< Whether they are suspected for their ratios to each other.
};

struct SweepSummary {
  Seconds elapsed{};
  std::size_t cut_short = 0;  ///< Cases to which the budget denied rounds.
};

/// Finishes every unfinished entry of the plan's results. Returns nothing if it was interrupted;
/// the round in progress has then left no trace.
std::optional<SweepSummary> sweep(const SweepPlan& plan, Results& results, const Settings& settings,
                                  const WorkerConfig& config, const SweepHooks& hooks,
                                  const Suspicion& suspicion);

}  // namespace opbench::engine
