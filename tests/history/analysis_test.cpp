// What `history check` makes of known changes in seeded noise.
#include "engine/history/open.hpp"
#include "tests/history/simulation.hpp"
#include "tests/support/catch.hpp"

using namespace opbench::engine;
using namespace opbench::engine::simulation;
using Kind = Regression::Kind;

namespace {

History quiet(std::size_t cases, std::uint32_t count, double sigma = 0.005) {
  Random random(1);
  return nights(cases, count, [&](auto, auto) { return sigma * normal(random); });
}

std::vector<Regression> open_of(const History& history, std::uint32_t count = 0) {
  const Analysis analysis = analyse(count == 0 ? history : until(history, count), 0.05);
  CHECK(count_open(analysis) == analysis.series[0].open.size());  // Only the first case changes.
  return analysis.series[0].open;
}

void accept(History& history, const Regression& regression) {
  history.records[0].acceptances.push_back(regression.to_accept);
}

/// A letter for each night: whether it passes or fails.
std::string verdicts_of(const History& history) {
  std::string verdicts;
  for (std::uint32_t count = 1; count <= history.sweeps.size(); ++count) {
    verdicts += count_open(analyse(until(history, count), 0.05)) == 0 ? 'p' : 'F';
  }
  return verdicts;
}

History one_case(const std::vector<double>& times) {
  return nights(1, times.size(), [&](auto, std::uint32_t sweep) { return std::log(times[sweep]); });
}

}  // namespace

TEST_CASE("a case that keeps doubling, or slows again after an odd night, fails on each night") {
  CHECK(verdicts_of(one_case({10, 20, 40, 80, 160, 320})) == "pFFFFF");
  CHECK(verdicts_of(one_case({10, 10, 10, 10, 10, 10, 30, 10, 10, 30, 30, 30, 30, 30})) ==
        "ppppppFppFFFFF");
}

TEST_CASE("in a small sweep, the cases that slow are not taken for the machine") {
  History history = quiet(9, 8, 0.002);
  for (std::size_t r = 0; r < 3; ++r) {
    slow_down(history.records[r], 2, 1.04);
    slow_down(history.records[3 + r], 4, 1.08 + (0.05 * static_cast<double>(r)));
  }
  for (std::uint32_t count = 5; count <= 8; ++count) {
    const Analysis analysis = analyse(until(history, count), 0.05);
    for (std::size_t r = 0; r < 9; ++r) {
      INFO("case " << r << " after " << count << " nights");
      CHECK(analysis.series[r].changes.size() == (r / 3 == 1 ? 1 : 0));
      CHECK(analysis.series[r].open.size() == (r / 3 == 1 ? 1 : 0));
    }
  }
}

TEST_CASE("a shift that 30 cases share waits for its second night, unless it is beyond 10%") {
  const auto slowed = [](std::size_t cases, std::size_t sharing, double ratio) {
    History history = quiet(cases, 14, 0.002);
    for (std::size_t r = 0; r < sharing; ++r) slow_down(history.records[r], 11, ratio);
    return history;
  };
  CHECK(verdicts_of(slowed(30, 30, 1.07)).ends_with("pppFF"));
  CHECK(verdicts_of(slowed(200, 30, 1.07)).ends_with("pppFF"));
  CHECK(verdicts_of(slowed(29, 29, 1.07)).ends_with("ppFFF"));
  CHECK(verdicts_of(slowed(30, 30, 1.12)).ends_with("ppFFF"));
  History one_far_more = slowed(40, 40, 1.07);
  slow_down(one_far_more.records[0], 11, 1.2);
  CHECK(open_of(one_far_more, 12).size() == 1);
}

TEST_CASE("a step is seen after the clock has changed for good") {
  const float clock = GENERATE(0.7F, 1.3F);
  History history = quiet(9, 25);
  for (Record& record : history.records) {
    slow_down(record, 10, clock);
    for (Measurement& m : record.measurements) m.pace_ns = m.sweep < 10 ? 1 : clock;
  }
  slow_down(history.records[0], 20, 1.2);
  CHECK(verdicts_of(history).ends_with("pppppFFFFF"));
}

TEST_CASE("one fast night does not hide the step that it interrupts") {
  CHECK(verdicts_of(one_case({10, 10, 10, 10, 10, 10, 12, 12, 5, 12, 12})) == "ppppppFFpFF");
}

TEST_CASE("after a partial fix, what is accepted is the present time and not the peak") {
  History history = one_case({10, 10, 10, 10, 10, 30, 30, 30, 12, 12, 28});
  const Regression left = open_of(history, 9).at(0);
  CHECK(left.ratio == Approx(1.2));
  accept(history, left);
  CHECK(verdicts_of(history).ends_with("FFFppF"));
  CHECK(open_of(history).at(0).from_ns == Approx(12e5));
}

