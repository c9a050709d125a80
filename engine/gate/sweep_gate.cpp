#include "engine/gate/sweep_gate.hpp"

#include "engine/core/error.hpp"

namespace opbench::engine {

void SweepGate::fit_to(const SweepPlan& whole, const Results& blank, const Settings& settings) {
  const bool compares = required.max_slowdown || baseline;
  if (required.max_slowdown && !baseline && !has_history && !whole.cases.empty() &&
      !whole.has_pairs()) {
    throw InputError(
        "--max-slowdown compares back ends; add --plugin, --backend A,B or --baseline FILE");
  }
  if (compares && settings.profile) {
    throw InputError(
        "--profile makes no comparison for --max-slowdown or --baseline to judge; drop one");
  }
  if ((compares || has_history) && settings.quick) {
    throw InputError("--quick is too rough for --max-slowdown, --baseline or --db; drop it");
  }
  // With a baseline, each back end is held to its own past instead.
  if (baseline || !whole.has_pairs()) required.max_slowdown.reset();
  if ((baseline || required.max_slowdown) && settings.rounds == 1) {
    throw InputError(
        "--rounds 1 gives no interval, so --max-slowdown or --baseline could judge nothing; give "
        "more rounds, or drop --rounds");
  }
  if (baseline) require_common_cases(*baseline, blank);
}

void SweepGate::require_judgeable(const Results& blank) const {
  if (!baseline) return;
  require_comparable(*baseline, blank);
  require_intervals(*baseline, blank);
}

Suspicion SweepGate::suspicion() const {
  if (baseline) return {[&to = *baseline](Results& sweep) { return suspects_of(sweep, to); }};
  if (!required.max_slowdown) return {};
  return {[limit = *required.max_slowdown](Results& sweep) { return suspect_pairs(sweep, limit); },
          true};
}

GatePolicy SweepGate::apply(Results& sweep) const {
  sweep.contexts[0].paired_limit = required.max_slowdown;
  if (baseline) {
    judge(sweep, *baseline);
    add_missing(sweep, *baseline);
  }
  return {.required = required};
}

}  // namespace opbench::engine
