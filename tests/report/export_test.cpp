// The formats that other programs read. A test that runs such a program has it for a tag.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "engine/core/random.hpp"
#include "engine/core/text.hpp"
#include "engine/result/shards.hpp"
#include "tests/report/samples.hpp"
#include "tests/report/text.hpp"
#include "tests/report/written.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

using namespace opbench;
using namespace opbench::engine;
using namespace opbench::engine::samples;
using namespace opbench::test;
using nlohmann::json;

namespace {

const std::string abs_id = "abs/8/f32/cpu";
const std::string exp_id = "exp/8/f32/cpu";
const std::string log_id = "log/8/f32/cpu";

/// One of each way to fail, to pass and to be skipped.
Results mixed() {
  Results results = sweep({changed("slowed/8/f32/cpu", 1.25, Verdict::slower, true),
                           changed("within/8/f32/cpu", 1.03125, Verdict::slower, false),
                           changed("unsure/8/f32/cpu", 1.0625, Verdict::inconclusive, false),
                           missing("gone/8/f32/cpu"), skipped("abs/8/f32/cuda", "no GPU"),
                           wrong(log_id), entry("f/8/f32/cpu", "eigen", Status::failed),
                           entry("c/8/f32/cpu", "eigen", Status::crashed),
                           entry("t/8/f32/cpu", "eigen", Status::timeout)});
  results.contexts[0].baseline =
      BaselineSummary{.name = "base.json", .started = "", .max_slowdown = 0.05};
  return results;
}

Results paired(std::optional<double> limit) {
  Results results = sweep({timed(abs_id, 1e5), compared(abs_id, "mine", 1.03, Verdict::slower),
                           timed(exp_id, 1e5), compared(exp_id, "mine", 1.5, Verdict::slower),
                           timed(log_id, 1e5), skipped(log_id, "no kernel", "mine")});
  results.contexts[0].paired_limit = limit;
  return results;
}

/// With this text wherever a user's or a kernel's can go.
Results saying(const std::string& text) {
  Result failure = wrong("abs/8", text);
  failure.id = failure.op = failure.reason = failure.output = failure.source = text;
  failure.check->first_bad->tensor = text;
  Result slowed = changed(exp_id, 1.25, Verdict::slower, true);
  slowed.baseline->to = slowed.backend = slowed.note = slowed.check->unit = text;
  slowed.flags = {text};
  slowed.tags = {text};
  Results results = sweep(
      {failure, slowed, compared(exp_id, "b", 2, Verdict::slower, text), skipped(log_id, text)});
  Context& context = results.contexts[0];
  context.machine = context.started = context.opbench = text;
  context.baseline =
      BaselineSummary{.name = text, .started = text, .differences = {{text, text, text}}};
  return results;
}

std::string random_text(Random& random, const std::vector<std::string>& pieces) {
  std::string text;
  for (auto left = 1 + random.below(8); left > 0; --left)
    text += pieces[random.below(pieces.size())];
  return text;
}

/// Every byte, and what UTF-8 or XML forbids.
std::string awkward_bytes() {
  std::string text = "]]><!--&amp;\xef\xbf\xbe\xef\xbf\xbf\xed\xa0\x80\xc0\x80\xf4\x90\x80\x80é";
  for (int byte = 0; byte < 256; ++byte) text += static_cast<char>(byte);
  return text;
}

struct Readers : Folder {
  std::string output_of(const std::string& command) const {
    const Finished finished = shell(command);
    INFO(command << '\n' << finished.err);
    REQUIRE(finished.status == 0);
    return finished.out;
  }

  /// compare.py's findings, by name.
  std::map<std::string, json> compare(const std::string& arguments) const {
    output_of("/usr/bin/python3 -B /usr/share/benchmark/compare.py -d found.json " + arguments);
    std::map<std::string, json> found;
    for (const json& row : json::parse(read("found.json"))) found[row.at("name")] = row;
    return found;
  }

  std::string xpath(const Results& results, const std::string& query) const {
    write("a.xml", as("junit", results));
    return squeezed(output_of("xmllint --xpath " + word(query) + " a.xml"));
  }
};

double change_in(const json& row) { return row.at("measurements").at(0).at("time"); }

}  // namespace

