// No command loses what users have stored.
#include <SQLiteCpp/SQLiteCpp.h>
#include <fcntl.h>
#include <sys/file.h>

#include "engine/machine/system.hpp"
#include "tests/gate/gated.hpp"

namespace opbench::test {
namespace {

using namespace engine;
using namespace engine::samples;

Results night(int day, double work) {
  Results results =
      simulate({.seed = static_cast<std::uint64_t>(day), .cases = 3, .work = only(0, work)});
  results.contexts[0].started = fmt::format("2026-03-{:02}T02:00:00Z", day);
  return results;
}

TEST_CASE_METHOD(Gated, "no command replaces one of its inputs") {
  ends_with(0, "run --op abs,neg --inputs 8 -o b.json" + in_two_rounds);
  std::filesystem::copy(binary_folder / "examples/relu.so", path() / "plugin.txt");
  std::filesystem::create_symlink("b.json", path() / "link.json");
  const std::string before = read("b.json");
  for (const char* command :
       {"run b.json --op abs -o b.json", "run link.json --op abs -o ./b.json",
        "check b.json -o b.json", "submit b.json --shards 2 --print -o link.json",
        "merge b.json --op abs -o b.json", "report b.json --op abs -o b.json",
        "run --op relu --plugin mine=plugin.txt -o plugin.txt",
        "import trace.json --plugin plugin.txt -o plugin.txt"}) {
    CHECK_THAT(ends_with(2, command).err,
               ContainsSubstring("would replace the file that it is made from"));
  }
  CHECK(read("b.json") == before);
}

TEST_CASE_METHOD(Gated, "accept drops only what the new run would have covered") {
  std::filesystem::create_directory(path() / "specs");
  write("specs/a.yaml", "benchmarks: [{ops: [abs, neg], inputs: [[N]], grid: {N: 8}}]");
  write("specs/b.yaml", "benchmarks: [{ops: [exp, relu], inputs: [[N]], grid: {N: 8}}]");
  std::filesystem::create_directory(path() / "specs/apart");
  write("specs/apart/.opbench-ignore", "");
  write("specs/apart/c.yaml", "benchmarks: [{ops: abs, inputs: [[N]], grid: {N: 7}}]");
  const std::string plugin = " --plugin " + word(binary_folder / "examples/relu.so");
  ends_with(0, "run specs specs/apart -o whole.json" + plugin + in_two_rounds);
  ends_with(0, "report whole.json --op abs -o part.json");
  const auto lost_by = [&](const std::string& file) {
    write("b.json", read("whole.json"));
    ends_with(0, "accept b.json " + file + " --case '*'");
    std::set<std::string> lost;
    for (const Result& r : stored("whole.json").results) {
      if (r.timing) lost.insert(r.id + ' ' + r.backend);
    }
    for (const Result& r : stored("b.json").results) lost.erase(r.id + ' ' + r.backend);
    return lost;
  };
  CHECK(lost_by("part.json").empty());
  for (const char* narrower :
       {"whole.json --case abs/8/f32/cpu --backend eigen", "specs/a.yaml", "specs --op abs",
        "specs --exclude 'neg/*'", "specs", "specs --set N=9", "specs --cache cold --op neg",
        "--op abs --inputs 8"}) {
    INFO(narrower);
    ends_with(0, std::string("run -o new.json ") + narrower + in_two_rounds);
    CHECK(lost_by("new.json").empty());
  }
  write("specs/a.yaml", "benchmarks: [{ops: abs, inputs: [[8]]}]");
  std::filesystem::remove(path() / "specs/b.yaml");
  ends_with(0, "run ./specs/ --exclude 'relu/*' -o new.json" + in_two_rounds);
  CHECK(lost_by("new.json") == std::set<std::string>{"exp/8/f32/cpu eigen", "neg/8/f32/cpu eigen"});
}

TEST_CASE_METHOD(Gated, "accepts at once are all kept") {
  store("b.json", simulate({}));
  store("new.json", simulate({.work = all(2)}));
  const Finished all =
      shell("seq 12 | xargs -P12 -I@ opbench accept b.json new.json --case 'exp/@/*'");
  INFO(all.err);
  CHECK(all.status == 0);
  CHECK(std::ranges::count_if(stored("b.json").results, [](const Result& r) {
          return r.timing.value().time_ns > 1.5e4;
        }) == 12);
}

TEST_CASE_METHOD(Gated, "a killed writer's draft is cleared, and a live one's is not") {
  store("a.json", simulate({.cases = 1}));
  write(".opbench-0badcafe.tmp", "half");
  const Descriptor live(
      open((path() / ".opbench-00000001.tmp").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  REQUIRE(flock(live.get(), LOCK_EX) == 0);
  ends_with(0, "report a.json -o a.csv");
  CHECK(shell("echo .opbench-*").out == ".opbench-00000001.tmp\n");
}

TEST_CASE_METHOD(Gated, "accept --db accepts in the baseline and the history, or in neither") {
  for (int day = 1; day <= 7; ++day)
    store(fmt::format("{}.json", day), night(day, day > 5 ? 1.3 : 1));
  write("b.json", read("1.json"));
  write("notes.db", "notes");
  ends_with(2, "accept b.json 6.json --case '*' --db notes.db");
  CHECK(read("b.json") == read("1.json"));

  ends_with(0, "history add [1-5].json --db h.db");
  if (GENERATE(false, true)) CHECK(kinds_of("merge 6.json --db h.db") == "regression ");
  ends_with(0, "accept b.json 6.json --case 'exp/1/*' --db h.db --note exact");
  CHECK(kinds_of("compare b.json 7.json").empty());
  CHECK(kinds_of("merge 7.json --db h.db").empty());

  store("8.json", night(8, 2));
  CHECK(kinds_of("merge 8.json --db h.db") == "regression ");
  ends_with(0, "accept b.json 7.json --case '*' --db h.db");
  CHECK(kinds_of("history check --db h.db") == "regression ");
}

TEST_CASE_METHOD(Gated, "a gain that is accepted at once is the history's level too") {
  for (int day = 1; day <= 7; ++day)
    store(fmt::format("{}.json", day), night(day, day == 6 ? 0.5 : 1));
  ends_with(0, "history add [1-5].json --db h.db");
  ends_with(0, "accept 1.json 6.json --case '*' --db h.db");
  CHECK(kinds_of("merge 7.json --db h.db") == "regression ");
}

TEST_CASE_METHOD(Gated, "no command empties a baseline, or writes over a history") {
  store("b.json", sweep({timed("a", 1)}));
  store("new.json", sweep({skipped("a", "it would not fit", "eigen")}));
  CHECK_THAT(ends_with(2, "accept b.json new.json --case '*'").err,
             ContainsSubstring("no time at all"));
  ends_with(0, "history add b.json --db h.json");
  CHECK_THAT(ends_with(2, "report b.json -o h.json").err, ContainsSubstring("this is a database"));
}

TEST_CASE_METHOD(Gated, "where locks fail, a history says so at once and other files are written") {
  store("1.json", night(1, 1));
  ends_with(0, "history add 1.json --db h.db");
  const std::string lockless =
      preloading("no_locks") +
      fmt::format("LOCK_ERRNO={} timeout 60 opbench ", GENERATE(ENOLCK, ENOSYS));
  for (const char* command : {"history check --db h.db", "history add 1.json --db new.db"}) {
    const Finished refused = shell(lockless + command);
    CHECK(refused.status == 2);
    CHECK_THAT(refused.err, ContainsSubstring("keep it on a local disk"));
  }
  CHECK(shell(lockless + "report 1.json -o 1.csv").status == 0);
  CHECK(shell("echo .opbench-* *.csv").out == ".opbench-* 1.csv\n");
}

TEST_CASE_METHOD(Gated, "a run that waits for a history says so, and heeds a signal") {
  store("1.json", night(1, 1));
  ends_with(0, "history add 1.json --db h.db");
  SQLite::Database holder((path() / "h.db").string(), SQLite::OPEN_READWRITE);
  const SQLite::Transaction held(holder, SQLite::TransactionBehavior::EXCLUSIVE);
  const Finished run = shell(
      "opbench run --op abs --db h.db 2>log & "
      "timeout 60 sh -c 'until grep -q waiting log; do sleep 0.05; done'; kill $!; wait $!");
  CHECK(run.status == 130);
  CHECK_THAT(read("log"), ContainsSubstring("waiting for another program that has locked h.db"));
}

}  // namespace
}  // namespace opbench::test
