#include "engine/measure/statistics.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>

#include "engine/measure/modes.hpp"
#include "engine/measure/runs.hpp"

namespace opbench::engine {
namespace {

/// A rerun's time falls outside the interval with this chance.
constexpr double missed = 0.1;

/// A time, and the logarithm of how far a rerun's may lie.
struct Estimate {
  double time_ns = 0;
  double half_width = 0;
};

/// The interval assumes no shape of the noise: it reaches to a higher quantile of the rounds. The
/// step is the sampling error of the difference of two quantiles, counting two rounds as one, since
/// they share workers and moments.
Estimate estimate_of(const std::vector<double>& times, bool periodic) {
  const double time_ns = typical_of(times, periodic);
  if (times.size() < 2 || quantile(times, 0) <= 0) return {time_ns};
  const auto degrees_of_freedom = static_cast<double>(times.size() - 1);
  const double step = t_quantile(degrees_of_freedom, missed) / std::sqrt(degrees_of_freedom);
  const double within = std::min(step, 1 - undisturbed);
  const double gap = std::log(quantile(times, undisturbed + within) / quantile(times, undisturbed));
  return {time_ns, gap * step / within};
}

/// The mean over preparations, which is what a user of the kernel can expect.
Estimate estimate_of_modes(const std::vector<double>& times, const std::vector<bool>& slow,
                           bool periodic, std::vector<Mode>& modes) {
  const auto count = static_cast<double>(times.size());
  Estimate whole;
  for (const bool is_slow : {false, true}) {
    std::vector<double> own;
    for (std::size_t i = 0; i < times.size(); ++i) {
      if (slow[i] == is_slow) own.push_back(times[i]);
    }
    const Estimate part = estimate_of(own, periodic);
    const Mode& mode =
        modes.emplace_back(Mode{part.time_ns, static_cast<double>(own.size()) / count});
    whole.time_ns += mode.share * mode.time_ns;
    whole.half_width += mode.share * part.half_width;
  }
  // A rerun draws its own shares: Agresti and Coull's error, for a difference of two.
  const double share = ((modes[1].share * count) + 1) / (count + 2);
  const double margin_ns = t_quantile(count - 1, missed) *
                           std::sqrt(2 * share * (1 - share) / (count + 2)) *
                           (modes[1].time_ns - modes[0].time_ns);
  whole.half_width = std::hypot(whole.half_width, std::log1p(margin_ns / whole.time_ns));
  return whole;
}

/// The host's time is judged as the device's is. The phases have the shares of the best round.
Breakdown breakdown_of(std::span<const Round> rounds, double time_ns) {
  Breakdown all{.phases = std::ranges::min_element(rounds, {}, whole_time_of)->breakdown.phases};
  double total = 0;
  for (const Phase& phase : all.phases) total += phase.time_ns;
  for (Phase& phase : all.phases) phase.time_ns *= total > 0 ? time_ns / total : 0;
  std::vector<double> host;
  std::vector<double> clocks;
  for (const Round& round : rounds) {
    if (round.breakdown.host_ns) host.push_back(*round.breakdown.host_ns);
    if (round.breakdown.clock_mhz > 0) clocks.push_back(round.breakdown.clock_mhz);
  }
  if (!clocks.empty()) all.clock_mhz = std::round(quantile(clocks, 0.5));
  if (!host.empty()) all.host_ns = quantile(host, undisturbed);
  return all;
}

}  // namespace

double quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  const double place = share * static_cast<double>(values.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  return std::lerp(values[below], values[std::min(below + 1, values.size() - 1)],
                   place - static_cast<double>(below));
}

/// Slow calls that come at random are as often too few in a run as too many.
double typical_of(const std::vector<double>& times, bool periodic) {
  return quantile(times, periodic ? 0.5 : undisturbed);
}

double t_quantile(double degrees_of_freedom, double chance) {
  return quantile(complement(boost::math::students_t(degrees_of_freedom), chance / 2));
}

std::optional<double> half_width_of(const Timing& timing) {
  if (!timing.interval_ns) return {};
  return std::log(std::max(timing.interval_ns->high / timing.time_ns,
                           timing.time_ns / timing.interval_ns->low));
}

std::optional<double> pace_of(const Result& result) {
  if (result.device != cpu && result.pass != Pass::compile) return {};
  std::vector<double> paces;
  for (const Round& round : result.rounds) {
    if (round.pace_ns > 0 && !round.turns_only) paces.push_back(round.pace_ns);
  }
  return paces.empty() ? std::nullopt : std::optional(quantile(paces, undisturbed));
}

void allow_for_clock(std::span<Result> sweep) {
  std::vector<double> paces;
  for (const Result& result : sweep) {
    for (const Round& round : result.rounds) {
      if (round.pace_ns > 0) paces.push_back(round.pace_ns);
    }
  }
  if (paces.empty()) return;
  const Interval seen{quantile(paces, missed / 2), quantile(paces, 1 - (missed / 2))};
  for (Result& result : sweep) {
    const std::optional<double> pace = pace_of(result);
    if (!pace || !result.timing || !result.timing->interval_ns) continue;
    const double time_ns = result.timing->time_ns;
    auto& [low, high] = *result.timing->interval_ns;
    low = std::min(low, time_ns * seen.low / *pace);
    high = std::max(high, time_ns * seen.high / *pace);
  }
}

Timing timing_of(std::span<const Round> runs, const Settings& settings) {
  const bool periodic = is_periodic(runs);
  Timing timing;
  std::vector<double> times;
  std::vector<double> medians;
  double elapsed = 0;
  double iterations = 0;
  for (const Round& run : runs) {
    times.push_back(time_of(run, periodic));
    medians.push_back(run.median_ns);
    elapsed += run.elapsed_ns;
    iterations += static_cast<double>(run.iterations);
    timing.consecutive_calls = std::max(timing.consecutive_calls, run.iterations);
  }
  const std::vector<bool> slow = slow_rounds(runs);
  const auto [time_ns, half_width] = slow.empty()
                                         ? estimate_of(times, periodic)
                                         : estimate_of_modes(times, slow, periodic, timing.modes);
  timing.time_ns = time_ns;
  timing.mean_ns = elapsed / iterations;
  timing.median_ns = quantile(medians, 0.5);
  timing.breakdown = breakdown_of(runs, time_ns);
  if (runs.size() < 2 || time_ns <= 0) return timing;

  std::vector<double> agreeing;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (std::abs((times[i] / time_ns) - 1) <= settings.precision) agreeing.push_back(runs[i].at_s);
  }
  timing.significant = slow.empty() && agreeing.size() >= std::min<std::size_t>(3, runs.size()) &&
                       agreeing.back() - agreeing.front() >= settings.spread.count() / 3;
  timing.interval_ns = {time_ns / std::exp(half_width), time_ns * std::exp(half_width)};
  return timing;
}

}  // namespace opbench::engine
