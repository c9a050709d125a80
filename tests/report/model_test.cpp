#include "engine/report/sections.hpp"
#include "engine/result/shards.hpp"
#include "engine/result/totals.hpp"
#include "tests/report/samples.hpp"
#include "tests/report/text.hpp"
#include "tests/support/catch.hpp"

using namespace opbench;
using namespace opbench::engine;
using namespace opbench::engine::samples;

namespace {

const char* const relu = "relu/8/f32/cpu";
const char* const conv = "conv2d/8/f32/cpu";

Result called(std::int64_t calls, Result result) {
  result.calls = calls;
  return result;
}

bool near(double a, double b) { return std::fabs(a - b) <= 1e-9 * std::fabs(b); }

std::string text_of(const Results& results, void (*add)(Document&, const Results&)) {
  Document document;
  add(document, results);
  std::ostringstream out;
  write_text(out, document, {});
  return test::squeezed(out.str());
}

bool says(const Results& results, const std::string& words) {
  const std::string text = text_of(results, add_model_totals);
  UNSCOPED_INFO(text);
  return text.find(words) != std::string::npos;
}

/// relu takes 1 ms of 10, and `mine` serves nothing else.
Results with_plugin(const Result& mine) {
  return sweep({called(10, timed(relu, 1e5)), called(10, mine), called(3, timed(conv, 3e6)),
                called(3, skipped(conv, "no kernel for this op", "mine"))});
}

const char* const norm = "rms_norm/8/loose=true/f32/cpu/weights";

/// In the trace, a product took 800 µs of 1000, as it does here, and this case took 150, where it
/// takes 100 here. Operators took half of the step.
Results traced(const std::string& id, double ratio, const std::string& first = "torch") {
  const char* const product = "linear/8/f32/cpu/weights";
  const Verdict verdict = ratio < 1 ? Verdict::faster : Verdict::slower;
  Results results = sweep({timed(id, 1e5, first), compared(id, "mine", ratio, verdict, first),
                           timed(product, 8e5, first), skipped(product, "no kernel", "mine")});
  for (Result& r : results.results) {
    r.calls = 1;
    r.traced = Traced{.share = r.id == id ? 0.15 : 0.8, .operator_share = 0.5};
  }
  return results;
}

WeightedRatio ratio_of(const Results& results) {
  return model_totals(results).at(0).backends.at(1).ratio.value();
}

}  // namespace

TEST_CASE("a sweep has a model total only if cases have calls") {
  CHECK(model_totals(sweep({timed(relu, 5)})).empty());
  const Results results = sweep({called(2, timed(relu, 5e3)), timed(conv, 1e9)});
  CHECK(near(model_totals(results).at(0).backends.at(0).time_ns, 1e4));
  std::ostringstream out;
  format_named("table").write(out, results, {});
  CHECK(out.str().find("Model total of specs/unary.yaml on cpu: 2 calls in 1 case") !=
        std::string::npos);
}

TEST_CASE("a gain that the totals seem to deny is explained") {
  Result mine = compared(relu, "mine", 0.9, Verdict::faster);
  CHECK_FALSE(says(with_plugin(mine), "more than the totals"));
  mine.timing->time_ns = 1.01e5;
  CHECK(says(with_plugin(mine), "more than the totals"));
}

TEST_CASE("a plugin is credited for the cases that it serves") {
  const Results results = with_plugin(compared(relu, "mine", 0.6, Verdict::faster));
  const ModelTotal model = model_totals(results).at(0);
  CHECK(near(model.backends.at(0).time_ns, 1e7));
  CHECK(model.backends[0].ops.at(0).op == "conv2d");
  const BackendTotal& mine = model.backends.at(1);
  CHECK(near(mine.time_ns, 9.6e6));
  REQUIRE(mine.ratio);
  CHECK(near(mine.ratio->value, 0.96));
  // The ratio's worst end, with the weights at theirs.
  CHECK(near(mine.ratio->interval->high, ((0.99 * 0.604) + (9 * 1.02)) / (0.99 + (9 * 1.02))));
  CHECK(near(mine.ratio->interval->low, ((1.02 * 0.596) + (9 * 0.99)) / (1.02 + (9 * 0.99))));
  CHECK(says(results, "mine makes the model 4.2% faster than eigen (4.0% to 4.3%)."));
  CHECK(says(results, "1 + 1 on eigen"));
}

