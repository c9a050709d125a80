#include "engine/measure/runs.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "engine/measure/statistics.hpp"

namespace opbench::engine {
namespace {

constexpr double stretch_calls = 32;
constexpr double stretch_ns = 1e6;
constexpr std::size_t stored_parts = 32;
/// A batch this far over the median is a slow call or an interruption, not a slower clock.
constexpr double spike = 1.25;
/// A tick of the system's timer costs less than this.
constexpr double least_spike_ns = 40e3;
/// Of the time that another process took: it also leaves the caches cold.
constexpr double aftermath = 0.05;
constexpr double periodic_share = 0.01;
/// Milder patterns must cost more, since they are harder to tell from the system's own.
constexpr double uneven_share = 0.02;
constexpr double least_correlation = 0.7;
constexpr std::size_t longest_period = 512;

class Run {
 public:
  Run(std::span<const std::int64_t> calls, std::span<const double> elapsed_ns)
      : calls_(calls.size() + 1), elapsed_ns_(calls.size() + 1) {
    std::partial_sum(calls.begin(), calls.end(), calls_.begin() + 1);
    std::partial_sum(elapsed_ns.begin(), elapsed_ns.end(), elapsed_ns_.begin() + 1);
  }

  std::int64_t calls() const { return calls_.back(); }
  double elapsed_ns() const { return elapsed_ns_.back(); }
  double per_call(std::size_t first, std::size_t end) const {
    return (elapsed_ns_[end] - elapsed_ns_[first]) /
           static_cast<double>(calls_[end] - calls_[first]);
  }

 private:
  std::vector<std::int64_t> calls_;  ///< These two are the sums before each batch.
  std::vector<double> elapsed_ns_;
};

/// From the first of the great spikes to the last, so that where the run began makes no difference.
/// Zero for a lone spike in a run that would have held several of the kernel's, unless it is vast.
double over_whole_periods(const Run& run, const std::vector<double>& lost_ns, const Round& round) {
  constexpr double vast = 0.15;
  const double great = std::ranges::max(lost_ns) / 4;
  std::vector<std::size_t> onsets;
  for (std::size_t i = 1; i < lost_ns.size(); ++i) {
    if (lost_ns[i] > great && lost_ns[i - 1] <= great) onsets.push_back(i);
  }
  const bool is_lone = onsets.size() + (lost_ns[0] > great ? 1 : 0) < 2;
  if (is_lone && is_extended(round) && round.spike_share < vast) return 0;
  // Spikes that are bunched in a part of the run are no period of it.
  const bool spans = onsets.size() > 1 && 3 * (onsets.back() - onsets.front()) > lost_ns.size();
  return spans ? run.per_call(onsets.front(), onsets.back()) : run.per_call(0, lost_ns.size());
}

/// The batches after which the times repeat, or 0. A machine's noise has no such period.
std::size_t period_of(std::vector<double> times, double median) {
  for (double& time : times) time = std::min(time, 2 * median);
  const double mean = std::reduce(times.begin(), times.end()) / static_cast<double>(times.size());
  for (double& time : times) time -= mean;
  const auto correlation = [&](std::size_t lag) {
    const auto early = std::span(times).first(times.size() - lag);
    const auto late = std::span(times).subspan(lag);
    const auto dot = [](auto a, auto b) {
      return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
    };
    return dot(early, late) / std::sqrt(dot(early, early) * dot(late, late));
  };
  constexpr std::size_t fewest_batches = 12;
  if (times.size() < fewest_batches) return 0;
  std::size_t period = 0;
  double best = least_correlation;
  bool has_left = false;  // A drift is like itself at every short lag.
  for (std::size_t lag = 1; lag <= std::min(times.size() / 3, longest_period); ++lag) {
    const double likeness = correlation(lag);
    has_left = has_left || likeness < 0;
    if (has_left && likeness > best) std::tie(period, best) = std::pair(lag, likeness);
  }
  return period;
}

/// What each batch took beyond a typical one of its size, if it is a spike.
std::vector<double> spikes_of(std::span<const std::int64_t> calls,
                              std::span<const double> elapsed_ns, double median_ns) {
  std::vector<double> lost_ns(calls.size());
  for (std::size_t i = 0; i < calls.size(); ++i) {
    const double usual = median_ns * static_cast<double>(calls[i]);
    if (elapsed_ns[i] > spike * usual && elapsed_ns[i] - usual > least_spike_ns)
      lost_ns[i] = elapsed_ns[i] - usual;
  }
  return lost_ns;
}

std::vector<double> per_call(std::span<const std::int64_t> calls,
                             std::span<const double> elapsed_ns) {
  std::vector<double> each(calls.size());
  for (std::size_t i = 0; i < each.size(); ++i)
    each[i] = elapsed_ns[i] / static_cast<double>(calls[i]);
  return each;
}

/// The lower of two middle batches, or every other call could be slow and none a spike.
double lower_median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[(values.size() - 1) / 2];
}

}  // namespace

