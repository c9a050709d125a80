// Figures: what shares a line, what is left out, and the SVG.
#include <fmt/format.h>

#include "engine/core/text.hpp"
#include "engine/report/plot/scale.hpp"
#include "engine/report/plot/svg.hpp"
#include "engine/result/json.hpp"
#include "tests/report/samples.hpp"
#include "tests/report/text.hpp"
#include "tests/report/written.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

using namespace opbench;
using namespace opbench::engine;
using namespace opbench::test;

namespace {

using Words = std::vector<std::string>;

/// `exp` on M by N, at 1 ns an element.
Result sized(std::int64_t m, std::int64_t n, const std::string& backend = "eigen",
             const std::string& ending = "/f32/cpu") {
  const auto elements = static_cast<double>(m * n);
  Result r = samples::timed(fmt::format("exp/{}x{}{}", m, n, ending), elements, backend);
  r.params = {{"M", m}, {"N", n}};
  r.bytes = 8 * elements;
  r.flops = 2 * elements;
  return r;
}

Result with_n(const std::string& id, std::int64_t n, const std::string& source) {
  Result r = samples::timed(id, 100);
  r.params = {{"N", n}};
  r.source = source;
  return r;
}

Result on_threads(int threads, double ns, const std::string& backend = "eigen") {
  return samples::timed(
      threads == 1 ? "exp/8/f32/cpu/cold" : fmt::format("exp/8/f32/cpu/threads={}/cold", threads),
      ns, backend);
}

plot::Figure plotted(const Results& results, const plot::Request& request = {}) {
  const Words names{"old", "new", "third"};
  return plot::figure_of(plot::entries_of(results, names), request);
}

plot::Figure plotted(std::vector<Result> results, const plot::Request& request = {}) {
  return plotted(samples::sweep(std::move(results)), request);
}

/// Each line as "PANEL|KEY|8-16 64", where a dash joins two points.
Words drawn_lines(const plot::Figure& figure) {
  Words all;
  for (const plot::Panel& panel : figure.panels) {
    for (const plot::Line& line : panel.lines) {
      std::string points;
      for (const plot::Point& point : line.points) {
        points += fmt::format("{}{}", points.empty() ? "" : point.continues ? "-" : " ", point.x);
      }
      all.push_back(fmt::format("{}|{}|{}", panel.title, figure.legend.at(line.key), points));
    }
  }
  return all;
}

std::vector<Result> two_by_three(const Words& backends) {
  std::vector<Result> results;
  for (const int m : {64, 8}) {
    for (const int n : {256, 16, 64}) {
      for (const std::string& backend : backends) results.push_back(sized(m, n, backend));
    }
  }
  return results;
}

struct Plots : Folder {
  void store(const std::string& name, std::vector<Result> results) const {
    std::ofstream out(path() / name);
    write_results(out, samples::sweep(std::move(results)));
  }

  std::string refusal(const std::string& arguments) const {
    const Finished finished = opbench("plot " + arguments);
    INFO(arguments << '\n' << finished.err);
    CHECK(finished.status == 2);
    CHECK(finished.out.empty());
    return finished.err;
  }
};

}  // namespace

TEST_CASE("back ends make lines, and other axes make panels unless --by names them") {
  const auto results = two_by_three({"eigen", "mine"});
  const plot::Figure figure = plotted(results, {.x = "N", .y = "gflops"});
  CHECK(drawn_lines(figure) == Words{"M = 8|eigen|16-64-256", "M = 8|mine|16-64-256",
                                     "M = 64|eigen|16-64-256", "M = 64|mine|16-64-256"});
  CHECK(figure.title == "exp: throughput against N");
  CHECK(figure.subtitle == "f32, cpu, test-cpu");
  CHECK(figure.x.is_log);
  const plot::Reading rate = figure.panels[0].lines[0].points[0].y;
  CHECK(rate.value == 2);
  CHECK(rate.interval->low == Approx(2 / 1.02));
  CHECK(rate.interval->high == Approx(2 / 0.99));
  CHECK(drawn_lines(plotted(results, {.x = "N", .by = {"M"}})).at(1) == "|eigen, M = 64|16-64-256");
  CHECK(drawn_lines(plotted(two_by_three({"eigen"}), {.x = "M"})) ==
        Words{"|N = 16|8-64", "|N = 64|8-64", "|N = 256|8-64"});
}

