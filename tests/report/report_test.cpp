#include <locale>
#include <sstream>

#include "engine/core/error.hpp"
#include "engine/core/random.hpp"
#include "engine/core/text.hpp"
#include "engine/report/formats.hpp"
#include "engine/report/verdict.hpp"
#include "tests/report/samples.hpp"
#include "tests/report/text.hpp"
#include "tests/report/written.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

using namespace opbench;
using namespace opbench::engine;
using namespace opbench::engine::samples;
using namespace opbench::test;

namespace {

std::string table(const Results& results, std::size_t width = 100) {
  return as("table", results, {.screen = {.width = width}});
}

/// The first result's cell under this title, read as RFC 4180 says.
std::string csv_cell(const Results& results, const std::string& title) {
  const std::vector<std::string> lines = lines_of(as("csv", results));
  REQUIRE(lines.size() == results.results.size() + 1);
  const auto cells_of = [](const std::string& line) {
    std::vector<std::string> cells(1);
    bool quoted = false;
    for (std::size_t i = 0; i < line.size(); ++i) {
      if (line[i] == '"' && !(quoted && line[i + 1] == '"')) {
        quoted = !quoted;
      } else if (line[i] == ',' && !quoted) {
        cells.emplace_back();
      } else {
        cells.back() += line[i] == '"' ? line[++i] : line[i];
      }
    }
    return cells;
  };
  const auto titles = cells_of(lines[0]);
  const auto cells = cells_of(lines[1]);
  REQUIRE(cells.size() == titles.size());
  return cells.at(std::ranges::find(titles, title) - titles.begin());
}

Results two_backends() {
  return sweep(
      {timed("abs/8/f32/cpu", 1e5), compared("abs/8/f32/cpu", "mine", 0.25, Verdict::faster),
       timed("exp/8/f32/cpu", 1e5), compared("exp/8/f32/cpu", "mine", 1, Verdict::inconclusive),
       wrong("log/8/f32/cpu"), timed("log/8/f32/cpu", 5e4, "mine")});
}

}  // namespace

TEST_CASE("a case gets one range of commits, which is its history's if it has one") {
  const std::vector<Finding> findings{
      {.kind = FindingKind::slower, .id = "exp", .backend = "mine", .commits = "a..d"},
      {.kind = FindingKind::slower, .id = "log", .backend = "other", .commits = "a..d"},
      {.kind = FindingKind::regression, .id = "exp", .backend = "mine", .commits = "b..c"}};
  CHECK(first_of_each_range(findings) == std::vector{&findings[1], &findings[2]});
}

