#include <fmt/ranges.h>

#include <algorithm>

#include "engine/core/error.hpp"
#include "engine/result/json.hpp"
#include "engine/result/merge.hpp"
#include "engine/result/shards.hpp"
#include "tests/report/samples.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace opbench::test {
namespace {

using namespace engine;
using samples::timed;
using Words = std::vector<std::string>;

NamedResults whole(const std::string& name, std::vector<Result> entries,
                   const std::string& machine = "test-cpu") {
  NamedResults file{name, samples::sweep(std::move(entries))};
  file.results.contexts[0].machine = machine;
  return file;
}

NamedResults shard(int index, int count, std::vector<Result> entries = {},
                   const std::string& machine = "test-cpu", const std::string& sweep = "tonight") {
  NamedResults file = whole(fmt::format("{}.json", index), std::move(entries), machine);
  file.results.contexts[0].shard =
      ShardRecord{index, count, sweep, std::ssize(file.results.results)};
  return file;
}

/// "id@machine"
Words entries_of(const Results& results) {
  Words entries;
  entries.reserve(results.results.size());
  for (const Result& r : results.results) {
    entries.push_back(r.id + "@" + results.contexts.at(r.context).machine);
  }
  return entries;
}

std::string refusal(std::vector<NamedResults> files) {
  try {
    merge(std::move(files));
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

std::string text_of(const Results& results) {
  std::ostringstream out;
  write_results(out, results);
  return out.str();
}

std::set<std::string> lines_of(const std::string& text) {
  std::set<std::string> lines;
  std::istringstream in(text);
  for (std::string line; std::getline(in, line);) lines.insert(line);
  return lines;
}

/// Of two shards, the first has relu/4 alone, and the second neg/1 alone.
struct Cluster : Folder {
  Cluster() {
    write("spec.yaml", "benchmarks: [{ops: relu, inputs: [[4]]}, {ops: neg, inputs: [[1]]}]");
    std::filesystem::copy(binary_folder / "tests/holding.so", path());
  }

  /// With a stand-in for sbatch.
  Finished on_login_node(const std::string& command) const {
    return shell("export PATH=" + word(source_folder / "tests/cluster") + ":\"$PATH\"\n" + command);
  }
  Finished submit(const std::string& arguments) const {
    return on_login_node("opbench submit" + quickly + arguments);
  }
  Results stored(const std::string& name) const { return read_results(path() / name); }
};

}  // namespace

TEST_CASE("shards merge in the order of the specs, each with its own context") {
  Result later = timed("abs/8", 1);
  later.source = "specs/unary.yaml:10";
  const Results merged =
      merge({shard(3, 3, {timed("exp/9", 1, "old"), timed("exp/9", 1, "new")}, "c"), shard(2, 3),
             shard(1, 3, {later, timed("exp/10", 1)}, "a")});
  CHECK(entries_of(merged) == Words{"exp/9@c", "exp/9@c", "exp/10@a", "abs/8@a"});
  CHECK(merged.results[0].backend == "old");
  CHECK(merged.contexts.size() == 3);
  CHECK(gaps_in(merged.contexts).empty());
  CHECK(text_of(merge({{"again", merged}})) == text_of(merged));
}

TEST_CASE("missing shards are named and marked, until they are merged in") {
  const NamedResults first = shard(1, 3, {timed("a", 1)});
  const NamedResults third = shard(3, 3, {timed("b", 1)});
  const Results some = merge({third, first, whole("other", {timed("c", 1)})});
  CHECK(gaps_in(some.contexts) == "shard 2 of 3 is missing");
  CHECK(some.results[0].flags.contains(flag::incomplete));
  CHECK(some.results[2].flags.empty());
  CHECK(text_of(merge({{"again", some}})) == text_of(some));
  const Results all = merge({{"some", some}, shard(2, 3)});
  CHECK(text_of(all) == text_of(merge({first, shard(2, 3), third, whole("", {timed("c", 1)})})));
  CHECK(text_of(all).find("incomplete") == std::string::npos);
  CHECK(gaps_in(merge({shard(2, 2000000000), shard(5, 2000000000)}).contexts) ==
        "shards 1,3-4,6-2000000000 of 2000000000 are missing");
}

TEST_CASE("what overlaps or does not belong together is refused") {
  const NamedResults first = shard(1, 2, {timed("a", 1)});
  CHECK_THAT(refusal({first, shard(1, 2, {}, "other")}), ContainsSubstring("both hold shard 1/2"));
  CHECK_THAT(refusal({first, shard(2, 3)}), ContainsSubstring("different splits (1/2 and 2/3)"));
  CHECK_THAT(refusal({first, shard(2, 2, {}, "test-cpu", "edited")}),
             ContainsSubstring("1.json and 2.json are shards of different sweeps"));
  CHECK_THAT(refusal({first, whole("all.json", {timed("a", 2)})}),
             ContainsSubstring("all.json and 1.json overlap: both have a on eigen"));

  std::vector files{first, shard(2, 2)};
  files[0].results.contexts[0].backends["mine"]["hash"] = std::string("old");
  files[1].results.contexts[0].backends["mine"]["hash"] = std::string("new");
  CHECK_THAT(refusal(files), ContainsSubstring("different builds of mine"));
  files[1].results.contexts[0].machine = "other";
  CHECK(refusal(files) == "accepted");
  files[1].results.contexts[0].baseline = BaselineSummary{"base.json", "", 0.05};
  CHECK_THAT(refusal(files), ContainsSubstring("back ends or gate differ"));
  files[0].results.results[0].flags.insert(flag::unfinished);
  CHECK_THAT(refusal(files), ContainsSubstring("1.json: this sweep was interrupted"));
  files[0].results.results.clear();
  CHECK_THAT(refusal(files), ContainsSubstring("1.json has 0 of the 1 results"));
}

TEST_CASE("whole sweeps of other cases, back ends or machines merge, split or not") {
  const auto on = [](const std::string& machine) {
    return NamedResults{machine, merge({shard(1, 2, {timed("a", 1)}, machine),
                                        shard(2, 2, {timed("b", 1)}, machine)})};
  };
  const Results merged =
      merge({on("x"), on("y"), whole("more", {timed("a", 1, "torch"), timed("c", 1)}, "x")});
  CHECK(entries_of(merged) == Words{"a@x", "a@y", "a@x", "b@x", "b@y", "c@x"});
  CHECK(peers_of(merged.contexts) == std::vector<std::size_t>{0, 0, 2, 2, 4});
  CHECK(text_of(merge({{"again", merged}})) == text_of(merged));
}

TEST_CASE("a break-even spans shards, but not machines") {
  Result compile = timed("f/8/f32/cpu/compile", 1000, "jit");
  compile.pass = Pass::compile;
  const auto calls = [&](const std::string& machine) {
    return merge({shard(1, 2, {compile}, machine),
                  shard(2, 2, {timed("f/8/f32/cpu", 30), timed("f/8/f32/cpu", 20, "jit")})})
        .results.back()
        .break_even_calls.value_or(-1);
  };
  CHECK(calls("test-cpu") == 100);
  CHECK(calls("other") == -1);
}

TEST_CASE_METHOD(Cluster, "shards partition a sweep, and editing its spec moves no other case") {
  write("old.yaml",
        "benchmarks: [{ops: [abs, exp], inputs: [[N]], grid: {N: {from: 1, to: 60, step: 1}}}]");
  write("new.yaml",
        "benchmarks: [{ops: [log, exp], inputs: [[M]], grid: {M: {from: 31, to: 99, step: 1}}, "
        "tags: x}]");
  const std::set<std::string> all = lines_of(opbench("list old.yaml").out);
  Words seen;
  Words stayed;
  for (const std::string part : {"1/3", "2/3", "3/3"}) {
    const std::set<std::string> before = lines_of(opbench("list old.yaml --shard " + part).out);
    CHECK(before.size() > 25);
    seen.insert(seen.end(), before.begin(), before.end());
    std::ranges::set_intersection(before, lines_of(opbench("list new.yaml --shard " + part).out),
                                  std::back_inserter(stayed));
  }
  CHECK(all.size() == 120);
  CHECK(std::ranges::is_permutation(seen, all));
  CHECK(stayed.size() == 30);
}

TEST_CASE_METHOD(Cluster, "merge judges what is asked of the whole sweep, and no shard does") {
  const auto run = [&](int index, const std::string& options) {
    return opbench(fmt::format("run spec.yaml --plugin holding.so {} --shard {}/2 -o {}.json {}",
                               in_two_rounds, index, index, options));
  };
  CHECK(run(1, "").status == 0);
  CHECK(run(2, "").status == 0);  // Though the plugin has no neg.
  CHECK(opbench("merge 2.json 1.json -o all.json").status == 0);
  CHECK(stored("all.json").results.size() == 4);
  CHECK(opbench("merge 1.json 2.json -o 1.json").status == 2);

  const Finished some = opbench("merge 2.json -o some.json -o some.csv");
  CHECK(some.status == 1);
  CHECK_THAT(some.err, ContainsSubstring("shard 1 of 2 is missing"));
  CHECK_THAT(read("some.csv"), ContainsSubstring("incomplete"));
  CHECK_THAT(opbench("report some.json").err, ContainsSubstring("shard 1 of 2 is missing"));

  write("decline-4", "");
  CHECK(run(1, "").status == 1);
  const Finished idle = opbench("merge 1.json 2.json");
  CHECK(idle.status == 1);
  CHECK_THAT(idle.err, ContainsSubstring("back end holding timed nothing"));

  CHECK(run(2, "--max-slowdown 1000%").status == 1);
  CHECK_THAT(opbench("merge 1.json 2.json").err, ContainsSubstring("different sweeps"));
  CHECK_THAT(opbench("merge 2.json").err, ContainsSubstring("neg/1/f32/cpu is missing on holding"));
}

TEST_CASE_METHOD(Cluster, "a shard whose node lacked the GPU that the others had fails the merge") {
  Result lost = samples::skipped("exp/8/f32/cuda", "there is no GPU");
  lost.device = cuda;
  NamedResults first = shard(1, 2, {timed("a", 1)});
  write("2.json", text_of(shard(2, 2, {lost}).results));
  write("1.json", text_of(first.results));
  CHECK(opbench("merge 1.json 2.json").status == 0);
  first.results.contexts[0].gpu["model"] = std::string("some");
  write("1.json", text_of(first.results));
  const Finished merged = opbench("merge 1.json 2.json");
  CHECK(merged.status == 1);
  CHECK_THAT(merged.err, ContainsSubstring("shard 2 found no GPU"));
}

TEST_CASE_METHOD(Cluster, "submit checks what it can before it submits") {
  write("bad.yaml", "benchmarks: [{ops: rleu}]");
  for (const auto& [arguments, message] : std::map<std::string, std::string>{
           {"spec.yaml", "-o results.json"},
           {"spec.yaml -o absent/out.json", "there is no folder"},
           {"bad.yaml -o out.json", "bad.yaml:1"},
           {"spec.yaml -o out.json --plugin absent.so", "absent.so"},
           {"spec.yaml -o out.json --max-slowdown 2%", "compares back ends"},
           {"spec.yaml -o out.json --baseline absent.json", "absent.json"},
           {"spec.yaml -o out.json --sbatch qos", "--sbatch=--qos=low"},
           {"spec.yaml -o out.json --shard 1/2", "--shard"}}) {
    const Finished refused = submit("--shards 2 " + arguments);
    CHECK(refused.status == 2);
    CHECK_THAT(refused.err, ContainsSubstring(message));
  }
  CHECK(shell("echo out.json*").out == "out.json*\n");
  CHECK(submit("bad.yaml --shards 2 -o out.json --no-check --print").status == 0);
  CHECK(submit("spec.yaml --shards 2 -o out.json --threads all --case '*/threads=9999' --print")
            .status == 0);
}

TEST_CASE_METHOD(Cluster, "a submitted sweep ends as a plain one does, and can be finished later") {
  const std::string text = "it's $(touch injected) {0}\nEND\n";
  const std::string sweep =
      "spec.yaml --plugin holding.so --op relu,neg --shards 2 --wait -o out.json --machine " +
      word(text);
  const Finished passed = submit(sweep);
  INFO(passed.err);
  REQUIRE(passed.status == 0);
  CHECK_THAT(passed.out, ContainsSubstring("relu/4/f32/cpu"));
  CHECK(stored("out.json").contexts.at(1).machine == text);
  CHECK(shell("echo out.json* inject*").out == "out.json inject*\n");

  write("spoil-4", "");
  const Finished lost = on_login_node("LOST_TASK=2 opbench submit" + quickly + sweep);
  CHECK(lost.status == 1);
  CHECK_THAT(lost.err, ContainsSubstring("shard 2 never started"));
  CHECK(gaps_in(stored("out.json").contexts) == "shard 2 of 2 is missing");

  const std::string prepared = read("prepared");
  // A journal that cannot be resumed, such as another kind of node's, must not cost the shard.
  const Finished wrong =
      on_login_node("cd out.json.shards-* && echo junk >shard-2.json.journal; bash submit.sh");
  CHECK(wrong.status == 1);
  CHECK_THAT(wrong.out, ContainsSubstring("wrong: relu/4/f32/cpu on holding"));
  CHECK(gaps_in(stored("out.json").contexts).empty());
  CHECK(read("prepared") == prepared);
}

TEST_CASE_METHOD(Cluster, "the merge job, and no shard, adds a submitted sweep to the history") {
  const std::string sweep = "spec.yaml --shards 2 --wait -o out.json --db h.db --commit 3f9c2ab";
  const Finished added = submit(sweep + " --max-slowdown 3%");
  INFO(added.err);
  CHECK(added.status == 0);
  CHECK_THAT(added.err, ContainsSubstring("added 2 results to h.db"));
  CHECK_THAT(opbench("history show --db h.db --case 'neg/*'").out, ContainsSubstring("3f9c2ab"));
  CHECK_THAT(opbench("merge out.json --db h.db").err, ContainsSubstring("has 2 results already"));
  CHECK(opbench("merge out.json --max-slowdown 3%").status == 2);
}

TEST_CASE_METHOD(Cluster,
                 "the merge job follows the shards to their cluster, and so does scancel") {
  write("scancel", "#!/bin/sh\necho \"$@\" >cancelled\n");
  const std::string sweep =
      "chmod +x scancel; PATH=$PWD:$PATH SBATCH_LOG=$PWD/calls opbench submit spec.yaml --shards 2 "
      "-o out.json" +
      quickly;
  REQUIRE(on_login_node(sweep).status == 0);
  CHECK_THAT(read("calls"), ContainsSubstring("--clusters=test --dependency=afterany:7 "));
  CHECK(on_login_node(sweep + "--merge-sbatch=--refuse").status == 2);
  CHECK(read("cancelled") == "--clusters=test 7\n");
}

TEST_CASE_METHOD(Cluster, "a shard asks for its node's memory, and too many name Slurm's limit") {
  const std::string print = "spec.yaml --shards 2 -o out.json --print";
  CHECK_THAT(submit(print).out, ContainsSubstring("--mem=0"));
  CHECK_THAT(submit(print + " --sbatch=--mem-per-cpu=1G").out, !ContainsSubstring("--mem=0"));
  write("scontrol", "#!/bin/sh\necho 'MaxArraySize            = 50'\n");
  const Finished refused = on_login_node(
      "chmod +x scontrol; PATH=$PWD:$PATH opbench submit spec.yaml --shards 50 -o out.json "
      "--sbatch=--refuse");
  CHECK(refused.status == 2);
  CHECK_THAT(refused.err, ContainsSubstring("MaxArraySize of 50 allows --shards 49"));
}

TEST_CASE_METHOD(Cluster, "submit --wait waits for a status that the file system shows late") {
  write("sleep", "#!/bin/sh\ncd out.json.shards-* && mv hidden status\n");
  const Finished late = on_login_node(
      "chmod +x sleep; PATH=$PWD:$PATH HIDE_STATUS=1 opbench submit spec.yaml --shards 2 --wait "
      "-o out.json" +
      quickly);
  INFO(late.err);
  CHECK(late.status == 0);
}

TEST_CASE_METHOD(Cluster, "the manual's nightly recipe is silent until a case goes missing") {
  // Its first two blocks, with fewer shards and a kernel of known cost.
  std::filesystem::copy(binary_folder / "tests/plugins/costs.so", path());
  write("spec.yaml", "benchmarks: [{ops: relu, inputs: [[4]]}, {ops: abs, inputs: [[1]]}]");
  const std::string block = "awk '/^```/ {++n; next} n == '$1 " +
                            word(source_folder / "docs/cluster.md") +
                            " | sed 's/--shards 8/--shards 2 --plugin costs.so --backend costs/'";
  REQUIRE(shell("block() { " + block +
                "; }; block 1 >first.sh; block 3 >nightly.sh\n"
                "mkdir specs; cp spec.yaml specs")
              .status == 0);
  REQUIRE(on_login_node(on_simulated_clock + "bash first.sh").status == 0);
  const Finished quiet = on_login_node(on_simulated_clock + "bash nightly.sh");
  CHECK(quiet.status == 0);
  CHECK((quiet.out + quiet.err).empty());
  CHECK(stored("tonight.json").results.at(1).baseline.has_value());

  write("specs/spec.yaml", "benchmarks: [{ops: relu, inputs: [[4]]}]");
  const Finished loud = on_login_node(on_simulated_clock + "bash nightly.sh");
  CHECK(loud.status == 1);
  CHECK_THAT(loud.out, ContainsSubstring("abs/1/f32/cpu is missing on costs"));
  CHECK(stored("tonight.json").results.size() == 2);
}

}  // namespace opbench::test
