#include "engine/run/checks.hpp"

namespace opbench::engine {
namespace {

Seconds check_fully(CaseRunner& runner, const Placement& placement, RaceSearch races) {
  constexpr std::array extremes{Extreme::special, Extreme::huge, Extreme::tiny};
  // An extreme may cost a worker, and the check then goes on in the next.
  struct Begun {
    Check check;
    std::size_t extremes = 0;
  };
  std::map<std::size_t, Begun> progress;
  Seconds one_check{};
  runner.for_each_kernel_on(placement, [&](Fixture&, PreparedKernel& kernel, Result& result) {
    if (result.check) return;
    Checker checker = runner.full_checker();
    kernel.alone([&](Worker& worker) {
      if (progress.contains(kernel.entry())) {
        checker.first_call(worker);
      } else {
        Check check = checker.before_timing(worker);
        if (worker.usage().metered && !runner.method().on_gpu) {
          result.scratch_bytes = worker.usage().peak_bytes;
        }
        checker.find_races(worker, races.calls, races.patience, check);
        if (checker.is_weak()) result.flags.insert(flag::weak);
        one_check += checker.first_check();
        progress[kernel.entry()] = {std::move(check)};
      }
      auto& [check, tried] = progress[kernel.entry()];
      while (tried < extremes.size()) {
        if (!checker.try_extreme(worker, extremes.at(tried++), check)) throw Spoilt{kernel.entry()};
      }
      runner.record(result, check);
    });
  });
  return one_check;
}

}  // namespace

Seconds check_before_timing(CaseRunner& runner, RaceSearch races) {
  if (runner.method().checked == Method::Checked::never || !runner.any_open()) return {};
  runner.refresh_workers();
  const Seconds one_check =
      check_fully(runner, place_apart(runner.work().signature, runner.work().flags), races);
  runner.close_untimed();
  return one_check;
}

void check_after_timing(CaseRunner& runner) {
  runner.for_each_kernel([&](Fixture&, PreparedKernel& kernel, Result& result) {
    const Check last = kernel.check_after(result.timing.value().time_ns);
    kernel.release();
    if (auto& both = result.check) both->max_error = std::max(both->max_error, last.max_error);
    runner.close(kernel.entry());
  });
}

void check_without_timing(CaseRunner& runner, RaceSearch races) {
  switch (runner.method().checked) {
    case Method::Checked::never:
      return runner.fail_all({Status::skipped, "there is no GPU to check it on"});
    case Method::Checked::for_harm:
      return runner.fail_all(
          {Status::skipped, "it has no reference: " + runner.work().no_reference});
    case Method::Checked::fully: break;
  }
  if (!runner.any_open()) return;
  const Work& work = runner.work();
  const bool on_cpu = work.signature.device == cpu;
  const auto fenced = [&](PageEdge edge) {
    Placement placement =
        place_apart(work.signature, work.flags, edge, !(on_cpu && runner.settings().strict));
    placement.fenced = on_cpu;
    return placement;
  };
  check_fully(runner, fenced(PageEdge::end), races);
  if (on_cpu) {
    runner.for_each_kernel_on(fenced(PageEdge::start), [](Fixture& fixture, auto& kernel, Result&) {
      kernel.alone([&](Worker& worker) { fixture.checker.first_call(worker); });
    });
  }
  for (std::size_t entry = 0; entry < runner.results().size(); ++entry) {
    if (!runner.is_open(entry)) continue;
    runner.close(entry);
    runner.results()[entry].scratch_bytes.reset();  // Workers are not renewed for this figure.
  }
}

}  // namespace opbench::engine