std::vector<double> without_theft(std::span<const std::int64_t> calls,
                                  std::vector<double> elapsed_ns, double stolen_ns) {
  const std::vector<double> lost_ns =
      spikes_of(calls, elapsed_ns, lower_median(per_call(calls, elapsed_ns)));
  const double total = std::reduce(lost_ns.begin(), lost_ns.end());
  if (total == 0) return elapsed_ns;
  const double share = std::min(stolen_ns * (1 + aftermath) / total, 1.0);
  for (std::size_t i = 0; i < lost_ns.size(); ++i) elapsed_ns[i] -= share * lost_ns[i];
  return elapsed_ns;
}

double unevenness(std::span<const std::int64_t> calls, std::span<const double> elapsed_ns) {
  const Run run(calls, elapsed_ns);
  const double whole = run.per_call(0, calls.size());
  const auto length = static_cast<std::size_t>(std::min(
      std::ceil(stretch_ns / std::max(quantile({elapsed_ns.begin(), elapsed_ns.end()}, 0.5), 1.0)),
      static_cast<double>(calls.size())));
  std::vector<double> stretches;
  for (std::size_t first = 0; first + length <= calls.size(); ++first) {
    stretches.push_back(run.per_call(first, first + length));
  }
  const double share = 1 - (quantile(std::move(stretches), 0.25) / whole);
  return share > uneven_share ? share : 0;
}

Round summarise(std::span<const std::int64_t> calls, std::span<const double> elapsed_ns) {
  const std::size_t count = calls.size();
  const Run run(calls, elapsed_ns);
  Round round{.iterations = run.calls(), .elapsed_ns = run.elapsed_ns()};
  const std::vector<double> each = per_call(calls, elapsed_ns);
  round.median_ns = lower_median(each);

  const std::size_t parts = std::min(count, stored_parts);
  for (std::size_t part = 0; part < parts; ++part) {
    round.batches_ns.push_back(
        static_cast<float>(run.per_call(part * count / parts, (part + 1) * count / parts)));
  }

  const std::vector<double> lost_ns = spikes_of(calls, elapsed_ns, round.median_ns);
  const double own_ns = std::reduce(lost_ns.begin(), lost_ns.end());
  if (own_ns > 0) round.spike_share = own_ns / round.elapsed_ns;
  const double uneven = unevenness(calls, elapsed_ns);
  if (const std::size_t period = uneven > 0 ? period_of(each, round.median_ns) : 0;
      period > 0 && uneven > 2 * round.spike_share) {
    round.spike_share = uneven;
    round.cycle_ns = run.per_call(count % period, count);
  } else if (has_slow_calls(round)) {
    round.cycle_ns = over_whole_periods(run, lost_ns, round);
  }

  // A power of two, so that slow calls at such a period weigh the same in every stretch.
  const double needed = std::max(stretch_calls, stretch_ns / std::max(round.median_ns, 0.1));
  const std::size_t length = std::min(
      count,
      std::bit_ceil(static_cast<std::size_t>(std::ceil(needed / static_cast<double>(calls[0])))));
  round.best_ns = run.per_call(0, count);
  for (std::size_t first = 0; first + length <= count; ++first) {
    round.best_ns = std::min(round.best_ns, run.per_call(first, first + length));
  }
  return round;
}

bool is_extended(const Round& round) {
  return !round.turns_only &&
         round.median_ns * static_cast<double>(round.iterations) > 2 * long_run_ns;
}

bool has_slow_calls(const Round& round) { return round.spike_share > periodic_share; }

/// The timer leaves `cycle_ns` only in a run whose slow calls it has confirmed.
std::optional<std::size_t> periodic_from(std::span<const Round> rounds,
                                         std::size_t fewest_if_late) {
  std::optional<std::size_t> from;
  std::size_t runs = 0;
  std::size_t slow = 0;
  for (std::size_t i = rounds.size(); i-- > 0;) {
    if (rounds[i].turns_only) continue;
    ++runs;
    if (rounds[i].cycle_ns == 0) continue;
    if (4 * ++slow >= 3 * runs && (i == 0 || slow >= fewest_if_late)) from = i;
  }
  return from;
}

std::vector<Round> runs_of(std::span<const Round> rounds) {
  std::vector<Round> runs;
  std::ranges::copy_if(rounds.subspan(periodic_from(rounds).value_or(0)), std::back_inserter(runs),
                       [](const Round& round) { return !round.turns_only; });
  // Two give an interval. With fewer, the low clock is the one that this kernel gets.
  if (std::ranges::count_if(runs, is_throttled) + 2 <= std::ssize(runs)) {
    std::erase_if(runs, is_throttled);
  }
  return runs;
}

double whole_time_of(const Round& round) {
  return round.cycle_ns > 0 ? round.cycle_ns
                            : round.elapsed_ns / static_cast<double>(round.iterations);
}

}  // namespace opbench::engine
