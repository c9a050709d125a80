#include <algorithm>

#include "engine/compare/accept.hpp"
#include "engine/compare/baseline.hpp"
#include "engine/core/error.hpp"
#include "engine/result/totals.hpp"
#include "engine/spec/shard.hpp"
#include "tests/compare/nights.hpp"
#include "tests/support/catch.hpp"

namespace opbench::engine::samples {
namespace {

using Ids = std::vector<std::string>;

Results against(Results base, Results sweep, double max_slowdown = default_max_slowdown) {
  const Baseline baseline{"base.json", std::move(base), max_slowdown};
  judge(sweep, baseline);
  add_missing(sweep, baseline);
  return sweep;
}

Results against_a_usual_night(const Night& night) {
  const Night usual{.seed = night.seed + 1000, .cases = night.cases};
  return against(simulate(usual), simulate(night));
}

Ids tripped(const Results& sweep) {
  Ids ids;
  for (const Result* result : worst_first(sweep)) {
    if (trips(*result)) ids.push_back(result->id);
  }
  return ids;
}

Verdict verdict_at(const Results& sweep, std::size_t index) {
  return sweep.results.at(index).baseline.value().verdict;
}

double ratio_at(const Results& sweep, std::size_t index) {
  return sweep.results.at(index).baseline.value().ratio.value();
}

Results on(const std::string& machine, Results results) {
  results.contexts[0].machine = machine;
  return results;
}

void cover_all(Context& context) {
  context.scope.emplace()["specs"] = {"specs"};
  context.backends["eigen"] = {};
}

Results joined(Results a, const Results& b) {
  for (Result entry : b.results) {
    entry.context += a.contexts.size();
    a.results.push_back(entry);
  }
  a.contexts.insert(a.contexts.end(), b.contexts.begin(), b.contexts.end());
  return a;
}

TEST_CASE("one slowed case trips, and no other, whatever the clock and the neighbours do") {
  std::uint64_t seed = 0;
  for (const double clock : {0.95, 1.0, 1.08}) {
    for (const double crowded : {0.0, 0.5}) {
      INFO(clock << " " << crowded);
      const Results sweep = against_a_usual_night(
          {.seed = ++seed, .clock = clock, .crowded = crowded, .work = only(7, 1.1)});
      CHECK(tripped(sweep) == Ids{id_of(7)});
      CHECK(std::abs(ratio_at(sweep, 7) - 1.1) < 0.015);
      CHECK(verdict_at(sweep, 8) == Verdict::same);
      CHECK(worst_first(sweep)[0]->id == id_of(7));
    }
  }
}

TEST_CASE("a neighbour that stays for the whole sweep convicts nothing, and hides no tripling") {
  const Results sweep = against_a_usual_night({.crowded = 1, .work = only(7, 3)});
  CHECK(tripped(sweep) == Ids{id_of(7)});
  CHECK(verdict_at(sweep, 0) == Verdict::inconclusive);
}

TEST_CASE("a thousand unchanged cases are silent") {
  CHECK(tripped(against_a_usual_night({.cases = 1000, .clock = 1.06, .crowded = 0.3})).empty());
}

TEST_CASE("a shift that is not the clock's stays in the ratios") {
  const Results sweep = against_a_usual_night({.clock = 1.04, .work = all(1.1)});
  CHECK(tripped(sweep).size() == 40);
  const Shift shift = sweep.contexts[0].baseline.value().shifts.at(0);
  CHECK(std::abs(shift.median - 1.144) < 0.005);
  CHECK(std::abs(shift.removed - 1.04) < 1e-6);
}

TEST_CASE("cases that do not follow the clock are not blamed for a faster one") {
  CHECK(tripped(against_a_usual_night({.clock = 0.8, .follows = false})).empty());

  const auto but_one = [](std::size_t i) { return i == 3 ? 1 / 0.8 : 1; };
  const Results sweep = against_a_usual_night({.clock = 0.8, .work = but_one});
  CHECK(verdict_at(sweep, 3) == Verdict::inconclusive);
}

TEST_CASE("a faster clock does not hide a back end that slowed as a whole") {
  const auto night = [](double clock, double work) {
    Results both = simulate({.clock = clock});
    const Results mine = simulate({.clock = clock, .backend = "mine", .work = all(work)});
    both.results.insert(both.results.end(), mine.results.begin(), mine.results.end());
    return both;
  };
  CHECK(tripped(against(night(1, 1), night(0.94, 1.1))).size() == 40);
}

TEST_CASE("with no pace, a small shared shift is inconclusive and a large one trips") {
  const auto on_a_gpu = [](double work, std::size_t cases = 40) {
    Results sweep = simulate({.cases = cases, .crowded = 0, .work = all(work)});
    for (Result& result : sweep.results) result.device = cuda;
    return sweep;
  };
  CHECK(verdict_at(against(on_a_gpu(1), on_a_gpu(1.055)), 0) == Verdict::inconclusive);
  CHECK(tripped(against(on_a_gpu(1), on_a_gpu(1.12))).size() == 40);
  CHECK(tripped(against(on_a_gpu(1, 1), on_a_gpu(1.08, 1))).size() == 1);
}

TEST_CASE("slower within the limit passes, and faster is called so") {
  const auto work = [](std::size_t i) {
    return std::array{1.03, 0.9, 1.0}.at(std::min<std::size_t>(i, 2));
  };
  const Results sweep = against_a_usual_night({.work = work});
  CHECK(verdict_at(sweep, 0) == Verdict::slower);
  CHECK(verdict_at(sweep, 1) == Verdict::faster);
  CHECK(tripped(sweep).empty());
  CHECK(tripped(against(simulate({}), simulate({.work = work}), 0.02)) == Ids{id_of(0)});
}

TEST_CASE("one round settles nothing and so trips, and a few settle a large change") {
  const Results one = against_a_usual_night({.rounds = 1, .work = all(3)});
  CHECK(verdict_at(one, 0) == Verdict::inconclusive);
  CHECK_FALSE(one.results[0].baseline.value().interval);
  CHECK(trips(one.results[0]));
  CHECK(verdict_at(against_a_usual_night({.rounds = 3, .crowded = 0, .work = all(3)}), 0) ==
        Verdict::slower);
}

TEST_CASE("suspects are the cases near or past the limit") {
  const Baseline baseline{"base.json", simulate({.seed = 9})};
  Results sweep = simulate({.work = only(5, 1.07)});
  CHECK(suspects_of(sweep, baseline) == std::vector<std::size_t>{5});
  CHECK_FALSE(sweep.results[5].baseline);
}

TEST_CASE("what the baseline timed and the sweep did not is missing or broken") {
  const Results base = sweep({timed("a", 1), timed("a", 1, "mine"), timed("b", 1), timed("c", 1),
                              timed("gone", 1), wrong("known"), skipped("gpu", "no driver")});
  Results now =
      against(base, sweep({timed("a", 1), wrong("b"), skipped("c", "unsupported", "eigen"),
                           wrong("known"), timed("fresh", 1)}));
  CHECK(tripped(now) == Ids{"b", "a", "c", "gone"});
  CHECK(now.results[1].backend == "mine");
  CHECK(verdict_at(now, 1) == Verdict::missing);
  CHECK(verdict_at(now, 2) == Verdict::broken);
  CHECK(verdict_at(now, 3) == Verdict::missing);
  CHECK(verdict_at(now, 5) == Verdict::added);
  forget_baseline(now);
  CHECK(now.results.size() == 5);
}

TEST_CASE("a time is compared only with its own machine's") {
  const Results base = joined(on("fast", sweep({timed("a", 1), timed("x", 1)})),
                              on("slow", sweep({timed("a", 9), timed("y", 9)})));
  CHECK(tripped(against(base, on("slow", sweep({timed("a", 9), timed("y", 9)})))).empty());
  CHECK(tripped(against(base, on("fast", sweep({timed("a", 9), timed("x", 1)})))) == Ids{"a"});

  const Results swapped = joined(on("fast", sweep({timed("a", 1), timed("y", 1)})),
                                 on("slow", sweep({timed("a", 9), timed("x", 9)})));
  CHECK(tripped(against(base, swapped)) == Ids{"x", "y"});
  CHECK_THROWS_AS(require_comparable({"base.json", base}, on("fast", sweep({timed("y", 1)}))),
                  InputError);

  const Results other = on("other", sweep({timed("a", 1)}));
  CHECK_THROWS_AS(require_comparable({"base.json", base}, other), InputError);
  CHECK_NOTHROW(
      require_comparable({.name = "base.json", .results = base, .any_machine = true}, other));
}

TEST_CASE("a machine whose GPU has vanished is the same machine, with cases missing") {
  Results base = on("test-cpu-h100", sweep({timed("a", 1), timed("gpu", 1, "cuda")}));
  base.contexts[0].gpu["name"] = std::string("H100");
  const Results now = against(base, sweep({timed("a", 1), skipped("gpu", "no driver")}));
  CHECK(tripped(now) == Ids{"gpu"});
  CHECK(now.contexts[0].baseline.value().differences.at(1).what == "gpu.name");
}

TEST_CASE("accepting changes the chosen entries of this machine, and no others") {
  Results base = joined(sweep({timed("a", 1), timed("b", 1), timed("gone", 1), timed("lost", 1)}),
                        on("other", sweep({timed("a", 1), timed("gone", 1)})));
  Results now = sweep({timed("a", 2), timed("b", 2), timed("fresh", 2), timed("unseen", 2)});
  now.contexts[0].started = "2026-02-02T00:00:00Z";
  cover_all(now.contexts[0]);
  CHECK(accept(base, now, {.cases = {"a", "gone", "fresh"}}).entries.size() == 3);
  CHECK(base.results.size() == 6);
  CHECK(base.contexts.at(base.results[0].context).started == "2026-02-02T00:00:00Z");
  const Results after = against(base, now);
  CHECK(tripped(after) == Ids{"lost", "b"});
  CHECK(verdict_at(after, 3) == Verdict::added);

  CHECK_THROWS_AS(accept(base, sweep({wrong("a")}), {}), InputError);
  CHECK(base.results.size() == 6);
}

TEST_CASE("a model's ratio follows --precision, as a case's does") {
  Results pair = sweep({timed("a/8/f32/cpu", 1e5), timed("a/8/f32/cpu", 1.003e5, "mine")});
  pair.results[0].calls = pair.results[1].calls = 1;
  pair.results[1].ratio = Ratio{"eigen", 1.003, Interval{1.002, 1.004}};
  const auto verdict_at_precision = [&](double precision) {
    pair.contexts[0].settings["precision"] = precision;
    return model_totals(pair).at(0).backends.at(1).ratio.value().verdict;
  };
  CHECK(verdict_at_precision(0.01) == Verdict::inconclusive);
  CHECK(verdict_at_precision(0.002) == Verdict::slower);
}

TEST_CASE("accepting one shard drops no case of another") {
  Results base = simulate({});
  Results shard = base;
  shard.contexts[0].shard = ShardRecord{.index = 1, .count = 2, .sweep = "x"};
  cover_all(shard.contexts[0]);
  std::erase_if(shard.results, [](const Result& r) { return !Shard{1, 2}.holds(r.id); });
  shard.results.pop_back();
  accept(base, shard, {});
  CHECK(base.results.size() == 39);
}

}  // namespace
}  // namespace opbench::engine::samples
