#include "engine/run/schedule.hpp"

#include <algorithm>

#include "tests/support/catch.hpp"

namespace opbench::test {
namespace {

using namespace engine;

struct Simulated {
  std::vector<std::size_t> rounds;
  Seconds elapsed{};
  Seconds foreseen{};  ///< The whole, as it seemed after the first cycle.
};

/// A sweep of cases that each want eight rounds. Every other one costs three times as much.
Simulated simulate(const std::vector<double>& weights, std::optional<Seconds> budget) {
  Schedule schedule(weights.size(), budget);
  CHECK_FALSE(schedule.remaining({}));
  Simulated sweep{std::vector<std::size_t>(weights.size())};
  for (bool busy = true; std::exchange(busy, false);) {
    for (const std::size_t index : schedule.share_budget(sweep.elapsed)) schedule.reopen(index);
    if (sweep.rounds[0] == 1) sweep.foreseen = sweep.elapsed + *schedule.remaining(sweep.elapsed);
    for (std::size_t i = 0; i < weights.size(); ++i) {
      if (!schedule.is_open(i)) continue;
      busy = true;
      const Schedule::Cost cost{Seconds(i % 2 == 0 ? 0.01 : 0.03),
                                Seconds(sweep.rounds[i] == 0 ? 0.008 : 0), Seconds(0.005)};
      sweep.elapsed += cost.round + cost.once;
      schedule.update(i, {++sweep.rounds[i], 8, weights[i]}, cost);
      if (sweep.rounds[i] < 8 && schedule.grants(i, sweep.elapsed)) continue;
      sweep.elapsed += cost.check;
      schedule.close(i);
    }
  }
  return sweep;
}

TEST_CASE("the time left is known after the first cycle") {
  const Simulated sweep = simulate(std::vector<double>(100), {});
  CHECK(sweep.foreseen.count() == Approx(sweep.elapsed.count()));
  CHECK(std::ranges::count(sweep.rounds, 8) == 100);
}

TEST_CASE("a budget is spent, not passed, and second rounds come before thirds") {
  const double budget = GENERATE(5.0, 7.0, 12.0);
  const Simulated sweep = simulate(std::vector<double>(100), Seconds(budget));
  CHECK(sweep.elapsed.count() <= budget);
  CHECK(sweep.elapsed.count() >= 0.9 * budget);
  const auto thirds = std::ranges::count_if(sweep.rounds, [](std::size_t n) { return n > 2; });
  // What is too little for a dear case's second round may still buy a cheap one's third.
  CHECK((std::ranges::min(sweep.rounds) > 1 || thirds <= 3));
}

TEST_CASE("a budget goes to the cases that make up a model's time") {
  std::vector<double> weights(100, 1);
  weights[97] = weights[99] = 500;
  const Simulated tight = simulate(weights, Seconds(3.6));
  CHECK(tight.rounds[97] == 2);
  CHECK(tight.rounds[95] == 1);
  const Simulated ample = simulate(weights, Seconds(7));
  CHECK(ample.rounds[97] == 8);
  CHECK(ample.rounds[99] == 8);
  CHECK(ample.rounds[95] < 4);
}

}  // namespace
}  // namespace opbench::test