TEST_CASE("times keep four digits in the largest unit that fits") {
  CHECK(time_text(0.3125) == "0.312 ns");
  CHECK(time_text(4.5) == "4.500 ns");
  CHECK(time_text(999.94) == "999.9 ns");
  CHECK(time_text(999.96) == "1.000 µs");
  CHECK(time_text(99'996) == "100.0 µs");
  CHECK(time_text(2.5e6) == "2.500 ms");
  CHECK(time_text(2e10) == "20.00 s");
  CHECK(time_text(1e-7) == "1.0e-07 ns");
  CHECK(time_text(NAN) == "nan ns");
}

TEST_CASE("text splits at every separator, and into lines of either ending") {
  CHECK(joined(split_at(",a,, b,", ','), "|") == "|a|| b|");
  CHECK(joined(split_lines("a\r\n\nb\n"), "|") == "a||b");
  CHECK(split_lines("").empty());
}

TEST_CASE("printable text keeps letters and spells out the rest") {
  CHECK(printable("café 行列") == "café 行列");
  CHECK(display_width("café 行列") == 9);
  CHECK(printable("a\x1b[2J\r\n\x7f") == R"(a\x1b[2J\r\n\x7f)");
  CHECK(printable("\xc2\x9b") == R"(\u009b)");
  CHECK(printable("\x9b\xe2\x80") == R"(\x9b\xe2\x80)");
}

TEST_CASE("words are quoted only as far as a shell needs") {
  CHECK(shell_word("matmul/8x8,8x8.T/k=1@ab/f32") == "matmul/8x8,8x8.T/k=1@ab/f32");
  CHECK(shell_word("") == "''");
  CHECK(shell_word("it's $(here)") == R"('it'\''s $(here)')");
  CHECK(shell_word("a'\n") == R"($'a\x27\x0a')");
}

TEST_CASE("one back end gets a row for each case") {
  Result product = timed("matmul/64x256,256x128/f32/cpu", 41'943.04);
  product.bytes = 229'376;
  product.flops = 4'194'304;
  product.check->max_error = 0;
  product.timing->interval_ns.reset();
  CHECK(table(sweep({timed("exp/512x512/f32/cpu", 91'000), product})) ==
        R"(eigen on test-cpu, 2026-01-02 03:04 UTC

case                               time     ±  GB/s  GFLOP/s  limit    error  status
exp/512x512/f32/cpu            91.00 µs  2.0%  23.0             41%  1.2 ulp  ok
matmul/64x256,256x128/f32/cpu  41.94 µs     ?            100    41%    exact  ok

2 cases: 2 ok
)");
}

TEST_CASE("two back ends stand side by side, and end with the geometric mean") {
  const std::string text = table(two_backends());
  CHECK_THAT(squeezed(text), ContainsSubstring("abs/8/f32/cpu 100.0 µs 2.0% 41% 25.00 µs 2.0% 41% "
                                               "0.250 0.246–0.254 faster"));
  CHECK_THAT(squeezed(text), ContainsSubstring("log/8/f32/cpu wrong 50.00 µs 2.0% 41% wrong: log"));
  CHECK(squeezed(text).ends_with(
      "mine / eigen 0.500 2.00× 1 faster, 1 inconclusive, 1 not compared Failed: 1 wrong"));
}

TEST_CASE("a verdict that the times seem to deny is marked and explained, with every figure kept") {
  const std::string id = "relu/8/f32/cpu";
  const auto paired = [&](double ns, double ratio, Verdict verdict) {
    Results results = sweep({timed(id, 21'180), compared(id, "mine", ratio, verdict)});
    results.results[1].timing->time_ns = ns;
    return results;
  };
  const Results odd = paired(21'270, 0.99, Verdict::faster);
  for (const std::string& text : {table(odd, 55), table(odd, 80), as("markdown", odd)}) {
    CHECK_THAT(squeezed(text), ContainsSubstring("21.18 µs") && ContainsSubstring("21.27 µs") &&
                                   ContainsSubstring("0.990") && ContainsSubstring("faster†") &&
                                   ContainsSubstring("† Go by the ratio"));
  }
  CHECK_THAT(as("junit", odd), ContainsSubstring("Go by the ratio"));
  CHECK_THAT(table(paired(21'100, 1.01, Verdict::slower)), ContainsSubstring("slower†"));
  CHECK_THAT(table(paired(21'181, 1.01, Verdict::slower)), ContainsSubstring("slower†"));
  CHECK_THAT(table(paired(22'300, 1, Verdict::same)), ContainsSubstring("same†"));
  CHECK_THAT(table(paired(13'000, 0.5, Verdict::faster)), ContainsSubstring("faster†"));
  CHECK_THAT(table(paired(21'100, 0.99, Verdict::faster)), !ContainsSubstring("†"));
  CHECK_THAT(table(paired(21'270, 0.999, Verdict::same)), !ContainsSubstring("†"));
}

TEST_CASE("a change that leaves out the machine's part says so where the times deny it") {
  Results results = sweep({changed("abs/8/f32/cpu", 0.8, Verdict::faster, false)});
  results.contexts[0].baseline.emplace().name = "base.json";
  CHECK_THAT(table(results), !ContainsSubstring("†"));
  results.results[0].timing->time_ns = 1.02e5;
  for (const char* format : {"table", "markdown", "junit"}) {
    CHECK_THAT(squeezed(as(format, results)), ContainsSubstring("the machine's own speed"));
  }
  CHECK_THAT(squeezed(table(results)),
             ContainsSubstring("100.0 µs 102.0 µs 0.800 0.675–0.925 faster†"));
}

TEST_CASE("compiling that never pays says why, if its time is the lower") {
  const std::string id = "abs/8/f32/cpu";
  Result compile = timed(id + "/compile", 1e6, "jit");
  compile.pass = Pass::compile;
  const auto text = [&](double ratio) {
    return table(sweep({timed(id, 1e5), compared(id, "jit", ratio, Verdict::same), compile}));
  };
  CHECK_THAT(text(0.995), ContainsSubstring("never†\n† It is no faster"));
  CHECK_THAT(text(1.005), ContainsSubstring("never\n"));
}

TEST_CASE("paired tables keep GFLOP/s, and other cases stay side by side") {
  const std::string id = "matmul/256x256,256x256/f32/cpu";
  Results results =
      sweep({timed(id, 1e5), compared(id, "mine", 0.5, Verdict::faster),
             timed("abs/8/f32/cpu", 1e5), compared("abs/8/f32/cpu", "mine", 1, Verdict::same)});
  results.results[0].flops = results.results[1].flops = 12'300'000;
  for (const std::size_t width : {80, 100, 120, 200}) {
    const std::string text = table(results, width);
    CHECK_THAT(text, ContainsSubstring("GFLOP/s") && ContainsSubstring(" 123 ") &&
                         ContainsSubstring(" 246 ") && ContainsSubstring("0.496–0.504") &&
                         ContainsSubstring("\nabs/8/f32/cpu  100.0 µs"));
  }
  CHECK_THAT(as("markdown", results), ContainsSubstring("| 246 |"));
}

TEST_CASE("a shell reads a folded command as it does the whole") {
  const Folder folder;
  const std::vector<std::string> words{"--case",   "conv2d/2x16x24x24,32x16x3x3,32/f32/cpu",
                                       "--plugin", "it's my 'own' - work.so",
                                       "--entry",  "a\\ \" b",
                                       "-o",       "x\\"};
  std::string command = "printf '[%s]'";
  for (const std::string& one : words) command += " " + shell_word(one);
  for (std::size_t width = 10; width < 150; width += 9) {
    std::ostringstream out;
    write_text(out, {Verbatim{{command}, Verbatim::Of::shell_commands}},
               {.width = width, .folds_commands = true});
    INFO(out.str());
    CHECK(folder.shell(out.str()).out == "[" + joined(words, "][") + "]");
    CHECK(occurrences(out.str(), words[1]) == 1);
    if (width < 55) continue;
    CHECK(occurrences(out.str(), "--case " + words[1]) == 1);
    for (const std::string& line : lines_of(out.str())) CHECK(display_width(line) <= width);
  }
}

TEST_CASE("a command within a reason is never broken") {
  const std::string advice = "`./bootstrap --with torch`";
  for (std::size_t width = 40; width < 80; ++width) {
    const Results results = sweep({skipped("abs/8/f32/cpu", "it is not built, so run " + advice)});
    CHECK_THAT(table(results, width), ContainsSubstring(advice));
  }
}

TEST_CASE("many back ends stack under their case, and the best knobs are named") {
  const std::string id = "matmul/8x8,8x8/f32/cpu";
  Results results =
      sweep({timed(id, 1e5), compared(id, "mine:tile=16", 1.5, Verdict::slower),
             compared(id, "mine:tile=32", 0.805, Verdict::faster),
             compared(id, "mine:tile=64", 0.8, Verdict::faster), wrong(id, "mine:tile=128")});
  SECTION("by the paired ratio, though a time says otherwise") {
    results.results[1].timing->time_ns = 1;
    const std::string text = squeezed(table(results));
    CHECK_THAT(text, ContainsSubstring(id + " eigen 100.0 µs"));
    CHECK_THAT(text, ContainsSubstring(id + " mine:tile=64 80.00 µs 0.800 tile=32 time ratio"));
    CHECK(text.find("mine:tile=64 / eigen") < text.find("mine:tile=16 / eigen"));
  }
  SECTION("with the defaults among them") {
    results.results.push_back(compared(id, "mine", 0.5, Verdict::faster));
    CHECK_THAT(squeezed(table(results)), ContainsSubstring(id + " mine 50.00 µs 0.500"));
  }
  SECTION("by time, when the first back end failed") {
    results.results[0] = wrong(id);
    for (Result& result : results.results) result.ratio.reset();
    CHECK_THAT(squeezed(table(results)), ContainsSubstring(id + " mine:tile=64 80.00 µs tile=32"));
  }
}

TEST_CASE("at any width, lines fit and ids and flags stay whole") {
  Random random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const std::size_t width = 60 + random.below(120);
    const std::size_t backends = 1 + random.below(5);
    Results results = sweep({});
    for (int i = 0; i < 5; ++i) {
      const std::string id = "op" + std::to_string(i) + "/" + std::string(random.below(50), '8');
      const double ns = std::pow(10, 10 * random.unit());
      results.results.push_back(timed(id, ns));
      for (std::size_t b = 1; b < backends; ++b) {
        results.results.push_back(compared(id, "b" + std::to_string(b), 1, Verdict::inconclusive));
        results.results.back().timing->time_ns = ns;
      }
      if (i == 0) results.results.back().flags = {flag::noisy, flag::beyond_limit, flag::few_calls};
    }
    const std::string text = table(results, width);
    INFO(text);
    for (const std::string& line : lines_of(text)) {
      REQUIRE(display_width(line) <= width);
      REQUIRE_FALSE(line.ends_with(' '));
    }
    for (const Result& result : results.results) REQUIRE(occurrences(text, result.id) == 1);
    REQUIRE(occurrences(text, flag::beyond_limit) == 2);  // In its row, and explained.
  }
}

TEST_CASE("a failure has its reason, element, output and command") {
  Result failure = wrong("relu/512x512/f32/cpu", "mine");
  for (int i = 1; i <= 20; ++i) failure.output += "line " + std::to_string(i) + "\r\n";
  Results results = sweep({failure});
  results.contexts[0].backends["mine"]["plugin"] = std::string("/my work/mine.so");
  const std::string text = table(results);
  CHECK_THAT(squeezed(text),
             ContainsSubstring("wrong: relu/512x512/f32/cpu on mine: the output differs from the "
                               "reference First bad element: output 0 at index 262143, expected "
                               "0.25, actual nan."));
  CHECK_THAT(text, ContainsSubstring("  | line 20\n  opbench run specs/unary.yaml --case "
                                     "relu/512x512/f32/cpu --plugin 'mine=/my work/mine.so' "
                                     "--backend mine\n") &&
                       !ContainsSubstring("line 12"));
  CHECK_THAT(as("table", results, {.origins = {{"last night.json"}}}),
             ContainsSubstring("opbench run 'last night.json' --case"));
}

TEST_CASE("a kernel that is wrong in another way never reads as exact") {
  Result failure = wrong("abs/8/f32/cpu");
  failure.check->max_error = 0;
  CHECK_THAT(table(sweep({failure})), !ContainsSubstring("exact"));
}

TEST_CASE("every failure is named, however many there are") {
  Results results = sweep({});
  for (int i = 0; i < 50; ++i)
    results.results.push_back(wrong("abs/" + std::to_string(i) + "/f32/cpu"));
  CHECK(occurrences(table(results), "wrong: abs/") == 50);
  CHECK(occurrences(table(results), "opbench run") == 20);
}

TEST_CASE("cases skipped for one reason take one line") {
  Results results = sweep({skipped("add/2,3/f32/cpu", "the shapes don't broadcast", "eigen")});
  for (int i = 0; i < 400; ++i) {
    results.results.push_back(skipped("abs/" + std::to_string(i) + "/f32/cuda", "no CUDA device"));
  }
  CHECK(table(results) == R"(skipped (400 cases): no CUDA device
skipped (add/2,3/f32/cpu): the shapes don't broadcast

401 cases: 401 skipped
)");
  results.results.push_back(skipped("abs/8/f32/cuda/compile", "no CUDA device"));
  results.results.push_back(timed("abs/8/f32/cuda/compile", 3e7, "nvrtc"));
  CHECK_THAT(table(results),
             ContainsSubstring("skipped (400 cases, and 1 more on cuda): no CUDA device\n"));
  CHECK(table({}) == "0 cases\n");
}

TEST_CASE("flags show in every format, and are explained where people read") {
  for (const std::string word : {flag::noisy, flag::relaxed, flag::beyond_limit, flag::few_calls,
                                 flag::periodic, flag::unfinished, flag::unchecked}) {
    Results results = two_backends();
    results.results[0].flags = {word};
    CHECK_THAT(as("json", results), ContainsSubstring("[\"" + word + "\"]"));
    CHECK(csv_cell(results, "flags") == word);
    for (const char* format : {"junit", "gbench", "pytorch-csv", "aipep"}) {
      CHECK(occurrences(as(format, results), word) == 1);
    }
    for (const char* format : {"table", "markdown"}) {
      CHECK_THAT(squeezed(as(format, results)), ContainsSubstring("faster, " + word + " (eigen)") &&
                                                    ContainsSubstring(word + " (1 case): ") &&
                                                    !ContainsSubstring("does not know"));
    }
  }
}

TEST_CASE("results of several sweeps say which is which") {
  Results results = sweep({timed("abs/8/f32/cpu", 100), timed("abs/8/f32/cpu", 200)});
  results.contexts.push_back(results.contexts[0]);
  results.contexts[1].machine = "other";
  results.results[1].context = 1;
  CHECK_THAT(squeezed(table(results)), ContainsSubstring("2 2026-01-02 03:04 UTC other") &&
                                           ContainsSubstring("abs/8/f32/cpu 2 200.0 ns"));
}

TEST_CASE("colour appears only when asked, and moves nothing") {
  std::string coloured = as("table", two_backends(), {.screen = {.colour = true}});
  CHECK_THAT(coloured, ContainsSubstring("\x1b[32mfaster\x1b[0m"));
  for (auto at = coloured.find('\x1b'); at != std::string::npos; at = coloured.find('\x1b')) {
    coloured.erase(at, coloured.find('m', at) + 1 - at);
  }
  CHECK(coloured == table(two_backends()));
}

TEST_CASE("users' text cannot drive a terminal") {
  const std::string evil = "\x1b]0;title\x07\xc2\x9b\r";
  Result failure = wrong("abs" + evil, "mine" + evil);
  failure.reason = failure.output = failure.source = failure.note = failure.check->unit =
      evil + "x";
  failure.tags = {evil};
  failure.flags = {evil};
  Results results = sweep({failure, skipped("neg", evil), timed("exp", 1, evil),
                           compared("exp", "b", 2, Verdict::slower, evil)});
  results.contexts[0].machine = evil;
  for (const char* format :
       {"table", "markdown", "csv", "junit", "gbench", "pytorch-csv", "aipep"}) {
    CHECK(as(format, results).find_first_of("\x1b\x07\x9b\r") == std::string::npos);
  }
}

TEST_CASE("users' text stays text in Markdown") {
  Result failure = wrong("abs_/8/f32/cpu", "a|b");
  failure.reason = "</script> *x* _y_ [a](http://b) `c`\n# d";
  failure.output = "```\n<img>";
  const std::string text = as("markdown", sweep({failure, timed("exp_/8/f32/cpu", 1e5)}));
  CHECK_THAT(text, ContainsSubstring(R"(| abs_/8/f32/cpu | a\|b | )"));
  CHECK_THAT(text, ContainsSubstring(R"(\</script\> \*x\* \_y_ `[a](http://b)` \`c\``\n#` d)"));
  CHECK_THAT(text, ContainsSubstring("\n````\n```\n<img>\n````\n"));
  CHECK_THAT(as("markdown", sweep({timed("exp", 1, "- x")})), ContainsSubstring("\n\\- x on"));
}

TEST_CASE("users' text stays text in a spreadsheet") {
  Results results = sweep({timed("abs/8/f32/cpu", 1)});
  for (const auto& [tag, cell] : {std::pair{"=1+1", "'=1+1"},
                                  {"+1", "'+1"},
                                  {"-1", "'-1"},
                                  {" @A1", "' @A1"},
                                  {"\t=1", R"(\t=1)"},
                                  {"a;=1+1", "a;'=1+1"},
                                  {"a|b,\"c\"\nd", R"(a|b,"c"\nd)"},
                                  {"café", "café"}}) {
    results.results[0].tags = {tag};
    CHECK(csv_cell(results, "tags") == cell);
  }
}

TEST_CASE("CSV has every digit, and leaves unknown figures empty") {
  for (const double ns : {0.1 + 0.2, 1.234567890123e-9, 123456789012.34567}) {
    CHECK(std::stod(csv_cell(sweep({timed("abs/8/f32/cpu", ns)}), "time_ns")) == ns);
  }
  CHECK(csv_cell(sweep({timed("abs/8/f32/cpu", 1024)}), "gb_per_s") == "2048");
  CHECK(csv_cell(sweep({compared("abs", "b", 0.5, Verdict::faster)}), "ratio_high") == "0.504");
  CHECK(csv_cell(sweep({wrong("abs/8/f32/cpu")}), "time_ns").empty());
  CHECK(csv_cell(sweep({wrong("abs/8/f32/cpu")}), "max_error") == "inf");
}

TEST_CASE("CSV has the baseline's columns") {
  const Results results = sweep({changed("abs/8/f32/cpu", 1.25, Verdict::slower, true)});
  CHECK(as("csv", results)
            .ends_with(",base.json,100000,1.25,1.125,1.375,slower,true,,,,slower: abs/8/f32/cpu is "
                       "25.0% slower on eigen than in base.json,1,,\n"));
  CHECK(csv_cell(results, "baseline_ratio") == "1.25");
  CHECK(csv_cell(sweep({missing("abs/8/f32/cpu")}), "baseline_verdict") == "missing");
  CHECK(csv_cell(sweep({timed("abs/8/f32/cpu", 1)}), "baseline_trips").empty());
}

TEST_CASE("CSV ends with the threads, and a column for each axis") {
  Results results = sweep({timed("aten::f/8/threads=3/f32/cpu/threads=16/cold", 1),
                           timed("aten::f/8/threads=3/f32/cpu", 1)});
  results.results[0].params = {{"N", std::int64_t{8}},
                               {"dim", std::int64_t{-1}},
                               {"shape", std::vector<std::int64_t>{2, 3}},
                               {"threads", std::int64_t{3}}};
  results.results[1].params = {{"=a,b", "=1+1"}, {"ID", 0.5}, {"params.threads", true}};
  const std::vector<std::string> lines = lines_of(as("csv", results));
  CHECK_THAT(lines.at(0),
             ContainsSubstring(R"(,threads,kernel_time_ns,sm_clock_mhz,"'=a,b",params.ID,N,dim,)"
                               "params.threads,shape,params.params.threads"));
  CHECK(lines.at(1).ends_with(R"(,16,,,,,8,-1,,"[2, 3]",3)"));
  CHECK(lines.at(2).ends_with(",1,,,'=1+1,0.5,,,true,,"));
}

TEST_CASE("a compile table gives each case one line, and every phase, at any width") {
  const std::string id = "swish@a045f495/1024x1024/bf16/cpu";
  for (const std::size_t phases : {2, 3, 17}) {
    Result compile = timed(id + "/compile", 1e6 * phases, "jit");
    compile.pass = Pass::compile;
    for (std::size_t i = 0; i < phases; ++i) {
      compile.timing->breakdown.phases.push_back({"pass" + std::to_string(i) + "_", 1e6});
    }
    const Results results =
        sweep({timed(id, 1e5), compared(id, "jit", 0.9, Verdict::faster), compile});
    for (const std::size_t width : {80, 100, 120}) {
      std::string text = table(results, width);
      text = text.substr(text.find("compiled by jit"));
      INFO(text);
      for (const std::string& line : lines_of(text)) {
        CHECK((display_width(line) <= width && !line.starts_with(' ')));
      }
      CHECK(occurrences(text, "%") == phases);
      if (phases == 2 && width >= 100) CHECK(occurrences(text, id) == 1);
    }
  }
}

TEST_CASE("a German locale changes no format") {
  struct German : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
  };
  for (const char* format :
       {"table", "json", "csv", "markdown", "junit", "gbench", "pytorch-csv", "aipep"}) {
    const std::string plain = as(format, two_backends());
    const std::locale before = std::locale::global(std::locale(std::locale(), new German));
    const std::string german = as(format, two_backends());
    std::locale::global(before);
    CHECK(german == plain);
  }
}

TEST_CASE("times of zero, NaN and infinity leave the other figures right") {
  Results results = two_backends();
  for (const double ns : {0.0, double{NAN}, double{INFINITY}}) {
    results.results.push_back(timed("odd/" + std::to_string(ns), ns));
    results.results.push_back(compared("odd/" + std::to_string(ns), "mine", ns, Verdict::same));
  }
  CHECK_THAT(squeezed(table(results)),
             ContainsSubstring("0.500 2.00× 1 faster, 1 inconclusive, 4 not compared"));
}

TEST_CASE("formats are found by name or extension, or refused with the choices") {
  CHECK(format_of("a.b/Results.JSON").name == "json");
  CHECK(format_named("MD").name == "markdown");
  CHECK_THROWS_WITH(format_named("jsno"), ContainsSubstring("did you mean 'json'"));
  CHECK(format_of("results.xml").name == "junit");
  CHECK_THROWS_WITH(format_of("results"), ContainsSubstring(".json, .csv, .md"));
}
