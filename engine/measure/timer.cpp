#include "engine/measure/timer.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "engine/measure/runs.hpp"
#include "engine/measure/statistics.hpp"

namespace opbench::engine {
namespace {

constexpr double batch_ns = 100e3;
/// A GPU's batches are this much longer, since each pays for a launch that nothing overlaps.
constexpr double gpu_batches = 8;
constexpr std::int64_t most_batches = 1 << 14;
constexpr std::int64_t most_iterations = std::int64_t{1} << 40;
/// The wall time that a long run may take for more than `long_run_ns` of calls.
constexpr Seconds long_run_patience{0.5};
/// This many times the long run's length holds whole periods of whatever that run can meet.
constexpr std::int64_t periods = 3;
/// A run this long is not doubled again for being unsteady. Shorter ones can read 40% slow.
constexpr Seconds steady_anyway{0.003};
/// A spike so great would be a tenth of the time, if it came once in a long run.
constexpr double gross_ns = long_run_ns / 10;
/// A thousand readings of a typical clock.
constexpr double shortest_run_ns = 25e3;

Batches split(std::int64_t iterations, double call_ns) {
  const std::int64_t size = std::max(batch_size(call_ns), (iterations / most_batches));
  // The remainder joins the last batch: a batch of a few short calls would be mostly clock.
  Batches batches(static_cast<std::size_t>(std::max<std::int64_t>(iterations / size, 1)), size);
  batches.back() += iterations - (size * std::ssize(batches));
  return batches;
}

/// A run, and the wall time that it took.
struct Timed {
  Round round;
  Seconds wall;
  double uneven = 0;
};

/// Slow calls that no longer run has confirmed may be the machine's.
Round unconfirmed(Round round) {
  round.cycle_ns = 0;
  return round;
}

double lost_ns(const Round& round) { return round.spike_share * round.elapsed_ns; }

Timed run(Subject& subject, std::int64_t iterations, double call_ns) {
  const Batches batches = split(iterations, subject.on_gpu() ? call_ns / gpu_batches : call_ns);
  const Seconds start = subject.now();
  std::vector<double> elapsed = subject.time(batches, true);
  elapsed = without_theft(batches, std::move(elapsed), subject.stolen_ns());
  Timed timed{summarise(batches, elapsed), subject.now() - start, unevenness(batches, elapsed)};
  timed.round.breakdown = subject.breakdown();
  return timed;
}

/// The count that is just long enough, so that one disturbed round doesn't lengthen the rest.
std::int64_t starting_count(const Round& earlier, const Settings& settings) {
  return std::min(earlier.iterations, calls_in_a_run(earlier.best_ns, settings));
}

/// A core and its caches may take milliseconds to reach their speed. So the first round's run
/// must agree with the run before it, and a later round's must be as fast as the better rounds
/// before.
Timed double_until_significant(Subject& subject, const Settings& settings,
                               std::span<const Round> earlier) {
  const Round* last_round = last_run(earlier);
  std::vector<double> times;
  for (const Round& round : earlier) {
    if (!round.turns_only) times.push_back(round.best_ns);
  }
  const double usual_ns = times.empty() ? 0 : quantile(times, 0.25);
  double before_ns = 0;
  for (auto iterations = last_round != nullptr ? starting_count(*last_round, settings) : 1;;
       iterations *= 2) {
    Timed last = run(subject, iterations, last_round != nullptr ? usual_ns : before_ns);
    const Round& round = last.round;
    const Seconds wall = last.wall;
    const double leeway = 5 * settings.precision;
    const bool steady =
        last_round != nullptr
            ? round.best_ns <= (1 + std::max(leeway / 2, 0.025)) * usual_ns
            : before_ns == 0 || std::abs(round.best_ns - before_ns) <= leeway * before_ns;
    const bool long_enough = round.elapsed_ns >= settings.min_time.count() * 1e9;
    const bool out_of_time = wall >= (long_enough ? steady_anyway : 4 * settings.min_time);
    if (round.elapsed_ns >= shortest_run_ns && ((long_enough && steady) || out_of_time))
      return last;
    if (wall >= std::max(100 * settings.min_time, Seconds(1)) || iterations >= most_iterations) {
      return last;
    }
    before_ns = round.best_ns;
  }
}

/// Judged by a run so far. The slow calls don't count towards `long_run_ns`, or towards its cost.
std::int64_t long_run_calls(const Timed& so_far, const Settings& settings) {
  const Round& round = so_far.round;
  const double call_ns = std::max(std::min(round.best_ns, round.median_ns), 0.1);
  const double untimed_ns = std::max((so_far.wall.count() * 1e9) - round.elapsed_ns, 0.0) /
                            static_cast<double>(round.iterations);
  const auto within = [&](Seconds wall) { return wall.count() * 1e9 / (call_ns + untimed_ns); };
  const double for_time = std::min(std::ceil(long_run_ns / call_ns), within(long_run_patience));
  const double affordable =
      settings.quick ? 0 : within(std::min(long_run_patience, 500 * settings.min_time));
  const auto for_count = std::bit_floor(
      static_cast<std::uint64_t>(std::min(static_cast<double>(many_calls), affordable)));
  return std::max(static_cast<std::int64_t>(for_time), static_cast<std::int64_t>(for_count));
}

/// Only what comes again is the kernel's. One run without it is proof enough, but for a gross
/// spike: those may come at random, and matter too much.
Round confirm(Subject& subject, Timed last, bool gross) {
  const std::int64_t calls = last.round.iterations;
  const double call_ns = last.round.median_ns;
  const bool holds_periods = call_ns * static_cast<double>(calls) >= periods * long_run_ns;
  const auto is_suspect = [&](double like) {
    const bool is_alike = last.uneven > like / 2 && last.uneven < 2 * like;
    return has_slow_calls(last.round) || (is_alike && !holds_periods);
  };
  const double uneven = last.uneven;
  if (!gross || holds_periods) {
    if (!is_suspect(uneven)) return std::move(last.round);
    last = run(subject, calls, call_ns);
    if (!is_suspect(uneven)) return std::move(last.round);
  }
  last = run(subject, calls * (holds_periods ? 1 : periods), call_ns);
  if (gross && !holds_periods && last.round.cycle_ns > 0) {
    last = run(subject, last.round.iterations, call_ns);
  }
  return std::move(last.round);
}

Round make_long_run(Subject& subject, const Settings& settings, Timed last) {
  bool gross = lost_ns(last.round) > gross_ns;
  // The run that it is judged by may have been mostly a slow call, or still warming up.
  for (int attempt = 0; attempt < 3; ++attempt) {
    const std::int64_t calls = long_run_calls(last, settings);
    if (last.round.iterations >= calls) break;
    const bool is_exact =
        std::has_single_bit(static_cast<std::uint64_t>(calls)) && calls <= many_calls;
    last = run(subject, calls + (is_exact ? 0 : calls / 16), last.round.median_ns);
    gross = gross || lost_ns(last.round) > gross_ns;
  }
  return confirm(subject, std::move(last), gross);
}

}  // namespace

std::int64_t batch_size(double call_ns) {
  const double calls = std::clamp(batch_ns / std::max(call_ns, 0.1), 1.0, 1e9);
  return static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(calls)));
}