TEST_CASE("gbench has a row for each timed entry, and lists the others apart") {
  Result gpu = timed("abs/8/f32/cuda/threads=4/cold", 1024);
  gpu.device = cuda;
  gpu.timing->breakdown.host_ns = 4000.5;
  gpu.flags = {flag::noisy, flag::relaxed};
  gpu.rounds = {{.iterations = 100}, {.iterations = 28}, {.iterations = 9, .turns_only = true}};
  Results results =
      sweep({gpu, wrong(exp_id), timed(exp_id, 0.1 + 0.2, "mine"), timed(log_id, NAN)});
  results.contexts[0].cpu = {{"l1_bytes", std::int64_t{32768}}};
  const json file = json::parse(as("gbench", results));
  CHECK(file["context"]["caches"].dump() == R"([{"level":1,"size":32768,"type":"Data"}])");
  REQUIRE(file["benchmarks"].size() == 2);
  CHECK((file["benchmarks"][0] == json{{"name", gpu.id},
                                       {"run_name", gpu.id},
                                       {"run_type", "iteration"},
                                       {"repetitions", 1},
                                       {"repetition_index", 0},
                                       {"threads", 4},
                                       {"iterations", 128},
                                       {"real_time", 1024},
                                       {"cpu_time", 4000.5},
                                       {"time_unit", "ns"},
                                       {"bytes_per_second", 2048e9},
                                       {"flops_per_second", 256e9},
                                       {"label", "eigen (noisy, relaxed)"}}));
  CHECK(file["benchmarks"][1]["name"].get<std::string>() == exp_id + "/backend:mine");
  CHECK(file["benchmarks"][1]["real_time"].get<double>() == 0.1 + 0.2);
  CHECK(file["untimed"].at(0)["status"].get<std::string>() == "wrong");
  CHECK(json::parse(as("gbench", {}))["benchmarks"].empty());
  CHECK(json::accept(as("gbench", saying(awkward_bytes()))));
}

TEST_CASE("two machines' times never share a name") {
  Results results = sweep({timed(abs_id, 1), timed(abs_id, 2)});
  results.contexts.push_back(results.contexts[0]);
  results.contexts[1].machine = "other";
  results.results[1].context = 1;
  for (const char* format : {"gbench", "pytorch-csv", "aipep"}) {
    CHECK_THAT(as(format, results), ContainsSubstring(abs_id + "/machine:test-cpu") &&
                                        ContainsSubstring(abs_id + "/machine:other"));
  }
}

TEST_CASE_METHOD(Readers, "compare.py joins two back ends' sweeps, and tests repeated ones",
                 "[compare-py]") {
  const auto nine_sweeps = [](const std::string& backend, double slowdown, bool fails) {
    Results results;
    for (std::size_t i = 0; i < 9; ++i) {
      results.contexts.push_back(sweep({}).contexts[0]);
      for (Result r :
           {timed(abs_id, 1000.0 + i, backend), timed(exp_id, slowdown * (2000 + i), backend),
            fails ? wrong(log_id, backend) : timed(log_id, 3000, backend)}) {
        r.context = i;
        results.results.push_back(std::move(r));
      }
    }
    return as("gbench", results);
  };
  write("old.json", nine_sweeps("eigen", 1, false));
  write("new.json", nine_sweeps("mine", 1.1, true));
  const auto found = compare("benchmarks old.json new.json");
  CHECK(change_in(found.at(abs_id)) == 0);
  CHECK(change_in(found.at(exp_id)) == Approx(0.1));
  CHECK(found.at(abs_id)["utest"]["time_pvalue"].get<double>() > 0.9);
  CHECK(found.at(exp_id)["utest"]["time_pvalue"].get<double>() < 0.001);
  CHECK(found.at(exp_id)["utest"]["have_optimal_repetitions"].get<bool>());
  CHECK_FALSE(found.contains(log_id));
}

TEST_CASE_METHOD(Readers, "compare.py sets one sweep's back ends against each other",
                 "[compare-py]") {
  write("both.json", as("gbench", paired({})));
  const auto found = compare("filters both.json backend:eigen backend:mine");
  CHECK(found.size() == 3);  // With its geometric mean.
  CHECK(change_in(found.at(exp_id + "/[backend:eigen vs. backend:mine]")) == Approx(0.5));
}

