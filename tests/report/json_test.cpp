#include "engine/result/json.hpp"

#include <bit>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "engine/core/error.hpp"
#include "engine/core/random.hpp"
#include "tests/report/samples.hpp"
#include "tests/report/schema.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

using namespace opbench;
using namespace opbench::engine;
using namespace opbench::engine::samples;
using namespace opbench::test;

namespace {

std::string text_of(const Results& results) {
  std::ostringstream out;
  write_results(out, results);
  return out.str();
}

Results read_text(const std::string& text) {
  const Folder folder;
  folder.write("stored.json", text);
  return read_results(folder / "stored.json");
}

/// Every member that the first files had is set, each to a value of its own.
Results everything() {
  Result full = compared("topk/8x8/k=2/bf16/cuda/backward", "mine:tile=64", 0.75, Verdict::faster);
  full.dtype = bf16;
  full.device = cuda;
  full.pass = Pass::backward;
  full.params = {{"none", {}},
                 {"flag", true},
                 {"whole", std::int64_t{INT64_MIN}},
                 {"real", 2.0},
                 {"endless", -double{INFINITY}},
                 {"shape", Shape{8, 8}},
                 {"scalar", Shape{}},
                 {"word", std::string("inf")}};
  full.tags = {"café", "</script>"};
  full.calls = 12;
  full.context = 1;
  full.spec_entry = R"({"ops":["topk"],"inputs":[[8,8]],"args":{"k":2}})";
  full.note = "radix";
  full.flags = {flag::noisy, flag::relaxed};
  full.setup_ns = 17.5;
  full.rounds = {{.iterations = 128,
                  .elapsed_ns = 1.24e7,
                  .batches_ns = {0.1F, 91000.5F},
                  .best_ns = 91000,
                  .median_ns = 93000,
                  .spike_share = 0.125,
                  .at_s = 2.5,
                  .pairing = Pairing{.to = "eigen", .median_ratio = 0.74, .summed_ratio = 0.76},
                  .turns_only = true}};
  Result once = timed("exp/1/f32/cpu", 1e-3);
  once.timing->interval_ns.reset();
  once.timing->significant = false;
  Result failure = wrong("abs/8/f32/cpu");
  failure.output = "a\n\x1b[31m\"b\"\n";
  Results results = sweep({full, once, failure, skipped("abs/8/f32/cuda", "no GPU")});
  results.contexts.push_back({.machine = "other",
                              .started = "2026-02-03T04:05:06Z",
                              .opbench = "0.1.0",
                              .cpu = {{"model", std::string("Z80")}},
                              .gpu = {{"count", std::int64_t{1}}},
                              .build = {{"compiler", std::string("g++")}},
                              .backends = {{"mine", {{"version", std::string("7")}}}},
                              .settings = {{"precision", 0.01}},
                              .baseline = {}});
  return results;
}

/// The keys that are written only where they apply.
Results with_additions(Results results) {
  Result& full = results.results[0];
  full.timing->breakdown = {.host_ns = 4100.5, .phases = {{"lower", 7}, {"other", 0.25}}};
  full.rounds[0].breakdown = {.host_ns = 4200, .unheld = true, .phases = {{"lower", 8}}};
  full.break_even_calls = INFINITY;
  full.rounds[0].pace_ns = 1234.5;
  full.rounds[0].crowding = 1.5;
  full.baseline = changed(full.id, 1.25, Verdict::slower, true).baseline;
  results.results[1].baseline = Change{.to = "base.json", .verdict = Verdict::added};
  results.results[2].baseline =
      Change{.to = "base.json", .verdict = Verdict::broken, .was_ns = 7, .trips = true};
  results.results[3].baseline =
      Change{.to = "base.json", .verdict = Verdict::missing, .was_ns = 1e5, .trips = true};
  results.contexts[1].paired_limit = 0.02;
  results.contexts[1].baseline =
      BaselineSummary{.name = "base.json",
                      .started = "2026-01-01T00:00:00Z",
                      .max_slowdown = 0.05,
                      .shifts = {{.backend = "mine",
                                  .cases = 200,
                                  .median = 1.0625,
                                  .pace = 1.03125,
                                  .removed = 1.015625},
                                 {.backend = "eigen", .cases = 3, .median = 0.5}},
                      .differences = {{"cpu.kernel", "6.1", "6.2"}}};
  return results;
}

/// With what `opbench check`, hard values, the gate and the survey add.
Results with_checks(Results results) {
  Result& full = results.results[0];
  full.scratch_bytes = 4096;
  full.unchecked_because = "its results are random";
  full.allocations = 2;
  full.timing->consecutive_calls = 128;
  full.timing->modes = {{.time_ns = 7e4, .share = 0.75}, {.time_ns = 2e5, .share = 0.25}};
  full.rounds[0].cycle_ns = 97000;
  full.rounds[0].twin_ratio = 2.5;
  results.results[3].baseline.value().baseline_only = true;
  results.contexts[1].narrowed = true;
  results.contexts[1].shard =
      ShardRecord{2, 8, "abc", 1, {{"mine", "eigen"}, {"cuda"}, 0.02}, "1,3-8"};
  results.contexts[1].timed = false;
  results.contexts[1].scope = {{"specs", {"a.yaml"}}, {"op", {"exp", "log*"}}};
  results.findings = {{FindingKind::slower, "a", "mine", "a is slower", "zen"},
                      {.kind = FindingKind::idle, .message = "none"}};
  Check& check = results.results[2].check.value();
  check.first_bad.value().inputs = {{"input 0", -0.5}};
  check.pattern = "zeros";
  check.admitted_by = "32ulp";
  check.dump = "wrong/exp.safetensors";
  check.patterns = 20;
  check.repeats = 52;
  check.caveats = {{flag::limited_range, "on huge values"}};
  check.range = {0, 0x1p40};
  return results;
}

/// With what a model, an older build and a GPU's records add.
Results with_origins(Results results) {
  Result& full = results.results[0];
  full.traced = {0.25, 0.5, 4096, 1e6, 0.75};
  full.weight_bytes = 2048;
  full.predecessor = {"abc", Status::ok, "why", full.ratio, 9e4, true, true, "zen", 8e4};
  full.successor = "mine";
  full.kernel_time_ns = 7.5e4;
  full.timing->breakdown.clock_mhz = full.rounds[0].breakdown.clock_mhz = 1410;
  full.rounds[0].breakdown.throttled = true;
  Change& change = results.results[3].baseline.value();
  change.paired_limit = 0.02;
  change.commit = "abc";
  results.contexts[1].revision = {"def", true, "https://example.org/a"};
  results.findings[0].commits = "abc..def";
  results.findings[0].bisect = "opbench bisect";
  return results;
}

std::string edited(const char* pointer, const nlohmann::json& value) {
  Results results = with_additions(everything());
  results.contexts[1].shard = ShardRecord{.index = 1, .count = 2, .sweep = "abc"};
  auto json = nlohmann::json::parse(text_of(results));
  json[nlohmann::json::json_pointer(pointer)] = value;
  return json.dump(2);
}

}  // namespace

