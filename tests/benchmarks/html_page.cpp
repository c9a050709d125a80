// html_page CASES RUNS prints the HTML report of a made-up sweep, for html_report.py to open.
#include <fmt/format.h>

#include <iostream>
#include <random>

#include "engine/history/select.hpp"
#include "engine/history/trends.hpp"
#include "engine/report/html/html.hpp"
#include "tests/report/samples.hpp"

using namespace opbench::engine;

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const int cases = std::stoi(argv[1]);
  const auto runs = static_cast<std::uint32_t>(std::stoi(argv[2]));
  std::mt19937 chance(cases);
  std::exponential_distribution<double> delay(30);  // A mean of 3%, as on a busy machine.

  Results results = samples::sweep({});
  History history{results.contexts[0].machine};
  for (std::uint32_t run = 0; run < runs; ++run) {
    history.sweeps.push_back(
        {run + 1, results.contexts[0].started, fmt::format("{:08x}", chance())});
  }
  // A hundred ops. One case in ten has regressed.
  for (int n = 0; n < cases; ++n) {
    const int op = n % 100;
    const int side = 32 * (1 + (n / 100));
    const bool slower = n % 10 == 0;
    const double ns = side * side / (5.0 + op);
    const auto measured = [&](double level) {
      return static_cast<float>(level * (1 + delay(chance)));
    };
    Result& r = results.results.emplace_back(
        samples::timed(fmt::format("op{0}/{1}x{1}/f32/cpu", op, side), ns));
    r.bytes = side * side;
    r.flops = r.bytes * (1 + op) / 8;
    r.baseline = Change{.to = "base.json",
                        .verdict = slower ? Verdict::slower : Verdict::same,
                        .ratio = measured(slower ? 1.2 : 0.97),
                        .was_ns = ns,
                        .trips = slower};
    r.rounds.resize(16);
    for (Round& round : r.rounds) {
      round = {.iterations = 128, .best_ns = measured(ns)};
      while (round.batches_ns.size() < 32) round.batches_ns.push_back(measured(ns));
    }
    if (runs == 0) continue;
    Record& record =
        history.records.emplace_back(Record{.id = r.id, .backend = r.backend, .op = r.op});
    for (std::uint32_t run = 0; run < runs; ++run) {
      const double level = slower && run < runs / 2 ? ns / 1.2 : ns;
      record.measurements.push_back({.sweep = run, .time_ns = measured(level)});
    }
  }
  const Analysis analysis = analyse(std::move(history), 0.05);
  const Trends trends(select_series({&analysis, 1}, results));
  write_html(std::cout, results, {.trends = &trends});
}
