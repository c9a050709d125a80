#include "engine/measure/turns.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "engine/measure/modes.hpp"
#include "engine/measure/ratios.hpp"
#include "engine/measure/runs.hpp"
#include "engine/measure/statistics.hpp"

namespace opbench::engine {
namespace {

constexpr std::size_t turns_between_checks = 16;
/// Beside a call this long, waking a thread pool and warming the caches cost nothing.
constexpr double long_call_ns = 5e6;
constexpr double short_turn_ns = 1e6;
/// Less may be an interrupt, or the two clocks' disagreement.
constexpr double least_theft_ns = 20e3;
/// Short turns number this many, however long others have kept the CPU meanwhile.
constexpr double fewest_turns = 5;

struct Turns {
  double call_ns = 0;
  std::int64_t batch = 1;
  std::vector<double> elapsed_ns{};
  double spike_ns = 0;  ///< The most by which a turn took longer than its calls should.
};

/// Kernels of like speed get batches of one size, since a batch's first call may be its slowest.
void size_batches(std::vector<Turns>& records, const Settings& settings) {
  const double slowest = std::ranges::max(records, {}, &Turns::call_ns).call_ns;
  for (Turns& record : records) {
    const double times_faster = std::clamp(slowest / std::max(record.call_ns, 0.1), 1.0, 1e9);
    record.batch =
        batch_size(slowest / 2) *
        static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(times_faster)));
    record.batch = std::min(record.batch, batch_size(record.call_ns / 32));
    if (settings.iterations) record.batch = std::min(record.batch, *settings.iterations);
  }
}

void take_turn(Subject& subject, Turns& record, bool verify, Random& random) {
  Batches batches{record.batch};
  if (record.call_ns < long_call_ns) {
    // A count that never varied could keep a kernel's every eighth call out of the timed ones.
    batches.insert(batches.begin(), 1 + (record.batch / 8) + (random.below(4) == 0 ? 1 : 0));
  }
  const double usual_ns =
      static_cast<double>(std::reduce(batches.begin(), batches.end())) * record.call_ns;
  // A short turn that lost its CPU is taken again. A long one would only lose it again.
  for (int spare = usual_ns < short_turn_ns ? 2 : 0;; --spare) {
    const std::vector<double> elapsed = subject.time(batches, verify);
    const double own_ns = std::reduce(elapsed.begin(), elapsed.end()) - subject.stolen_ns();
    record.spike_ns = std::max(record.spike_ns, own_ns - (2 * usual_ns));
    if (spare == 0 || subject.stolen_ns() < std::max(usual_ns / 4, least_theft_ns)) {
      record.elapsed_ns.push_back(elapsed.back());
      return;
    }
  }
}

Pairing pairing_of(const Turns& record, const Turns& first, const std::string& name) {
  std::vector<double> ratios;
  double own = 0;
  double other = 0;
  for (std::size_t turn = 0; turn < record.elapsed_ns.size(); ++turn) {
    // A lone call may read as zero.
    const double a = std::max(record.elapsed_ns[turn], 1.0) / static_cast<double>(record.batch);
    const double b = std::max(first.elapsed_ns[turn], 1.0) / static_cast<double>(first.batch);
    ratios.push_back(std::log(a / b));
    own += a;
    other += b;
  }
  return {name, std::exp(quantile(ratios, 0.5)), own / other};
}

/// The contender that this one is compared with. If there is none, itself.
std::size_t rival_of(std::span<const Contender> contenders, std::size_t own) {
  const std::string& successor = contenders[own].successor;
  if (successor.empty()) return 0;
  const auto found = std::ranges::find(contenders, successor, &Contender::name);
  return found == contenders.end() ? own : static_cast<std::size_t>(found - contenders.begin());
}

/// The ratio of a periodic, skewed or bimodal kernel comes from runs, so it never does without
/// them.
bool needs_runs(std::span<const Contender> contenders, const Settings& settings) {
  for (std::size_t i = 0; i < contenders.size(); ++i) {
    const std::span<const Round> earlier = contenders[i].earlier;
    if (earlier.size() < first_look || suspected_from(earlier) || twins_differed(earlier) > 0 ||
        differ_in_skew(earlier, contenders[rival_of(contenders, i)].earlier)) {
      return true;
    }
  }
  return contenders.size() == 1 || settings.rounds;
}

}  // namespace

