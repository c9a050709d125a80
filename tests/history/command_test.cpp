// A history's file, and its commands through the real program.
#include <SQLiteCpp/SQLiteCpp.h>
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "engine/core/error.hpp"
#include "engine/history/store.hpp"
#include "engine/report/history/commits.hpp"
#include "engine/result/json.hpp"
#include "tests/report/samples.hpp"
#include "tests/report/text.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

using namespace opbench::engine;
using namespace opbench::test;
using nlohmann::json;
namespace fs = std::filesystem;

namespace {

const std::string exp_id = "exp/8/f32/cpu";
const std::string log_id = "log/8/f32/cpu";

Results night(int day, std::vector<Result> results, const char* time = "02:00:00") {
  Results sweep = samples::sweep(std::move(results));
  sweep.contexts[0].started = fmt::format("2026-03-{:02}T{}Z", day, time);
  return sweep;
}

Results night(int day, double exp_ns, double log_ns) {
  const double noise = 1 + (0.001 * (day * 7 % 5));
  Result relaxed = samples::timed(exp_id, exp_ns * noise);
  relaxed.flags = {flag::relaxed};
  return night(day, {relaxed, samples::timed(log_id, log_ns * noise)});
}

void execute(const fs::path& file, const std::string& statements) {
  SQLite::Database(file.string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE).exec(statements);
}

struct Nights : Folder {
  void store(const std::string& name, const Results& results) const {
    std::ofstream out(path() / name);
    write_results(out, results);
  }

  Added add(const Results& results, const std::string& label = "") const {
    return Store(path() / "h.db", Store::Use::create).add(results, label);
  }

  void add_days(int first, int last, double exp_ns, double log_ns) const {
    for (int day = first; day <= last; ++day) {
      Results sweep = night(day, exp_ns, log_ns);
      sweep.contexts[0].build["compiler"] = fmt::format("gcc {}", first);
      add(sweep, fmt::format("v{}", day));
    }
  }

  History history() const { return Store(path() / "h.db", Store::Use::read).read().at(0); }

  Finished ends_with(int status, const std::string& arguments) const {
    Finished finished = opbench(arguments);
    INFO(arguments << '\n' << finished.out << finished.err);
    REQUIRE(finished.status == status);
    return finished;
  }

  json open() const {
    return json::parse(opbench("history check --db h.db --format json").out).at("regressions");
  }
};

}  // namespace

TEST_CASE_METHOD(Nights, "a sweep counts once, however it comes") {
  const Results first = night(1, {samples::timed(exp_id, 1234.56789)});
  const Results second = night(1, {samples::wrong(log_id)}, "03:30:00");
  Results merged = first;
  merged.contexts.push_back(second.contexts[0]);
  merged.results.emplace_back(second.results[0]).context = 1;
  CHECK(add(second).entries == 1);
  CHECK(add(first, "a").entries == 1);
  merged.results[0].timing->time_ns = 1234.57;
  merged.contexts[0].started = "2026-03-01T04:00:00.000+02:00";
  const Added again = add(merged, "a");
  CHECK(again.entries == 0);
  CHECK(again.known == 2);
  CHECK(add(first, "b").kept_label == "a");

  const History one = history();
  REQUIRE(one.sweeps.size() == 1);
  CHECK(one.sweeps[0].label == "a");
  CHECK(one.sweeps[0].started == "2026-03-01T02:00:00Z");
  CHECK(one.records.at(0).measurements.at(0).status == Status::wrong);

  CHECK(add(night(1, {samples::timed(exp_id, 1300)})).entries == 1);  // In the same second.
  CHECK(history().records.at(1).measurements.size() == 2);
}

TEST_CASE_METHOD(Nights, "runs are by machine, in the order in which they started") {
  for (const int day : {3, 1, 2}) add(night(day, {samples::timed(exp_id, 100 * day)}));
  add(night(4, {samples::timed(log_id, 1)}));
  Results elsewhere = night(2, 5, 5);
  elsewhere.contexts[0].machine = "zen";
  add(elsewhere);
  const History first = history();
  CHECK(first.sweeps.size() == 4);
  std::vector<float> times;
  for (const Measurement& m : first.records.at(0).measurements) times.push_back(m.time_ns);
  CHECK(times == std::vector<float>{100, 200, 300});
  CHECK(json::parse(ends_with(0, "history show --db h.db --machine zen --format json").out)["runs"]
            .size() == 1);
  CHECK_THAT(ends_with(2, "history show --db h.db --machine zne").err, ContainsSubstring("'zen'"));
}

