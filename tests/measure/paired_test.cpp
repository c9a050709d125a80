#include "tests/measure/fake.hpp"

namespace opbench::test {
namespace {

/// A machine whose speed steps by up to 20% every 50 ms, with 2% of jitter on each call and an
/// interruption of 3 ms about as often.
Fake::Cost noisy(const FakeClock& clock, Random& random, double ns) {
  return [&, ns](std::int64_t) {
    const double step = to_unit(mix(1, static_cast<std::uint64_t>(clock.ns / 5e7)));
    return (ns * (1 + (0.2 * step)) * (1 + (0.02 * random.unit()))) +
           (random.unit() < ns / 5e7 ? 3e6 : 0);
  };
}

TEST_CASE("back ends on a GPU take turns run by run") {
  FakeClock clock;
  std::array kernels{Fake(clock, steady(1000)), Fake(clock, steady(4000))};
  std::vector<Contender> contenders;
  for (Fake& kernel : kernels) {
    kernel.gpu = true;
    contenders.push_back({&kernel, "name", {}});
  }
  Random random(1);
  const std::vector<Round> rounds = take_turns(contenders, {}, random);
  CHECK(rounds[1].pairing.value().median_ratio == Approx(4));
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    // With the calls that open a turn.
    CHECK(kernels.at(i).runs.back() > calls_in_a_run(rounds[i].best_ns, {}));
    CHECK(kernels.at(i).unverified.size() <= 2);  // The round's warm-up, and perhaps a turn.
  }
}

TEST_CASE("taking turns finds 1% in noise of 20%, and raises no false alarm") {
  FakeClock clock;
  Random random(3);
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const auto results = measure(clock,
                                 {noisy(clock, random, 1e5), noisy(clock, random, 1e5),
                                  noisy(clock, random, 1.01e5), noisy(clock, random, 2e4)},
                                 {}, seed);
    CHECK_FALSE(results[0].ratio);
    CHECK(results[1].ratio->verdict == Verdict::same);
    CHECK(results[2].ratio->verdict == Verdict::slower);
    CHECK(results[2].ratio->value == Approx(1.01).margin(0.003));
    CHECK(results[3].ratio->verdict == Verdict::faster);
    CHECK(results[3].ratio->value == Approx(0.2).epsilon(0.01));
  }
}

TEST_CASE("80 µs, but 480 µs on every eighth call, is slower than a steady 100 µs") {
  FakeClock clock;
  const double scale = GENERATE(1, 20, 65);
  const auto results = measure(
      clock, {steady(scale * 100e3), [=](std::int64_t n) { return scale * every_eighth_slow(n); }});
  CHECK(results[1].ratio->verdict == Verdict::slower);
  CHECK(results[1].ratio->value == Approx(1.3));
  CHECK(results[1].timing->time_ns == Approx(scale * 130e3));
}

TEST_CASE("a doubling is found even when a call takes seconds") {
  FakeClock clock;
  Random random(2);
  const auto results = measure(clock, {noisy(clock, random, 2e9), noisy(clock, random, 4e9)});
  CHECK(results[1].ratio->verdict == Verdict::slower);
  CHECK(results[1].rounds.size() <= 8);
}

TEST_CASE("recurring calls that are only a little slow count too") {
  FakeClock clock;
  const auto results =
      measure(clock, {steady(100e3), [](std::int64_t n) { return n % 8 == 7 ? 138e3 : 98e3; }});
  CHECK(results[1].ratio->verdict == Verdict::slower);
  CHECK(results[1].ratio->value == Approx(1.03).margin(0.01));
}

TEST_CASE("a difference under 0.5% is `same`, however certain") {
  FakeClock clock;
  CHECK(measure(clock, {steady(1e5), steady(1.004e5)})[1].ratio->verdict == Verdict::same);
}

TEST_CASE("a finer --precision tells smaller differences") {
  FakeClock clock;
  const auto results = measure(clock, {steady(1e5), steady(1.004e5)}, {.precision = 0.0025});
  CHECK(results[1].ratio->verdict == Verdict::slower);
}

TEST_CASE("an unsettled ratio gets more rounds, at fixed looks") {
  FakeClock clock;
  CHECK(measure(clock, {steady(1e5), steady(2e5)})[1].rounds.size() == 8);
  // Each fresh worker is off by up to 10%, one way or the other.
  Random random(5);
  const auto results = measure(clock, {steady(1e5), [&, luck = 1.0](std::int64_t n) mutable {
                                         if (n == 0) luck = 0.9 + (0.2 * random.unit());
                                         return 1e5 * luck;
                                       }});
  CHECK(results[1].rounds.size() == 128);
  CHECK(std::ranges::count(results[1].rounds, false, &Round::turns_only) == 8);
  CHECK(results[1].ratio->verdict == Verdict::inconclusive);
}

TEST_CASE("one worker's luck is no verdict, however many rounds it made") {
  const auto verdict = [](const std::vector<double>& by_worker) {
    std::vector<Round> rounds;
    for (const double ratio : by_worker) {
      const int count = rounds.empty() ? 24 : 2;
      for (int i = 0; i < count; ++i)
        rounds.push_back({.pairing = Pairing{"first", ratio, ratio, i > 0}});
    }
    Ratio ratio = compare_turns(rounds, "first", 1, {}).ratio;
    allow_for_luck(ratio, rounds, {});
    return ratio.verdict;
  };
  CHECK(verdict({0.87}) == Verdict::inconclusive);
  CHECK(verdict({0.87, 1, 1, 1}) == Verdict::inconclusive);
  CHECK(verdict({0.87, 0.88, 0.86}) == Verdict::faster);
  CHECK(verdict({1.2, 1.21, 0.7, 1.19, 1.2}) == Verdict::slower);
  CHECK(verdict({1.001, 0.999, 1}) == Verdict::same);
  CHECK(verdict({0.5}) == Verdict::faster);
}

TEST_CASE("a sweep of 1,000 unchanged cases is silent") {
  Random random(11);
  for (int i = 0; i < 1000; ++i) {
    std::vector<Round> rounds(128);
    for (Round& round : rounds) {
      const double ratio = std::exp(0.05 * (random.unit() + random.unit() + random.unit() - 1.5));
      round.pairing = {"first", ratio, ratio};
    }
    for (const std::size_t look : {8, 16, 32, 64, 128}) {
      const Verdict verdict =
          compare_turns(std::span(rounds).first(look), "first", 1000, {}).ratio.verdict;
      if (verdict == Verdict::slower || verdict == Verdict::faster) FAIL("case " << i);
    }
  }
  SUCCEED();
}

}  // namespace
}  // namespace opbench::test
