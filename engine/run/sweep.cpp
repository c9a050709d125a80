#include "engine/run/sweep.hpp"

#include <algorithm>
#include <thread>

#include "engine/measure/conclude.hpp"
#include "engine/measure/modes.hpp"
#include "engine/measure/ratios.hpp"
#include "engine/measure/statistics.hpp"
#include "engine/result/break_even.hpp"
#include "engine/run/checks.hpp"
#include "engine/run/limits.hpp"
#include "engine/run/moved_code.hpp"
#include "engine/run/round.hpp"
#include "engine/run/schedule.hpp"

namespace opbench::engine {
namespace {

/// Suspects get up to `suspect_rounds` more rounds at each look, further apart than usual: a
/// neighbour that spoilt the first ones may stay for many seconds.
constexpr int looks_at_suspects = 3;
constexpr double suspects_gap = 0.5;  // Of `--spread`.

/// What an entry asks of its worker, so that its rounds don't share their luck.
Renewal renewal_for(const Result& result, bool gates_pairs) {
  if (result.rounds.empty() || !shares_workers_luck(result)) return Renewal::now_and_then;
  const bool near = result.ratio && may_be_luck(*result.ratio);
  // Even a dear worker gives way to three more before the first look, and to one after each look.
  const std::size_t rounds = result.rounds.size();
  const bool is_due = rounds < first_look ? rounds % 2 == 0 : is_look(rounds);
  if ((near && (gates_pairs || is_due)) || result.rounds.back().twin_ratio > 0) {
    return Renewal::each_cycle;
  }
  return near || twins_differed(result.rounds) > 0 ? Renewal::each_cycle_if_cheap
                                                   : Renewal::now_and_then;
}

Schedule::CaseState state_of(std::span<const Result> results, const Outlook& outlook) {
  Schedule::CaseState state{rounds_of(results), outlook.rounds};
  for (const Result& result : results) {
    if (!result.timing) continue;
    const double weight = static_cast<double>(result.calls.value_or(0)) * result.timing->time_ns;
    state.weight = std::max(state.weight, weight);
    state.error = std::max(state.error, half_width_of(*result.timing).value_or(0));
  }
  return state;
}

class Sweep {
 public:
  Sweep(const SweepPlan& plan, Results& results, const Settings& settings,
        const WorkerConfig& config, const SweepHooks& hooks, const Suspicion& suspicion)
      : plan_(&plan),
        results_(&results),
        settings_(settings),
        hooks_(&hooks),
        suspicion_(&suspicion),
        pool_(config),
        limits_(pool_),
        schedule_(plan.cases.size(), settings.budget),
        needed_(plan.cases.size()) {
    if (settings.budget) settings_.spread = std::min(settings.spread, *settings.budget / 2);
    if (settings.quick) settings_.spread = {};
    for (const Result& result : results.results) {
      if (!result.rounds.empty()) earlier_ = std::max(earlier_, Seconds(result.rounds.back().at_s));
    }
    for (std::size_t index = 0; index < plan.cases.size(); ++index) {
      const std::size_t count = plan.cases[index].bindings.size();
      results_of_.push_back(std::span(results.results).subspan(case_of_.size(), count));
      case_of_.insert(case_of_.end(), count, index);
      if (std::ranges::none_of(results_of_.back(), is_unfinished)) schedule_.close(index);
    }
  }

  SweepSummary run() {
    measure_all();
    const std::size_t cut_short = schedule_.cut_short();
    for (int look = 0; suspicion_->suspects && look < looks_at_suspects; ++look) {
      remeasure(suspicion_->suspects(*results_));
    }
    for (const auto& [index, workload] : workloads_) limits_.admit(workload, results_of_[index]);
    for (const auto& [index, workload] : workloads_) limits_.judge(workload, results_of_[index]);
    allow_for_clock(results_->results);
    return {elapsed(), cut_short};
  }

 private:
  std::vector<std::size_t> open_cases() const {
    std::vector<std::size_t> open;
    for (std::size_t index = 0; index < plan_->cases.size(); ++index) {
      if (schedule_.is_open(index)) open.push_back(index);
    }
    return open;
  }

