// What `run` says of a kernel on hard values.
#include <cfenv>
#include <cfloat>

#include "tests/check/subjects.hpp"
#include "tests/kernels/catalogue.hpp"

namespace opbench::test {
namespace {

using namespace engine;

TEST_CASE("a failure on hard values names its pattern, and its command repeats it") {
  const Folder folder;
  const Sweep run =
      on_subjects(folder, "run",
                  "--op softmax --inputs 8x32 --seed 7 --backend eigen,subjects:kind=no_maximum");
  const Result& result = run.stored.results.at(1);
  CHECK(run.status == 1);
  CHECK(run.stored.results.at(0).check.value().patterns >= 10);
  CHECK(result.status == Status::wrong);
  CHECK_FALSE(result.timing);
  CHECK_THAT(result.reason, ContainsSubstring("on " + result.check.value().pattern + ","));
  CHECK(result.check->first_bad.value().inputs.at(0).first == "input 0");
  CHECK(result.check->admitted_by.empty());

  CHECK(folder.shell(command_in(run.out) + " -o again.json").status == 1);
  const Result again = read_results(folder / "again.json").results.at(0);
  CHECK(again.reason == result.reason);
  CHECK(again.check.value().first_bad.value().index == result.check->first_bad->index);
}

TEST_CASE("a built-in op's domain is its own, whatever fill it is timed on") {
  const std::string entry =
      "--entry '{ops: softmax, inputs: [{shape: [4, 16], fill: {values: [0]}}]}' ";
  const Sweep run = on_subjects(Folder(), "run", entry + "--backend subjects:kind=no_maximum");
  CHECK(run.stored.results.at(0).status == Status::wrong);
}

TEST_CASE("a stated domain or an absolute tolerance keeps the hard values mild") {
  for (const char* tolerance : {"domain=-20:20", "abs=1e-6"}) {
    const Result result =
        verdict_of("softmax", "no_maximum", std::string("--inputs 8x32 --tolerance ") + tolerance);
    INFO(tolerance << ": " << result.reason);
    CHECK(result.status == Status::ok);
    CHECK(result.flags.contains(flag::relaxed));
  }
  CHECK(verdict_of("softmax", "no_maximum", "--inputs 8x32 --tolerance domain=-200:200").status ==
        Status::wrong);
  CHECK(verdict_of("exp", "garbage", "--inputs 99 --tolerance rel=0.3").flags.contains(flag::weak));
}

TEST_CASE("a bad tolerance is refused") {
  for (const char* text :
       {"32", "abs", "abs=-1", "domain=5", "domain=3:1", "domain=a:b", "wide=1"}) {
    const Finished run = Folder().opbench(std::string("run --op relu --tolerance ") + text);
    INFO(text << ": " << run.err);
    CHECK(run.status == 2);
    CHECK_THAT(run.err, ContainsSubstring("--tolerance"));
  }
}

TEST_CASE("failures on the fringe are flags, unless the check is strict") {
  const std::vector<std::pair<std::string, std::string>> kinds{{"plain", flag::finite_only},
                                                               {"traps_on_nan", flag::finite_only},
                                                               {"clamps", flag::limited_range}};
  for (const auto& [kind, caveat] : kinds) {
    const Result result = verdict_of("relu", kind, "--inputs 5000");
    INFO(kind << ": " << result.reason);
    CHECK(result.timing);
    CHECK(result.flags.contains(caveat));
    CHECK(result.check.value().caveats.size() == 1);
    CHECK_FALSE(verdict_of("relu", kind, "--inputs 5000 --strict").timing);
  }
  CHECK(verdict_of("relu", "clamps", "--inputs 5000").check.value().range == Range{0, 0x1p40});
  CHECK(verdict_of("relu", "hangs_on_huge", "--inputs 99").flags.contains(flag::limited_range));
  CHECK(verdict_of("relu", "right", "--inputs 5000 --strict").check.value().caveats.empty());
}

TEST_CASE("a lack of accuracy is told from garbage, and the tolerance that is named admits it") {
  for (const auto& [op, kind, unit] :
       {std::tuple("exp", "rough", "ulp"), {"elu", "by_exp", "abs="}}) {
    const Result result = verdict_of(op, kind, "--inputs 20000");
    const std::string tolerance = result.check.value().admitted_by;
    CHECK(result.status == Status::wrong);
    CHECK_THAT(tolerance, ContainsSubstring(unit));
    CHECK_THAT(result.reason,
               ContainsSubstring("less accurate than the bound, and `--tolerance " + tolerance));
    CHECK(verdict_of(op, kind, "--inputs 20000 --seed 2 --tolerance " + tolerance).status ==
          Status::ok);
  }
  CHECK(verdict_of("exp", "garbage", "--inputs 999").reason.find("--tolerance") ==
        std::string::npos);
}

TEST_CASE("a plugin's own op gets hard values, unless a fill is its domain") {
  CHECK(verdict_of("rms", "right").status == Status::ok);
  CHECK(verdict_of("rms", "clamps").status == Status::wrong);
  const std::string entry =
      "--entry '{ops: rms, inputs: [{shape: [4, 99], fill: {uniform: [-200, 200]}}]}' ";
  CHECK(on_subjects(Folder(), "run", entry + "--backend subjects:kind=clamps").status == 0);
}

TEST_CASE("a kernel that is wrong on one call in ten is caught") {
  const Sweep run = on_subjects(Folder(), "check",
                                "--entry '{ops: relu, inputs: [[N]], grid: {N: {from: 900, to: "
                                "999}}}' --draws 0 --backend subjects:kind=one_in_ten");
  CHECK(std::ranges::count(run.stored.results, Status::wrong, &Result::status) >= 99);
}

TEST_CASE("a write far past the output is caught") {
  CHECK(verdict_of("relu", "writes_far", "--inputs 99").status == Status::wrong);
}

TEST_CASE("no input excuses damage to memory") {
  CHECK(verdict_of("relu", "strays_on_nan", "--inputs 99").status == Status::wrong);
}

TEST_CASE("the tolerance that check names for a shrunk case admits the one that it began with") {
  const std::string rough = "--op exp --backend subjects:kind=rough --draws 20";
  const std::string tolerance =
      on_subjects(Folder(), "check", rough).stored.results.at(0).check.value().admitted_by;
  CHECK(on_subjects(Folder(), "check", rough + " --tolerance " + tolerance).status == 0);
}

TEST_CASE("--backend takes knobs as tables print them") {
  const Sweep run =
      on_subjects(Folder(), "run",
                  "--op relu --inputs 24 --backend "
                  "subjects:tile=8,kind=bad_tail,subjects:kind=bad_tail,tile=16,eigen");
  CHECK(run.at("relu", "subjects:kind=bad_tail,tile=8").status == Status::ok);
  CHECK(run.at("relu", "subjects:kind=bad_tail,tile=16").status == Status::wrong);
  CHECK(run.stored.results.size() == 3);
  for (const auto& [typed, said] : {std::pair("subjects:tlie=8", "did you mean 'tile'"),
                                    {"subjects:tile=wide", "takes a whole number"},
                                    {"subjects:tile", "mine:tile=64"},
                                    {"subjects:tile=8,subjects:tile=8", "twice"}}) {
    const Finished refused =
        Folder().opbench("run --op relu" + with_subjects + "--backend " + typed);
    CHECK(refused.status == 2);
    CHECK_THAT(refused.err, ContainsSubstring(said));
  }
}

TEST_CASE("with no spec, a plugin's kernels run on their default inputs") {
  const Finished run =
      Folder().opbench("run --plugin " + word(binary_folder / "examples/relu.so") + quickly);
  CHECK(run.status == 0);
  CHECK_THAT(run.out, ContainsSubstring("relu/512x512/f32/cpu"));
  CHECK_THAT(run.out, ContainsSubstring("1 case, 2 results: 2 ok"));
}

TEST_CASE("no plugin changes the floating-point state of opbench") {
  Ops own;
  add_ops(load_module(binary_folder / "tests/plugins/fast_math.so"), own, true);
  CHECK(parse_cases("benchmarks: [{ops: copy}]", "test.yaml", {.ops = &own}).at(0).refusal.empty());
  const volatile float least = FLT_MIN;
  CHECK(least / 2 > 0);
  CHECK(std::fegetround() == FE_TONEAREST);
}

TEST_CASE("a lookup's cache miss is not taken for a remembered answer") {
  const Result result = verdict_of("embedding", "right", "--inputs 4096x64,1x1.i64");
  INFO(result.reason);
  CHECK(result.status == Status::ok);
  CHECK(result.flags.contains(flag::rotated));
}

}  // namespace
}  // namespace opbench::test
