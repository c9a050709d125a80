#include "engine/check/explore.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "engine/check/shrink.hpp"
#include "engine/registry/foreign.hpp"
#include "engine/run/visit.hpp"

namespace opbench::engine {
namespace {

constexpr std::size_t draws_in_all = 4000;
constexpr std::size_t most_draws = 240;
/// A kernel gets another case for each one that it declines, up to this many times its draws in
/// all.
constexpr std::size_t patience = 2;
constexpr std::size_t fewest_draws = 4;
/// Between them, the drawn cases make thousands of calls.
constexpr Thoroughness on_a_draw{.repeats = 4, .explains = false};
constexpr Thoroughness unexplained{.explains = false};

bool has_failed(const Result& result) {
  return result.status != Status::ok && result.status != Status::skipped;
}

class Explorer {
 public:
  Explorer(const Lineup& lineup, const Ops& ops, const Settings& settings, const Workshop& workshop,
           const Exploration& exploration)
      : lineup_(&lineup),
        ops_(&ops),
        settings_(&settings),
        exploration_(&exploration),
        crew_(workshop),
        draws_(exploration.draws.value_or(
            std::clamp(draws_in_all / std::max<std::size_t>(lineup.cases.size(), 1), fewest_draws,
                       most_draws))),
        planned_(static_cast<double>(lineup.cases.size() * (1 + draws_))) {}

