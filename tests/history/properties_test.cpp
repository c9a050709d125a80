// What holds of every history, on seeded random ones.
#include <set>

#include "tests/history/simulation.hpp"
#include "tests/support/catch.hpp"

namespace opbench::engine::simulation {
namespace {

constexpr double limit = 0.05;

/// Noise, odd nights, steps both ways and drift, on a clock that wanders and that some cases
/// follow.
History eventful(Random& random, std::size_t cases, std::uint32_t count) {
  History history = nights(cases, count, [](auto, auto) { return 0.0; });
  std::vector<double> paces(count);
  const double wander = random.below(2) == 0 ? 0 : 0.03;
  for (double& pace : paces) pace = std::exp(wander * normal(random));
  for (Record& record : history.records) {
    const double sigma = 0.002 * std::pow(20, random.unit());
    const bool follows = random.below(4) != 0;
    for (Measurement& m : record.measurements) {
      const double odd = random.below(25) == 0 ? random.unit() : 0;
      m.pace_ns = static_cast<float>(paces[m.sweep]);
      m.time_ns *=
          static_cast<float>(std::exp((sigma * normal(random)) + odd)) * (follows ? m.pace_ns : 1);
      m.high_ns = m.time_ns * 1.02F;
    }
    for (std::uint64_t left = random.below(4); left > 0; --left) {
      slow_down(record, random.below(count), std::exp((0.7 * random.unit()) - 0.25),
                random.below(4) == 0 ? 15 : 1);
    }
  }
  return history;
}

TEST_CASE("a later night changes nothing that was opened, and closes it only by coming back") {
  std::size_t closed = 0;
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    Random random(seed);
    const History history = eventful(random, 1 + random.below(6), 40);
    Analysis before = analyse(until(history, 1), limit);
    for (std::uint32_t count = 2; count <= 40; ++count) {
      Analysis after = analyse(until(history, count), limit);
      for (std::size_t r = 0; r < history.records.size(); ++r) {
        INFO("seed " << seed << ", case " << r << ", night " << count);
        const Series& was = before.series[r];
        const Series& now = after.series[r];
        for (std::size_t i = 0; i < was.changes.size(); ++i) {
          REQUIRE(now.changes.at(i).began == was.changes[i].began);
          REQUIRE(now.changes.at(i).from_ns == was.changes[i].from_ns);
        }
        if (now.open.size() >= was.open.size()) continue;
        ++closed;
        const Measurement& m = history.records[r].measurements[count - 1];
        // The clock's share of it is all that may be left out.
        CHECK(m.time_ns / was.open[now.open.size()].from_ns <=
              (1 + limit) * (m.pace_ns == 1 ? 1.00001 : 1.15));
      }
      before = std::move(after);
    }
  }
  CHECK(closed > 30);
}

TEST_CASE("making nights slower, from the one that opened a regression on, never closes it") {
  std::size_t tried = 0;
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    Random random(seed);
    const std::uint32_t count = 4 + random.below(36);
    History history = eventful(random, 1 + random.below(4), count);
    const auto is_unfinished = [&](std::uint32_t after) {
      return !analyse(until(history, after), limit).series[0].open.empty();
    };
    if (!is_unfinished(count)) continue;
    std::uint32_t opened = count - 1;
    while (is_unfinished(opened)) --opened;
    for (int change = 0; change < 12; ++change) {
      Measurement& m = history.records[0].measurements[opened + random.below(count - opened)];
      const auto factor = static_cast<float>(1 + std::pow(random.unit(), 3) * 3);
      m.time_ns *= factor;
      m.high_ns *= factor;
      INFO("seed " << seed << ", night " << m.sweep << " times " << factor);
      REQUIRE(is_unfinished(count));
      ++tried;
    }
  }
  CHECK(tried > 500);
}

TEST_CASE("one odd night does not blind a case to the next step") {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    Random random(seed);
    const std::uint32_t step = 8 + random.below(30);
    History history =
        nights(1 + random.below(40), step + 1, [&](auto, auto) { return 0.003 * normal(random); });
    slow_down(history.records[0], step, 1.1 + random.unit());
    const std::uint32_t odd = 1 + random.below(step - 2);
    const double size = std::exp(2 * random.unit() - 0.5);
    for (Record& record :
         std::span(history.records).first(seed % 2 == 0 ? 1 : history.records.size())) {
      record.measurements[odd].time_ns *= static_cast<float>(size);
    }
    INFO("seed " << seed << ": night " << odd << " times " << size << ", step at " << step);
    const Analysis analysis = analyse(history, limit);
    REQUIRE(count_open(analysis) == 1);
    CHECK(analysis.series[0].open.at(0).began == step);
  }
}

TEST_CASE("a case whose times did not change gets no step, whatever the others and the clock do") {
  for (const std::size_t cases : {3, 9, 40, 2000}) {
    for (std::uint64_t seed = 0; seed < (cases > 100 ? 1 : 20); ++seed) {
      Random random(seed);
      History history = eventful(random, cases, 24);
      const double build = std::exp(random.unit() - 0.5);
      const auto clock = static_cast<float>(std::exp((0.4 * random.unit()) - 0.2));
      for (std::size_t r = 0; r < cases; ++r) {
        slow_down(history.records[r], 8, build);
        slow_down(history.records[r], 14, clock);
        for (Measurement& m : history.records[r].measurements) {
          if (m.sweep >= 14) m.pace_ns *= clock;
          if (r % 3 == 0) m.time_ns = static_cast<float>(1e5 * std::exp(0.003 * normal(random)));
        }
      }
      const Analysis analysis = analyse(history, limit);
      for (std::size_t r = 0; r < cases; r += 3) {
        INFO(cases << " cases, seed " << seed << ", case " << r);
        REQUIRE(analysis.series[r].changes.empty());
      }
    }
  }
}

}  // namespace
}  // namespace opbench::engine::simulation
