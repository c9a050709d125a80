// Measures the figures for `history` in docs/performance.md, from repeated sweeps of one build.
//   benchmark_history speed OPBENCH SWEEP.json...
//   benchmark_history real|harsh|unpaced FIRST_SEED SEEDS SWEEP.json...
#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <numeric>

#include "engine/history/store.hpp"
#include "engine/measure/statistics.hpp"
#include "engine/result/json.hpp"
#include "tests/history/simulation.hpp"
#include "tests/support/program.hpp"

using namespace opbench::engine;
using namespace opbench::engine::simulation;

namespace {

constexpr std::size_t cases = 2000;
constexpr std::uint32_t year = 365;

/// What is left of one real time after its case's mean, its pace and its night.
struct Residual {
  double spread;  ///< Of its case.
  double value;
  double margin;
};

struct RealNoise {
  std::vector<Residual> residuals;  ///< By spread.
  std::vector<double> paces;        ///< These two have a value for each sweep.
  std::vector<double> shifts;
};

double median(std::vector<double> values) { return quantile(std::move(values), 0.5); }

double mean_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double spread_of(const std::vector<double>& values) {
  double squares = 0;
  for (const double x : values) squares += std::pow(x - mean_of(values), 2);
  return std::sqrt(squares / static_cast<double>(values.size() - 1));
}

/// With `strays`, a residual is filed under the spread of its case's other sweeps, so that quiet
/// cases get every outlier that a case which looked quiet has had.
RealNoise noise_in(History real, bool strays) {
  const std::size_t sweeps = real.sweeps.size();
  std::erase_if(real.records, [&](const Record& r) {
    return static_cast<std::size_t>(std::ranges::count_if(r.measurements, is_timed)) < sweeps;
  });
  const auto centred = [](const Record& record, auto figure) {
    std::vector<double> logs;
    logs.reserve(record.measurements.size());
    for (const Measurement& m : record.measurements) logs.push_back(std::log(figure(m)));
    const double mean = mean_of(logs);
    for (double& x : logs) x -= mean;
    return logs;
  };
  const auto pace = [](const Measurement& m) { return m.pace_ns; };
  const auto paced = [](const Measurement& m) { return m.time_ns / m.pace_ns; };
  RealNoise noise;
  for (std::size_t s = 0; s < sweeps; ++s) {
    std::vector<double> paces;
    std::vector<double> shifts;
    for (const Record& record : real.records) {
      paces.push_back(centred(record, pace)[s]);
      shifts.push_back(centred(record, paced)[s]);
    }
    noise.paces.push_back(median(paces));
    noise.shifts.push_back(median(shifts));
  }
  const double for_the_mean = std::sqrt(1 + (1.0 / static_cast<double>(sweeps - 1)));
  for (const Record& record : real.records) {
    std::vector<double> rests = centred(record, paced);
    for (std::size_t s = 0; s < sweeps; ++s) rests[s] -= noise.shifts[s];
    for (std::size_t s = 0; s < sweeps; ++s) {
      std::vector<double> others = rests;
      if (strays) others.erase(others.begin() + s);
      const Measurement& m = record.measurements[s];
      noise.residuals.push_back(
          {spread_of(others), for_the_mean * rests[s], m.high_ns / m.time_ns});
    }
  }
  std::ranges::sort(noise.residuals, {}, &Residual::spread);
  return noise;
}

/// Each case draws from the twentieth of the residuals that lies round its own spread. In the harsh
/// mode, one in twenty also has a second mode, 10% to 20% slower, on 2% to 50% of nights.
History year_of(const RealNoise& noise, std::uint64_t seed, const std::string& mode) {
  Random random(seed);
  History history = nights(cases, year, [](auto, auto) { return 0.0; });
  std::vector<double> paces;
  std::vector<double> shifts;
  for (std::uint32_t sweep = 0; sweep < year; ++sweep) {
    const std::size_t like = random.below(noise.paces.size());
    paces.push_back(noise.paces[like] + (0.005 * normal(random)));
    shifts.push_back(noise.shifts[like] + (0.002 * normal(random)));
  }
  const std::size_t window = noise.residuals.size() / 20;
  for (Record& record : history.records) {
    const std::size_t first = random.below(noise.residuals.size() - window + 1);
    const double slow_share =
        mode == "harsh" && random.below(20) == 0 ? 0.02 * std::pow(25, random.unit()) : 0;
    const double slow = 0.1 + (0.1 * random.unit());
    for (Measurement& m : record.measurements) {
      const Residual& drawn = noise.residuals[first + random.below(window)];
      double own = drawn.value + (0.2 * drawn.spread * normal(random));
      own += random.unit() < slow_share ? slow : 0;
      m.time_ns *= static_cast<float>(std::exp(paces[m.sweep] + shifts[m.sweep] + own));
      m.high_ns = static_cast<float>(m.time_ns * drawn.margin);
      m.pace_ns = mode == "unpaced" ? 0 : static_cast<float>(std::exp(paces[m.sweep]));
    }
  }
  return history;
}

struct Tally {
  int hits = 0;
  int trials = 0;
};

class Accuracy {
 public:
  void false_alarms(const History& history) {
    for (const std::uint32_t count : {4, 6, 8, 11, 15, 20, 30, 45, 60, 90, 140, 220, 365}) {
      const Analysis analysis = analyse(until(history, count), 0.05);
      note(count < 30 ? "false alarms, under 30 runs" : "false alarms, 30 runs and more",
           count_open(analysis) > 0);
      const auto alarm =
          std::ranges::find_if(analysis.series, [](auto& series) { return !series.open.empty(); });
      if (alarm == analysis.series.end()) continue;
      const Regression& found = alarm->open[0];
      fmt::print(stderr, "{} open after {} nights: {:.3f} from night {}, noise {:.4f}{}{}\n",
                 count_open(analysis), count, found.ratio, found.began + 1, alarm->noise,
                 found.kind == Regression::Kind::drift ? ", drift" : "",
                 found.shared ? ", shared" : "");
    }
  }

