// What a sweep is held to, from before it starts until it is judged.
#pragma once

#include "engine/compare/baseline.hpp"
#include "engine/gate/findings.hpp"
#include "engine/run/sweep.hpp"

namespace opbench::engine {

struct SweepGate {
  std::optional<Baseline> baseline;
  Requirements required;
  bool has_history = false;
  /// If back ends run beside their older builds: how much slower than those they may be.
  std::optional<double> paired_slowdown{};
  /// The baseline will be what a git revision's build does in this sweep, so there is none yet.
  bool against_revision = false;

  /// Throws InputError if the gate could never decide. `whole` is of every shard, and
  /// `required.max_slowdown` stays only if it is the limit between back ends.
  void fit_to(const SweepPlan& whole, const Results& blank, const Settings& settings);
  /// Throws InputError if the baseline could not judge these entries.
  void require_judgeable(const Results& blank) const;
  /// It must not outlive the gate.
  Suspicion suspicion() const;
  /// Gives the measured sweep its verdicts and its limit. Not before then, so that a sweep may be
  /// resumed under another.
  GatePolicy apply(Results& sweep) const;
};

}  // namespace opbench::engine
