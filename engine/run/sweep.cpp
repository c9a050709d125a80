#include "engine/run/sweep.hpp"

#include <algorithm>
#include <numeric>
#include <thread>

#include "engine/measure/conclude.hpp"
#include "engine/measure/statistics.hpp"
#include "engine/registry/foreign.hpp"
#include "engine/run/limits.hpp"
#include "engine/run/schedule.hpp"
#include "engine/run/visit.hpp"

namespace opbench::engine {
namespace {

/// Probes are plain loops that a good kernel may beat, but not by this much.
constexpr double beyond_limit = 2;
/// Suspects get this many more rounds at each look, further apart than usual: a neighbour that
/// spoilt the first ones may stay for many seconds.
constexpr std::size_t rounds_a_look = 16;
constexpr int looks_at_suspects = 3;
constexpr double suspects_gaps = 5;
constexpr std::size_t fewest_for_a_gate = 2;  // One round gives no interval.

std::size_t rounds_of(std::span<const Result> results) {
  std::size_t rounds = 0;
  for (const Result& result : results) rounds = std::max(rounds, result.rounds.size());
  return rounds;
}

class Sweep {
 public:
  Sweep(Lineup& lineup, const Settings& settings, const Workshop& workshop, const SweepHooks& hooks)
      : lineup_(&lineup),
        settings_(settings),
        hooks_(&hooks),
        crew_(workshop),
        schedule_(lineup.cases.size(), usual_rounds(settings), settings.budget),
        needed_(lineup.cases.size(), hooks.suspects ? fewest_for_a_gate : 1) {
    if (settings.budget) settings_.spread = std::min(settings.spread, *settings.budget / 2);
    for (const Result& result : lineup.results) {
      if (!result.rounds.empty()) earlier_ = std::max(earlier_, Seconds(result.rounds.back().at_s));
    }
  }

  SweepSummary run() {
    visit_all();
    for (int look = 0; hooks_->suspects && look < looks_at_suspects; ++look) {
      revisit(hooks_->suspects());
    }
    return {elapsed(), cut_short_};
  }

 private:
  void visit_all() {
    std::vector<std::size_t> open(lineup_->cases.size());
    std::iota(open.begin(), open.end(), 0);
    for (std::size_t turn = 0;; ++turn) {
      std::erase_if(open, [&](std::size_t index) {
        if (std::ranges::any_of(lineup_->results_of(index), is_open)) return false;
        schedule_.close(index);
        return true;
      });
      if (open.empty()) return;
      for (const std::size_t index : open) {
        if (rounds_of(lineup_->results_of(index)) > turn) continue;
        announce(index);
        keep_apart(lineup_->results_of(index));
        visit(index, turn, settings_);
      }
      crew_.dismiss_all();
    }
  }

  /// A gate must not pass for want of rounds, so no budget keeps a suspect from its first look.
  void revisit(const std::vector<std::size_t>& suspects) {
    std::map<std::size_t, Settings> open;
    for (const std::size_t index : suspects) {
      const std::span<Result> results = lineup_->results_of(index);
      const std::size_t rounds = rounds_of(results);
      schedule_.reopen(index);
      if (rounds >= first_look && (settings_.rounds || !schedule_.affords_another(elapsed()))) {
        schedule_.close(index);
        cut_short_ += settings_.rounds ? 0 : 1;
        continue;
      }
      needed_[index] = std::min(2 * rounds, first_look);
      for (Result& result : results) {
        if (result.timing) result.flags.insert(flag::unfinished);
      }
      // A slow kernel has had few rounds, and gets few more.
      (open[index] = settings_).rounds = static_cast<int>(rounds + std::min(rounds, rounds_a_look));
    }
    while (!open.empty()) {
      const Seconds due = sweep_time() + (settings_.spread / suspects_gaps);
      for (const auto& [index, settings] : open) {
        announce(index);
        visit(index, rounds_of(lineup_->results_of(index)), settings);
      }
      crew_.dismiss_all();
      std::erase_if(open, [&](const auto& suspect) {
        return std::ranges::none_of(lineup_->results_of(suspect.first), is_open);
      });
      if (!open.empty()) wait_until(due);
    }
  }

  Seconds elapsed() const { return wall_time() - start_; }
  /// Goes on from where a resumed sweep had stopped.
  Seconds sweep_time() const { return earlier_ + elapsed(); }