TEST_CASE_METHOD(Nights, "a paired ratio that could as well be 1 leaves the line level") {
  auto store_night = [&, day = 0](double value, Interval interval, Verdict verdict) mutable {
    Result r = samples::timed(exp_id, 777);
    r.predecessor = Predecessor{.build = "kept",
                                .status = Status::ok,
                                .ratio = Ratio{"kept", value, interval, verdict},
                                .origin = "home",
                                .origin_ns = 1000};
    add(night(++day, {r}));
    const Measurement last = history().records.at(0).measurements.back();
    return std::pair(std::lround(last.time_ns), std::lround(last.high_ns));
  };
  CHECK(store_night(1.3, {0.9, 1.8}, Verdict::inconclusive) == std::pair(1000L, 1800L));
  CHECK(store_night(1.02, {0.99, 1.05}, Verdict::inconclusive) == std::pair(1020L, 1050L));
  CHECK(store_night(1.3, {1.1, 1.8}, Verdict::slower) == std::pair(1300L, 1800L));
}

TEST_CASE_METHOD(Nights, "adding is all or nothing, and takes only benchmarks") {
  Results undated = night(2, 1, 1);
  undated.contexts[0].started = "now";
  Results partial = night(3, 1, 1);
  partial.results[0].flags = {flag::unfinished};
  partial.results.push_back(samples::missing("abs/8/f32/cpu"));
  Results profiled = night(4, 1, 1);
  for (Result& result : profiled.results) result.flags = {flag::profiled};
  store("good.json", night(1, 1, 1));
  store("undated.json", undated);
  store("partial.json", partial);
  store("profiled.json", profiled);
  ends_with(2, "history add good.json profiled.json --db h.db");
  CHECK_FALSE(exists(path() / "h.db"));
  ends_with(2, "history add good.json undated.json --db h.db");
  CHECK_THAT(ends_with(0, "history add partial.json --db h.db --commit abc").err,
             ContainsSubstring("left out 1 result"));
  const History kept = history();
  REQUIRE(kept.records.size() == 1);
  CHECK(kept.records[0].id == log_id);
  REQUIRE(kept.sweeps.size() == 1);
  CHECK(kept.sweeps[0].label == "abc");
}

TEST_CASE_METHOD(Nights, "writers that create the file at once lose and repeat nothing") {
  for (int day = 1; day <= 4; ++day) store(fmt::format("{}.json", day), night(day, 1, 1));
  const Finished all =
      shell("echo 1 1 2 2 3 3 4 4 | xargs -n1 -P8 sh -c 'opbench history add $0.json --db h.db'");
  INFO(all.err);
  CHECK(all.status == 0);
  CHECK(history().sweeps.size() == 4);
  CHECK(history().records.at(1).measurements.size() == 4);
}

TEST_CASE_METHOD(Nights, "a newer or foreign file is refused untouched") {
  const auto [statements, cause] = GENERATE(table<std::string, std::string>(
      {{"PRAGMA application_id = 1330659912; PRAGMA user_version = 2", "Update opbench"},
       {"PRAGMA journal_mode = WAL; CREATE TABLE sweeps (x)", "not an opbench history"},
       {"", "not an opbench history"}}));
  const fs::path file = path() / "only" / "h.db";
  create_directory(file.parent_path());
  if (statements.empty()) {
    write("only/h.db", "{}");
  } else {
    execute(file, statements);
  }
  const std::string bytes = read_file(file);
  const auto times = [&] {
    return std::pair(last_write_time(file), last_write_time(file.parent_path()));
  };
  last_write_time(file, times().first - std::chrono::hours(1));
  last_write_time(file.parent_path(), times().first);
  const auto before = times();
  for (const Store::Use use : {Store::Use::read, Store::Use::write, Store::Use::create}) {
    CHECK_THROWS_WITH(Store(file, use), ContainsSubstring(cause));
  }
  CHECK(read_file(file) == bytes);
  CHECK((times() == before));
}

TEST_CASE_METHOD(Nights, "reading creates and changes nothing") {
  store("1.json", night(1, 1, 1));
  for (const char* command :
       {"history show", "history check", "history accept --run 1", "report 1.json"}) {
    ends_with(2, fmt::format("{} --db h.db", command));
  }
  CHECK_FALSE(exists(path() / "h.db"));
  add_days(1, 3, 1, 1);
  const std::string bytes = read("h.db");
  ends_with(0, "history check --db h.db");
  ends_with(0, "report 1.json --db h.db");
  CHECK(read("h.db") == bytes);
  write("h.db", bytes.substr(0, bytes.size() / 2));
  CHECK_THAT(ends_with(2, "history check --db h.db").err, ContainsSubstring("restore it"));
}