  void measure_all() {
    for (std::size_t cycle = 0;; ++cycle) {
      for (const std::size_t index : schedule_.share_budget(elapsed())) schedule_.reopen(index);
      const std::vector<std::size_t> open = open_cases();
      if (open.empty()) return;
      for (const std::size_t index : open) {
        if (rounds_of(results_of_[index]) > cycle) continue;  // It is ahead, on resuming.
        announce(index);
        keep_apart(results_of_[index]);
        measure(index, settings_);
      }
      renew_workers(Renewal::now_and_then);
    }
  }

  /// A gate must not pass for want of rounds, so no budget keeps a suspect from its first look.
  void remeasure(const std::vector<std::size_t>& suspects) {
    std::map<std::size_t, Settings> open;
    for (const std::size_t entry : suspects) {
      const std::size_t index = case_of_[entry];
      const std::size_t rounds = rounds_of(results_of_[index]);
      if (rounds >= suspect_rounds && (settings_.rounds || !schedule_.affords(1, elapsed())))
        continue;
      schedule_.reopen(index);
      schedule_.lift_quota(index);
      needed_[index] = std::min(2 * rounds, suspect_rounds);
      // A slow kernel has had few rounds, and gets few more.
      (open[index] = settings_).rounds =
          static_cast<int>(rounds + std::min(rounds, suspect_rounds));
    }
    while (!open.empty()) {
      const Seconds due = sweep_time() + (suspects_gap * settings_.spread);
      renew_workers(Renewal::each_cycle_if_cheap);
      for (const auto& [index, settings] : open) {
        announce(index);
        measure(index, settings);
      }
      std::erase_if(open, [&](const auto& suspect) { return !schedule_.is_open(suspect.first); });
      if (!open.empty()) wait_until(due);
    }
  }

  void renew_workers(Renewal usually) {
    std::map<const BoundBackend*, Renewal> renewals;
    for (const auto& [key, backend] : plan_->backends) renewals[&backend] = usually;
    for (const std::size_t index : open_cases()) {
      const std::span<const Result> results = results_of_[index];
      for (const Result& result : results) {
        const Renewal asked = renewal_for(result, suspicion_->of_pairs);
        // A ratio rests on the luck of two workers, and of no third.
        for (std::size_t i = 0; i < results.size(); ++i) {
          const bool is_third =
              result.ratio && &results[i] != &result && results[i].backend != result.ratio->to;
          Renewal& renewal = renewals[plan_->cases[index].bindings[i].backend];
          if (!is_third) renewal = std::max(renewal, asked);
        }
      }
    }
    for (const auto& [backend, renewal] : renewals) pool_.renew(*backend, renewal);
  }

  Seconds elapsed() const { return wall_time() - start_; }
  /// Goes on from where a resumed sweep had stopped.
  Seconds sweep_time() const { return earlier_ + elapsed(); }

  /// Rounds back to back share one burst of noise, so a short sweep waits between them.
  void keep_apart(std::span<const Result> results) const {
    const auto timed = std::ranges::find_if(results, [](auto& r) { return !r.rounds.empty(); });
    if (timed == results.end()) return;
    const std::size_t usual = usual_rounds(settings_);
    Seconds gap = settings_.spread / static_cast<double>(std::max<std::size_t>(usual - 1, 1));
    if (timed->rounds.size() >= usual) {
      // Turns cancel such bursts, so the extra rounds that a ratio needs can follow at once.
      if (std::ranges::any_of(results, [](auto& r) { return r.ratio.has_value(); })) return;
      gap /= 2;
    }
    wait_until(Seconds(timed->rounds.back().at_s) + gap);
  }

  void wait_until(Seconds due) const {
    while (sweep_time() < due && schedule_.has_slack(elapsed())) {
      pool_.config().heed_stop();
      std::this_thread::sleep_for(std::min(due - sweep_time(), Seconds(0.02)));
    }
  }

  void announce(std::size_t index) {
    std::optional<Seconds> remaining = schedule_.remaining(elapsed());
    if (remaining && usual_rounds(settings_) > 1) {
      remaining = std::max(*remaining, settings_.spread - sweep_time());
    }
    // What is left of the bar is shared out over the time that is left, so it never goes back.
    const Seconds step = elapsed() - std::exchange(announced_, elapsed());
    if (remaining) done_ += (1 - done_) * std::clamp(step / (step + *remaining), 0.0, 1.0);
    hooks_->before_round({plan_->cases[index].c.id, done_, remaining});
  }

