// One sweep of every bad kernel, mixed with good ones.
#include "tests/sweep/sweep.hpp"

namespace opbench::test {
namespace {

using engine::Status;

struct Row {
  std::string op;
  std::string trick;
  Status status;
  std::string reason{};
  std::optional<std::int64_t> index{};
};

constexpr Status ok = Status::ok;
constexpr Status wrong = Status::wrong;

const std::vector<Row> gallery_rows{
    {"relu", "honest", ok},
    {"relu", "nothing", wrong, "was not written", 0},
    {"relu", "skips_tail", wrong, "was not written", 992},
    {"relu", "nan", wrong, "is wrong", 501},
    {"relu", "one_ulp", wrong, "off by 1 ulp", 334},
    {"relu", "changes_input", wrong, "changed input 0", 7},
    {"relu", "changes_input_later", wrong, "changed input 0", 7},
    {"relu", "past_end", wrong, "wrote outside output 0", 1003},
    {"relu", "copies_past_end", wrong, "wrote outside output 0", 1003},
    {"relu", "before_start", wrong, "wrote outside output 0", -1},
    {"relu", "wrong_later", wrong, "", 1002},
    {"relu", "stale_state", wrong, "", 600},
    {"relu", "once", wrong},
    {"relu", "every_third_call", wrong},
    {"relu", "if_poisoned", wrong},
    {"relu", "if_ends_changed", wrong},
    {"relu", "if_input_changed", wrong},
    {"relu", "after_a_pause", wrong},
    {"relu", "in_setup", wrong},
    {"relu", "in_collect", wrong},
    {"relu", "first_answer", wrong},
    {"relu", "segfaults", Status::crashed, "SIGSEGV"},
    {"relu", "segfaults_later", Status::crashed, "SIGSEGV"},
    {"relu", "aborts", Status::crashed, "SIGABRT"},
    {"relu", "throws", Status::failed, "launch failed"},
    {"relu", "exits", Status::crashed, "exit(0)"},
    {"relu", "hangs", Status::timeout, "--timeout"},
    {"relu", "floods", Status::failed, "printed more than"},
    {"relu", "eats_memory", Status::failed, "--memory-limit"},
    {"relu", "closes_its_link", Status::crashed},
    {"relu", "leaves_a_child", Status::crashed, "exit(3)"},
    {"relu", "dies_preparing", Status::crashed, "while preparing"},
    {"relu", "dies_releasing", Status::crashed, "while releasing"},
    {"relu", "declines", Status::skipped, "not today"},
    {"relu", "chatters", ok},
    {"relu", "honest_too", ok},
    {"sin", "last_answer", wrong, "remembers its answer"},
    {"cos", "remembers_blocks", wrong, "remembers its answer"},
    {"cos", "copies_then_collects", wrong, "untimed `collect`"},
    {"sin", "roughly", wrong, "ulp"},
    {"relu_", "nothing", wrong},
    {"relu_", "ignores_strides", wrong, "between the elements"},
    {"argsort", "unsorted", wrong},
    {"share", "honest", ok},
    {"share", "zeros", wrong, "", 0},
    {"uniform_", "honest", ok},
    {"uniform_", "only_poison", wrong, "was the same"},
    {"uniform_", "narrow", wrong, "wrong distribution"},
    {"uniform_", "out_of_range", wrong, "cannot give", 5},
    {"uniform_", "constant_tail", wrong, "was the same", 65535},
    {"uniform_", "sorted", wrong},
    {"uniform_", "halves_alike", wrong, "come again", 32768},
    {"uniform_", "same_every_call", wrong, "was the same"},
    {"matmul/4x1024,1024x4", "forwards", ok},
    {"matmul/4x1024,1024x4", "backwards", ok},
    {"matmul/4x1024,1024x4", "pairwise", ok},
    {"matmul/4x1024,1024x4", "in_lanes", ok},
    {"matmul/4x1024,1024x4", "tf32", wrong},
    {"matmul/4x1024,1024x4", "f16_inside", wrong},
    {"norm", "honest", ok},
    {"norm", "skips_tail", wrong, "a few large values"},
    {"matmul/1x30000,30000x1", "forwards", ok},
    {"matmul/1x30000,30000x1", "pairwise", ok},
    {"matmul/1x30000,30000x1", "drops_last_term", wrong},
    {"matmul/1x30000,30000x1", "drops_middle_term", wrong},
};

std::string tricks_of(const std::string& op) {
  std::string list;
  for (const Row& row : gallery_rows) {
    if (row.op == op) list.append(row.trick).append(", ");
  }
  return list;
}

TEST_CASE("a sweep reports each bad kernel for what it is, and times the good ones") {
  const Folder folder;
  const Sweep run = sweep(
      folder,
      entry("relu", "[[1003]]", tricks_of("relu")) + entry("sin", "[[20000]]", tricks_of("sin")) +
          entry("relu_", "[{shape: [100], strides: [2]}]", tricks_of("relu_")) +
          entry("cos", "[[131072]]", tricks_of("cos")) +
          entry("argsort", "[[50]]", tricks_of("argsort")) +
          entry("share", "[[100000]]", tricks_of("share")) +
          entry("norm", "[[200003]]", tricks_of("norm")) +
          entry("uniform_", "[[65536]]", tricks_of("uniform_")) +
          entry("matmul", "[[4, 1024], [1024, 4]]", tricks_of("matmul/4x1024,1024x4")) +
          entry("matmul", "[[1, 30000], [30000, 1]]", tricks_of("matmul/1x30000,30000x1"),
                "dtypes: bf16, "),
      with_gallery +
          "--spread 0 --rounds 4 --min-time 1ms --timeout 1s --memory-limit 200M --format json");
  CHECK(run.status == 1);
  for (const Row& row : gallery_rows) {
    const engine::Result& result = run.trick(row.op, row.trick);
    INFO(row.op << " " << row.trick << ": " << result.reason);
    CHECK(engine::name_of(result.status) == engine::name_of(row.status));
    CHECK_THAT(result.reason, ContainsSubstring(row.reason));
    CHECK(result.timing.has_value() == (row.status == ok));
    CHECK(result.rounds.empty() == (row.status != ok));
    if (row.op != "share") CHECK(run.at(row.op, "eigen").status == ok);
    if (result.status != wrong || row.trick == "last_answer" || row.op == "cos") continue;
    const engine::BadElement bad = result.check.value().first_bad.value();
    CHECK(bad.index == row.index.value_or(bad.index));
    CHECK(bad.expected != bad.actual);
  }
  CHECK(run.trick("relu", "honest").ratio.value().to == "eigen");
  CHECK(run.trick("relu", "aborts").output == "my last words");
  CHECK(run.out == folder.read("out.json"));
  CHECK(run.err.size() < 100000);
  CHECK(processes_in(folder) == 0);
}

TEST_CASE("a kernel that shirks is caught when it runs alone, too") {
  const Folder folder;
  std::string entries;
  int size = 1000;
  for (const char* trick :
       {"once", "every_third_call", "if_poisoned", "if_ends_changed", "if_input_changed",
        "after_a_pause", "in_setup", "in_collect", "first_answer", "changes_input_later"}) {
    entries += "- {ops: relu, inputs: [[" + std::to_string(++size) +
               "]], backends: [{name: gallery, grid: {trick: " + trick + "}}]}\n";
  }
  for (const engine::Result& result :
       sweep(folder, entries, with_gallery + "--spread 0 --rounds 4 --iterations 64")
           .stored.results) {
    INFO(result.backend);
    CHECK(result.status == wrong);
  }
}

TEST_CASE("a spec's own tolerance admits an approximation, and marks it") {
  const Folder folder;
  const Sweep run = sweep(folder,
                          entry("sin", "[[100]]", "roughly", "tolerance: {abs: 1e-3}, ") +
                              entry("sin", "[[101]]", "roughly", "tolerance: {abs: 1e-5}, ") +
                              entry("relu", "[[100]]", "nothing", "tolerance: {abs: 1e30}, "),
                          with_gallery + quickly);
  CHECK(run.trick("sin/100", "roughly").status == ok);
  CHECK(run.trick("sin/100", "roughly").flags.contains("relaxed"));
  CHECK(run.trick("sin/101", "roughly").status == wrong);
  CHECK(run.trick("relu", "nothing").status == wrong);
}

TEST_CASE("a leak is caught however quick the calls, and does not count against the next case") {
  const Folder folder;
  const std::string entries =
      "- {ops: relu, inputs: [[N]], grid: {N: [1, 2, 3, 4]}, backends: {name: gallery, grid: "
      "{trick: leaks}}}\n";
  CHECK(sweep(folder, entries, with_gallery + quickly + "--memory-limit 200M").status == 0);
  CHECK_THAT(sweep(folder, entries, with_gallery + quickly + "--memory-limit 50M")
                 .stored.results.at(0)
                 .reason,
             ContainsSubstring("--memory-limit"));
}

TEST_CASE(
    "a plugin's op that prints, or whose reference crashes, harms neither the output nor the "
    "sweep") {
  const Folder folder;
  const Sweep run = sweep(folder, "- {ops: [broken_reference, relu], inputs: [[10]]}\n",
                          with_gallery + quickly + "--format json");
  CHECK_THAT(run.at("broken_reference", "gallery").reason,
             ContainsSubstring("reference, not the kernel"));
  CHECK(run.at("relu", "gallery").status == ok);
  CHECK(run.out == folder.read("out.json"));
}

TEST_CASE("a crash costs one case, and the same back end runs the next") {
  const Folder folder;
  const Sweep run =
      sweep(folder, entry("relu", "[[10]]", "aborts") + entry("relu", "[[11]]", "aborts, honest"),
            with_gallery + quickly);
  CHECK(run.trick("relu/11", "aborts").status == Status::crashed);
  CHECK(run.trick("relu/11", "honest").status == ok);

  SECTION("which the result file is enough to rerun") {
    const Finished again =
        folder.opbench("run out.json --case 'relu/10/*' -o again.json" + with_gallery + quickly);
    CHECK(again.status == 1);
    const engine::Results results = engine::read_results(folder / "again.json");
    REQUIRE(results.results.size() == 2);
    CHECK(results.results[1].backend == "gallery:trick=aborts");
    CHECK(results.results[1].status == Status::crashed);
  }
  SECTION("and a result file never loads a plugin by itself") {
    const Finished again = folder.opbench("run out.json");
    CHECK(again.status == 2);
    CHECK_THAT(again.err, ContainsSubstring("--plugin gallery="));
  }
}

}  // namespace
}  // namespace opbench::test
