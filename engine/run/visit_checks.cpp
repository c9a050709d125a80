// The checks that need buffers of their own, and what is said of a kernel that fails one.
#include "engine/run/bench.hpp"
#include "engine/verify/dump.hpp"

namespace opbench::engine {

void Visit::check_on(Placement placement, const std::function<void(Bench&, Player&)>& check) {
  std::swap(job_.placement, placement);
  job_.checking = true;
  std::set<std::size_t> done;
  with_bench([&](Bench& bench) {
    for (Player& player : bench.players()) {
      if (!done.contains(player.entry())) check(bench, player);
      done.insert(player.entry());
    }
  });
  release();
  job_.checking = false;
  job_.placement = std::move(placement);
}

/// Every back end gets the same values, so one that is rerun alone fails in the same way.
void Visit::check_fully(const Placement& placement) {
  constexpr std::array fringes{Fringe::special, Fringe::huge, Fringe::tiny};
  struct Begun {
    Check check;
    std::size_t fringes = 0;
  };
  std::map<std::size_t, Begun> progress;
  check_on(placement, [&](Bench& bench, Player& player) {
    Result& result = results_[player.entry()];
    if (result.check) return;
    Checker checker(*work_, bench.buffers, mix(seed_, 4), settings_->strict);
    player.alone([&](Worker& worker) {
      if (progress.contains(player.entry())) {
        checker.first_call(worker);
      } else {
        Check check = checker.before_timing(worker);
        if (worker.usage().metered && !method_.on_gpu) {
          result.scratch_bytes = worker.usage().peak_bytes;
        }
        checker.find_races(worker, thoroughness_.repeats, patience_, check);
        if (checker.is_weak()) result.flags.insert(flag::weak);
        full_check_ += checker.first_check();
        progress[player.entry()] = {std::move(check)};
      }
      auto& [check, tried] = progress[player.entry()];
      while (tried < fringes.size()) {
        if (!checker.try_fringe(worker, fringes.at(tried++), check)) throw Spoilt{player.entry()};
      }
      record(result, check);
    });
  });
}

void Visit::check_before() {
  if (turn_ > 0 || method_.checked == Method::Checked::never) return;
  for (std::size_t entry = 0; entry < results_.size(); ++entry) {
    if (open_[entry]) crew_->dismiss_if_laden(*sides_[entry]);
  }
  if (any_open()) check_fully(place_apart(work_->signature, work_->flags));
}

void Visit::check_only(const Thoroughness& thoroughness) {
  thoroughness_ = thoroughness;
  switch (method_.checked) {
    case Method::Checked::never:
      return fail_all({Status::skipped, "there is no GPU to check it on"});
    case Method::Checked::for_harm: return fail_all({Status::skipped, "the op has no reference"});
    case Method::Checked::fully: break;
  }
  if (!any_open()) return;
  const bool on_cpu = work_->signature.device == cpu;
  const auto fenced = [&](Flush flush) {
    Placement placement =
        place_apart(work_->signature, work_->flags, flush, !(on_cpu && settings_->strict));
    placement.fenced = on_cpu;
    return placement;
  };
  check_fully(fenced(Flush::end));
  if (on_cpu) {
    check_on(fenced(Flush::start), [](Bench& bench, Player& player) {
      player.alone([&](Worker& worker) { bench.checker.first_call(worker); });
    });
  }
  for (std::size_t entry = 0; entry < results_.size(); ++entry) {
    if (!open_[entry]) continue;
    open_[entry] = false;
    Result& result = results_[entry];
    result.scratch_bytes.reset();  // Its workers are not renewed for the sake of this figure.
    result.status = Status::ok;
    result.reason.clear();
    if (work_->tolerance) result.flags.insert(flag::relaxed);
  }
}

/// The wrong call is still in the buffers, and its worker still lives.
void Visit::convict(std::size_t entry, Fault fault) {
  if (fault.status != Status::wrong || !thoroughness_.explains ||
      method_.checked != Method::Checked::fully) {
    if (fault.shortfall) thoroughness_.least = *fault.shortfall;
    return fail(entry, fault);
  }
  std::string reason = fault.what();
  if (!fault.check) fault.check = {.bound = work_->bound, .unit = "ulp"};
  if (!settings_->dump.empty()) {
    Result told = results_[entry];
    told.reason = reason;
    told.check = fault.check;
    try {
      fault.check->dump = dump_call(settings_->dump, told, *work_, bench_->buffers.last_call());
    } catch (const std::runtime_error& error) {
      reason += fmt::format("; it could not be dumped ({})", error.what());
    }
  }
  if (const auto& own = fault.shortfall) {
    Shortfall& worst = thoroughness_.least;
    worst = {std::max(own->ulp, worst.ulp), std::max(own->abs, worst.abs)};
    const Checker checker(*work_, bench_->buffers, mix(seed_, 4), settings_->strict);
    Player& player = **std::ranges::find(bench_->seated, entry, &Player::entry);
    try {
      const bool hard = !fault.check->pattern.empty();
      const auto tolerance =
          player.alone([&](Worker& w) { return checker.admitting(w, worst, hard); });
      worst = {INFINITY, INFINITY};
      if (tolerance) {
        // A smaller case is offered no less, and each offer is twice what was seen.
        worst = {tolerance->abs > 0 ? INFINITY : tolerance->ulp / 2, tolerance->abs / 2};
        fault.check->admitted_by = tolerance_argument(*tolerance);
        reason +=
            fmt::format(": it is less accurate than the bound, and `--tolerance {}` admits it",
                        fault.check->admitted_by);
      }
    } catch (Blame& graver) {
      graver.fault.shortfall.reset();
      return convict(entry, graver.fault);
    }
  }
  if (!fault.shortfall) thoroughness_.least = {INFINITY, INFINITY};
  fail(entry, {fault.status, reason, fault.check});
}

}  // namespace opbench::engine
