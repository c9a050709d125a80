// `opbench check`.
#include <nlohmann/json.hpp>

#include "engine/report/sections.hpp"
#include "tests/check/subjects.hpp"
#include "tests/support/schema.hpp"

namespace opbench::test {
namespace {

using namespace engine;

Sweep check_relu(const Folder& folder, const std::string& knobs, const std::string& options = "") {
  return on_subjects(folder, "check", "--op relu --backend subjects:kind=" + knobs + " " + options);
}

const Result& failure_in(const Sweep& sweep) {
  REQUIRE(std::ranges::count_if(sweep.stored.results, is_failure) == 1);
  return *std::ranges::find_if(sweep.stored.results, is_failure);
}

TEST_CASE("check tries hundreds of cases of a plugin's kernel, and says how many") {
  const Folder folder;
  const Finished run =
      folder.opbench("check -o out.json -o out.md -o out.html -o out.xml -o out.csv --plugin " +
                     word(binary_folder / "examples/relu.so"));
  CHECK(run.status == 0);
  const Results stored = read_results(folder / "out.json");
  const auto tried = std::ranges::count(stored.results, Status::ok, &Result::status);
  CHECK(tried >= 200);
  CHECK_THAT(run.out, ContainsSubstring(std::to_string(tried) + " ok, "));
  CHECK_THAT(run.out, ContainsSubstring("contiguous tensors only"));
  CHECK_THAT(folder.read("out.md"),
             ContainsSubstring("passed: " + std::to_string(tried) + " checked"));
  for (const Result& result : stored.results) {
    CHECK(result.backend == "mine");
    CHECK_FALSE(result.timing);
    CHECK(result.check.has_value() == (result.status == Status::ok));
  }
  for (const char* part : {"/0x", "/1x", "x17/", "x63/", ".T/", "threads=2"}) {
    INFO(part);
    CHECK(std::ranges::any_of(stored.results,
                              [&](auto& r) { return r.id.find(part) != std::string::npos; }));
  }
  CHECK(folder.opbench("report out.json").out == run.out);

  for (const char* command :
       {"compare out.json out.json", "merge out.json", "history add out.json --db h.db",
        "run --op relu --baseline out.json"}) {
    const Finished refused = folder.opbench(command);
    INFO(command);
    CHECK(refused.status == 2);
    CHECK_THAT(refused.err, ContainsSubstring("holds no times"));
  }
}

TEST_CASE("what check stores follows the schema", "[valijson]") {
  const Folder folder;
  CHECK(check_relu(folder, "right").status == 0);
  CHECK(conforms(nlohmann::json::parse(folder.read("out.json")), "result.schema.json"));
}

TEST_CASE("a failure is shrunk to the smallest case, whose command repeats it") {
  for (const auto& [tile, smallest] : {std::pair("16", 17), {"64", 65}}) {
    const Folder folder;
    const Sweep run = check_relu(folder, std::string("bad_tail,tile=") + tile);
    CHECK(run.status == 1);
    const Result& failure = failure_in(run);
    CHECK(std::get<std::int64_t>(failure.params.at("M")) *
              std::get<std::int64_t>(failure.params.at("N")) ==
          smallest);
    const Finished again = folder.shell(command_in(run.out));
    CHECK(again.status == 1);
    CHECK_THAT(again.out, ContainsSubstring("1 case: 1 wrong"));
    CHECK(command_in(again.out) == command_in(run.out));
  }
}

TEST_CASE("a spec's cases are checked, and so are shapes near them") {
  const Folder folder;
  folder.write("spec.yaml", "benchmarks: [{ops: relu, inputs: [[4, 2, 16]], tolerance: {ulp: 1}}]");
  const std::string options = "spec.yaml --backend subjects:kind=bad_tail";
  CHECK(on_subjects(folder, "check", options + " --draws 0").status == 0);
  const Sweep run = on_subjects(folder, "check", options);
  CHECK(run.stored.results.at(0).id == "relu/4x2x16/f32/cpu");
  const Finished again = folder.shell(command_in(run.out));
  CHECK_THAT(again.out, ContainsSubstring("wrong: " + failure_in(run).id));
}

TEST_CASE("a read beyond a tensor is wrong, but within its last line only if the check is strict") {
  const Folder folder;
  CHECK_THAT(failure_in(check_relu(folder, "reads_a_line_past")).reason,
             ContainsSubstring("read outside input 0"));
  CHECK_THAT(failure_in(check_relu(folder, "reads_before")).reason,
             ContainsSubstring("4 bytes before its start"));
  for (const char* kind : {"reads_its_last_line", "needs_alignment"}) {
    INFO(kind);
    CHECK(check_relu(folder, kind, "--draws 30").status == 0);
    CHECK(check_relu(folder, kind, "--draws 30 --strict").status == 1);
  }
}

TEST_CASE("the same seed draws the same cases, and a budget ends the draws") {
  const auto ids = [](const std::string& options) {
    std::vector<std::string> all;
    for (const Result& result : check_relu(Folder(), "right", options).stored.results)
      all.push_back(result.id);
    return all;
  };
  CHECK(ids("--draws 9") == ids("--draws 9"));
  CHECK(ids("--draws 9") != ids("--draws 9 --seed 2"));
  CHECK(ids("--budget 1ns").size() == 1);
}

TEST_CASE("a kernel that declines everything has not been checked") {
  const Sweep run = check_relu(Folder(), "unknown", "--draws 5");
  CHECK(run.status == 1);
  CHECK_THAT(run.err, ContainsSubstring("checked nothing"));
}

TEST_CASE("a plugin's op whose plan dies on an empty tensor is still checked on the rest") {
  const Sweep run = on_subjects(Folder(), "check", "--op rms --draws 60");
  CHECK(run.status == 0);
  CHECK(std::ranges::count(run.stored.results, Status::ok, &Result::status) == 61);
}

}  // namespace
}  // namespace opbench::test