TEST_CASE("a model's change is claimed only when it is clear") {
  CHECK(says(with_plugin(compared(relu, "mine", 0.997, Verdict::same)), "no clear change"));
  CHECK(says(with_plugin(compared(relu, "mine", 2, Verdict::slower)), "10.0% slower"));
  Result once = compared(relu, "mine", 0.5, Verdict::inconclusive);
  once.ratio->interval.reset();
  CHECK(says(with_plugin(once), "no clear change to the model against eigen (too few rounds"));
}

TEST_CASE("a total that lacks cases says so, and does not win by it") {
  Results results = with_plugin(wrong(relu, "mine"));
  results.results[3] = called(3, compared(conv, "mine", 0.5, Verdict::faster));
  CHECK_FALSE(model_totals(results).at(0).backends.at(1).ratio);
  CHECK(says(results, "lacks 1 (wrong)"));
  CHECK(says(results, "mine fails in 1 case, so its total is not compared"));

  results = with_plugin(compared(relu, "mine", 0.5, Verdict::faster));
  results.results[2] = called(3, skipped(conv, "too large", "eigen"));
  CHECK(says(results, "mine makes part of the model 100.0% faster"));
  CHECK(says(results, "only 1 of 2 cases could be compared"));
}

TEST_CASE("another back end's cases complete a total, and unchecked ones are marked") {
  Result foreign = called(1, timed("aten::flip/8/f32/cpu", 1e3, "torch"));
  foreign.flags.insert(flag::unchecked);
  const Results results =
      sweep({foreign, called(1, timed(relu, 1e3)), called(2, timed(conv, 1e3))});
  CHECK(model_totals(results).at(0).backends.size() == 1);
  CHECK(says(results, "eigen 4.000 µs"));
  CHECK(says(results, "2 + 1 on torch; 25.0% of the time is unchecked"));
}

TEST_CASE("alternatives are never added up") {
  const auto times = [](const Results& results) {
    std::vector<double> all;
    for (const ModelTotal& model : model_totals(results)) all.push_back(model.backends[0].time_ns);
    return all;
  };
  using Times = std::vector<double>;
  const auto other = [](const std::string& id, Pass pass = Pass::forward) {
    Result result = called(1, timed(id, 2));
    result.pass = pass;
    return result;
  };
  const Result plain = called(1, timed(relu, 1));
  CHECK(times(sweep({plain, other("relu/8/f32/cpu/threads=2")})) == Times{1, 2});
  CHECK(times(sweep({plain, other("relu/8/f32/cpu/cold")})) == Times{1, 2});
  CHECK(times(sweep({plain, other("relu/8/f32/cpu/compile", Pass::compile)})) == Times{1});
  CHECK(times(sweep({plain, other("relu/8/f32/cpu/backward", Pass::backward)})) == Times{3});
  Result gpu = other("relu/8/f32/cuda");
  gpu.device = cuda;
  CHECK(times(sweep({plain, gpu})) == Times{1, 2});
  Result half = other("relu/8/f16/cpu");
  half.dtype = f16;
  CHECK(times(sweep({plain, half, other(conv)})) == Times{4, 3});
  half.source = "specs/unary.yaml:9";
  CHECK(times(sweep({plain, half})) == Times{3});

  Results results = sweep({plain, other(relu)});
  results.contexts.push_back(results.contexts[0]);
  results.results[1].context = 1;
  CHECK(times(results) == Times{1, 2});
  results.results[1].id = conv;
  CHECK(times(results) == Times{1, 2});
  results.contexts[0].shard = ShardRecord{.index = 1, .count = 2, .sweep = "abc"};
  results.contexts[1].shard = ShardRecord{.index = 2, .count = 2, .sweep = "abc"};
  CHECK(times(results) == Times{3});
  CHECK_FALSE(says(results, "lacks"));
  results.contexts[1].machine = "another";
  CHECK(times(results) == Times{1, 2});
  CHECK(says(results, "lacks 1 shard"));
}

