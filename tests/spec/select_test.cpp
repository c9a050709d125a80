#include "engine/spec/select.hpp"

#include "tests/spec/support.hpp"

namespace opbench::engine::test {
namespace {

Ids chosen(const Selection& selection) {
  static const auto cases = parse_cases(R"(benchmarks:
  - {ops: [exp, log], inputs: [[8]], dtypes: [f32, f16], tags: [short, "a,b"]}
  - {ops: exp, inputs: [[99]], devices: cuda, passes: backward, tags: long}
  - {ops: {name: same, op: sigmoid}, inputs: [[8]]}
)",
                                        "t.yaml", context());
  return ids_of(select(cases, selection));
}

std::string refused(const Selection& selection) {
  return refusal_of([&] { chosen(selection); });
}

}  // namespace

TEST_CASE("a case must pass every option, by any of its words") {
  CHECK(chosen({}).size() == 6);
  CHECK(chosen({.ops = {"L*"}}) == Ids{"log/8/f32/cpu", "log/8/f16/cpu"});
  CHECK(chosen({.ops = {"log, exp"}, .dtypes = {"Half"}}) == Ids{"exp/8/f16/cpu", "log/8/f16/cpu"});
  CHECK(chosen({.tags = {"short,long"}}).size() == 5);
  CHECK(chosen({.tags = {"a,b"}}).size() == 4);
  CHECK(chosen({.devices = {"CUDA"}, .passes = {"backward"}}) == Ids{"exp/99/f32/cuda/backward"});
  CHECK(chosen({.cases = {"exp/*"}, .excludes = {"*/f16/*", "*/cuda*", "*/none"}}) ==
        Ids{"exp/8/f32/cpu"});
}

TEST_CASE("a named op answers to both of its names") {
  CHECK(chosen({.ops = {"same"}}).size() == 1);
  CHECK(chosen({.ops = {"same"}}) == chosen({.ops = {"sigmoid"}}));
}

TEST_CASE("a word that matches nothing is refused, even beside one that matches") {
  CHECK_THAT(refused({.ops = {"exp", "lgo"}}),
             ContainsSubstring("--op lgo: matches no case; the nearest is 'log'"));
  CHECK_THAT(refused({.tags = {"short,Long"}}), ContainsSubstring("the nearest is 'long'"));
  CHECK_THAT(refused({.dtypes = {"f33"}}), ContainsSubstring("--dtype: unknown dtype 'f33'"));
  CHECK_THAT(refused({.dtypes = {"f32,f64"}}), ContainsSubstring("--dtype f64: matches no case"));
  CHECK_THAT(refused({.cases = {"log/8/f16"}}), ContainsSubstring("'log/8/f16/cpu'"));
}

TEST_CASE("options that leave nothing together are named") {
  CHECK_THAT(refused({.ops = {"log"}, .tags = {"long"}}),
             ContainsSubstring("--tag long: matches no case of those chosen by --op log"));
  CHECK_THAT(refused({.excludes = {"*"}}), ContainsSubstring("--exclude *: leaves no case"));
}

TEST_CASE("shards divide the cases by id alone, and for ever") {
  Ids all;
  for (const char* shard : {"1/3", "2/3", "3/3"}) {
    for (const std::string& id : chosen({.shard = shard})) all.push_back(id);
  }
  CHECK(std::ranges::is_permutation(all, chosen({})));
  CHECK(chosen({.shard = "192/1000"}) == Ids{"exp/8/f32/cpu"});
  CHECK(chosen({.ops = {"log"}, .shard = "192/1000"}).empty());
  for (const char* bad : {"0/3", "4/3", "3", "1/2/3", "a/b", "1/0"}) {
    CHECK_THAT(refused({.shard = bad}), ContainsSubstring("write I/N"));
  }
}

}  // namespace opbench::engine::test