TEST_CASE("an acceptance covers all the steps that another limit or method saw as one") {
  History history = one_case({10, 10, 10, 10, 10, 10, 11, 11, 12, 12, 14, 14, 14, 17});
  history.records[0].acceptances = {{.began = 6, .through = 12, .ratio = 1.4}};
  CHECK(verdicts_of(history).ends_with("FpF"));
  CHECK(count_open(analyse(until(history, 13), 0.02)) == 0);
}

TEST_CASE("a slower clock closes no regression of a case that does not follow it") {
  History history = quiet(9, 30);
  slow_down(history.records[0], 15, 1.1);
  for (Record& record : history.records) {
    if (&record != history.records.data()) slow_down(record, 20, 1.1);
    for (Measurement& m : record.measurements) m.pace_ns = m.sweep < 20 ? 1 : 1.1F;
  }
  CHECK(open_of(history).at(0).began == 15);
}

TEST_CASE("a clear step is open from its first night until the night of its fix") {
  History history = quiet(12, 50);
  slow_down(history.records[0], 20, 1.1);
  slow_down(history.records[0], 40, 1 / 1.1);
  for (std::uint32_t count = 1; count <= 50; ++count) {
    INFO(count << " nights");
    const auto open = open_of(history, count);
    REQUIRE(open.size() == (count > 20 && count <= 40 ? 1 : 0));
    if (open.empty()) continue;
    CHECK(open[0].kind == Kind::step);
    CHECK(open[0].began == 20);
    CHECK(open[0].ratio == Approx(1.1).margin(0.02));
    CHECK_FALSE(open[0].shared);
  }
  const auto changes = analyse(history, 0.05).series[0].changes;
  REQUIRE(changes.size() == 2);
  CHECK(changes[0].state == ChangePoint::State::fixed);
  CHECK(changes[1].state == ChangePoint::State::faster);
}

TEST_CASE("bad or lucky nights that went away are not open") {
  const double ratio = GENERATE(1.3, 0.7);
  const std::uint32_t length = GENERATE(1, 2, 3);
  History history = quiet(3, 40);
  slow_down(history.records[0], 30, ratio);
  slow_down(history.records[0], 30 + length, 1 / ratio);
  for (std::uint32_t count = 31 + length; count <= 40; ++count) {
    INFO(ratio << " for " << length << " of " << count << " nights");
    CHECK(open_of(history, count).empty());
  }
}

TEST_CASE("the limit decides, and a lost gain is a regression") {
  History history = quiet(3, 40);
  slow_down(history.records[0], 20, 1.04);
  CHECK(open_of(history).empty());
  CHECK(count_open(analyse(history, 0.02)) == 1);
  history = quiet(3, 40);
  slow_down(history.records[0], 10, 0.7);
  slow_down(history.records[0], 30, 1.1);
  CHECK(open_of(history).at(0).began == 30);
}

TEST_CASE("drift that no night shows is found, with its start") {
  History history = quiet(12, 160, 0.01);
  slow_down(history.records[0], 60, 1.12, 100);
  CHECK(open_of(history, 80).empty());
  const auto open = open_of(history);
  REQUIRE(open.size() == 1);
  CHECK(open[0].kind == Kind::drift);
  CHECK(open[0].began == Approx(60).margin(12));
  CHECK(open[0].ratio == Approx(1.12).margin(0.015));

  SECTION("accepted half-way, the rest is a new regression") {
    slow_down(history.records[0], 130, 1.03, 30);
    accept(history, open_of(history, 115).at(0));
    CHECK(open_of(history, 125).empty());
    CHECK(open_of(history).at(0).began >= 115);
  }
}

TEST_CASE("small steps add up") {
  History history = quiet(3, 60, 0.003);
  slow_down(history.records[0], 20, 1.035);
  slow_down(history.records[0], 40, 1.035);
  CHECK(open_of(history, 40).empty());
  const Regression crept = open_of(history).at(0);
  CHECK(crept.began == 20);
  CHECK(crept.ratio == Approx(1.07).margin(0.01));
  accept(history, crept);
  CHECK(open_of(history).empty());
}

TEST_CASE("an acceptance closes one step, and neither an earlier nor a later one") {
  History history = quiet(3, 60);
  slow_down(history.records[0], 20, 1.1);
  const std::uint32_t second = GENERATE(21, 22, 40);
  slow_down(history.records[0], second, 1.1);
  INFO(second);
  SECTION("on its first night") {
    accept(history, open_of(history, 21).at(0));
    CHECK(open_of(history, 21).empty());
    const auto open = open_of(history);
    REQUIRE(open.size() == 1);
    CHECK(open[0].began == second);
    CHECK(open[0].ratio == Approx(1.1).margin(0.02));
  }
  SECTION("while both are open") {
    const auto both = open_of(history);
    REQUIRE(both.size() == 2);
    const std::size_t chosen = GENERATE(0, 1);
    accept(history, both[chosen]);
    const auto open = open_of(history);
    REQUIRE(open.size() == 1);
    CHECK(open[0].began == both[1 - chosen].began);
    CHECK(open[0].from_ns == both[1 - chosen].from_ns);
  }
}