TEST_CASE("with no axis or measure named, a plot takes those that suit") {
  const plot::Figure sizes = plotted(two_by_three({"eigen"}));
  CHECK(sizes.x.title == "N");
  CHECK(sizes.y.title == "GB/s");
  CHECK(plotted({on_threads(1, 8), on_threads(2, 4)}).title == "exp: speed-up against threads");
  const plot::Figure ops = plotted(
      {samples::timed("exp/8/f32/cpu", 2e3), samples::timed("log/8/f32/cpu", 3e3)}, {.y = "time"});
  CHECK(ops.x.words == Words{"exp", "log"});
  CHECK(ops.y.title == "Time of a call (µs)");
  CHECK(ops.panels.at(0).lines.at(0).points.at(1).y.value == 3);
  CHECK(plotted({sized(1, 9), sized(2, 5)}).x.words == Words{"1x9", "2x5"});
  CHECK(plotted({sized(8, 8)}).x.words == Words{"exp/8x8/f32/cpu"});
}

TEST_CASE("points that differ in any setting share no line") {
  for (const char* ending : {"/f32/cpu/cold", "/f32/cpu/threads=2", "/f32/cpu/graph", ".T/f32/cpu",
                             "/dim=0/f32/cpu", "@0a1b2c3d/f32/cpu"}) {
    INFO(ending);
    const plot::Figure figure = plotted(
        {sized(8, 1), sized(8, 2), sized(8, 3, "eigen", ending), sized(8, 4, "eigen", ending)},
        {.x = "N"});
    const Words lines = drawn_lines(figure);
    REQUIRE(lines.size() == 2);
    CHECK(lines[0].ends_with("|1-2") != lines[1].ends_with("|1-2"));
    CHECK(lines[0].ends_with("|3-4") != lines[1].ends_with("|3-4"));
    CHECK(figure.legend.at(0) != figure.legend.at(1));
  }
}

TEST_CASE("sizes that a spec wrote out split lines, and entries of one form share one") {
  CHECK(drawn_lines(plotted(
            {with_n("exp/8x64/f32/cpu", 8, "a:1"), with_n("exp/16x64/f32/cpu", 16, "a:1"),
             with_n("exp/32x100/f32/cpu", 32, "a:2"), with_n("exp/64x100/f32/cpu", 64, "a:2"),
             with_n("exp/128x64/f32/cpu", 128, "a:3"), with_n("exp/4x2/f32/cpu", 2, "a:4"),
             with_n("exp/6x3/f32/cpu", 3, "a:4")},
            {.x = "N"})) ==
        Words{"|inputs Nx64|8-16-128", "|inputs Nx100|32-64", "|inputs 2NxN|2-3"});
  CHECK(drawn_lines(plotted(
            {with_n("topk/8/k=1/f32/cpu", 8, "a:1"), with_n("topk/8/k=2/f32/cpu", 8, "a:1"),
             with_n("topk/9/k=1/f32/cpu", 9, "a:1"), with_n("topk/9/k=2/f32/cpu", 9, "a:1")},
            {.x = "N"})) == Words{"|inputs N k=1|8-9", "|inputs N k=2|8-9"});
  // An id leaves out an attribute that has its default value.
  CHECK(drawn_lines(
            plotted({with_n("roll/8/f32/cpu", 1, "a:1"), with_n("roll/8/N=2/f32/cpu", 2, "a:1")},
                    {.x = "N"})) == Words{"||1-2"});
}

TEST_CASE("axes that are always equal are one, and sizes are joined only while each grows") {
  const plot::Figure squares = plotted({sized(8, 8), sized(16, 16)}, {.x = "N"});
  CHECK(squares.x.title == "M = N");
  CHECK(drawn_lines(squares) == Words{"||8-16"});
  const std::vector growing{sized(1, 2), sized(2, 8)};
  CHECK_THAT(plotted(growing, {.x = "N"}).warnings.at(0), ContainsSubstring("try --x flops"));
  CHECK(drawn_lines(plotted(growing, {.x = "flops"})) == Words{"||4-32"});
  const std::vector unlike{sized(1, 2), sized(1, 8), sized(3, 2), sized(3, 8)};
  CHECK(drawn_lines(plotted(unlike, {.x = "flops"})) == Words{"||4 12 16 48"});
  CHECK(drawn_lines(plotted(unlike, {.x = "flops", .by = {"M"}})) ==
        Words{"|M = 1|4-16", "|M = 3|12-48"});
}

