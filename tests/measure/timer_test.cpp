#include "engine/run/schedule.hpp"
#include "tests/measure/fake.hpp"

namespace opbench::test {
namespace {

TEST_CASE("iterations double, and only the last run counts") {
  FakeClock clock;
  // One warm-up call; then runs of 1 to 32 calls at 102 µs, and of 64 at 100 µs.
  Fake kernel(clock, [](std::int64_t n) { return n < 64 ? 102e3 : 100e3; });
  const Round round = time_round(kernel, with_min_time(0.005), nullptr);
  CHECK(kernel.unverified == Batches{1});
  CHECK(kernel.runs == Batches{1, 2, 4, 8, 16, 32, 64});
  CHECK(round.iterations == 64);
  CHECK(round.elapsed_ns == 6.4e6);
  CHECK(round.best_ns == 100e3);
}

TEST_CASE("a run that disagrees with the one before is not the last") {
  FakeClock clock;
  Fake kernel(clock, [](std::int64_t n) { return n < 64 ? 150e3 : 100e3; });
  CHECK(time_round(kernel, with_min_time(0.005), nullptr).iterations == 128);
}

TEST_CASE("a slow kernel's first round has 32 calls, and the rest no more than they need") {
  FakeClock clock;
  const Result result = measure(clock, {steady(6e6)}).at(0);
  CHECK(result.rounds.front().iterations == 32);
  CHECK(result.rounds.back().iterations == 1);
  CHECK(result.flags.empty());
}

TEST_CASE("a slow first call sets neither the iteration count nor the time") {
  FakeClock clock;
  Fake kernel(clock, [](std::int64_t n) { return n == 0 ? 1e8 : 1e5; });
  const Round round = time_round(kernel, with_min_time(0.01), nullptr);
  CHECK(round.iterations == 128);
  CHECK(round.best_ns == 1e5);
}

TEST_CASE("a later round starts from the count already found") {
  FakeClock clock;
  Fake kernel(clock, steady(1e5));
  const Round earlier{.iterations = 512, .best_ns = 1e5};
  time_round(kernel, with_min_time(0.01), &earlier);
  CHECK(kernel.runs == Batches{128});
}

TEST_CASE("a call of 1 ns and a call of 20 s both end in bounded wall time") {
  FakeClock clock;
  Fake quick(clock, steady(1));
  CHECK(time_round(quick, with_min_time(0.001), nullptr).best_ns == 1);
  CHECK(clock.ns < 3e6);

  clock = {};
  const Result slow = measure(clock, {steady(20e9)}).at(0);
  CHECK(slow.timing->time_ns == 20e9);
  CHECK(slow.rounds.size() == 2);
  CHECK(slow.flags.contains(flag::few_calls));
  CHECK(clock.ns < 5 * 20e9);
}

TEST_CASE("wall time is capped when what is untimed costs 100 times the op") {
  FakeClock clock;
  Fake kernel(clock, steady(1e3));
  kernel.untimed_ns = 1e5;
  CHECK(time_round(kernel, with_min_time(0.01), nullptr).best_ns == 1e3);
  CHECK(clock.ns < 16 * 10e6);
}

TEST_CASE("slow calls that recur are the kernel's own") {
  FakeClock clock;
  CHECK(measure(clock, {every_eighth_slow}).at(0).timing->time_ns == Approx(130e3));

  for (const double scale : {20, 65}) {
    const auto scaled = [=](std::int64_t n) { return scale * every_eighth_slow(n); };
    CHECK(measure(clock, {scaled}).at(0).timing->time_ns == Approx(scale * 130e3));
  }

  // Rarer than one a stretch.
  const Result rare =
      measure(clock, {[](std::int64_t n) { return n % 4096 == 0 ? 1025e3 : 1e3; }}).at(0);
  CHECK(rare.timing->time_ns == Approx(1250));
  CHECK(rare.flags.contains(flag::periodic));
}

TEST_CASE("a neighbour's bursts are not") {
  FakeClock clock;
  const auto cost = [&](std::int64_t) { return std::fmod(clock.ns, 2e9) < 1.2e9 ? 15e3 : 10e3; };
  const Result result = measure(clock, {cost}).at(0);
  CHECK(result.timing->time_ns == 10e3);
  CHECK(result.timing->mean_ns > 11e3);
  CHECK(result.timing->significant);
  CHECK(result.flags.empty());
}

TEST_CASE("only a case whose best rounds disagree gets more of them, up to a cap") {
  FakeClock clock;
  CHECK(measure(clock, {steady(1e4)}).at(0).rounds.size() == 16);
  clock = {};
  const Result drifting =
      measure(clock, {[&](std::int64_t) { return 1e4 * (1 + (clock.ns / 1e9)); }}).at(0);
  CHECK(drifting.rounds.size() == 32);
  CHECK(drifting.flags.contains(flag::noisy));
  CHECK(drifting.timing->interval_ns->high > 1.2 * drifting.timing->time_ns);
}

TEST_CASE("rounds that agree only back to back are not significant") {
  std::vector<Round> rounds(16, {.iterations = 1, .elapsed_ns = 5, .best_ns = 5});
  CHECK_FALSE(timing_of(rounds, {}).significant);
  rounds.back().at_s = 3;
  CHECK(timing_of(rounds, {}).significant);
}

TEST_CASE(
    "the interval is narrow on a steady machine, and wider for a brief run on an unsteady one") {
  const auto margin = [](double jitter, double gap_s) {
    std::vector<Round> rounds;
    for (int i = 0; i < 16; ++i) {
      const double ns = 100 * (1 + (jitter * i));
      rounds.push_back({.iterations = 1, .elapsed_ns = ns, .best_ns = ns, .at_s = gap_s * i});
    }
    const Timing timing = timing_of(rounds, {});
    return (timing.interval_ns->high / timing.time_ns) - 1;
  };
  CHECK(margin(0, 0.2) == Approx(0.005));
  CHECK(margin(0.01, 2) > 0.05);
  CHECK(margin(0.01, 0.2) > 2 * margin(0.01, 2));
}

TEST_CASE("--rounds, --iterations and --warmup are exact, and one round has no spread") {
  FakeClock clock;
  Settings settings;
  settings.rounds = 1;
  settings.iterations = 1001;
  settings.warmup = 7;
  Fake kernel(clock, steady(1e3));
  CHECK(time_round(kernel, settings, nullptr).iterations == 1001);
  CHECK(kernel.unverified.at(0) == 7);
  const Result result = measure(clock, {steady(1e3)}, settings).at(0);
  CHECK(result.rounds.size() == 1);
  CHECK_FALSE(result.timing->interval_ns);
  CHECK_FALSE(result.timing->significant);
}

TEST_CASE("a budget is spent, not passed, and is shared evenly") {
  const double budget = GENERATE(5.0, 12.0, 30.0);
  constexpr std::size_t cases = 100;
  Schedule schedule(cases, 16, Seconds(budget));
  CHECK_FALSE(schedule.remaining({}));
  std::vector<std::size_t> rounds(cases);
  std::vector<bool> closed(cases);
  Seconds elapsed{};
  while (std::ranges::count(closed, false) > 0) {
    for (std::size_t i = 0; i < cases; ++i) {
      if (closed[i]) continue;
      const Schedule::Cost cost{Seconds(i % 2 == 0 ? 0.01 : 0.03),
                                Seconds(rounds[i] == 0 ? 0.008 : 0),
                                Seconds(rounds[i] == 0 ? 0.005 : 0)};
      elapsed += cost.round + cost.first_checks;
      schedule.update(i, ++rounds[i], cost);
      if (schedule.affords_another(elapsed)) continue;
      elapsed += Seconds(0.005);
      schedule.close(i);
      closed[i] = true;
    }
  }
  CHECK(elapsed.count() <= budget + 0.05);
  CHECK(elapsed.count() >= 0.9 * budget);
  CHECK(std::ranges::max(rounds) - std::ranges::min(rounds) <= 2);
}

}  // namespace
}  // namespace opbench::test
