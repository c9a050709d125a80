#include "engine/check/explore.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "engine/check/shrink.hpp"
#include "engine/registry/foreign.hpp"
#include "engine/run/checks.hpp"

namespace opbench::engine {
namespace {

constexpr std::size_t draws_in_all = 4000;
constexpr std::size_t most_draws = 240;
/// A kernel gets another case for each one that it declines, up to this many times its draws in
/// all.
constexpr std::size_t patience = 2;
constexpr std::size_t fewest_draws = 4;
/// Between them, the drawn cases make thousands of calls.
constexpr RaceSearch on_a_draw{.calls = 4};
constexpr Diagnosis undiagnosed{.wanted = false};

class Explorer {
 public:
  Explorer(const SweepPlan& plan, const Ops& ops, const Settings& settings,
           const WorkerConfig& config, const Exploration& exploration)
      : plan_(&plan),
        ops_(&ops),
        settings_(&settings),
        exploration_(&exploration),
        pool_(config),
        draws_(exploration.draws.value_or(std::clamp(
            draws_in_all / std::max<std::size_t>(plan.cases.size(), 1), fewest_draws, most_draws))),
        planned_(static_cast<double>(plan.cases.size() * (1 + draws_))) {}

  Explored run() && {
    try {
      for (std::size_t i = 0; i < plan_->cases.size(); ++i) check_stated(i);
      // One draw for each case at a time, so that a budget is shared fairly.
      for (std::size_t number = 0; number < patience * draws_; ++number) {
        for (std::size_t i = 0; i < plan_->cases.size(); ++i) check_drawn(i, number);
      }
    } catch (const Interrupted&) {
      explored_.interrupted = true;
    }
    for (auto& [index, cases] : found_) {
      for (auto& [order, results] : cases) {
        std::ranges::move(results, std::back_inserter(explored_.results));
      }
    }
    return std::move(explored_);
  }

 private:
  using KernelKey = std::tuple<std::string, std::string, DType, Device, Pass>;

  struct Outcome {
    Result result;
    Shortfall shortfall;
  };

  struct Near {
    Family family;
    Family::Search small;
    Family::Search large;
  };

  const Case& case_at(std::size_t index) const { return plan_->cases[index].c; }

  static KernelKey kernel_of(const Case& c, const Binding& binding) {
    return {binding.backend->label, c.name, c.dtype, c.device, c.pass};
  }

  Seconds elapsed() const { return wall_time() - start_; }

  void announce(const Case& c) {
    const double fraction = std::min(done_++ / planned_, 1.0);
    std::optional<Seconds> remaining;
    if (fraction > 0.02) remaining = elapsed() * ((1 / fraction) - 1);
    if (remaining && settings_->budget)
      remaining = std::clamp(*settings_->budget - elapsed(), Seconds(), *remaining);
    exploration_->before_case({c.id, fraction, remaining});
  }

  Outcome check(Case c, const Binding& binding, Diagnosis diagnosis, RaceSearch races = {}) {
    std::erase_if(c.backends, [&](auto& one) { return label_of(one) != binding.backend->label; });
    c.calls.reset();
    c.traced.reset();
    const PlannedCase alone{std::move(c), {binding}};
    Result result = std::move(blank_results(alone).front());
    if (!binding.obstacle.empty()) return {std::move(result), {}};
    CaseRunner runner(alone, {&result, 1}, pool_, *settings_, diagnosis);
    check_without_timing(runner, races.within(settings_->budget, 1));
    result.bytes = runner.work().bytes;
    result.flops = runner.work().flops;
    return {std::move(result), runner.diagnosis().shortfall};
  }

  /// A case's results are adjacent, and follow those of the case that it was drawn from.
  void keep(std::size_t index, Result result) {
    const auto [owner, order] = places_.try_emplace(result.id, index, places_.size()).first->second;
    std::vector<Result>& results = found_[owner][order];
    const auto same = std::ranges::find(results, result.backend, &Result::backend);
    if (same == results.end()) {
      results.push_back(std::move(result));
    } else if (!is_failure(*same)) {
      *same = std::move(result);
    }
  }

  Near& near(std::size_t index) {
    const auto found = families_.find(index);
    if (found != families_.end()) return found->second;
    const Case& c = case_at(index);
    const std::uint64_t seed = mix(fixed_hash(c.id), settings_->seed);
    Near fresh{{c, *ops_}, {Random(mix(seed, 0))}, {Random(mix(seed, 1))}};
    return families_.emplace(index, std::move(fresh)).first->second;
  }

