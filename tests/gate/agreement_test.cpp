// The exit status and every format give one verdict, on random results under random options.
#include "tests/gate/gated.hpp"
#include "tests/report/text.hpp"
#include "tests/report/written.hpp"

namespace opbench::test {
namespace {

using namespace engine;
using namespace engine::samples;
using nlohmann::json;

/// Mostly sound, so that a fair share of the trials pass.
Result random_entry(Random& random, const std::string& id, const std::string& backend) {
  const std::uint64_t kind = random.below(24);
  if (kind == 0) return wrong(id, backend);
  if (kind == 1) return skipped(id, "no kernel", backend);
  const double ratio = kind == 2 ? 1.2 : kind == 3 ? 2 : 1;
  Result entry = timed(id, 1e5 * ratio, backend);
  if (backend == "eigen") return entry;
  entry.ratio =
      compared(id, backend, ratio, random.below(2) == 0 ? Verdict::slower : Verdict::inconclusive)
          .ratio;
  if (kind == 4) entry.ratio->interval.reset();
  return entry;
}

Results random_night(Random& random, int day, bool calm) {
  Results night = sweep({});
  night.contexts[0].started = fmt::format("2026-03-{:02}T02:00:00Z", day);
  for (std::size_t i = 0; i < 3; ++i) {
    for (const char* backend : {"eigen", "mine"}) {
      night.results.push_back(calm ? timed(id_of(i), 1e5, backend)
                                   : random_entry(random, id_of(i), backend));
    }
  }
  return night;
}

TEST_CASE_METHOD(Gated, "the exit status and every format render the same findings") {
  Random random(1);
  for (int day = 1; day <= 6; ++day)
    store(fmt::format("night{}.json", day), random_night(random, day, true));
  ends_with(0, "history add night*.json --db calm.db");
  const std::array<std::string, 7> commands{
      "merge new.json",
      "merge new.json --max-slowdown 2%",
      "merge new.json --db h.db",
      "merge new.json --db h.db --max-slowdown 30%",
      "merge new.json --case 'exp/1/*'",
      "compare night1.json new.json",
      "compare night1.json new.json --backend mine --max-slowdown 30%"};
  std::map<int, int> statuses;
  std::set<std::string> kinds;
  for (int trial = 0; trial < 70; ++trial) {
    store("new.json", random_night(random, 7, false));
    write("h.db", read("calm.db"));
    const std::string& command = commands.at(trial % commands.size());
    const Finished run = opbench(
        command + " -o o.json -o o.md -o o.xml -o o.html -o o.csv -o o.txt --format gbench");
    INFO(trial << ": " << command << '\n' << run.err);
    const json findings = json::parse(read("o.json")).at("findings");
    const bool passes = findings.empty();
    REQUIRE(run.status == (passes ? 0 : 1));
    ++statuses[run.status];
    CHECK(json::parse(run.out).at("findings") == findings);
    CHECK(read("o.md").starts_with(passes ? "### opbench passed" : "### opbench failed"));
    CHECK((read("o.xml").find("<failure") == std::string::npos) == passes);
    CHECK((read("o.txt").find("\nFailed: ") == std::string::npos) == passes);
    CHECK(occurrences(read("o.html"), R"("message":)") == findings.size());
    for (const json& finding : findings) {
      kinds.insert(finding.at("kind").get<std::string>());
      const auto message = finding.at("message").get<std::string>();
      CHECK_THAT(run.err, ContainsSubstring(message));
      for (const char* file : {"o.md", "o.xml", "o.html", "o.csv", "o.txt"}) {
        CHECK_THAT(squeezed(read(file)), ContainsSubstring(message));
      }
    }
    if (!command.starts_with("merge") || command.find("--case") != std::string::npos) continue;
    CHECK(json::parse(opbench("report o.json --format json").out).at("findings") == findings);
    CHECK(opbench("merge o.json").status == run.status);
  }
  CHECK(statuses[0] >= 10);
  CHECK(statuses[1] >= 10);
  CHECK(kinds == std::set<std::string>{"missing", "regression", "slower", "undecided", "wrong"});
}

TEST_CASE_METHOD(Gated, "history check fails by its findings, and a shared step is one of them") {
  for (int day = 1; day <= 8; ++day) {
    Results night =
        simulate({.seed = static_cast<std::uint64_t>(day), .work = all(day > 6 ? 1.07 : 1)});
    night.contexts[0].started = fmt::format("2026-03-{:02}T02:00:00Z", day);
    store("night.json", night);
    ends_with(0, "history add night.json --db h.db");
    CHECK(kinds_of("history check --db h.db") == (day == 8 ? "shared " : ""));
  }
  CHECK_THAT(ends_with(1, "history check --db h.db --format markdown").out,
             ContainsSubstring("40 cases on eigen are 7"));
  ends_with(0, "history accept --db h.db --run 7");
  CHECK(kinds_of("history check --db h.db").empty());
}

TEST_CASE_METHOD(Gated, "what cannot be written is a finding in all that can") {
  const std::string run = "run --op relu --inputs 8 -o o.md -o o.xml" + quickly;
  SECTION("standard output") { ends_with(1, run + ">/dev/full"); }
  SECTION("another output") {
    std::filesystem::create_symlink("/dev/full", path() / "full.json");
    ends_with(1, run + "-o full.json");
  }
  SECTION("a history on a full disk") {
    ends_with(0, "run --op neg --inputs 8 --db h.db" + quickly);
    ends_with(0, "run --op relu --inputs 8 -o new.json" + quickly);
    // Its journal does not fit, though the reports do.
    CHECK(shell("trap '' XFSZ; ulimit -f 16; opbench merge new.json -o o.md -o o.xml --db h.db")
              .status == 1);
  }
  CHECK(read("o.md").starts_with("### opbench failed: 1 unwritten"));
  CHECK_THAT(read("o.xml"), ContainsSubstring(R"(<failure type="unwritten")"));
}

TEST_CASE_METHOD(Gated, "a plugin that timed nothing fails in every report, now and later") {
  ends_with(1, "run --op neg --inputs 8 -o o.json -o o.md --plugin " +
                   word(binary_folder / "examples/relu.so") + quickly);
  CHECK(read("o.md").starts_with("### opbench failed: 1 idle"));
  CHECK_THAT(ends_with(0, "report o.json --format junit").out,
             ContainsSubstring("mine timed nothing"));
  CHECK(kinds_of("merge o.json") == "idle ");
}

}  // namespace
}  // namespace opbench::test
