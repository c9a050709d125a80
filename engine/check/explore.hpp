// `opbench check`: some cases, then cases drawn near them, with no timing.
#pragma once

#include "engine/run/sweep.hpp"

namespace opbench::engine {

struct Exploration {
  std::optional<std::size_t> draws;  ///< For each case. Unset: the fewer cases, the more each gets.
  /// The cases were asked for, and so keep their results even where a smaller case fails too.
  bool stated = true;
  std::vector<std::string> excludes;  ///< Globs over ids.
  std::function<void(const Progress&)> before_case;
};

struct Explored {
  std::vector<Result> results;
  bool interrupted = false;
  std::size_t left_out = 0;  ///< The drawn cases that the budget had no room for.
};

/// A kernel's first failure ends its draws, and is shrunk.
Explored explore(const SweepPlan& plan, const Ops& ops, const Settings& settings,
                 const WorkerConfig& config, const Exploration& exploration);

}  // namespace opbench::engine