TEST_CASE_METHOD(Nights, "check names the run, and accept closes only what it is given") {
  add_days(1, 10, 1000, 2000);
  CHECK_THAT(ends_with(0, "history check --db h.db").out, ContainsSubstring("No regression"));
  add_days(11, 15, 1100, 2400);
  const std::string table = squeezed(ends_with(1, "history check --db h.db").out);
  CHECK_THAT(table, ContainsSubstring("Since run 11 (v11, 2026-03-11 02:00 UTC)"));
  CHECK_THAT(table, ContainsSubstring(exp_id + " eigen +10.0% 1.002 µs 1.102 µs relaxed"));
  CHECK_THAT(table, ContainsSubstring("build.compiler changed: gcc 1 → gcc 11"));
  ends_with(0, "history check --db h.db --op exp --max-slowdown 15%");
  ends_with(2, "history accept --db h.db");
  ends_with(2, "history accept --db h.db --run 12");
  ends_with(0, "history accept --db h.db --case 'exp/*' --note \"it's exact\"");
  REQUIRE(open().size() == 1);
  add_days(16, 20, 1250, 2400);
  ends_with(0, "history accept --db h.db --run 11");
  const json left = open();
  REQUIRE(left.size() == 1);
  CHECK(left[0]["id"] == exp_id);
  CHECK(left[0]["began"]["label"] == "v16");
  CHECK(left[0]["flags"] == json::array({"relaxed"}));
}

TEST_CASE_METHOD(Nights, "show gives trends, one case's runs, and text as text") {
  add_days(1, 6, 1000, 2000);
  add(night(7, 1500, 2000), "=1+1,'; DROP TABLE sweeps");
  add(night(8, {samples::wrong(exp_id)}));
  const std::string trends = ends_with(0, "history show --db h.db").out;
  CHECK_THAT(trends, ContainsSubstring("▁▁▁▁▁▁█×"));
  CHECK_THAT(squeezed(ends_with(0, "history show --db h.db --op exp").out),
             ContainsSubstring("3 2026-03-03 02:00 v3 1.001 µs"));
  const auto rows = lines_of(ends_with(0, "history show --db h.db --last 2 --format csv").out);
  REQUIRE(rows.size() == 4);
  CHECK(
      rows[1].starts_with("test-cpu,exp/8/f32/cpu,eigen,7,\"'=1+1,'; DROP TABLE sweeps\","
                          "2026-03-07T02:00:00Z,ok,relaxed,1506,"));
  const json series =
      json::parse(ends_with(0, "history show --db h.db --format json").out)["series"];
  CHECK(series.at(0)["points"].at(7)["status"] == "wrong");
  CHECK(series.at(0)["points"].at(7)["time_ns"].is_null());
  CHECK(series.at(1)["points"].at(4)["time_ns"] == 2000);
  CHECK(lines_of(ends_with(1, "history check --db h.db --format csv").out).size() == 3);
}

TEST_CASE_METHOD(Nights, "show and check name each run's commit, or a label that is one") {
  const std::string hash = "3f9c2ab01d" + std::string(30, 'e');
  for (int day = 1; day <= 6; ++day) add(night(day, 1000, 2000), day < 6 ? "20260301" : "abc1234");
  Results slow = night(7, 2000, 2000);
  slow.contexts[0].revision = Revision{.commit = hash, .dirty = true};
  add(slow, "v7");
  CHECK_THAT(squeezed(ends_with(0, "history show --db h.db --op exp").out),
             ContainsSubstring("7 2026-03-07 02:00 3f9c2ab01d-dirty v7 2.008 µs"));
  CHECK_THAT(squeezed(ends_with(1, "history check --db h.db").out),
             ContainsSubstring("Since run 7 (3f9c2ab01d-dirty, v7, 2026-03-07 02:00 UTC)"));
  const json runs = json::parse(ends_with(0, "history show --db h.db --format json").out)["runs"];
  CHECK(runs.at(4)["commit"].is_null());
  CHECK(runs.at(5)["commit"] == "abc1234");
  CHECK(runs.at(5)["dirty"].is_null());
  CHECK(open().at(0)["began"]["commit"] == hash);
  CHECK(open().at(0)["began"]["dirty"] == true);
  const auto rows = lines_of(opbench("history show --db h.db --op exp --last 2 --format csv").out);
  CHECK(rows.at(0).ends_with(",reason,commit,dirty"));
  CHECK(rows.at(1).ends_with(",abc1234,"));
  CHECK(rows.at(2).ends_with("," + hash + ",true"));
  CHECK(opbench("history check --db h.db --format csv").out.ends_with("," + hash + ",true\n"));
}