Seconds time_in_turns(const Settings& settings) {
  if (settings.quick) return settings.min_time;
  return 2 * settings.min_time * std::clamp(Settings().precision / settings.precision, 1.0, 4.0);
}

double ratio_to_twin(Subject& own, Subject& twin, const Round& round, Random& random) {
  constexpr std::size_t glance = 3;
  constexpr std::size_t proof = 12;
  const double call_ns = usual_time_of(round);
  const std::int64_t batch = batch_size(own.on_gpu() ? call_ns / 8 : call_ns);
  std::array records{Turns{call_ns, batch}, Turns{call_ns, batch}};
  const std::array subjects{&own, &twin};
  twin.time({batch}, false);
  std::vector<double> ratios;
  while (ratios.size() < proof) {
    const std::size_t first = random.below(2);
    for (const std::size_t i : {first, 1 - first}) {
      take_turn(*subjects.at(i), records.at(i), false, random);
    }
    ratios.push_back(std::max(records[0].elapsed_ns.back(), 1.0) /
                     std::max(records[1].elapsed_ns.back(), 1.0));
    if (ratios.size() == glance && !are_two_speeds(call_ns, call_ns / quantile(ratios, 0.5))) {
      return 0;
    }
  }
  const double ratio = quantile(ratios, 0.5);
  const double nearest = quantile(ratios, ratio > 1 ? 0.2 : 0.8);
  const bool agree = (nearest > 1) == (ratio > 1) && are_two_speeds(call_ns, call_ns / nearest);
  return agree ? ratio : 0;
}

std::vector<Round> take_turns(std::span<const Contender> contenders, const Settings& settings,
                              Random& random) {
  // Turns time a random share of a kernel's calls, so their best stretch would miss its slow ones.
  std::vector<Round> rounds;
  std::vector<Turns> records;
  const bool with_runs = needs_runs(contenders, settings);
  for (const Contender& contender : contenders) {
    const Round* earlier = last_run(contender.earlier);
    if (with_runs) {
      rounds.push_back(time_round(*contender.subject, settings, contender.earlier));
    } else {
      warm_up(*contender.subject, settings, earlier);
    }
    const Round& run = with_runs ? rounds.back() : *earlier;
    records.push_back(
        {run.best_ns, std::min(run.iterations, calls_in_a_run(run.best_ns, settings))});
  }
  if (contenders.size() == 1) return rounds;
  // A GPU takes far longer than a batch to change processes, so its turns are whole runs.
  if (!contenders[0].subject->on_gpu()) size_batches(records, settings);

  Subject& clock = *contenders[0].subject;
  const Seconds end = clock.now() + (time_in_turns(settings) * static_cast<double>(records.size()));
  double longest_ns = 1;
  for (const Turns& record : records)
    longest_ns = std::max(longest_ns, record.call_ns * static_cast<double>(record.batch));
  const auto fewest = static_cast<std::size_t>(
      std::clamp(time_in_turns(settings).count() * 1e9 / (2 * longest_ns), 1.0, fewest_turns));
  const auto more = [&](std::size_t turns) {
    if (!settings.iterations) return turns < fewest || clock.now() < end;
    return std::ranges::min(records, {}, &Turns::batch).batch * static_cast<std::int64_t>(turns) <
           *settings.iterations;
  };
  std::vector<std::size_t> order(records.size());
  std::iota(order.begin(), order.end(), 0);
  for (std::size_t turn = 0; more(turn); ++turn) {
    for (std::size_t i = order.size(); i > 1; --i) std::swap(order[i - 1], order[random.below(i)]);
    for (const std::size_t i : order) {
      take_turn(*contenders[i].subject, records[i], turn % turns_between_checks == 0, random);
    }
  }

  for (std::size_t i = 0; i < rounds.size() && !settings.iterations; ++i) {
    rounds[i] = recheck_spike(*contenders[i].subject, contenders[i].earlier, std::move(rounds[i]),
                              records[i].spike_ns);
  }
  for (const Turns& record : std::span(records).subspan(rounds.size())) {
    rounds.push_back(summarise(Batches(record.elapsed_ns.size(), record.batch), record.elapsed_ns));
    rounds.back().turns_only = true;
    rounds.back().cycle_ns = 0;
  }
  for (std::size_t i = 1; i < rounds.size(); ++i) {
    const std::size_t rival = rival_of(contenders, i);
    if (rival != i)
      rounds[i].pairing = pairing_of(records[i], records[rival], contenders[rival].name);
  }
  return rounds;
}

}  // namespace opbench::engine