TEST_CASE("files of version 1 open whole, and are what the writer still writes") {
  for (const auto& [file, expected] :
       {std::pair{"tests/report/version-1.json", everything()},
        {"tests/report/version-1-baseline.json", with_additions(everything())}}) {
    CHECK(text_of(read_results(source_folder / file)) == text_of(expected));
    const auto then = load_json(file).flatten();
    const auto now = nlohmann::json::parse(text_of(expected)).flatten();
    for (const auto& item : then.items()) {
      INFO(file << item.key());
      CHECK(now.at(item.key()).dump() == item.value().dump());
    }
  }
}

TEST_CASE("results come back as they were written") {
  const Results before = with_origins(with_checks(with_additions(everything())));
  const Results after = read_text(text_of(before));
  REQUIRE(after.results.size() == 4);
  CHECK(text_of(after) == text_of(before));
  CHECK(after.results[0].rounds[0].pace_ns == 1234.5);
  CHECK(after.results[0].baseline.value().trips);
  CHECK(is_baseline_only(after.results[3]));  // Whatever its reason says.
  CHECK((after.contexts[1].settings == before.contexts[1].settings));
  CHECK(after.contexts[1].paired_limit == 0.02);
  CHECK(after.contexts[1].narrowed);
  CHECK(after.contexts[1].shard.value().required.backends.size() == 2);
  CHECK_FALSE(after.results[1].baseline.value().ratio.has_value());
  CHECK(after.contexts[1].baseline.value().shifts.at(0).pace.value() == 1.03125);
  CHECK((after.results[0].params == before.results[0].params));
  CHECK((after.results[0].rounds == before.results[0].rounds));
  CHECK((after.results[0].timing->breakdown == before.results[0].timing->breakdown));
  CHECK(after.results[0].spec_entry == before.results[0].spec_entry);
  CHECK_FALSE(after.results[1].timing->interval_ns.has_value());
  CHECK(std::isnan(after.results[2].check->first_bad->actual));
  CHECK(after.results[2].check->max_error == INFINITY);
  CHECK(after.results[2].output == before.results[2].output);
}

