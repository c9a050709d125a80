// Foreign ops through the program, with no PyTorch. tests/torch runs `aten::` ones.
#include "tests/support/checked.hpp"

namespace opbench::test {
namespace {

using nlohmann::json;

const std::string plugin = " --plugin " + word(binary_folder / "tests/plugins/library.so");

TEST_CASE("a foreign op's id comes from the spec's words alone") {
  const Folder folder;
  folder.write("a.yaml", R"(benchmarks:
  - {ops: [Any::Add.Tensor], inputs: [[8], null], args: {alpha: 2.0, arg3: [3], arg4: null}}
  - {ops: [any::add.tensor], inputs: [[8], null], args: {arg4: null, arg3: 3, alpha: 2}}
  - {ops: [any::ones], args: {size: [N, 2*N], dtype: f16, k: N/2, word: "N"}, grid: {N: [4], dim: [-1]}}
  - {ops: [any::mask], args: {on: [true, false], scales: [0.5, 2], none: []}}
)");
  const Finished listed = folder.opbench("list a.yaml");
  INFO(listed.err);
  CHECK_THAT(listed.out,
             ContainsSubstring("any::add.tensor/8,none/alpha=2,arg3=3,arg4=null/f32/cpu\n"
                               "any::ones/dim=-1,dtype=f16,k=2,size=4x8,word=N/f32/cpu\n"
                               "any::mask/none=empty,on=1x0,scales=@"));
  const Finished run = folder.opbench("run a.yaml -o a.json");
  CHECK(run.status == 1);
  CHECK_THAT(run.out, ContainsSubstring("runs no any:: ops"));
  CHECK(folder.opbench("list a.json").out == listed.out);
  CHECK(folder.opbench("list --op any::flip --inputs 4x4 --set dims=0x1").out ==
        "any::flip/4x4/dims=0x1/f32/cpu\n");
  // With a spec, --set adds no argument to the entries that lack it.
  CHECK(folder.opbench("list a.yaml --op any::add --set dim=0").out ==
        listed.out.substr(0, listed.out.find('\n') + 1));
  for (const char* bad : {"'any::a b'", "any::", "::a", "any::a.b.c", "any::a/b"}) {
    CHECK(folder.opbench(std::string("list --op ") + bad).status == 2);
  }
}

TEST_CASE("every input that a foreign op writes is fresh in every call") {
  const Folder folder;
  folder.write("a.yaml", R"(benchmarks:
  - {ops: [lib::crash, lib::spoyl_, lib::sneak], inputs: [[8], [8]]}
  - {ops: [lib::spoil_], inputs: [[8]]}
  - {ops: [lib::spoil_], inputs: [[5], {shape: [7], count: 3}, [0], [300]]}
  - {ops: [lib::spoil_], inputs: [[3], [3000]], args: {rotate: true}}
  - {ops: [lib::spoil_], inputs: [[3], [70000], [3]]}
  - {ops: [lib::spoil_]}
)");
  const Finished run =
      folder.opbench("run a.yaml --spread 0 --rounds 2 --iterations 70 --format json" + plugin);
  CHECK(run.status == 1);
  const json results = json::parse(run.out).at("results");
  REQUIRE(results.size() == 8);
  CHECK(results[0]["status"] == "crashed");
  CHECK_THAT(results[1]["reason"].get<std::string>(),
             ContainsSubstring("did you mean 'lib::spoil_'"));
  CHECK(results[2]["reason"] == "changed input 1");
  CHECK(results[3]["status"] == "skipped");
  for (std::size_t i = 4; i < results.size(); ++i) {
    INFO(results[i]["id"] << results[i]["reason"]);
    CHECK(results[i]["status"] == "ok");
    CHECK(results[i]["check"].is_null());
    CHECK_THAT(results[i]["flags"].dump(), ContainsSubstring("unchecked"));
    CHECK(results[i]["unchecked_because"] == "it only spoils");
  }
  CHECK_THAT(folder.opbench("describe lib::sneak" + plugin).out,
             ContainsSubstring("lib::sneak(...)"));
}

json results_of(const std::string& arguments) {
  const Finished run = Folder().opbench("run " + arguments + plugin + quickly + "--format json");
  INFO(run.err);
  return json::parse(run.out).at("results");
}

TEST_CASE("a library that evaluates its ops gives every kernel for them a reference") {
  const std::string rivals = " --backend library,rival,rival:fault=true --plugin " +
                             word(binary_folder / "tests/plugins/rival.so");
  const std::string op = GENERATE("lib::total --inputs 300", "lib::scale_ --inputs 70,70");
  const json results = results_of("--op " + op + rivals);
  INFO(results.dump(1));
  for (const json& honest : {results.at(0), results.at(1)}) {
    CHECK(honest["status"] == "ok");
    CHECK(honest["check"]["patterns"] > 10);
    CHECK_THAT(honest["flags"].dump(), !ContainsSubstring("unchecked"));
  }
  CHECK(results.at(2)["status"] == "wrong");
}

TEST_CASE("a function's own loss does not excuse it") {
  const json result = results_of("--op lib::lossy --inputs 300").at(0);
  CHECK(result["status"] == "wrong");
  CHECK_THAT(result["reason"].get<std::string>(), ContainsSubstring("derived bound"));
}

TEST_CASE("a kernel for a foreign op is skipped where nothing says what the op means") {
  const Finished run = Folder().opbench("run --op lib::total --inputs 8 --plugin " +
                                        word(binary_folder / "tests/plugins/rival.so"));
  CHECK(run.status == 1);
  CHECK_THAT(run.out, ContainsSubstring("no back end says what lib:: ops mean"));
}

TEST_CASE("a result that nothing wrote is unchecked", "[unsanitized]") {
  const json result = results_of("--op lib::empty --inputs 4000").at(0);
  CHECK(result["status"] == "ok");
  CHECK_THAT(result["unchecked_because"].get<std::string>(), ContainsSubstring("uninitialised"));
}

}  // namespace
}  // namespace opbench::test
