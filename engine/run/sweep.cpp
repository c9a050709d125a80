#include "engine/run/sweep.hpp"

#include <algorithm>
#include <thread>

#include "engine/measure/conclude.hpp"
#include "engine/measure/modes.hpp"
#include "engine/measure/ratios.hpp"
#include "engine/measure/statistics.hpp"
#include "engine/run/limits.hpp"
#include "engine/run/schedule.hpp"
#include "engine/run/visit.hpp"

namespace opbench::engine {
namespace {

/// Suspects get up to this many more rounds at each look, further apart than usual: a neighbour
/// that spoilt the first ones may stay for many seconds.
constexpr std::size_t rounds_a_look = 16;
constexpr int looks_at_suspects = 3;
constexpr double suspects_gap = 0.5;  // Of `--spread`.

/// What the case asks of its workers, so that its rounds don't share their luck.
Renewal renewal_for(std::span<const Result> results, bool gates_pairs) {
  Renewal most = Renewal::now_and_then;
  for (const Result& result : results) {
    if (result.rounds.empty()) continue;
    const bool near = result.ratio && may_be_luck(*result.ratio);
    // Even a dear worker gives way to three more before the first look, and to one after each look.
    const std::size_t rounds = result.rounds.size();
    const bool is_due = rounds < first_look ? rounds % 2 == 0 : is_look(rounds);
    if ((near && (gates_pairs || is_due)) || result.rounds.back().twin_ratio > 0) {
      return Renewal::each_pass;
    }
    if (near || twins_differed(result.rounds) > 0) most = Renewal::each_pass_if_cheap;
  }
  return most;
}

Schedule::Standing standing_of(std::span<const Result> results, const Outlook& outlook) {
  Schedule::Standing standing{rounds_of(results), outlook.rounds};
  for (const Result& result : results) {
    if (!result.timing) continue;
    const double weight = static_cast<double>(result.calls.value_or(0)) * result.timing->time_ns;
    standing.weight = std::max(standing.weight, weight);
    standing.error = std::max(standing.error, reach_of(*result.timing).value_or(0));
  }
  return standing;
}

class Sweep {
 public:
  Sweep(Lineup& lineup, const Settings& settings, const Workshop& workshop, const SweepHooks& hooks)
      : lineup_(&lineup),
        settings_(settings),
        hooks_(&hooks),
        crew_(workshop),
        limits_(crew_),
        schedule_(lineup.cases.size(), settings.budget),
        needed_(lineup.cases.size()) {
    if (settings.budget) settings_.spread = std::min(settings.spread, *settings.budget / 2);
    if (settings.quick) settings_.spread = {};
    for (const Result& result : lineup.results) {
      open_.push_back(is_unfinished(result));
      if (!result.rounds.empty()) earlier_ = std::max(earlier_, Seconds(result.rounds.back().at_s));
    }
    for (std::size_t index = 0; index < lineup.cases.size(); ++index) {
      if (std::ranges::none_of(lineup.results_of(index), is_unfinished)) schedule_.close(index);
    }
  }

  SweepSummary run() {
    visit_all();
    const std::size_t cut_short = schedule_.cut_short();
    for (int look = 0; hooks_->suspects && look < looks_at_suspects; ++look) {
      revisit(hooks_->suspects());
    }
    for (const auto& [index, demand] : demands_) limits_.admit(demand, lineup_->results_of(index));
    for (const auto& [index, demand] : demands_) limits_.judge(demand, lineup_->results_of(index));
    allow_for_clock(lineup_->results);
    return {elapsed(), cut_short};
  }

 private:
  std::vector<std::size_t> open_cases() const {
    std::vector<std::size_t> open;
    for (std::size_t index = 0; index < lineup_->cases.size(); ++index) {
      if (schedule_.is_open(index)) open.push_back(index);
    }
    return open;
  }

  void visit_all() {
    for (std::size_t pass = 0;; ++pass) {
      for (const std::size_t index : schedule_.plan(elapsed())) reopen(index);
      const std::vector<std::size_t> open = open_cases();
      if (open.empty()) return;
      for (const std::size_t index : open) {
        if (rounds_of(lineup_->results_of(index)) > pass) continue;  // It is ahead, on resuming.
        announce(index);
        keep_apart(lineup_->results_of(index));
        visit(index, settings_);
      }
      renew_workers(Renewal::now_and_then);
    }
  }

  /// A gate must not pass for want of rounds, so no budget keeps a suspect from its first look.
  void revisit(const std::vector<std::size_t>& suspects) {
    std::map<std::size_t, Settings> open;
    for (const std::size_t index : suspects) {
      const std::size_t rounds = rounds_of(lineup_->results_of(index));
      if (rounds >= rounds_a_look && (settings_.rounds || !schedule_.affords(1, elapsed())))
        continue;
      reopen(index);
      schedule_.lift_quota(index);
      needed_[index] = std::min(2 * rounds, rounds_a_look);
      // A slow kernel has had few rounds, and gets few more.
      (open[index] = settings_).rounds = static_cast<int>(rounds + std::min(rounds, rounds_a_look));
    }
    while (!open.empty()) {
      const Seconds due = sweep_time() + (suspects_gap * settings_.spread);
      renew_workers(Renewal::each_pass_if_cheap);
      for (const auto& [index, settings] : open) {
        announce(index);
        visit(index, settings);
      }
      std::erase_if(open, [&](const auto& suspect) { return !schedule_.is_open(suspect.first); });
      if (!open.empty()) wait_until(due);
    }
  }