TEST_CASE("any double or float survives bit for bit") {
  Random random(1);
  Result result = timed("exp/1/f32/cpu", 1);
  const auto read_back = [&] { return read_result(Json::parse(dump(to_json(result)))); };
  for (int i = 0; i < 2000; ++i) {
    Round round{.elapsed_ns = std::bit_cast<double>(random.next()),
                // Its shortest digits, read as a double, round to the float next door.
                .batches_ns = {7.038531e-26F,
                               std::bit_cast<float>(static_cast<std::uint32_t>(random.next()))}};
    if (std::isnan(round.elapsed_ns) || std::isnan(round.batches_ns[1])) continue;
    result.rounds = {round};
    REQUIRE((read_back().rounds == result.rounds));
  }
  result.params = {{"x", double{NAN}}};
  CHECK(std::isnan(std::get<double>(read_back().params.at("x"))));
}

TEST_CASE("the schema takes what the writer writes, and describes all of it", "[valijson]") {
  const auto written =
      nlohmann::json::parse(text_of(with_origins(with_checks(with_additions(everything())))));
  CHECK(follows_schema(written));
  CHECK(follows_schema(nlohmann::json::parse(text_of({}))));
  const auto definitions = load_json("schemas/result.schema.json")["definitions"];
  for (const auto& [name, pointer] : {std::pair{"context", "/contexts/1"},
                                      {"result", "/results/0"},
                                      {"round", "/results/0/rounds/0"},
                                      {"ratio", "/results/0/ratio"},
                                      {"change", "/results/3/baseline"},
                                      {"baseline", "/contexts/1/baseline"},
                                      {"shift", "/contexts/1/baseline/shifts/0"},
                                      {"difference", "/contexts/1/baseline/differences/0"},
                                      {"finding", "/findings/0"},
                                      {"check", "/results/2/check"}}) {
    const auto& object = written.at(nlohmann::json::json_pointer(pointer));
    INFO(name);
    CHECK(object.size() == definitions[name]["properties"].size());
    for (const auto& item : object.items())
      CHECK(definitions[name]["properties"].contains(item.key()));
  }
}