  Explored run() && {
    try {
      for (std::size_t i = 0; i < lineup_->cases.size(); ++i) check_stated(i);
      // In turns, so that a budget is shared fairly.
      for (std::size_t turn = 0; turn < patience * draws_; ++turn) {
        for (std::size_t i = 0; i < lineup_->cases.size(); ++i) check_drawn(i, turn);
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

  KernelKey kernel_of(std::size_t entry) const {
    const Result& r = lineup_->results[entry];
    return {r.backend, r.op, r.dtype, r.device, r.pass};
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

  /// On the back end of the lineup's entry.
  Outcome check(Case c, std::size_t entry, const Thoroughness& thoroughness) {
    const Result& stated = lineup_->results[entry];
    const auto others = [&](const BackendChoice& choice) {
      return label_of(choice) != stated.backend;
    };
    std::erase_if(c.backends, others);
    c.calls.reset();
    Result result = entry_of(c);
    result.backend = stated.backend;
    result.reason = stated.reason;
    if (!is_unfinished(stated)) return {std::move(result), {}};
    Work work = c.op->plan(c);
    result.bytes = work.bytes;
    result.flops = work.flops;
    Lineup alone;
    if (lineup_->kernel_names.contains(c.name)) alone.kernel_names = {c.name};
    alone.cases = {std::move(c)};
    alone.sides = {lineup_->sides[entry]};
    Visit visit(alone, 0, work, {&result, 1}, {true}, crew_, *settings_);
    visit.check_only(thoroughness);
    return {std::move(result), visit.shortfall()};
  }

  /// A case's results are adjacent, and follow those of the case that it was drawn from.
  void keep(std::size_t index, Result result) {
    const auto [owner, order] = places_.try_emplace(result.id, index, places_.size()).first->second;
    std::vector<Result>& results = found_[owner][order];
    const auto same = std::ranges::find(results, result.backend, &Result::backend);
    if (same == results.end()) {
      results.push_back(std::move(result));
    } else if (!has_failed(*same)) {
      *same = std::move(result);
    }
  }

  Near& near(std::size_t index) {
    const auto found = families_.find(index);
    if (found != families_.end()) return found->second;
    const Case& c = lineup_->cases[index];
    const std::uint64_t seed = mix(fixed_hash(c.id), settings_->seed);
    Near fresh{{c, *ops_}, {Random(mix(seed, 0))}, {Random(mix(seed, 1))}};
    return families_.emplace(index, std::move(fresh)).first->second;
  }

  /// Returns the smallest failure, which is explained, if there is a smaller one.
  std::optional<Result> shrunk(std::size_t index, std::size_t entry, const Member& member,
                               const Outcome& first) {
    if (first.result.status == Status::timeout || is_foreign(lineup_->cases[index].op)) return {};
    std::optional<Case> smallest;
    Result last;
    shrink(near(index).family, member, [&](const Case& c) {
      if (settings_->budget && elapsed() > 2 * *settings_->budget) return false;
      Result result = check(c, entry, unexplained).result;
      if (result.status != first.result.status) return false;
      smallest = c;
      last = std::move(result);
      return true;
    });
    if (!smallest) return {};
    return explained(*smallest, entry, {std::move(last), first.shortfall}).result;
  }

  /// A fault that comes and goes may not come again.
  Outcome explained(const Case& c, std::size_t entry, Outcome failure) {
    if (failure.result.status != Status::wrong) return failure;
    Outcome again = check(c, entry, {.least = failure.shortfall});
    return has_failed(again.result) ? again : failure;
  }

  void check_stated(std::size_t index) {
    const Case& c = lineup_->cases[index];
    announce(c);
    for (std::size_t entry = lineup_->firsts[index]; entry < lineup_->firsts[index + 1]; ++entry) {
      Outcome outcome = check(c, entry, {});
      std::optional<Result> smaller;
      if (has_failed(outcome.result) && draws_ > 0 && failed_.insert(kernel_of(entry)).second) {
        smaller = shrunk(index, entry, near(index).family.own(), outcome);
      }
      if (smaller) keep(index, *smaller);
      if (!smaller || exploration_->stated) keep(index, std::move(outcome.result));
    }
  }

  void check_drawn(std::size_t index, std::size_t turn) {
    std::vector<std::size_t> entries;
    for (std::size_t entry = lineup_->firsts[index]; entry < lineup_->firsts[index + 1]; ++entry) {
      if (is_unfinished(lineup_->results[entry]) && !failed_.contains(kernel_of(entry)) &&
          tried_[entry] < draws_) {
        entries.push_back(entry);
      }
    }
    if (entries.empty() || is_foreign(lineup_->cases[index].op)) {
      if (turn < draws_) --planned_;
      return;
    }
    if (settings_->budget && elapsed() > *settings_->budget) {
      if (turn < draws_) ++explored_.left_out;
      return;
    }
    Near& cases = near(index);
    const std::optional<Family::Drawn> drawn = draw(cases, turn);
    if (!drawn) return;
    const auto& [member, c] = *drawn;
    announce(c);
    for (const std::size_t entry : entries) {
      Outcome outcome = check(c, entry, on_a_draw);
      if (outcome.result.status == Status::ok) ++tried_[entry];
      if (has_failed(outcome.result)) {
        failed_.insert(kernel_of(entry));
        outcome = explained(c, entry, std::move(outcome));
        outcome.result = shrunk(index, entry, member, outcome).value_or(outcome.result);
      }
      keep(index, std::move(outcome.result));
    }
  }

  /// Some are large enough for a kernel to divide them among threads.
  std::optional<Family::Drawn> draw(Near& cases, std::size_t turn) const {
    constexpr std::size_t every = 32;
    const bool large = turn % every == every / 2;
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

  const Lineup* lineup_;
  const Ops* ops_;
  const Settings* settings_;
  const Exploration* exploration_;
  Crew crew_;
  std::size_t draws_;
  double planned_;
  double done_ = 0;
  Seconds start_ = wall_time();
  std::map<std::size_t, Near> families_;
  std::set<KernelKey> failed_;
  std::map<std::size_t, std::size_t> tried_;  ///< The drawn cases that each entry has passed.
  std::map<std::string, std::pair<std::size_t, std::size_t>> places_;  ///< In `found_`, by id.
  std::map<std::size_t, std::map<std::size_t, std::vector<Result>>> found_;
  Explored explored_;
};

}  // namespace

Explored explore(const Lineup& lineup, const Ops& ops, const Settings& settings,
                 const Workshop& workshop, const Exploration& exploration) {
  return Explorer(lineup, ops, settings, workshop, exploration).run();
}

}  // namespace opbench::engine
