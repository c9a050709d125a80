// The part of a visit that is timed, and the check that ends a case.
#include "engine/machine/pace.hpp"
#include "engine/measure/modes.hpp"
#include "engine/measure/runs.hpp"
#include "engine/measure/turns.hpp"
#include "engine/run/bench.hpp"

namespace opbench::engine {
namespace {

/// Inspection slows the turns, so it takes several rounds to make as many calls as one did.
constexpr int rounds_to_find_damage = 16;

}  // namespace

void Visit::measure(Seconds at) {
  time(at);
  if (turn_ > 0) return try_twins();
  if (!find_shortcuts()) return;
  // The back ends share their buffers, so the inputs rotate for all of them.
  for (std::size_t entry = 0; entry < results_.size(); ++entry) {
    if (!open_[entry]) continue;
    results_[entry].flags.insert(flag::rotated);
    results_[entry].rounds.clear();
  }
  bench_.reset();
  place_buffers();
  time(at);
  find_shortcuts();
}

bool Visit::find_shortcuts() {
  const Seconds start = wall_time();
  bool must_rotate = false;
  std::size_t next = 0;
  with_bench([&](Bench& bench) {
    for (Player& player : bench.players()) {
      if (player.entry() < next) continue;
      next = player.entry();
      Result& result = results_[player.entry()];
      must_rotate |= player.find_shortcuts(result.rounds.back().best_ns);
      result.allocations = player.count_allocations();
    }
  });
  measuring_ += wall_time() - start;
  return must_rotate;
}

void Visit::time(Seconds at) {
  with_bench([&](Bench& bench) {
    std::vector<Contender> contenders;
    for (Player& player : bench.players()) {
      Result& result = results_[player.entry()];
      const double setup_ns = player.prepare_ns() + player.set_up();
      result.setup_ns = result.rounds.empty() ? setup_ns : std::min(result.setup_ns, setup_ns);
      player.shares = bench.seated.size() > 1 && !method_.on_gpu;
      player.watched = damaged_;
      contenders.push_back({&player, result.backend, result.rounds});
    }
    if (damaged_ && contenders.size() > 1) {
      for (int i = 0; i < rounds_to_find_damage; ++i) take_turns(contenders, *settings_, random_);
      throw Fault(Status::failed,
                  "one of this case's back ends wrote outside its outputs, and did not do it "
                  "again; run them one at a time to find which");
    }
    const Seconds start = wall_time();
    std::vector<Round> rounds = take_turns(contenders, *settings_, random_);
    measuring_ += wall_time() - start;
    const Pace pace = measure_pace();
    require_intact(bench);
    auto round = rounds.begin();
    bool first_is_old = false;
    for (Player& player : bench.players()) {
      const bool is_old = player.alone([&](Worker& worker) { return worker.has_timed(index_); });
      if (round->pairing) {
        round->pairing->same_worker = turn_ > 0 && (is_old || first_is_old);
      } else {
        first_is_old = is_old;
      }
      round->at_s = at.count();
      round->pace_ns = pace.step_ns;
      round->crowding = pace.crowding;
      results_[player.entry()].rounds.push_back(std::move(*round++));
    }
  });
}

/// It is tried once: on a new bench, the preparation that made the round would be gone.
void Visit::try_twins() {
  if (method_.timed != Method::Timed::calls) return;
  bool tried = false;
  with_bench([&](Bench& bench) {
    if (std::exchange(tried, true)) return;
    for (Player& player : bench.players()) {
      std::vector<Round>& rounds = results_[player.entry()].rounds;
      const int twins = twins_to_try(rounds);
      if (twins > 0) rounds.back().twin_ratio = ratio_to_twins(bench, player, twins);
    }
  });
}

double Visit::ratio_to_twins(Bench& bench, Player& player, int twins) {
  const std::size_t entry = player.entry();
  double ratio = 0;
  for (; twins > 0 && ratio == 0; --twins) {
    std::unique_ptr<Player> twin;
    try {
      twin = seat(entry, crew_->twin(*sides_[entry]), bench);
    } catch (const Fault&) {
      crew_->dismiss_twin(*sides_[entry]);
      break;  // A GPU may have no room for two, and a plugin may take a lock.
    }
    twin->set_up();
    ratio = ratio_to_twin(player, *twin, results_[entry].rounds.back(), random_);
    twin->alone([&](Worker& worker) {
      bench.buffers.forget(worker);
      worker.release();
    });
  }
  player.alone([&](Worker& worker) {
    bench.buffers.turn_to(worker);
    bench.buffers.require_intact();
  });
  return ratio;
}

/// Damage is a back end's own if nobody shares its memory.
void Visit::require_intact(Bench& bench) {
  if (bench.seated.front()->shares) {
    bench.buffers.require_intact();
    return;
  }
  for (Player& player : bench.players()) {
    player.alone([&](Worker& worker) {
      bench.buffers.turn_to(worker);
      bench.buffers.require_intact();
    });
  }
}

void Visit::profile() {
  with_bench([&](Bench& bench) {
    for (Player& player : bench.players()) {
      Result& result = results_[player.entry()];
      auto [time_ns, breakdown, check] = player.profile();
      player.alone([](Worker& worker) { worker.release(); });
      if (check) record(result, *check);
      result.rounds = {summarise(Batches{1}, std::vector{time_ns})};
      result.rounds[0].breakdown = std::move(breakdown);
      result.setup_ns = player.prepare_ns();
      result.flags.insert(flag::profiled);
      open_[player.entry()] = false;
    }
  });
}

void Visit::check_after() {
  with_bench([&](Bench& bench) {
    for (Player& player : bench.players()) {
      Result& result = results_[player.entry()];
      const Check last = player.check_after(result.timing.value().time_ns);
      player.alone([](Worker& worker) { worker.release(); });
      if (auto& both = result.check) both->max_error = std::max(both->max_error, last.max_error);
      open_[player.entry()] = false;
    }
  });
}

}  // namespace opbench::engine