TEST_CASE("the reader and the schema refuse the same faults, and the reader says where",
          "[valijson]") {
  const std::vector<std::tuple<const char*, nlohmann::json, const char*>> faults{
      {"/format", "other", R"(lacks "format")"},
      {"/version", 2, "has version 2, and this opbench reads up to version 1. Update"},
      {"/version", "one", "version: expected a whole number"},
      {"/results", 7, "results: expected a list"},
      {"/results/1", 7, "results[1]: expected an object"},
      {"/results/1/id", nullptr, "results[1].id: expected text, but found nothing"},
      {"/results/1/status", "okay", "results[1].status: unknown status 'okay'; did you mean 'ok'?"},
      {"/results/1/device", "\x1b[2j", R"(unknown device '\x1b[2j')"},
      {"/results/1/time_ns", "1,5", R"(results[1].time_ns: expected a number, but found "1,5")"},
      {"/results/1/time_ns", nullptr, "results[1].time_ns: expected a number"},
      {"/results/2/time_ns", 5, "results[2].time_ns: expected null, as the status is not ok"},
      {"/results/0/interval_ns", {1, 2, 3}, "results[0].interval_ns: expected a list of two"},
      {"/results/0/context", -1, "results[0].context: there is no such entry"},
      {"/results/0/rounds/0/iterations", 1.5, "results[0].rounds[0].iterations: expected a whole"},
      {"/results/0/ratio/verdict", "missing", "results[0].ratio.verdict: unknown verdict"},
      {"/results/0/baseline/verdict", "worse", "results[0].baseline.verdict: unknown verdict"},
      {"/results/0/rounds/0/pace_ns", "fast", "results[0].rounds[0].pace_ns: expected a number"},
      {"/contexts/1/baseline/shifts/0/median", nullptr, "baseline.shifts[0].median: expected a"},
      {"/contexts/1/settings/shard", "0/2", R"(settings.shard: expected I/N, with I from 1 to N)"},
      {"/contexts/1/settings/shard_entries", "all", "settings.shard_entries: expected a whole"},
      {"/contexts/1/settings/max_slowdown", "2%", "settings.max_slowdown: expected a number"},
      {"/contexts/1/cpu", "Z80", "contexts[1].cpu: expected an object"},
  };
  for (const auto& [pointer, value, message] : faults) {
    INFO(pointer);
    const std::string text = edited(pointer, value);
    CHECK_FALSE(follows_schema(nlohmann::json::parse(text)));
    CHECK_THROWS_WITH(read_text(text),
                      ContainsSubstring("stored.json: ") && ContainsSubstring(message));
  }
}

TEST_CASE("a newer version is named even when its entries come first and make no sense") {
  CHECK_THROWS_WITH(
      read_text(R"({"format": "opbench-result", "results": [{"x": 1}], "version": 3})"),
      ContainsSubstring("has version 3"));
}

TEST_CASE("a file as other tools save it reads the same", "[valijson]") {
  const std::string clean = text_of(everything());
  std::string windows = "\xef\xbb\xbf";
  for (const char c : clean) windows += c == '\n' ? std::string("\r\n") : std::string(1, c);
  CHECK(text_of(read_text(windows)) == clean);
  CHECK(
      read_text(edited("/results/0/rounds/0/iterations", 128.0)).results[0].rounds[0].iterations ==
      128);
  const std::string extended = edited("/results/0/added_later", {{"a", {1, 2}}});
  CHECK(follows_schema(nlohmann::json::parse(extended)));
  CHECK(read_text(extended).results[0].timing->time_ns == 75000);
}

TEST_CASE("what is not a result file is refused with its cause") {
  const std::string whole = text_of(everything());
  for (std::size_t size = 2; size + 1 < whole.size(); size += 97) {
    CHECK_THROWS_WITH(read_text(whole.substr(0, size)), ContainsSubstring("is cut short"));
  }
  CHECK_THROWS_WITH(read_text(std::string(whole).insert(whole.size() - 4, "?")),
                    ContainsSubstring("line 12") && ContainsSubstring("opbench run SPEC -o"));
  CHECK_THROWS_AS(read_text(whole + whole), InputError);
  CHECK_THROWS_WITH(read_text(std::string(100'000, '[')), ContainsSubstring("nested over 64"));
  CHECK_THROWS_WITH(read_results("absent.json"), ContainsSubstring("absent.json: No such file"));
  CHECK_THROWS_AS(read_results(OPBENCH_SOURCE_DIR), InputError);
}

TEST_CASE("bytes that are not UTF-8 leave the file valid") {
  Result failure = wrong("abs/8/f32/cpu");
  failure.output =
      "a\xff"
      "b";
  CHECK(read_text(text_of(sweep({failure}))).results[0].output == "a\uFFFDb");
}