TEST_CASE("operator_benchmark's CSV is in microseconds, and a failure has no time") {
  Result backward = timed("mm/2x2,2x2/f32/cpu/backward", 1024);
  backward.pass = Pass::backward;
  backward.tags = {"=1+1", "long"};
  backward.flags = {flag::unchecked};
  CHECK(as("pytorch-csv", sweep({backward, wrong(exp_id), timed(exp_id, 512, "@mine"),
                                 missing(log_id), skipped(abs_id, "no GPU")})) ==
        "Benchmarking Framework,Benchmarking Module Name,Case Name,tag,run_backward,"
        "Execution Time,Peak Memory (KB),Memory Bandwidth (GB/s)\n"
        "eigen (unchecked),mm,\"mm/2x2,2x2/f32/cpu/backward\",'=1+1_long,True,1.024,,2048\n"
        "eigen (wrong),exp,exp/8/f32/cpu/backend:eigen,,False,,,\n"
        "'@mine,exp,exp/8/f32/cpu/backend:@mine,,False,0.512,,4096\n"
        "eigen (skipped),log,log/8/f32/cpu,,False,,,\n");
}

TEST_CASE("AI-PEP gets a line for each round, in milliseconds") {
  Result steady = timed(abs_id, 91000);
  steady.rounds = {{.iterations = 10, .elapsed_ns = 1.3e6, .best_ns = 91000},
                   {.iterations = 10, .elapsed_ns = 1.4e6, .best_ns = 92000},
                   {.iterations = 1, .best_ns = 5, .turns_only = true}};
  const std::string start =
      R"(PyTorchObserver {"type": "abs/8/f32/cpu", "metric": "latency", "unit": "ms", "value": )";
  CHECK(as("aipep", sweep({steady, wrong(exp_id)})) ==
        start + "\"0.091\"}\n" + start + "\"0.092\"}\n");
  steady.flags = {flag::periodic};
  CHECK(lines_of(as("aipep", sweep({steady}))).at(0) ==
        start + R"("0.13", "info_string": "periodic"})");
  const auto lines = lines_of(as("aipep", saying(awkward_bytes())));
  REQUIRE(lines.size() == 2);
  for (const std::string& line : lines) CHECK(json::accept(line.substr(line.find(' '))));
}

TEST_CASE_METHOD(Readers, "JUnit fails what fails the sweep, and skips what was skipped",
                 "[xmllint]") {
  CHECK(xpath(mixed(), "//failure/@type") ==
        R"(type="slower" type="missing" type="wrong" type="failed" type="crashed" type="timeout")");
  CHECK(xpath(mixed(), "//testcase[skipped]/@name") == R"(name="abs/8/f32/cuda")");
  CHECK(xpath(mixed(),
              "concat(/*/@tests, ' ', /*/@failures, ' ', sum(//testsuite/@tests), ' ', "
              "sum(//testsuite/@failures), ' ', sum(//testsuite/@skipped))") == "9 6 9 6 1");
  CHECK(xpath(mixed(), "string(//failure/@message)") ==
        "slowed/8/f32/cpu is 25.0% slower on eigen than in base.json");
  CHECK_THAT(
      xpath(mixed(), "string(//failure[@type='wrong'])"),
      ContainsSubstring("index 262143") && ContainsSubstring("opbench run specs/unary.yaml"));
  CHECK(xpath(paired({}), "count(//failure)") == "0");
  CHECK(xpath(paired(0.05), "//testcase[@classname='mine'][failure]/@name") ==
        R"(name="exp/8/f32/cpu" name="log/8/f32/cpu")");
  CHECK(xpath({}, "string(/testsuites/@tests)") == "0");
}

TEST_CASE_METHOD(Readers, "JUnit is valid XML whatever the bytes", "[xmllint]") {
  CHECK(xpath(saying(awkward_bytes()), "string(//failure[@type='wrong']/@message)") ==
        squeezed(printable(awkward_bytes() + " on " + awkward_bytes() + ": " + awkward_bytes())));
}

