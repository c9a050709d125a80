// Costs that a short run would miss: rare slow calls, and slow preparations.
#include "tests/measure/fake.hpp"

namespace opbench::test {
namespace {

Fake::Cost sometimes_slow(Random& random, double ns, double factor, double share) {
  return [=, &random, slow = false](std::int64_t n) mutable {
    if (n == 0) slow = random.unit() < share;
    return slow ? factor * ns : ns;
  };
}

TEST_CASE("a cost that recurs within 20 ms of calls is counted, at any phase and any size") {
  Random random(7);
  for (int i = 0; i < 200; ++i) {
    const double ns = 2e3 * std::pow(5e3, random.unit());
    const auto every = 2 + static_cast<std::int64_t>(random.unit() * ((20e6 / ns) - 2));
    const double share = 0.05 * std::pow(100, random.unit());
    const double extra_ns = std::max(share * ns * static_cast<double>(every), ns);
    const auto phase = static_cast<std::int64_t>(random.below(every));
    CAPTURE(ns, every, extra_ns, phase);
    FakeClock clock;
    const auto results = measure(clock, {steady(ns), with_rare_cost(ns, extra_ns, every, phase)});
    const double truth = ns + (extra_ns / static_cast<double>(every));
    CHECK(results[1].timing->time_ns == Approx(truth).epsilon(0.03));
    CHECK(results[1].ratio->value == Approx(truth / ns).epsilon(0.03));
    CHECK(results[1].ratio->verdict == Verdict::slower);
    CHECK(static_cast<double>(results[0].timing->consecutive_calls) * ns >= 20e6);
  }
}

TEST_CASE("so is a mild one, and one that lasts for many calls") {
  using Row = std::tuple<double, double, std::int64_t, std::int64_t>;
  const auto [ns, extra_ns, slow, every] =
      GENERATE(Row{1e6, 24e4, 1, 3}, Row{1e6, 24e4, 1, 5}, Row{3e6, 7e5, 1, 2},
               Row{1e4, 35e3, 1, 70}, Row{1e4, 3e3, 400, 1600}, Row{1e4, 1e4, 600, 1000});
  CAPTURE(ns, extra_ns, slow, every);
  const double truth = ns + (extra_ns * static_cast<double>(slow) / static_cast<double>(every));
  const auto cost = [ns = ns, extra_ns = extra_ns, slow = slow, every = every](std::int64_t n) {
    return ns + (n % every >= every - slow ? extra_ns : 0);
  };
  FakeClock clock;
  const auto results = measure(clock, {steady(ns), cost});
  // A pattern that leaves a run under 2% uneven is timed by its best stretch.
  CHECK(results[1].timing->time_ns == Approx(truth).epsilon(every == 70 ? 0.025 : 0.01));
  CHECK(results[1].ratio->value == Approx(truth / ns).epsilon(0.01));
}

TEST_CASE("a great cost that comes at random is nearly always found") {
  Random random(13);
  int slower = 0;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    FakeClock clock;
    const auto cost = [&](std::int64_t) { return random.below(150) == 0 ? 151e5 : 1e5; };
    slower += measure(clock, {steady(1e5), cost}, {}, seed)[1].ratio->value > 1.3 ? 1 : 0;
  }
  CHECK(slower >= 90);
}

TEST_CASE("a machine whose speed flickers makes no kernel periodic") {
  const double stays_ns = GENERATE(5e5, 3e6, 1e7);
  FakeClock clock;
  for (int i = 0; i < 20; ++i) {
    const auto cost = [&](std::int64_t) {
      return 1e5 * (1 + (0.2 * to_unit(mix(2, static_cast<std::uint64_t>(clock.ns / stays_ns)))));
    };
    CHECK_FALSE(measure(clock, {cost}).at(0).flags.contains(flag::periodic));
  }
}

TEST_CASE("slow calls in the last round alone take nothing from the rounds before") {
  std::vector<Round> rounds(8, {.iterations = 1, .elapsed_ns = 100, .best_ns = 100});
  rounds[7].cycle_ns = 150;
  CHECK_FALSE(is_periodic(rounds));
  CHECK(runs_of(rounds).size() == 8);
  rounds[5].cycle_ns = rounds[6].cycle_ns = 150;
  CHECK(runs_of(rounds).size() == 3);
  CHECK(timing_of(runs_of(rounds), {}).time_ns == 150);
}

TEST_CASE("one round is enough to count it") {
  FakeClock clock;
  const Result result = measure(clock, {with_rare_cost(1e4, 1e7, 1000)}, {.rounds = 1}).at(0);
  CHECK(result.timing->time_ns == Approx(2e4).epsilon(0.01));
  CHECK(result.flags.contains(flag::periodic));
}

TEST_CASE("an interruption in the survey is not the kernel's") {
  FakeClock clock;
  bool due = true;
  const auto cost = [&](std::int64_t n) {
    return n == 100 && std::exchange(due, false) ? 5e6 : 1e5;
  };
  const Result result = measure(clock, {cost}).at(0);
  CHECK(result.timing->time_ns == 1e5);
  CHECK(result.flags.empty());
}

TEST_CASE("time that the system gave to others is not the kernel's") {
  std::vector<double> elapsed(200, 1e5);
  elapsed[50] = elapsed[150] = 4.1e6;
  CHECK(has_slow_calls(summarise(Batches(200, 1), elapsed)));
  const auto less = [&](double stolen_ns) {
    return summarise(Batches(200, 1), without_theft(Batches(200, 1), elapsed, stolen_ns));
  };
  CHECK_FALSE(has_slow_calls(less(8e6)));
  CHECK(whole_time_of(less(8e6)) == 1e5);
  CHECK(whole_time_of(less(80e6)) == 1e5);
  CHECK(has_slow_calls(less(4e6)));
  CHECK(whole_time_of(less(4e6)) < 1.2e5);
}

TEST_CASE("a process that takes half of the CPU changes neither times nor ratios") {
  FakeClock clock{.slice_ns = GENERATE(1.5e6, 4e6)};
  const double ratio = GENERATE(1.0, 1.03);
  const auto results = measure(clock, {steady(8e3), steady(8e3 * ratio)});
  CHECK_FALSE(results[1].flags.contains(flag::periodic));
  CHECK(std::abs((results[0].timing->time_ns / 8e3) - 1) < 0.001);
  CHECK(std::abs(results[1].ratio->value - ratio) < 0.001);
  CHECK(results[1].ratio->verdict == (ratio > 1 ? Verdict::slower : Verdict::same));
}

TEST_CASE("a kernel that is slower after half of its preparations is bimodal") {
  Random random(GENERATE(1, 2, 3, 4, 5));
  FakeClock clock;
  const auto results = measure(clock, {steady(1e5), sometimes_slow(random, 1e5, 3, 0.5)});
  const Timing& timing = results[1].timing.value();
  CHECK(results[0].flags.empty());
  CHECK(results[1].flags == std::set<std::string>{flag::bimodal});
  REQUIRE(timing.modes.size() == 2);
  CHECK(timing.modes[0].time_ns == 1e5);
  CHECK(timing.modes[1].time_ns == 3e5);
  CHECK(timing.modes[0].share + timing.modes[1].share == Approx(1));
  CHECK(timing.time_ns == Approx(1e5 + (2e5 * timing.modes[1].share)));
  CHECK(timing.time_ns == Approx(2e5).epsilon(0.25));
  CHECK(results[1].ratio->verdict == Verdict::slower);
}

TEST_CASE("two copies of a bimodal kernel are not called different") {
  Random random(9);
  for (int i = 0; i < 20; ++i) {
    FakeClock clock;
    const Fake::Cost cost = sometimes_slow(random, 1e5, 3, 0.5);
    CHECK(measure(clock, {cost, cost})[1].ratio->verdict == Verdict::inconclusive);
  }
}

TEST_CASE("a machine with two speeds makes no kernel bimodal") {
  const double stays_ns = GENERATE(3e6, 3e7, 5e8);
  FakeClock clock;
  for (int i = 0; i < 20; ++i) {
    const auto cost = [&](std::int64_t) {
      return mix(1, static_cast<std::uint64_t>(clock.ns / stays_ns)) % 2 == 0 ? 1e5 : 3e5;
    };
    CHECK_FALSE(measure(clock, {cost}).at(0).flags.contains(flag::bimodal));
  }
}

}  // namespace
}  // namespace opbench::test
