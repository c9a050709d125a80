#include "engine/run/round.hpp"

#include "engine/machine/pace.hpp"
#include "engine/measure/modes.hpp"
#include "engine/measure/ratios.hpp"
#include "engine/measure/runs.hpp"
#include "engine/measure/turns.hpp"

namespace opbench::engine {
namespace {

void require_intact(Fixture& fixture, PreparedKernel& kernel) {
  kernel.alone([&](Worker& worker) {
    fixture.buffers.switch_to(worker);
    fixture.buffers.require_intact();
  });
}

/// Damage is a back end's own if nobody shares its memory.
void require_intact(Fixture& fixture) {
  if (fixture.kernels.front()->shares) return fixture.buffers.require_intact();
  for (const auto& kernel : fixture.kernels) require_intact(fixture, *kernel);
}

std::vector<Contender> set_up(CaseRunner& runner, Fixture& fixture) {
  std::vector<Contender> contenders;
  for (const auto& kernel : fixture.kernels) {
    Result& result = runner.results()[kernel->entry()];
    const double setup_ns = kernel->prepare_ns() + kernel->set_up();
    result.setup_ns = result.rounds.empty() ? setup_ns : std::min(result.setup_ns, setup_ns);
    kernel->shares = fixture.kernels.size() > 1 && !runner.method().on_gpu;
    kernel->watched = runner.is_damaged();
    contenders.push_back({kernel.get(), result.backend, result.rounds, result.successor});
  }
  return contenders;
}

[[noreturn]] void find_who_damages(CaseRunner& runner, std::span<const Contender> contenders) {
  // Inspection slows the turns, so it takes several rounds to make as many calls as one did.
  constexpr int rounds = 16;
  for (int i = 0; i < rounds; ++i) take_turns(contenders, runner.settings(), runner.random());
  throw Fault(Status::failed,
              "one of this case's back ends wrote outside its outputs, and did not do it "
              "again; run them one at a time to find which");
}

Seconds time_kernels(CaseRunner& runner, Seconds at) {
  Seconds spent{};
  runner.with_fixture([&](Fixture& fixture) {
    const std::vector<Contender> contenders = set_up(runner, fixture);
    if (runner.is_damaged() && contenders.size() > 1) find_who_damages(runner, contenders);
    const Seconds start = wall_time();
    std::vector<Round> rounds = take_turns(contenders, runner.settings(), runner.random());
    spent += wall_time() - start;
    const Pace pace = measure_pace();
    require_intact(fixture);
    auto round = rounds.begin();
    std::set<std::string> in_old_workers;
    for (const auto& kernel : fixture.kernels) {
      const bool is_old =
          kernel->alone([&](Worker& worker) { return worker.has_timed(runner.planned_case()); });
      if (is_old) in_old_workers.insert(runner.results()[kernel->entry()].backend);
      if (auto& pairing = round->pairing) {
        pairing->same_worker = runner.round() > 0 &&
                               shares_workers_luck(runner.results()[kernel->entry()]) &&
                               (is_old || in_old_workers.contains(pairing->to));
      }
      round->at_s = at.count();
      round->pace_ns = pace.step_ns;
      round->crowding = pace.crowding;
      runner.results()[kernel->entry()].rounds.push_back(std::move(*round++));
    }
  });
  return spent;
}

/// Returns whether the inputs must rotate.
bool find_shortcuts(CaseRunner& runner, Seconds& spent) {
  const Seconds start = wall_time();
  bool must_rotate = false;
  runner.for_each_kernel([&](Fixture&, PreparedKernel& kernel, Result& result) {
    must_rotate |= kernel.find_shortcuts(result.rounds.back().best_ns);
    result.allocations = kernel.count_allocations();
  });
  spent += wall_time() - start;
  return must_rotate;
}

void compare_with_twins(CaseRunner& runner, Fixture& fixture, PreparedKernel& kernel) {
  std::vector<Round>& rounds = runner.results()[kernel.entry()].rounds;
  int twins = twins_to_try(rounds);
  if (twins == 0) return;
  for (Round& last = rounds.back(); twins > 0 && last.twin_ratio == 0; --twins) {
    const std::unique_ptr<PreparedKernel> twin = runner.prepare_twin(kernel.entry());
    if (!twin) break;
    twin->set_up();
    last.twin_ratio = ratio_to_twin(kernel, *twin, last, runner.random());
    twin->alone([&](Worker& worker) { fixture.buffers.forget(worker); });
    twin->release();
  }
  require_intact(fixture, kernel);
}

/// It is tried once: on a new fixture, the preparation that made the round would be gone.
void try_twins(CaseRunner& runner) {
  bool tried = runner.method().timed != Method::Timed::calls;
  runner.with_fixture([&](Fixture& fixture) {
    if (std::exchange(tried, true)) return;
    for (const auto& kernel : fixture.kernels) compare_with_twins(runner, fixture, *kernel);
  });
}

}  // namespace

Seconds measure_round(CaseRunner& runner, const std::function<Seconds()>& now) {
  runner.with_fixture([](Fixture&) {});  // A round's time is that at which its calls begin.
  const Seconds at = now();
  Seconds spent = time_kernels(runner, at);
  if (runner.round() > 0) {
    try_twins(runner);
  } else if (find_shortcuts(runner, spent)) {
    runner.rotate_inputs();  // For all back ends, since they share their buffers.
    spent += time_kernels(runner, at);
    find_shortcuts(runner, spent);
  }
  return spent;
}

void profile(CaseRunner& runner) {
  runner.for_each_kernel([&](Fixture&, PreparedKernel& kernel, Result& result) {
    auto [time_ns, breakdown, check] = kernel.profile();
    kernel.release();
    if (check) runner.record(result, *check);
    result.rounds = {summarise(Batches{1}, std::vector{time_ns})};
    result.rounds[0].breakdown = std::move(breakdown);
    result.setup_ns = kernel.prepare_ns();
    result.flags.insert(flag::profiled);
    runner.close(kernel.entry());
  });
}

}  // namespace opbench::engine