TEST_CASE("commits link only to a page on the web, and only within one repository") {
  const auto at = [](const char* commit, const char* url) {
    return PastSweep{1, "", "", Revision{.commit = commit, .url = url}};
  };
  const PastSweep now = at("bbbbbbb", "https://host/a/");
  CHECK(commit_url(now) == "https://host/a/commit/bbbbbbb");
  CHECK(commit_url(at("bbbbbbb", "javascript:alert(1)//https://")).empty());
  CHECK(commit_url(at("../../x", "https://host/a")).empty());
  CHECK(compare_url({1, "", "aaaaaaa"}, now) == "https://host/a/compare/aaaaaaa...bbbbbbb");
  CHECK(compare_url(at("aaaaaaa", "https://host/b"), now).empty());
  CHECK(compare_url(now, now).empty());
}

TEST_CASE_METHOD(Nights, "show writes files by their extensions, but never over a history") {
  add_days(1, 3, 1000, 2000);
  CHECK(ends_with(0, "history show --db h.db -o a.HTML -o a.json -o a.csv -o a.md -o a.txt")
            .out.empty());
  for (const auto& [file, format] : {std::pair("a.HTML", "html"),
                                     {"a.json", "json"},
                                     {"a.csv", "csv"},
                                     {"a.md", "markdown"},
                                     {"a.txt", "table"}}) {
    CHECK(read(file) == ends_with(0, std::string("history show --db h.db --format ") + format).out);
  }
  CHECK_THAT(ends_with(2, "history show --db h.db -o a.xml").err, ContainsSubstring(".html"));
  const std::string bytes = read("h.db");
  fs::create_symlink("h.db", path() / "link.html");
  fs::copy_file(path() / "h.db", path() / "other.json");
  for (const char* name : {"h.db", "link.html", "other.json"}) {
    ends_with(2, std::string("history show --db h.db -o ") + name);
    CHECK(read(name) == bytes);
  }
}

TEST_CASE_METHOD(Nights, "a history of version 1 opens whole") {
  execute(path() / "h.db", read_file(source_folder / "tests/history/version-1.sql"));
  const History old = history();
  REQUIRE(old.sweeps.size() == 9);
  CHECK(old.sweeps[0].label == "v1");
  const Record& first = old.records.at(0);
  CHECK(first.tags == std::vector<std::string>{"short"});
  CHECK(first.measurements.at(0).pace_ns == 0.75F);
  CHECK(first.measurements.at(0).high_ns == 1020);
  CHECK(first.measurements.at(6).gate == GateOutcome::tripped);
  CHECK(old.texts[first.measurements.at(0).flags] == "noisy relaxed");
  const json found = open();  // Its step of 20% is accepted.
  REQUIRE(found.size() == 1);
  CHECK(found[0]["reason"] == "SIGSEGV");
  CHECK(add(night(20, 1200, 2000)).entries == 2);
  CHECK(open().empty());
}

TEST_CASE_METHOD(Nights, "run adds its sweep, and fails on what is open among its own cases") {
  for (int day = 1; day <= 8; ++day) add(night(day, 0.001, 0.001));  // No kernel is so fast.
  const std::string run = "run --inputs 8 --machine test-cpu --db h.db" + quickly;
  const Finished slow = ends_with(1, run + "--op exp --label tonight -o r.html --format json");
  CHECK(json::parse(slow.out)["results"].size() == 1);
  CHECK_THAT(squeezed(slow.err), ContainsSubstring("since run 9 of the history (tonight)"));
  CHECK_THAT(read("r.html"), ContainsSubstring("2026-03-08"));
  ends_with(0, run + "--op neg");
  CHECK(open().size() == 1);
  CHECK(history().records.size() == 3);

  ends_with(2, run + "--op neg --profile");
  ends_with(2, "run --op neg --label tonight");
  write("h.db", "notes");
  CHECK(ends_with(2, run + "--op neg -o r.json").out.empty());
  CHECK_FALSE(exists(path() / "r.json"));
}
