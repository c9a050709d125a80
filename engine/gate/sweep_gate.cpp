#include "engine/gate/sweep_gate.hpp"

#include "engine/core/error.hpp"

namespace opbench::engine {

void SweepGate::fit_to(const SweepPlan& whole, const Results& blank, const Settings& settings) {
  const bool has_past = baseline || against_revision;
  const bool compares = required.max_slowdown || has_past;
  if (required.max_slowdown && !has_past && !has_history && !whole.cases.empty() &&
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
  if (has_past || !whole.has_pairs()) required.max_slowdown.reset();
  if ((has_past || required.max_slowdown) && settings.rounds == 1) {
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
  if (paired_slowdown) {
    const auto suspects = [this](Results& sweep) {
      std::vector<std::size_t> all =
          suspect_pairs(sweep, paired_slowdown.value(), Pairs::of_builds);
      if (baseline) std::ranges::copy(suspects_of(sweep, *baseline), std::back_inserter(all));
      return all;
    };
    return {suspects, true};
  }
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