  /// Rounds back to back share one burst of noise, so a short sweep waits between them.
  void keep_apart(std::span<const Result> results) const {
    const auto timed = std::ranges::find_if(results, [](auto& r) { return !r.rounds.empty(); });
    if (timed == results.end()) return;
    // Turns cancel such bursts, so the extra rounds that a ratio needs can follow at once.
    const bool paired = std::ranges::any_of(results, [](auto& r) { return r.ratio.has_value(); });
    if (paired && timed->rounds.size() >= usual_rounds(settings_)) return;
    const auto gaps = static_cast<double>(std::max<std::size_t>(usual_rounds(settings_) - 1, 1));
    wait_until(Seconds(timed->rounds.back().at_s) + (settings_.spread / gaps));
  }

  void wait_until(Seconds due) const {
    while (sweep_time() < due && schedule_.affords_another(elapsed())) {
      crew_.workshop().heed_stop();
      std::this_thread::sleep_for(std::min(due - sweep_time(), Seconds(0.02)));
    }
  }

  void announce(std::size_t index) const {
    std::optional<Seconds> remaining = schedule_.remaining(elapsed());
    if (remaining && usual_rounds(settings_) > 1) {
      remaining = std::max(*remaining, settings_.spread - sweep_time());
    }
    const double fraction = remaining ? elapsed() / (elapsed() + *remaining) : 0;
    hooks_->before_visit({lineup_->cases[index].id, fraction, remaining});
  }

  void visit(std::size_t index, std::size_t turn, const Settings& settings) {
    const Case& c = lineup_->cases[index];
    const std::span<Result> stored = lineup_->results_of(index);
    std::vector<Result> results(stored.begin(), stored.end());
    Work work = c.op->plan(c);
    Visit visit(*lineup_, index, work, results, crew_, settings, turn);
    const Seconds start = wall_time();
    std::optional<Limits::Floor> floor;
    if (settings.profile) {
      visit.profile();
      conclude(results, lineup_->comparisons, settings);
    } else {
      if (c.pass != Pass::compile && !is_foreign(c.op) && std::ranges::any_of(results, is_open)) {
        floor = limits_.floor_of(crew_, work, c.cold, turn);
      }
      add_round(visit, index, results, start, settings);
    }
    for (Result& result : results) describe(result, work, floor);
    if (std::ranges::none_of(results, is_open)) schedule_.close(index);
    std::ranges::move(results, stored.begin());
    hooks_->after_visit(lineup_->firsts[index], stored);
  }

  void add_round(Visit& visit, std::size_t index, std::span<Result> results, Seconds start,
                 const Settings& settings) {
    const Seconds begun = wall_time();
    visit.check_before();
    const Seconds first_checks = wall_time() - begun;
    visit.prepare();
    visit.measure(sweep_time());
    schedule_.update(index, rounds_of(results),
                     {wall_time() - start - first_checks, first_checks, visit.full_check()});

    const bool wanted = conclude(results, lineup_->comparisons, settings);
    const bool afforded =
        rounds_of(results) < needed_[index] || schedule_.affords_another(elapsed());
    if (wanted && !afforded) ++cut_short_;
    const auto timed = [&] { return std::ranges::count(results, Status::ok, &Result::status); };
    const auto timed_before = timed();
    if (!wanted || !afforded) visit.check_after();
    visit.release();
    // The others' ratios may be to one that has just failed.
    if (timed() != timed_before) conclude(results, lineup_->comparisons, settings);
  }

  static void describe(Result& result, const Work& work, std::optional<Limits::Floor> floor) {
    if (result.pass != Pass::compile) {
      result.bytes = work.bytes;
      result.flops = work.flops;
    }
    if (!result.timing) return;
    if (work.tolerance) result.flags.insert(flag::relaxed);
    const double time_ns = result.timing->time_ns;
    if (!floor || time_ns <= 0) return;
    result.fraction_of_limit = floor->time_ns / time_ns;
    result.flags.erase(flag::beyond_limit);
    if (floor->certain_ns > beyond_limit * time_ns) result.flags.insert(flag::beyond_limit);
  }

  Lineup* lineup_;
  Settings settings_;
  const SweepHooks* hooks_;
  Crew crew_;
  Limits limits_;
  Schedule schedule_;
  std::vector<std::size_t> needed_;  ///< The rounds that each case gets whatever the budget.
  Seconds start_ = wall_time();
  Seconds earlier_{};
  std::size_t cut_short_ = 0;
};

}  // namespace

SweepSummary sweep(Lineup& lineup, const Settings& settings, const Workshop& workshop,
                   const SweepHooks& hooks) {
  return Sweep(lineup, settings, workshop, hooks).run();
}

}  // namespace opbench::engine