TEST_CASE("an accepted slowdown that is fixed and comes back is open again") {
  History history = quiet(3, 60);
  slow_down(history.records[0], 15, 1.1);
  slow_down(history.records[0], 30, 1 / 1.1);
  slow_down(history.records[0], 45, 1.1);
  accept(history, open_of(history, 20).at(0));
  CHECK(open_of(history, 45).empty());
  CHECK(open_of(history).at(0).began == 45);
}

TEST_CASE("a slow clock is no regression, and a slow build is one shared step") {
  History history = quiet(40, 30);
  Random random(2);
  for (std::uint32_t sweep = 0; sweep < 30; ++sweep) {
    const auto pace = static_cast<float>(sweep < 20 ? 1 + (0.06 * random.unit()) : 1.15);
    for (Record& record : history.records) {
      record.measurements[sweep].pace_ns = pace;
      const bool waits_for_memory = &record < &history.records[5];
      if (!waits_for_memory) record.measurements[sweep].time_ns *= pace;
    }
  }
  for (const std::uint32_t count : {21, 22, 30}) CHECK(open_of(history, count).empty());

  for (Record& record : history.records) slow_down(record, 29, 1.3);
  const Analysis analysis = analyse(history, 0.05);
  SelectedSeries all{analysis.history};
  for (std::size_t r = 0; r < 40; ++r)
    all.cases.push_back({analysis.history.records[r], analysis.series[r]});
  const auto steps = shared_steps(open_in(all));
  REQUIRE(steps.size() == 1);
  CHECK(steps[0].size() == 40);
  CHECK(steps[0][0].regression->began == 29);
}

TEST_CASE("cases that stand still while most move are not open") {
  const double ratio = GENERATE(1.2, 0.8);
  History history = quiet(20, 40);
  for (std::size_t r = 6; r < 20; ++r) slow_down(history.records[r], 30, ratio);
  for (const std::uint32_t count : {31, 32, 40}) {
    const Analysis analysis = analyse(until(history, count), 0.05);
    for (std::size_t r = 0; r < 20; ++r) {
      CHECK(analysis.series[r].open.size() == (r >= 6 && ratio > 1 ? 1 : 0));
    }
  }
}

TEST_CASE("heavy tails, two modes and a shared shift raise no alarm") {
  Random random(3);
  std::vector<double> shifts(60);
  for (double& shift : shifts) shift = 0.02 * normal(random);
  const History history = nights(200, 60, [&](std::size_t c, std::uint32_t sweep) {
    const double sigma = 0.003 * static_cast<double>(1 + (c % 10));
    const double slow_share = c % 7 == 0 ? 0.3 : 0.01;
    const double slow = random.unit() < slow_share ? 0.15 : 0;
    return shifts[sweep] + slow + (sigma * normal(random));
  });
  for (const std::uint32_t count : {6, 10, 15, 20, 30, 45, 60}) {
    INFO(count << " nights");
    CHECK(open_of(history, count).empty());
  }
}

TEST_CASE("a baseline's extra rounds settle a single night") {
  History history = quiet(3, 22);
  slow_down(history.records[0], 20, 1.1);
  for (Measurement& m : history.records[0].measurements) m.gate = GateOutcome::passed;
  CHECK(open_of(history, 21).empty());
  CHECK(open_of(history, 22).size() == 1);

  history = quiet(3, 3, 0.01);
  slow_down(history.records[0], 2, 1.1);
  CHECK(open_of(history).empty());
  history.records[0].measurements[2].gate = GateOutcome::tripped;
  CHECK(open_of(history).at(0).began == 2);
}

TEST_CASE("a case that was timed is open while it is not") {
  History history = quiet(3, 8);
  std::vector<Measurement>& sweeps = history.records[0].measurements;
  sweeps[3].status = sweeps[4].status = Status::skipped;
  sweeps[5].status = sweeps[6].status = Status::wrong;
  for (Measurement& m : history.records[1].measurements) m.status = Status::crashed;
  const Regression missing = open_of(history, 4).at(0);
  CHECK(missing.kind == Kind::missing);
  CHECK(open_of(history, 7).at(0).began == 3);
  accept(history, missing);
  CHECK(open_of(history, 5).empty());
  CHECK(open_of(history, 7).at(0).kind == Kind::broken);
  CHECK(open_of(history, 7).at(0).began == 5);
  CHECK(open_of(history).empty());
}