  /// Forty cases for each age of a step, and forty that drift.
  void changes(History history) {
    const auto count = static_cast<std::uint32_t>(history.sweeps.size());
    const std::vector<std::uint32_t> ages{1, 2, 3, 5, 10, 20, count / 3};
    const Analysis unchanged = analyse(history, 0.05);
    for (std::size_t r = 0; r < 40 * ages.size(); ++r) {
      const bool drifts = r / 40 + 1 == ages.size();
      slow_down(history.records[r], count - ages[r / 40], 1.1, drifts ? ages.back() : 1);
    }
    const Analysis analysis = analyse(history, 0.05);
    for (std::size_t r = 0; r < 40 * ages.size(); ++r) {
      const bool drifts = r / 40 + 1 == ages.size();
      const std::uint32_t age = ages[r / 40];
      const std::vector<Regression>& open = analysis.series[r].open;
      const std::string name = fmt::format("{:3} runs, 10% {} {:3} nights", count,
                                           drifts ? "drift over" : "step for", age);
      note(name + ": found", !open.empty());
      if (unchanged.series[r].noise < 0.01) note(name + ": found, noise under 1%", !open.empty());
      if (open.empty()) continue;
      const double off = std::abs(static_cast<double>(open[0].began) - (count - age));
      note(name + (drifts ? ": start within a fifth" : ": start exact"),
           off <= (drifts ? age / 5.0 : 0));
    }
  }

  /// Steps and drift are accepted after 45 nights, and half of those cases slow again after 70.
  void acceptances(const History& whole) {
    History history = until(whole, 100);
    for (std::size_t r = 0; r < 200; ++r) {
      slow_down(history.records[r], 44 - (r % 20), 1.15, r % 3 == 0 ? 1 + (r % 20) : 1);
      if (r >= 100) slow_down(history.records[r], 70, 1.1);
    }
    const Analysis then = analyse(until(history, 45), 0.05);
    for (std::size_t r = 0; r < 200; ++r) {
      std::vector<Acceptance>& accepted = history.records[r].acceptances;
      for (const Regression& found : then.series[r].open) {
        accepted.push_back(found.to_accept);
      }
    }
    const Analysis now = analyse(history, 0.05);
    for (std::size_t r = 0; r < 200; ++r) {
      if (then.series[r].open.empty()) continue;
      note(r < 100 ? "accepted: open again for no cause" : "accepted: open after a further 10%",
           !now.series[r].open.empty());
    }
  }

