#include "tests/measure/fake.hpp"

namespace opbench::test {
namespace {

TEST_CASE("iterations double, and only the last run counts") {
  FakeClock clock;
  // One warm-up call; then runs of 1 to 32 calls at 102 µs, and of 64 at 100 µs.
  Fake kernel(clock, [](std::int64_t n) { return n < 64 ? 102e3 : 100e3; });
  const Round round = time_run(kernel, with_min_time(0.005));
  CHECK(kernel.unverified == Batches{1});
  CHECK(kernel.runs == Batches{1, 2, 4, 8, 16, 32, 64});
  CHECK(round.iterations == 64);
  CHECK(round.elapsed_ns == 6.4e6);
  CHECK(round.best_ns == 100e3);
}

TEST_CASE("a run that disagrees with the one before is not the last") {
  FakeClock clock;
  Fake kernel(clock, [](std::int64_t n) { return n < 16 ? 110e3 : 100e3; });
  CHECK(time_run(kernel, {}).iterations == 32);
}

TEST_CASE("every round outlasts a core that takes 2 ms to reach its speed") {
  FakeClock clock;
  const Result result = measure(clock, {[](std::int64_t n) { return n < 50 ? 40e3 : 27e3; }}).at(0);
  for (const Round& round : result.rounds) CHECK(round.best_ns == Approx(27e3).epsilon(0.025));
  CHECK(result.flags.empty());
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
  const Round round = time_run(kernel, with_min_time(0.01));
  CHECK(round.iterations == 128);
  CHECK(round.best_ns == 1e5);
}

TEST_CASE("a later round starts from the count already found") {
  FakeClock clock;
  Fake kernel(clock, steady(1e5));
  const Round earlier{.iterations = 512, .best_ns = 1e5};
  time_round(kernel, with_min_time(0.01), {&earlier, 1});
  CHECK(kernel.runs == Batches{128});
}

TEST_CASE("a call of 1 ns and a call of 20 s both end in bounded wall time") {
  FakeClock clock;
  Fake quick(clock, steady(1));
  CHECK(time_run(quick, {}).best_ns == 1);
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
  CHECK(time_round(kernel, with_min_time(0.01)).best_ns == 1e3);
  CHECK(clock.ns < 0.75e9);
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
  const double busy = GENERATE(0.5, 0.6);
  const auto cost = [&](std::int64_t) { return std::fmod(clock.ns / 2e9, 1) < busy ? 15e3 : 10e3; };
  const Result result = measure(clock, {cost}).at(0);
  CHECK(result.timing->time_ns == 10e3);
  CHECK(result.timing->mean_ns > 11e3);
  CHECK(result.timing->significant);
  CHECK_FALSE(result.flags.contains(flag::periodic));
  if (busy == 0.5) CHECK(result.flags.empty());  // With fewer calm rounds, the interval says so.
}

TEST_CASE("only a case whose best rounds disagree gets more of them, up to a cap") {
  FakeClock clock;
  CHECK(measure(clock, {steady(1e4)}).at(0).rounds.size() == 8);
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

TEST_CASE("the interval holds about nine reruns in ten, whatever the shape of the noise") {
  Random random(4);
  const double size = GENERATE(0.01, 0.1);
  const int shape = GENERATE(0, 1, 2);
  const std::size_t count = GENERATE(8, 32);
  const auto sweep = [&] {
    std::vector<Round> rounds;
    while (rounds.size() < count) {
      const double u = random.unit();
      const std::array noises{u, -std::log1p(-u), u + random.unit() + random.unit()};
      const double ns = 100 * (1 + (size * noises.at(shape)));
      rounds.push_back({.iterations = 1, .elapsed_ns = ns, .best_ns = ns});
    }
    return timing_of(rounds, {});
  };
  int inside = 0;
  for (int i = 0; i < 1000; ++i) {
    const auto [low, high] = sweep().interval_ns.value();
    const double rerun = sweep().time_ns;
    inside += low <= rerun && rerun <= high ? 1 : 0;
  }
  CAPTURE(size, shape, count);
  CHECK(inside >= 850);
  CHECK(inside < 1000);
}

TEST_CASE("an interval spans the other paces of the clock that its sweep met") {
  std::vector<Result> sweep(2);
  for (const std::size_t i : {0, 1}) {
    sweep[i].rounds.assign(8, {.iterations = 1, .best_ns = 100, .pace_ns = i == 0 ? 1 : 1.08});
    sweep[i].timing = timing_of(sweep[i].rounds, {});
  }
  allow_for_clock(sweep);
  CHECK(sweep[0].timing->interval_ns->low == 100);
  CHECK(sweep[0].timing->interval_ns->high == Approx(108));
  CHECK(sweep[1].timing->interval_ns->low == Approx(100 / 1.08));
}

TEST_CASE("--quick takes few rounds, and says so") {
  FakeClock clock;
  const auto results =
      measure(clock, {steady(1e5), with_rare_cost(1e5, 1e7, 100)}, {.quick = true});
  CHECK(measure(clock, {steady(1e5)}, {.quick = true})[0].rounds.size() == 5);
  CHECK(results[0].flags == std::set<std::string>{flag::quick});
  CHECK(results[1].ratio->value == Approx(2));
}

TEST_CASE("--rounds, --iterations and --warmup are exact, and one round has no spread") {
  FakeClock clock;
  Settings settings;
  settings.rounds = 1;
  settings.iterations = 1001;
  settings.warmup = 7;
  Fake kernel(clock, steady(1e3));
  CHECK(time_round(kernel, settings).iterations == 1001);
  CHECK(kernel.unverified.at(0) == 7);
  const Result result = measure(clock, {steady(1e3)}, settings).at(0);
  CHECK(result.rounds.size() == 1);
  CHECK_FALSE(result.timing->interval_ns);
  CHECK_FALSE(result.timing->significant);
}

}  // namespace
}  // namespace opbench::test
