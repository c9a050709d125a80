// A gate that could not judge does not pass.
#include "engine/gate/findings.hpp"
#include "tests/gate/gated.hpp"

namespace opbench::test {
namespace {

using namespace engine;
using namespace engine::samples;

const std::string with_costs =
    " --op relu --inputs 8 --spread 0 --min-time 200us --plugin " + plugin("costs");

std::string kinds_in(const Results& results) {
  std::string kinds;
  for (const Finding& finding : findings_of(results, {})) kinds += name_of(finding.kind) + ' ';
  return kinds;
}

Results pair_of(const Result& second, double limit = 0.02) {
  Results pair = sweep({timed("a", 1e5), second});
  pair.contexts[0].paired_limit = limit;
  return pair;
}

TEST_CASE("a pair fails if it is slower, undecided at half as much again, or never judged") {
  CHECK(kinds_in(pair_of(compared("a", "mine", 1.03, Verdict::slower))) == "slower ");
  CHECK(kinds_in(pair_of(compared("a", "mine", 1.01, Verdict::slower))).empty());
  CHECK(kinds_in(pair_of(compared("a", "mine", 1.49, Verdict::inconclusive))).empty());
  CHECK(kinds_in(pair_of(compared("a", "mine", 1.5, Verdict::inconclusive))) == "undecided ");
  CHECK(kinds_in(pair_of(compared("a", "mine", 1.5, Verdict::inconclusive), 1)).empty());
  CHECK(kinds_in(pair_of(wrong("a", "mine"))) == "wrong ");
  CHECK(kinds_in(pair_of(skipped("a", "no kernel", "mine"))) == "missing ");

  Results one_round = pair_of(compared("a", "mine", 1, Verdict::inconclusive));
  one_round.results[1].ratio.value().interval.reset();
  CHECK(kinds_in(one_round) == "undecided ");
  Results apart = pair_of(timed("a", 1, "mine"));
  apart.results[0] = skipped("a", "no kernel", "eigen");
  CHECK(kinds_in(apart) == "undecided ");
}

TEST_CASE_METHOD(Gated, "no option lets a far slower back end through a pair's gate") {
  const std::string run = "run --backend costs:us=20,costs:us=400 --max-slowdown 2%" + with_costs;
  CHECK(ends_with(2, run + " --rounds 1").out.empty());
  for (const char* options : {" --rounds 2", " --budget 1ms", " --rounds 4 --db h.db"}) {
    CHECK_THAT(kinds_of(run + options + " -o pair.json"),
               ContainsSubstring("slower") || ContainsSubstring("undecided"));
    const Result slower = stored("pair.json").results.at(1);
    CHECK(slower.rounds.size() >= 2);
    CHECK(slower.ratio.value().value == Approx(20).epsilon(0.01));
    ends_with(1, "merge pair.json");
  }
}

TEST_CASE_METHOD(Gated, "a baseline that can decide nothing is refused before measuring") {
  for (const char* options : {" --rounds 1", " --profile"}) {
    ends_with(0, "run --backend costs -o base.json" + with_costs + options);
    for (const std::string& command : {"run --backend costs --baseline base.json" + with_costs,
                                       std::string("compare base.json base.json")}) {
      const Finished refused = ends_with(2, command);
      CHECK(refused.out.empty());
      CHECK_THAT(refused.err, ContainsSubstring("no gate could judge by it"));
    }
  }
  ends_with(0, "run --backend costs --rounds 2 -o base.json" + with_costs);
  CHECK_THAT(ends_with(2, "run --backend costs:us=400 --baseline base.json" + with_costs).err,
             ContainsSubstring("a time for none of these cases"));
}

TEST_CASE_METHOD(Gated, "compare fails what is wrong, undecided or not comparable at all") {
  store("base.json", sweep({timed("a", 1e5)}));
  store("new.json", sweep({timed("a", 1e5), wrong("b"), timed("c", 1)}));
  CHECK(kinds_of("compare base.json new.json") == "wrong ");
  CHECK(kinds_of("compare base.json new.json --case c") == "undecided ");

  Result noisy = timed("a", 1.6e5);
  noisy.timing.value().interval_ns = {4e4, 6.4e5};
  store("new.json", sweep({noisy}));
  CHECK(kinds_of("compare base.json new.json") == "undecided ");
  CHECK_THAT(ends_with(2, "report new.json --max-slowdown 2%").err,
             ContainsSubstring("compares back ends"));
}

}  // namespace
}  // namespace opbench::test
