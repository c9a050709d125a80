// The torch back end through the program. The conformance suite covers its kernels.
#include <map>

#include "tests/support/checked.hpp"

namespace opbench::test {
namespace {

TEST_CASE("out= is used only where it is native, and the overload is recorded") {
  using Notes = std::map<std::string, std::string>;
  Notes notes;
  for (const auto& result :
       checked_results("opbench run --op exp,exp_,relu,clone,add --backend torch")) {
    notes[result["op"]] = result["note"];
  }
  CHECK(notes == Notes{{"exp", "aten::exp.out"},
                       {"exp_", "aten::exp_"},
                       {"relu", "aten::relu"},
                       {"clone", "aten::clone"},
                       {"add", "aten::add.out"}});
}

TEST_CASE("loose calls give their op's answer, and a traced case runs on torch by default") {
  const auto results = checked_results(R"(cat >m.yaml <<END
model: {weight_bytes: 1000}
x-loose: &loose {args: {loose: true}, dtypes: [f32, bf16], passes: [forward, backward]}
benchmarks:
  - {<<: *loose, ops: rms_norm, inputs: [[3, 5, 64], [64]]}
  - {<<: *loose, ops: swiglu, inputs: [[5, 64], [5, 64]]}
  - {<<: *loose, ops: rope, inputs: [[2, 5, 3, 8], [2, 5], [9, 8]]}
  - <<: *loose
    ops: rope
    inputs: [[2, 5, 3, 8], {shape: [2, 5], constant: true}, {shape: [9, 8], constant: true}]
END
opbench run m.yaml)");
  CHECK(results.size() == 16);
  for (const auto& result : results) CHECK(result["backend"] == "torch");
}

TEST_CASE("aten:: ops run by name, checked if they can be, and again from their results") {
  const Folder folder;
  const Finished run = folder.opbench("run " + word(source_folder / "tests/torch/by_name.yaml") +
                                      quickly + "--iterations 20 -o a.json");
  CHECK(run.status == 1);
  const auto results = nlohmann::json::parse(folder.read("a.json")).at("results");
  for (const auto& result : results) {
    INFO(result["id"] << ": " << result["reason"]);
    CHECK(result["backend"] == "torch");
    const auto& expected = result["params"];
    const std::string status = result["status"];
    CHECK(expected.contains(status == "ok" ? "overload" : status));
    if (status == "ok" && expected.contains("overload")) {
      const std::string note = result["note"];
      CHECK(note.substr(note.find("aten::")) == expected["overload"].get<std::string>());
      CHECK(result["check"].is_null() == expected.contains("unchecked"));
      if (!expected.contains("unchecked")) continue;
      CHECK_THAT(result["flags"].dump(), ContainsSubstring("unchecked"));
      CHECK_THAT(result.at("unchecked_because").get<std::string>(),
                 ContainsSubstring(expected["unchecked"].get<std::string>()));
    } else if (expected.contains(status)) {
      CHECK_THAT(result["reason"].get<std::string>(),
                 ContainsSubstring(expected[status].get<std::string>()));
    }
  }
  CHECK(folder.opbench("list a.json").out ==
        folder.opbench("list " + word(source_folder / "tests/torch/by_name.yaml")).out);
  CHECK_THAT(folder.opbench("describe aten::cumprod").out,
             ContainsSubstring("aten::cumprod(Tensor self, int dim"));
}

TEST_CASE("a case whose reference would not fit in memory runs unchecked") {
  const Finished run =
      Folder().opbench(std::string("run --op aten::outer --inputs 8192,4096") + quickly +
                       "--iterations 1 --memory-limit 1500MiB --format json");
  const auto result = nlohmann::json::parse(run.out).at("results").at(0);
  CHECK(result["status"] == "ok");
  CHECK_THAT(result.at("unchecked_because").get<std::string>(),
             ContainsSubstring("--memory-limit"));
}

TEST_CASE("a plugin's kernel for an aten:: op passes in another order, and not with a fault") {
  const Finished run =
      Folder().opbench("check " + word(source_folder / "tests/torch/rivals.yaml") + " --plugin " +
                       word(binary_folder / "tests/plugins/rivals.so") +
                       " --backend rivals,rivals:faulty=true --draws 0 --format json");
  const auto results = nlohmann::json::parse(run.out).at("results");
  CHECK(results.size() == 30);
  for (const auto& result : results) {
    INFO(result["id"] << " on " << result["backend"] << ": " << result["reason"]);
    CHECK(result["status"] == (result["backend"] == "rivals" ? "ok" : "wrong"));
  }
}

}  // namespace
}  // namespace opbench::test
