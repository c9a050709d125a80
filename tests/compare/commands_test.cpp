#include <nlohmann/json.hpp>

#include "engine/result/json.hpp"
#include "tests/compare/nights.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace opbench::engine::samples {
namespace {

struct Nightly : test::Folder {
  void store(const std::string& name, const Results& results) const {
    std::ofstream out(path() / name);
    write_results(out, results);
  }

  void scale(const std::string& name, std::size_t index, double factor) const {
    Results results = read_results(path() / name);
    Timing& timing = results.results.at(index).timing.value();
    timing.time_ns *= factor;
    timing.interval_ns = {timing.interval_ns.value().low * factor,
                          timing.interval_ns.value().high * factor};
    store(name, results);
  }
};

TEST_CASE_METHOD(Nightly, "compare trips, names the case and what differs, and accept clears it") {
  store("base.json", simulate({}));
  Results tonight = simulate({.seed = 2, .cases = 39, .clock = 1.03, .work = only(4, 1.2)});
  tonight.contexts[0].build["flags"] = std::string("-O1");
  store("new.json", tonight);

  const test::Finished table = opbench("compare base.json new.json -o page.html");
  CHECK(table.status == 1);
  CHECK_THAT(table.err, ContainsSubstring(id_of(4) + " is 19.9% slower"));
  CHECK_THAT(table.out, ContainsSubstring("clock ran 3.0% slower"));
  CHECK_THAT(table.out, ContainsSubstring("none → -O1"));
  CHECK_THAT(table.out, ContainsSubstring("1 missing, 1 slower, 38 same"));

  const Json rows =
      Json::parse(opbench("compare base.json new.json --format json").out)["comparisons"];
  REQUIRE(rows.size() == 40);
  CHECK(rows[0]["verdict"] == "missing");
  CHECK(rows[1]["id"] == id_of(4));
  CHECK(rows[1]["interval"][0] > 1.15);
  CHECK(opbench("compare base.json new.json --max-slowdown 25% --exclude 'exp/40/*'").status == 0);
  CHECK(opbench("compare base.json new.json --case 'exp/40/*'").status == 1);

  CHECK(opbench("accept base.json new.json --case 'exp/5/*'").status == 0);
  CHECK(opbench("compare base.json new.json").status == 1);
  CHECK_THAT(opbench("accept base.json new.json --case 'exp/40/*'").out,
             ContainsSubstring("dropped"));
  CHECK(opbench("compare base.json new.json").status == 0);
}

TEST_CASE_METHOD(Nightly, "bad usage leaves the baseline alone") {
  store("base.json", simulate({}));
  Results other = simulate({});
  other.contexts[0].machine = "other";
  store("other.json", other);
  const std::string before = read("base.json");
  for (const char* arguments :
       {"accept base.json other.json", "accept base.json other.json --case nothing",
        "compare base.json other.json", "compare base.json base.json --backend nobody",
        "compare base.json other.json --any-machine -o base.json", "compare base.json absent.json",
        "run --op exp --baseline base.json", "run --op exp --baseline absent.json",
        "run --op exp --baseline base.json --any-machine -o base.json"}) {
    INFO(arguments);
    CHECK(opbench(arguments).status == 2);
    CHECK(read("base.json") == before);
  }
  CHECK(opbench("compare base.json other.json --any-machine").status == 0);
}

TEST_CASE_METHOD(Nightly, "run gives a suspect more rounds, and misses only what is selected") {
  write("spec.yaml", "benchmarks: [{ops: relu, inputs: [[N]], grid: {N: [1, 2, 3]}}]");
  write("fewer.yaml", "benchmarks: [{ops: relu, inputs: [[N]], grid: {N: [1, 2]}}]");
  const std::string costs = " --min-time 100us --backend costs --plugin " + test::plugin("costs");
  REQUIRE(simulated("run spec.yaml -o base.json" + costs).status == 0);
  scale("base.json", 0, 0.5);
  scale("base.json", 1, 2);

  const std::string gated = "run fewer.yaml --baseline base.json -o new.json" + costs;
  CHECK(simulated(gated).status == 1);
  const std::vector<Result> results = read_results(path() / "new.json").results;
  REQUIRE(results.size() == 3);
  CHECK(results[0].baseline.value().verdict == Verdict::slower);
  CHECK(results[0].rounds.size() == 48);
  CHECK_FALSE(is_unfinished(results[0]));
  CHECK(results[1].baseline.value().verdict == Verdict::faster);
  CHECK(results[1].rounds.size() == 8);
  CHECK(results[2].baseline.value().verdict == Verdict::missing);

  CHECK(simulated(gated + " --case 'relu/2/*' --rounds 8").status == 0);

  write("fewer.yaml", "benchmarks: [{ops: relu, inputs: [[1]], tags: [retagged]}]");
  CHECK(simulated(gated + " --tag retagged --rounds 8").status == 1);
}

TEST_CASE_METHOD(Nightly, "a part of a sweep is not reported as the whole") {
  write("model.yaml", "benchmarks: [{ops: [exp, neg], inputs: [[64]], calls: 2}]");
  CHECK_THAT(opbench("run model.yaml -o all.json" + test::quickly).out,
             ContainsSubstring("Model total"));
  for (const std::string& command :
       {"run model.yaml" + test::quickly, std::string("report all.json")}) {
    CHECK_THAT(opbench(command + " --op exp").out,
               ContainsSubstring("Total of the selected cases"));
  }
  opbench("run model.yaml --shard 1/2 -o half.json" + test::quickly);
  CHECK_THAT(opbench("merge half.json --format junit").out, ContainsSubstring("<failure"));
}

TEST_CASE_METHOD(Nightly, "a baseline and a history do not blind each other") {
  const auto night = [&](int day, const Night& how) {
    Results results = simulate(how);
    results.contexts[0].started = fmt::format("2026-03-{:02}T02:00:00Z", day);
    return results;
  };
  for (int day = 1; day <= 9; ++day) {
    store(fmt::format("night{}.json", day), night(day, {.seed = static_cast<std::uint64_t>(day)}));
  }
  REQUIRE(opbench("history add night*.json --db h.db").status == 0);
  const std::string add_judged =
      "opbench report new.json --baseline night1.json -o judged.json && opbench history add "
      "judged.json --db h.db";
  Results tonight = night(10, {.seed = 10});

  SECTION("an inconclusive slowdown is left to the history") {
    tonight.results[0] = simulate({.rounds = 1, .work = all(50)}).results[0];
    store("new.json", tonight);
    REQUIRE(shell(add_judged).status == 0);
    CHECK(opbench("history check --db h.db").status == 1);
    for (const std::string format : {"markdown", "junit"}) {
      CHECK_THAT(opbench("report judged.json --db h.db --format " + format).out,
                 ContainsSubstring("since run 10 of the history"));
    }
  }
  SECTION("a skipped case can be accepted in both") {
    tonight.results[0] = skipped(id_of(0), "unsupported", "eigen");
    store("new.json", tonight);
    REQUIRE(shell(add_judged).status == 0);
    CHECK(opbench("history check --db h.db").status == 1);
    CHECK(opbench("history accept --db h.db --case " + id_of(0)).status == 0);
  }
  SECTION("a sweep whose suspect got more rounds is the same sweep") {
    scale("night9.json", 0, 1.002);
    CHECK_THAT(opbench("history add night9.json --db h.db").err,
               ContainsSubstring("40 results already"));
  }
  SECTION("a vanished GPU is no fresh start") {
    Results with = sweep({timed("gpu", 1, "cuda")});
    with.results[0].device = cuda;
    Results without = with;
    with.contexts[0].machine += "-h100";
    without.results[0].status = Status::skipped;
    without.results[0].timing.reset();
    store("with.json", with);
    store("without.json", without);
    CHECK(opbench("history add with.json --db h.db").status == 0);
    CHECK_THAT(opbench("history add without.json --db h.db").err, ContainsSubstring("had a GPU"));
  }
}

}  // namespace
}  // namespace opbench::engine::samples
