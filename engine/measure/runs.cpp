#include "engine/measure/runs.hpp"

#include <algorithm>
#include <bit>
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
constexpr double periodic_share = 0.01;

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
double over_whole_periods(const Run& run, const std::vector<double>& lost_ns) {
  const double great = std::ranges::max(lost_ns) / 4;
  std::vector<std::size_t> onsets;
  for (std::size_t i = 1; i < lost_ns.size(); ++i) {
    if (lost_ns[i] > great && lost_ns[i - 1] <= great) onsets.push_back(i);
  }
  // Spikes that are bunched in a part of the run are no period of it.
  const bool spans = onsets.size() > 1 && 3 * (onsets.back() - onsets.front()) > lost_ns.size();
  return spans ? run.per_call(onsets.front(), onsets.back()) : run.per_call(0, lost_ns.size());
}

}  // namespace

Round summarise(std::span<const std::int64_t> calls, std::span<const double> elapsed_ns,
                double stolen_ns) {
  const std::size_t count = calls.size();
  const Run run(calls, elapsed_ns);
  Round round{.iterations = run.calls(), .elapsed_ns = run.elapsed_ns()};
  std::vector<double> each(count);
  for (std::size_t i = 0; i < count; ++i) each[i] = elapsed_ns[i] / static_cast<double>(calls[i]);
  // The lower of two middle batches, or every other call could be slow and none a spike.
  std::vector<double> sorted = each;
  std::ranges::sort(sorted);
  round.median_ns = sorted[(count - 1) / 2];

  const std::size_t parts = std::min(count, stored_parts);
  for (std::size_t part = 0; part < parts; ++part) {
    round.batches_ns.push_back(
        static_cast<float>(run.per_call(part * count / parts, (part + 1) * count / parts)));
  }

  std::vector<double> lost_ns(count);
  for (std::size_t i = 0; i < count; ++i) {
    const double excess = (each[i] - round.median_ns) * static_cast<double>(calls[i]);
    if (each[i] > spike * round.median_ns && excess > least_spike_ns) lost_ns[i] = excess;
  }
  const double own_ns = std::reduce(lost_ns.begin(), lost_ns.end()) - stolen_ns;
  if (own_ns > 0) round.spike_share = own_ns / round.elapsed_ns;
  if (has_slow_calls(round)) round.cycle_ns = over_whole_periods(run, lost_ns);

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

bool has_slow_calls(const Round& round) { return round.spike_share > periodic_share; }

/// A survey that ends with slow calls has had them in three runs; `--iterations` allows no survey.
bool is_periodic(std::span<const Round> rounds, const Settings& settings) {
  const auto runs = std::ranges::count(rounds, false, &Round::turns_only);
  const auto slow = std::ranges::count_if(
      rounds, [](const Round& round) { return !round.turns_only && has_slow_calls(round); });
  return runs >= (settings.iterations ? 3 : 1) && has_slow_calls(rounds.front()) &&
         4 * slow >= 3 * runs;
}

double whole_time_of(const Round& round) {
  return round.cycle_ns > 0 ? round.cycle_ns
                            : round.elapsed_ns / static_cast<double>(round.iterations);
}

}  // namespace opbench::engine