const Round* last_run(std::span<const Round> rounds) {
  const auto found = std::find_if(rounds.rbegin(), rounds.rend(),
                                  [](const Round& round) { return !round.turns_only; });
  return found == rounds.rend() ? nullptr : &*found;
}

std::int64_t calls_in_a_run(double call_ns, const Settings& settings) {
  const double enough = std::ceil(settings.min_time.count() * 1e9 / std::max(call_ns, 0.1));
  return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(enough)));
}

void warm_up(Subject& subject, const Settings& settings, const Round* earlier) {
  const std::int64_t calls = settings.warmup.value_or(
      1 + (earlier == nullptr ? 0 : starting_count(*earlier, settings) / 4));
  if (calls > 0)
    subject.time(split(calls, earlier == nullptr ? batch_ns : earlier->best_ns), false);
}

Round time_run(Subject& subject, const Settings& settings) {
  warm_up(subject, settings, nullptr);
  return double_until_significant(subject, settings, {}).round;
}

Round time_round(Subject& subject, const Settings& settings, std::span<const Round> earlier) {
  const Round* last = last_run(earlier);
  warm_up(subject, settings, last);
  if (settings.iterations) {
    const double call_ns = last != nullptr ? last->best_ns : subject.time({1}, false).at(0);
    Round round = run(subject, *settings.iterations, call_ns).round;
    const bool always = earlier.size() >= 2 && std::ranges::all_of(earlier, has_slow_calls);
    return always || suspected_from(earlier) ? round : unconfirmed(std::move(round));
  }
  if (last == nullptr) {
    return make_long_run(subject, settings, double_until_significant(subject, settings, {}));
  }
  if (suspected_from(earlier)) return run(subject, last->iterations, last->median_ns).round;
  Round round = double_until_significant(subject, settings, earlier).round;
  const double spike_ns = lost_ns(round);
  return recheck_spike(subject, earlier, unconfirmed(std::move(round)), spike_ns);
}

Round recheck_spike(Subject& subject, std::span<const Round> earlier, Round round,
                    double spike_ns) {
  if (spike_ns <= gross_ns || round.cycle_ns > 0) return round;
  const Round& long_run = earlier.empty() ? round : earlier.front();
  if (is_extended(round) || std::ranges::any_of(earlier, is_extended)) return round;
  return confirm(subject, {long_run, {}}, true);
}

}  // namespace opbench::engine