  /// Returns the smallest failure, which is explained, if there is a smaller one.
  std::optional<Result> shrunk(std::size_t index, const Binding& binding, const Member& member,
                               const Outcome& first) {
    if (first.result.status == Status::timeout || is_foreign(case_at(index).op)) return {};
    std::optional<Case> smallest;
    Result last;
    shrink(near(index).family, member, [&](const Case& c) {
      if (settings_->budget && elapsed() > 2 * *settings_->budget) return false;
      Result result = check(c, binding, undiagnosed).result;
      if (result.status != first.result.status) return false;
      smallest = c;
      last = std::move(result);
      return true;
    });
    if (!smallest) return {};
    return explained(*smallest, binding, {std::move(last), first.shortfall}).result;
  }

  /// A fault that comes and goes may not come again.
  Outcome explained(const Case& c, const Binding& binding, Outcome failure) {
    if (failure.result.status != Status::wrong) return failure;
    Outcome again = check(c, binding, {.shortfall = failure.shortfall});
    return is_failure(again.result) ? again : failure;
  }

  void check_stated(std::size_t index) {
    const Case& c = case_at(index);
    announce(c);
    for (const Binding& binding : plan_->cases[index].bindings) {
      Outcome outcome = check(c, binding, {});
      std::optional<Result> smaller;
      if (is_failure(outcome.result) && draws_ > 0 &&
          failed_.insert(kernel_of(case_at(index), binding)).second) {
        smaller = shrunk(index, binding, near(index).family.own(), outcome);
      }
      if (smaller) keep(index, *smaller);
      if (!smaller || exploration_->stated) keep(index, std::move(outcome.result));
    }
  }

  void check_drawn(std::size_t index, std::size_t number) {
    std::vector<const Binding*> bindings;
    for (const Binding& binding : plan_->cases[index].bindings) {
      if (binding.obstacle.empty() && !failed_.contains(kernel_of(case_at(index), binding)) &&
          tried_[&binding] < draws_) {
        bindings.push_back(&binding);
      }
    }
    if (bindings.empty() || is_foreign(case_at(index).op)) {
      if (number < draws_) --planned_;
      return;
    }
    if (settings_->budget && elapsed() > *settings_->budget) {
      if (number < draws_) ++explored_.left_out;
      return;
    }
    Near& cases = near(index);
    const std::optional<Family::Drawn> drawn = draw(cases, number);
    if (!drawn) return;
    const auto& [member, c] = *drawn;
    announce(c);
    for (const Binding* one : bindings) {
      const Binding& binding = *one;
      Outcome outcome = check(c, binding, undiagnosed, on_a_draw);
      if (outcome.result.status == Status::ok) ++tried_[&binding];
      if (is_failure(outcome.result)) {
        failed_.insert(kernel_of(case_at(index), binding));
        outcome = explained(c, binding, std::move(outcome));
        outcome.result = shrunk(index, binding, member, outcome).value_or(outcome.result);
      }
      keep(index, std::move(outcome.result));
    }
  }

  /// Some are large enough for a kernel to divide them among threads.
  std::optional<Family::Drawn> draw(Near& cases, std::size_t number) const {
    constexpr std::size_t every = 32;
    const bool large = number % every == every / 2;
    const Draw bounds{
        .least_work = large ? 7e4 : 0, .most_work = large ? 2e5 : 6e3, .most_threads = 3};
    const auto is_excluded = [&](const std::string& id) {
      return std::ranges::any_of(exploration_->excludes, [&](const std::string& glob) {
        return fnmatch(glob.c_str(), id.c_str(), 0) == 0;
      });
    };
    std::optional<Family::Drawn> drawn =
        cases.family.draw(bounds, large ? cases.large : cases.small);
    return drawn && !is_excluded(drawn->made.id) ? drawn : std::nullopt;
  }

  const SweepPlan* plan_;
  const Ops* ops_;
  const Settings* settings_;
  const Exploration* exploration_;
  WorkerPool pool_;
  std::size_t draws_;
  double planned_;
  double done_ = 0;
  Seconds start_ = wall_time();
  std::map<std::size_t, Near> families_;
  std::set<KernelKey> failed_;
  std::map<const Binding*, std::size_t> tried_;  ///< The drawn cases that each has passed.
  std::map<std::string, std::pair<std::size_t, std::size_t>> places_;  ///< In `found_`, by id.
  std::map<std::size_t, std::map<std::size_t, std::vector<Result>>> found_;
  Explored explored_;
};

}  // namespace

Explored explore(const SweepPlan& plan, const Ops& ops, const Settings& settings,
                 const WorkerConfig& config, const Exploration& exploration) {
  return Explorer(plan, ops, settings, config, exploration).run();
}

}  // namespace opbench::engine