TEST_CASE("sweeps share a line only if they could be parts of one") {
  const auto both = [](std::vector<Result> second, const std::function<void(Context&)>& change) {
    Results all = samples::sweep({sized(8, 1), sized(8, 2)});
    append(all, samples::sweep(std::move(second)));
    change(all.contexts[1]);
    return drawn_lines(plotted(all, {.x = "N"}));
  };
  CHECK(both({sized(8, 3)}, [](Context&) {}) == Words{"||1-2-3"});
  CHECK(both({sized(8, 2), sized(8, 3)}, [](Context&) {}) == Words{"|old|1-2", "|new|2-3"});
  CHECK(both({sized(8, 3)}, [](Context& c) { c.revision = Revision{"3f9c2ab"}; }) ==
        Words{"|old|1-2", "|new|3"});
  CHECK(both({sized(8, 3)}, [](Context& c) { c.machine = "zen"; }) ==
        Words{"|test-cpu|1-2", "|zen|3"});
}

TEST_CASE("a knob is an axis, and an axis may have a taken name") {
  std::vector results{sized(8, 8, "mine:tile=128"), sized(8, 8, "mine:tile=64")};
  CHECK(drawn_lines(plotted(results, {.x = "tile"})) == Words{"||64-128"});
  results = {sized(8, 8), sized(8, 8, "eigen", "/f32/cpu/threads=2")};
  for (Result& r : results) r.params = {{"threads", std::int64_t{7}}};
  CHECK(drawn_lines(plotted(results, {.x = "threads"})) == Words{"||1-2"});
  CHECK(drawn_lines(plotted(results, {.x = "params.threads"})) ==
        Words{"|1 thread|7", "|2 threads|7"});
}

TEST_CASE("a result with no time leaves a gap, and the figure says so") {
  std::vector results{sized(8, 1), sized(8, 2), sized(8, 3), sized(8, 4), sized(8, 5, "cuda")};
  results[0].flags = {flag::noisy};
  results[1].status = Status::wrong;  // Its time must not count, though a file may hold one.
  results[4].status = Status::skipped;
  const plot::Figure figure = plotted(results, {.x = "N"});
  CHECK(drawn_lines(figure) == Words{"||1 3-4"});
  CHECK(figure.footnote.ends_with("Flagged: 1 noisy. Not drawn: 1 skipped, 1 wrong."));
  CHECK(figure.warnings.at(1) == "not drawn: 1 wrong: exp/8x2/f32/cpu on eigen");
  CHECK_THROWS_WITH(plotted({samples::wrong("exp/8/f32/cpu")}),
                    ContainsSubstring("nothing to draw: 1 wrong"));
}

TEST_CASE("a speed-up is over the same back end on one thread") {
  const plot::Figure figure =
      plotted({on_threads(1, 1000), on_threads(1, 600, "mine"), on_threads(4, 500),
               on_threads(4, 200, "mine"), on_threads(4, 100, "other")},
              {.y = "speedup"});
  CHECK(figure.guide == plot::Figure::Guide::ideal);
  REQUIRE(drawn_lines(figure) == Words{"|eigen|1-4", "|mine|1-4"});
  const plot::Reading mine = figure.panels[0].lines[1].points[1].y;
  CHECK(mine.value == 3);
  CHECK(mine.interval->high == Approx(3 * 1.0225).epsilon(1e-3));
  CHECK_THAT(figure.footnote, ContainsSubstring("1 with no time on one thread"));
  CHECK_THROWS_WITH(plotted({on_threads(2, 1), on_threads(4, 1)}, {.y = "speedup"}),
                    ContainsSubstring("--threads 1,2,4"));
}

TEST_CASE("a ratio is the stored one, and all are to one back end") {
  std::vector<Result> results;
  for (const int n : {1, 2, 3}) {
    results.push_back(sized(8, n));
    results.emplace_back(sized(8, n, "mine")).ratio = Ratio{n < 3 ? "eigen" : "torch", 0.5};
  }
  const plot::Figure figure = plotted(results, {.x = "N", .y = "ratio"});
  CHECK(drawn_lines(figure) == Words{"||1-2"});
  CHECK(figure.panels[0].lines[0].points[0].y.value == 0.5);
  CHECK(figure.y.title == "Time over that of eigen");
  CHECK(figure.footnote.ends_with("Not drawn: 1 paired with torch."));
}