  void slow_build(const History& history, std::uint32_t age) {
    History slowed = until(history, 40);
    for (Record& record : slowed.records) slow_down(record, 40 - age, 1.1);
    const Analysis analysis = analyse(std::move(slowed), 0.05);
    const auto sharing = std::ranges::count_if(analysis.series, [&](const Series& series) {
      return series.open.size() == 1 && series.open[0].shared && series.open[0].began == 40 - age;
    });
    note(fmt::format("all 10% slower for {} nights: one shared step", age), sharing > 0.9 * cases);
  }

  void print() const {
    for (const auto& [name, tally] : tallies_) {
      fmt::print("{:62} {:4} of {:4} {:4.0f}%\n", name, tally.hits, tally.trials,
                 100.0 * tally.hits / tally.trials);
    }
  }

 private:
  void note(const std::string& name, bool hit) {
    tallies_[name].hits += hit ? 1 : 0;
    ++tallies_[name].trials;
  }

  std::map<std::string, Tally> tallies_;
};

/// A year in the file, then a full-size result file for each of three more nights.
void speed(const std::string& program, const Results& real, const RealNoise& noise) {
  const opbench::test::Folder folder;
  const History history = year_of(noise, 1, "harsh");
  const auto sweep_of = [&](std::uint32_t night, bool whole) {
    Results sweep{{real.contexts.at(0)}, {}};
    sweep.contexts[0].started = fmt::format("{:%FT%TZ}", fmt::gmtime(std::time_t{86400} * night));
    for (const Record& record : history.records) {
      const Measurement& m = record.measurements[night % year];
      Result result = whole ? real.results[sweep.results.size() % real.results.size()] : Result{};
      result.id = record.id;
      result.backend = record.backend;
      result.status = Status::ok;
      result.timing = Timing{.time_ns = m.time_ns, .interval_ns = Interval{m.time_ns, m.high_ns}};
      result.rounds.resize(std::max<std::size_t>(result.rounds.size(), 1));
      for (Round& round : result.rounds) round.pace_ns = m.pace_ns;
      sweep.results.push_back(std::move(result));
    }
    return sweep;
  };
  Store store(folder / "h.db", Store::Use::create);
  for (std::uint32_t sweep = 0; sweep < year; ++sweep) store.add(sweep_of(sweep, false), "");
  const auto time = [&](const std::string& arguments) {
    const auto start = std::chrono::steady_clock::now();
    const int status = folder.shell(opbench::test::word(program) + " " + arguments).status;
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
    fmt::print("{:.2f} s, exit {}: {}\n", took.count(), status, arguments);
  };
  for (std::uint32_t sweep = year; sweep < year + 3; ++sweep) {
    std::ostringstream text;
    write_results(text, sweep_of(sweep, true));
    folder.write("night.json", text.str());
    time("history add night.json --db h.db");
    time("history check --db h.db");
  }
  time("report night.json --op none");  // Reads the file, and stops.
  time("history show --db h.db");
  fmt::print("result file {:.1f} MB, history {:.1f} MB\n", file_size(folder / "night.json") / 1e6,
             file_size(folder / "h.db") / 1e6);
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const std::string& mode = words.at(0);
  const auto files = std::span(words).subspan(mode == "speed" ? 2 : 3);
  const opbench::test::Folder folder;
  Store store(folder / "real.db", Store::Use::create);
  for (const std::string& file : files) store.add(read_results(file), "");
  const RealNoise noise = noise_in(store.read().at(0), mode == "harsh");
  if (mode == "speed") {
    speed(std::filesystem::absolute(words.at(1)), read_results(files[0]), noise);
    return 0;
  }
  Accuracy accuracy;
  for (int i = 0; i < std::stoi(words.at(2)); ++i) {
    const History history = year_of(noise, std::stoull(words.at(1)) + i, mode);
    accuracy.false_alarms(history);
    accuracy.acceptances(history);
    accuracy.changes(i % 2 == 0 ? history : until(history, 60));
    for (const std::uint32_t age : {1, 2, 5}) accuracy.slow_build(history, age);
  }
  accuracy.print();
}