TEST_CASE("a change from the baseline is weighted by the baseline's times") {
  Results results = sweep({called(10, timed(relu, 2e5)), called(3, timed(conv, 3e6))});
  CHECK(text_of(results, add_model_changes).empty());
  results.results[0].baseline = Change{"old.json", Verdict::slower, 2, Interval{1.9, 2.1}, 1e5};
  results.results[1].baseline = Change{"old.json", Verdict::same, 1, Interval{0.99, 1.01}, 3e6};
  CHECK(text_of(results, add_model_changes).find("the model is 10.0% slower than in old.json") !=
        std::string::npos);
  results.results[1].baseline = Change{"old.json", Verdict::added};
  CHECK(says(results, "part of the model is 100.0% slower"));
}

TEST_CASE("a gain is one of all the traced operator time, and a step gains less") {
  const Results results = traced("relu/8/f32/cpu/weights", 0.5);
  CHECK(near(ratio_of(results).value, 0.95));
  CHECK(says(results, "In operator time, mine makes the model 5.3% faster than torch"));
  CHECK(says(results, "A whole step would be about 2.6% faster"));
}

TEST_CASE("a kernel for loose calls may save what they cost cold, and the interval allows for it") {
  const WeightedRatio faster = ratio_of(traced(norm, 0.5));
  CHECK(near(faster.value, 0.925));
  CHECK(faster.interval.value().low < 0.9);
  CHECK(faster.interval.value().high > 0.95);
  // One that loses 20 µs here may still win in the model.
  CHECK(ratio_of(traced(norm, 1.2)).verdict == Verdict::inconclusive);
  CHECK(ratio_of(traced(norm, 2)).verdict == Verdict::slower);
}

TEST_CASE("a gain over kernels that the model never ran is not the model's") {
  const Results on_eigen = traced(norm, 0.5, "eigen");
  CHECK(says(on_eigen, "mine makes these cases"));
  CHECK(says(on_eigen, "put torch first"));
  CHECK_FALSE(says(on_eigen, "A whole step"));

  Results served = traced("rms_norm/8/f32/cpu/weights", 0.5);
  served.results[0].params[traced_as] = std::string("_C::rms_norm");
  CHECK(says(served, "mine makes these cases"));
  CHECK(says(served, "The traced model ran _C::rms_norm"));
}

TEST_CASE("hot cases are the model only if the cache holds all of their weights") {
  Results results = with_plugin(compared(relu, "mine", 0.6, Verdict::faster));
  results.contexts[0].cpu["last_level_bytes"] = std::int64_t{3000};
  for (Result& r : results.results) r.weight_bytes = r.id == conv ? 1000 : 0;
  CHECK(says(results, "mine makes the model"));
  results.contexts[0].cpu["last_level_bytes"] = std::int64_t{2999};
  CHECK(says(results, "mine makes the hot cases"));
  CHECK(says(results, "This is not the model's time."));
  CHECK_FALSE(says(results, "Model total"));
  for (Result& r : results.results) r.id += "/weights";
  CHECK(says(results, "mine makes the model"));
}

TEST_CASE("cases that run far slower than in the trace are not the model") {
  const auto with_trace_of = [](double operator_ns) {
    Results results = traced("relu/8/f32/cpu/weights", 0.5);
    for (Result& r : results.results) r.traced->operator_ns = operator_ns;
    return results;
  };
  CHECK(says(with_trace_of(1e6), "mine makes the model"));
  CHECK(says(with_trace_of(5e5), "mine makes the model"));
  CHECK(says(with_trace_of(3e5), "mine makes these cases"));
  CHECK(says(with_trace_of(3e5), "2.2 times as long as in the trace"));
  CHECK_FALSE(says(with_trace_of(3e5), "A whole step"));
}

TEST_CASE("a little of another device's trace is not the model") {
  Results results = traced("relu/8/f32/cpu/weights", 0.5);
  for (Result& r : results.results) r.traced = Traced{.covered = 0.95};
  CHECK(says(results, "mine makes the model"));
  for (Result& r : results.results) r.traced = Traced{.covered = 0.01};
  CHECK(says(results, "mine makes part of the model"));
}