TEST_CASE("ticks are round, inside their axis and apart, whatever its range") {
  for (const double low : {1e-9, 0.97, 1.0, 3.0, 1e12}) {
    for (const double span : {1.0, 1.001, 3.9, 4.1, 40.0, 1e15}) {
      for (const bool is_log : {false, true}) {
        INFO(low << " to " << low * span << (is_log ? ", log" : ""));
        const plot::FigureAxis axis{.title = "", .is_log = is_log};
        const plot::Scale y = plot::y_scale_of(axis, {low, low * span}, 150);
        CHECK(y.ticks.size() >= 2);
        CHECK(y.ticks.size() <= 7);
        CHECK(y.share(low) >= 0);
        CHECK(y.share(low * span) <= 1);
        for (const plot::Tick& tick : y.ticks) CHECK(std::abs(y.share(tick.value) - 0.5) < 0.501);
      }
    }
  }
  std::set<double> powers;
  for (int power = 0; power < 24; ++power) powers.insert(std::exp2(power));
  const plot::Scale x =
      plot::x_scale_of({"", true, plot::FigureAxis::Unit::bytes}, powers, 300, 14);
  Words labels;
  for (const plot::Tick& tick : x.ticks) labels.push_back(tick.label);
  CHECK(labels == Words{"1 B", "32 B", "1 KiB", "32 KiB", "1 MiB"});
}

TEST_CASE_METHOD(Plots, "a figure is plain SVG, in which users' text stays text", "[xmllint]") {
  const std::string odd = "</text><script>&\"\x1b\xff\xef\xbf\xbf";
  std::vector results = two_by_three({"eigen", odd});
  for (Result& r : results) r.params[odd] = r.params["M"];
  const std::string svg = plot::svg_of(plotted(results, {.x = "N", .title = odd}));
  write("figure.svg", svg);
  const Finished names = shell(
      "xmllint --xpath 'count(//*[not(contains(\"svg title rect text path\", local-name()))] | "
      "//@style | //@class)' figure.svg");
  CHECK(squeezed(names.out + names.err) == "0");
  CHECK_THAT(svg, ContainsSubstring(R"(>&lt;/text&gt;&lt;script&gt;&amp;"\x1b\xff)"));
  CHECK_THAT(svg, ContainsSubstring(R"(width="960" height="540")"));
  CHECK(occurrences(svg, "</title></path>") == results.size());
}

TEST_CASE_METHOD(Plots, "plot selects among several files, and writes a file or standard output") {
  store("one.json", {on_threads(1, 900), on_threads(1, 1, "mine")});
  store("more.json", {on_threads(2, 600), on_threads(4, 300), on_threads(4, 1, "mine")});
  const std::string command =
      "plot one.json more.json --case '*threads*' --backend eigen --y speedup";
  const Finished printed = opbench(command);
  CHECK(printed.status == 0);
  CHECK(printed.err.empty());
  CHECK(occurrences(printed.out, "</title></path>") == 2);
  CHECK_THAT(printed.out, ContainsSubstring("threads=4/cold on eigen: 3.000<"));
  CHECK(opbench(command + " -o a.SVG").out.empty());
  CHECK(read("a.SVG") == printed.out);
}

TEST_CASE_METHOD(Plots, "plot refuses what it cannot draw, with the remedy") {
  std::vector<Result> many;
  for (int m = 0; m < 20; ++m) many.insert(many.end(), {sized(m, 1), sized(m, 2)});
  store("r.json", many);
  write("old.svg", "old");
  CHECK_THAT(refusal("r.json --x n"), ContainsSubstring("unknown axis 'n'; did you mean 'N'?"));
  CHECK_THAT(refusal("r.json --by dtpye"), ContainsSubstring("'dtype'"));
  CHECK_THAT(refusal("r.json --y gflop"), ContainsSubstring("'gflops'"));
  CHECK_THAT(refusal("r.json --x N -o old.svg"), ContainsSubstring("differ in M (19). Select"));
  CHECK(read("old.svg") == "old");
  CHECK_THAT(refusal("r.json --x N --by N"), ContainsSubstring("is the x axis"));
  CHECK_THAT(refusal("r.json --x dtype --x-scale log --case '*/1x*'"), ContainsSubstring("f32"));
  CHECK_THAT(refusal("r.json --y ratio"), ContainsSubstring("--backend A,B"));
  CHECK_THAT(refusal("r.json --backend eigne"), ContainsSubstring("'eigen'"));
  CHECK_THAT(refusal("r.json -o a.png"), ContainsSubstring(".svg"));
}