TEST_CASE("Markdown leads with the verdict, then what went wrong") {
  const auto verdict = [](const Results& results) {
    return lines_of(as("markdown", results)).at(0);
  };
  CHECK(verdict(mixed()) ==
        "### opbench failed: 1 crashed, 1 failed, 1 missing, 1 slower, 1 timeout, 1 wrong");
  CHECK(verdict(paired(0.05)) == "### opbench failed: 1 missing, 1 slower");
  CHECK(verdict(paired({})) == "### opbench passed: 5 timed; 1 skipped, 2 slower");
  CHECK(verdict(sweep({skipped(abs_id, "no GPU")})) == "### opbench timed nothing");
  Results one = sweep({timed(abs_id, 1)});
  one.results[0].flags = {flag::unchecked};
  CHECK(verdict(one) == "### opbench passed: 1 timed; 1 unchecked");
  Results part = one;
  part.contexts[0].shard = ShardRecord{.index = 1, .count = 2, .sweep = "a"};
  part.contexts[0].shard->missing = "2";
  CHECK_THAT(verdict(part), ContainsSubstring("failed to finish"));
  one.results[0].flags = {flag::unfinished};
  CHECK(verdict(one) == "### opbench failed to finish: 1 timed");

  const std::string text = as("markdown", paired(0.05));
  CHECK(std::max(text.find(log_id), text.find(exp_id)) < text.find(abs_id));
  CHECK(occurrences(text, "slower on mine than on eigen") == 1);
  CHECK_THAT(text, !ContainsSubstring("<details>") && !ContainsSubstring("Left out"));
}

TEST_CASE("Markdown folds a long table, fits a comment, and counts what it leaves out") {
  Results results = sweep({});
  for (int i = 0; i < 1200; ++i)
    results.results.push_back(timed(fmt::format("op/{}/f32/cpu", i), 1));
  results.results.push_back(changed(exp_id, 1.25, Verdict::slower, true));
  results.results.push_back(wrong(log_id));
  results.contexts[0].baseline = mixed().contexts[0].baseline;
  std::string text = as("markdown", results);
  CHECK((text.size() > 60'000 && text.size() < 65'536));
  CHECK(text.find(log_id) < text.find(exp_id));
  CHECK(text.find(exp_id) < text.find("<details>"));
  CHECK_THAT(text, ContainsSubstring(
                       fmt::format("{} lines of the results", 1202 - occurrences(text, "| op/"))) &&
                       ContainsSubstring("1202 cases"));

  for (int i = 0; i < 100; ++i) {
    results.results[i] = wrong(results.results[i].id);
    results.results[i].reason = results.results[i].source = std::string(5000, '*');
  }
  text = as("markdown", results);
  CHECK(text.size() < 65'536);
  CHECK_THAT(text, ContainsSubstring("101 wrong") && ContainsSubstring("lines of the failures") &&
                       ContainsSubstring(exp_id));
}

TEST_CASE_METHOD(Readers, "GitHub's parser finds nothing live in users' text", "[cmark-gfm]") {
  const std::vector<std::string> pieces{
      "@octocat", "#1",      "GH-1", "a@b.org", "www.b.org", "http://b.org", ":tada:",
      "$x$",      "![a](b)", "[^1]", "<img>",   "&#64;",     "</details>",   "`",
      "```",      "|",       "\\",   "*",       "_",         "~~",           " ",
      "\n",       "- ",      "1. ",  "x"};
  Random random(1);
  std::string markdown;
  for (int trial = 0; trial < 100; ++trial)
    markdown += as("markdown", saying(random_text(random, pieces))) + "\n";
  write("a.md", markdown);
  const std::string html =
      output_of("cmark-gfm -e table -e autolink -e strikethrough -e footnotes a.md");
  const std::set<std::string> ours{"h3",    "p",     "strong", "code", "pre", "table",
                                   "thead", "tbody", "tr",     "th",   "td"};
  std::string prose;
  for (std::size_t at = 0; (at = html.find('<', at)) != std::string::npos;) {
    const std::size_t start = html.find_first_not_of("</", at);
    const std::string tag = html.substr(start, html.find_first_of(" >", start) - start);
    if (!ours.contains(tag)) FAIL(html.substr(at, 200));
    const bool opens_code = html.compare(at, 5, "<code") == 0;
    at = html.find('>', at) + 1;
    if (!opens_code) prose += html.substr(at, html.find('<', at) - at) + '\n';
  }
  CHECK(occurrences(html, "<h3>") == 100);
  for (const char* live : {"@", "#", "GH-", "www.", "://", ":tada:", "$"}) {
    const std::size_t at = prose.find(live);
    if (at != std::string::npos) FAIL(prose.substr(at, 200));
  }
  write("a.md", as("markdown", saying("a\\|@b `c` *d*")));
  CHECK_THAT(output_of("cmark-gfm -e table a.md"),
             ContainsSubstring("<td>a\\|<code>@b</code> `c` *d*</td>"));
}