  void reopen(std::size_t index) {
    schedule_.reopen(index);
    for (std::size_t entry = lineup_->firsts[index]; entry < lineup_->firsts[index + 1]; ++entry) {
      open_[entry] = lineup_->results[entry].timing.has_value();
    }
  }

  void renew_workers(Renewal usually) {
    std::map<const Side*, Renewal> renewals;
    for (const auto& [label, side] : lineup_->sides_by_label) renewals[&side] = usually;
    for (const std::size_t index : open_cases()) {
      const Renewal asked = renewal_for(lineup_->results_of(index), hooks_->gates_pairs);
      for (std::size_t at = lineup_->firsts[index]; at < lineup_->firsts[index + 1]; ++at) {
        Renewal& renewal = renewals[lineup_->sides[at]];
        renewal = std::max(renewal, asked);
      }
    }
    for (const auto& [side, renewal] : renewals) crew_.renew(*side, renewal);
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
      crew_.workshop().heed_stop();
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
    hooks_->before_visit({lineup_->cases[index].id, done_, remaining});
  }

  void visit(std::size_t index, const Settings& settings) {
    const Seconds start = wall_time();
    const Case& c = lineup_->cases[index];
    const std::span<Result> stored = lineup_->results_of(index);
    std::vector<Result> results(stored.begin(), stored.end());
    const auto open = open_.begin() + static_cast<std::ptrdiff_t>(lineup_->firsts[index]);
    Work work = c.op->plan(c);
    Visit visit(*lineup_, index, work, results, {open, open + std::ssize(results)}, crew_,
                settings);
    if (settings.profile) {
      visit.profile();
      conclude(results, lineup_->comparisons, settings);
    } else {
      add_round(visit, index, results, start, settings);
      if (visit.method().has_limit() && rounds_of(results) > 0) {
        const Limits::Demand& demand = demands_[index] = limits_.demand_of(work, c.cache);
        limits_.probe(demand, results);
        limits_.judge(demand, results);
      }
    }
    for (std::size_t entry = 0; entry < results.size(); ++entry) {
      open[static_cast<std::ptrdiff_t>(entry)] = visit.is_open(entry);
      describe(results[entry], work, visit.is_open(entry));
    }
    if (!visit.any_open()) schedule_.close(index);
    std::ranges::move(results, stored.begin());
    hooks_->after_visit(lineup_->firsts[index], stored);
  }

  void add_round(Visit& visit, std::size_t index, std::span<Result> results, Seconds start,
                 const Settings& settings) {
    const bool is_first = rounds_of(results) == 0;
    visit.check_before();
    const Seconds first_checks = is_first ? wall_time() - start : Seconds();
    visit.prepare();
    visit.measure(sweep_time());
    const Outlook outlook = conclude(results, lineup_->comparisons, settings);
    const Seconds taken = wall_time() - start;
    const Seconds round =
        is_first ? taken - first_checks - visit.measuring() + outlook.timed : taken;
    schedule_.update(index, standing_of(results, outlook),
                     {round, taken - round, visit.full_check()});

    const bool afforded = (hooks_->suspects && outlook.needs_more) ||
                          rounds_of(results) < needed_[index] || schedule_.grants(index, elapsed());
    const auto timed = [&] { return std::ranges::count(results, Status::ok, &Result::status); };
    const auto timed_before = timed();
    if (!outlook.wants_more || !afforded) visit.check_after();
    visit.release();
    if (timed() == timed_before) return;
    // The others' ratios may be to one that has just failed.
    const Outlook left = conclude(results, lineup_->comparisons, settings);
    schedule_.update(index, standing_of(results, left), {round});
  }

  static void describe(Result& result, const Work& work, bool open) {
    result.flags.erase(flag::unfinished);
    if (open) result.flags.insert(flag::unfinished);
    if (result.pass != Pass::compile) {
      result.bytes = work.bytes;
      result.flops = work.flops;
    }
    if (result.timing && work.tolerance) result.flags.insert(flag::relaxed);
  }

  Lineup* lineup_;
  Settings settings_;
  const SweepHooks* hooks_;
  Crew crew_;
  Limits limits_;
  Schedule schedule_;
  std::vector<bool> open_;           ///< By entry.
  std::vector<std::size_t> needed_;  ///< The rounds that each suspect gets whatever the budget.
  std::map<std::size_t, Limits::Demand> demands_;
  Seconds start_ = wall_time();
  Seconds earlier_{};
  Seconds announced_{};
  double done_ = 0;
};

}  // namespace

SweepSummary sweep(Lineup& lineup, const Settings& settings, const Workshop& workshop,
                   const SweepHooks& hooks) {
  return Sweep(lineup, settings, workshop, hooks).run();
}

}  // namespace opbench::engine