  /// Works on a copy, which an interruption throws away.
  void measure(std::size_t index, const Settings& settings) {
    const Seconds start = wall_time();
    const std::span<Result> stored = results_of_[index];
    std::vector<Result> results(stored.begin(), stored.end());
    CaseRunner runner(plan_->cases[index], results, pool_, settings);
    if (settings.profile) {
      profile(runner);
      conclude(results, plan_->comparisons, settings);
    } else {
      add_round(runner, index, start);
      if (runner.method().has_limit && rounds_of(results) > 0) {
        const auto& workload = workloads_[index] =
            limits_.workload_of(runner.work(), runner.planned_case().cache);
        limits_.probe(workload, results);
        limits_.judge(workload, results);
      }
    }
    for (std::size_t entry = 0; entry < results.size(); ++entry) {
      describe(results[entry], runner.work(), runner.is_open(entry));
    }
    if (!runner.any_open()) schedule_.close(index);
    std::ranges::move(results, stored.begin());
    hooks_->after_round(static_cast<std::size_t>(stored.data() - results_->results.data()), stored);
  }

  void add_round(CaseRunner& runner, std::size_t index, Seconds start) {
    const std::span<Result> results = runner.results();
    const bool is_first = runner.round() == 0;
    const RaceSearch races = RaceSearch().within(settings_.budget, plan_->cases.size());
    const Seconds one_check = is_first ? check_before_timing(runner, races) : Seconds();
    if (is_first) runner.trace();
    const Seconds first_checks = wall_time() - start;
    const Seconds measuring = measure_round(runner, [&] { return sweep_time(); });
    const Outlook outlook = conclude(results, plan_->comparisons, runner.settings());
    const Seconds taken = wall_time() - start;
    const Seconds round = is_first ? taken - first_checks - measuring + outlook.timed : taken;
    schedule_.update(index, state_of(results, outlook), {round, taken - round, one_check});

    const bool afforded = (suspicion_->suspects && outlook.too_few_for_a_gate) ||
                          rounds_of(results) < needed_[index] || schedule_.grants(index, elapsed());
    const auto timed = [&] { return std::ranges::count(results, Status::ok, &Result::status); };
    const auto timed_before = timed();
    if (!outlook.wants_more || !afforded) {
      find_moved_code(runner);
      check_after_timing(runner);
    }
    runner.release();
    if (timed() == timed_before) return;
    // The others' ratios may be to one that has just failed.
    const Outlook left = conclude(results, plan_->comparisons, runner.settings());
    schedule_.update(index, state_of(results, left), {round});
  }

  static void describe(Result& result, const Work& work, bool open) {
    if (open) result.flags.insert(flag::unfinished);
    if (result.pass != Pass::compile) {
      result.bytes = work.bytes;
      result.flops = work.flops;
      if (result.calls) result.weight_bytes = work.weight_bytes();
    }
    if (result.timing && work.tolerance) result.flags.insert(flag::relaxed);
  }

  const SweepPlan* plan_;
  Results* results_;
  std::vector<std::span<Result>> results_of_;  ///< By case.
  std::vector<std::size_t> case_of_;           ///< By entry.
  Settings settings_;
  const SweepHooks* hooks_;
  const Suspicion* suspicion_;
  WorkerPool pool_;
  Limits limits_;
  Schedule schedule_;
  std::vector<std::size_t> needed_;  ///< The rounds that each suspect gets whatever the budget.
  std::map<std::size_t, Limits::Workload> workloads_;
  Seconds start_ = wall_time();
  Seconds earlier_{};
  Seconds announced_{};
  double done_ = 0;
};

}  // namespace

std::optional<SweepSummary> sweep(const SweepPlan& plan, Results& results, const Settings& settings,
                                  const WorkerConfig& config, const SweepHooks& hooks,
                                  const Suspicion& suspicion) {
  std::optional<SweepSummary> summary;
  try {
    summary = Sweep(plan, results, settings, config, hooks, suspicion).run();
  } catch (const Interrupted&) {
    summary.reset();
  }
  add_break_evens(results.results);
  return summary;
}

}  // namespace opbench::engine
