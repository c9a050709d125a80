#include "engine/measure/ratios.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "engine/measure/runs.hpp"
#include "engine/measure/statistics.hpp"

namespace opbench::engine {
namespace {

/// The chance that a whole sweep of identical kernels calls any of them different.
constexpr double false_alarm = 0.01;
constexpr double looks = 5;

double chance_for_each(std::size_t comparisons) {
  return false_alarm / looks / static_cast<double>(comparisons);
}

/// A trimmed mean with Yuen's standard error: a few spoilt rounds move neither.
struct TrimmedMean {
  explicit TrimmedMean(std::vector<double> values) {
    std::ranges::sort(values);
    // Where a fresh worker's addresses fall can cost it several percent. Most rounds escape that,
    // so the middle ones say most, once there are enough of them.
    const std::size_t cut = values.size() / (values.size() > 2 * first_look ? 3 : 5);
    const auto kept = static_cast<double>(values.size() - (2 * cut));
    centre = std::accumulate(values.begin() + cut, values.end() - cut, 0.0) / kept;
    degrees_of_freedom = kept - 1;
    const double low = values[cut];
    const double high = values[values.size() - 1 - cut];
    for (double& x : values) x = std::clamp(x, low, high);
    const double mean =
        std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
    double squares = 0;
    for (const double x : values) squares += (x - mean) * (x - mean);
    error = degrees_of_freedom > 0 ? std::sqrt(squares / (kept * degrees_of_freedom)) : NAN;
  }

  /// Half of the interval that misses the truth with this chance.
  double margin(double chance) const { return error * t_quantile(degrees_of_freedom, chance); }

  double centre;
  double degrees_of_freedom;
  double error;
};

/// Whether these logarithms are reliably off zero, by enough to matter.
bool is_biased(std::vector<double> gaps) {
  constexpr double least_gap = 0.005;
  if (gaps.size() < 3) return false;
  const TrimmedMean gap(std::move(gaps));
  return std::abs(gap.centre) > std::max(least_gap, gap.margin(0.01));
}

/// The logarithm of `ratio(a, b)` for each round in which both made a run.
template <class Ratio>
std::vector<double> by_run(std::span<const Round> a, std::span<const Round> b, Ratio ratio) {
  std::vector<double> logs;
  const std::size_t first = std::max(periodic_from(a).value_or(0), periodic_from(b).value_or(0));
  for (std::size_t i = first; i < std::min(a.size(), b.size()); ++i) {
    const double log = std::log(ratio(a[i], b[i]));
    if (!a[i].turns_only && std::isfinite(log)) logs.push_back(log);
  }
  return logs;
}

void judge(Ratio& ratio, Interval interval, const Settings& settings) {
  const auto [low, high] = ratio.interval.emplace(interval);
  ratio.verdict = Verdict::inconclusive;
  if (low > 1 && ratio.value > 1 + least_difference(settings.precision)) {
    ratio.verdict = Verdict::slower;
  } else if (high < 1 && ratio.value < 1 - least_difference(settings.precision)) {
    ratio.verdict = Verdict::faster;
  } else if (low >= 1 - settings.precision && high <= 1 + settings.precision) {
    ratio.verdict = Verdict::same;
  }
}

void judge(Ratio& ratio, double margin, const Settings& settings) {
  const double factor = std::exp(std::min(margin, 20.0));
  judge(ratio, {ratio.value / factor, ratio.value * factor}, settings);
}

Comparison comparison_of(const std::vector<double>& logs, const std::string& to,
                         std::size_t comparisons, const Settings& settings) {
  if (logs.empty()) return {{.to = to}};
  const TrimmedMean mean(logs);
  Comparison comparison{{.to = to, .value = std::exp(mean.centre)}};
  if (mean.degrees_of_freedom < 1) return comparison;

  judge(comparison.ratio, mean.margin(chance_for_each(comparisons)), settings);
  const double size = std::abs(mean.centre);
  const double wanted = std::max(settings.precision / 2, size / 20);
  comparison.decided =
      comparison.ratio.verdict != Verdict::inconclusive && mean.margin(0.1) <= wanted;
  const double decisive = std::max(size, settings.precision - size);
  const double excess = std::max(t_quantile(last_look, 0.1) / wanted,
                                 t_quantile(last_look, chance_for_each(comparisons)) / decisive);
  comparison.rounds_to_decide = static_cast<double>(logs.size()) * std::pow(excess * mean.error, 2);
  return comparison;
}

}  // namespace

Comparison compare_turns(std::span<const Round> rounds, const std::string& to,
                         std::size_t comparisons, const Settings& settings) {
  std::vector<double> medians;
  std::vector<double> sums;
  std::vector<double> gaps;
  for (const Round& round : rounds) {
    if (!round.pairing || round.pairing->to != to) continue;
    medians.push_back(std::log(round.pairing->median_ratio));
    sums.push_back(std::log(round.pairing->summed_ratio));
    gaps.push_back(sums.back() - medians.back());
  }
  // The median of the turns' ratios hides a kernel's occasional slow calls; their sum does not.
  const bool by_sums = is_biased(std::move(gaps));
  return comparison_of(by_sums ? sums : medians, to, comparisons, settings);
}

bool differ_in_skew(std::span<const Round> a, std::span<const Round> b) {
  const auto skew = [](const Round& run) { return std::max(run.best_ns / run.median_ns, 1.0); };
  return is_biased(by_run(a, b, [&](auto& x, auto& y) { return skew(x) / skew(y); }));
}

Comparison compare_runs(const Result& result, const Result& first, std::size_t comparisons,
                        const Settings& settings) {
  const auto ratio = [](auto& a, auto& b) { return whole_time_of(a) / whole_time_of(b); };
  return comparison_of(by_run(result.rounds, first.rounds, ratio), first.backend, comparisons,
                       settings);
}

/// Few cases have two speeds, so the chance is not shared among the whole sweep.
Comparison compare_times(const Result& result, const Result& first, const Settings& settings) {
  const Timing& own = result.timing.value();
  const Timing& other = first.timing.value();
  Comparison comparison{{.to = first.backend, .value = own.time_ns / other.time_ns}, true};
  if (!own.interval_ns || !other.interval_ns) return comparison;
  const auto degrees_of_freedom = static_cast<double>(result.rounds.size() - 1);
  // A rerun differs by two errors, and the truth by one.
  const double error = std::hypot(half_width_of(own).value(), half_width_of(other).value()) /
                       std::sqrt(2) / t_quantile(degrees_of_freedom, 0.1);
  judge(comparison.ratio, error * t_quantile(degrees_of_freedom, chance_for_each(1)), settings);
  return comparison;
}

void allow_for_luck(Ratio& ratio, std::span<const Round> rounds, const Settings& settings) {
  constexpr std::size_t fewest_workers = 3;
  std::vector<std::vector<double>> by_worker;
  std::vector<double> all;
  for (const Round& round : rounds) {
    if (!round.pairing || round.pairing->to != ratio.to) continue;
    if (by_worker.empty() || !round.pairing->same_worker) by_worker.emplace_back();
    by_worker.back().push_back(all.emplace_back(round.pairing->median_ratio));
  }
  if (all.empty() || !ratio.interval || !may_be_luck(ratio) ||
      4 * by_worker.size() > 3 * all.size())
    return;
  Interval interval = *ratio.interval;
  const auto hold = [&](double value) {
    interval = {std::min(interval.low, value), std::max(interval.high, value)};
  };
  std::vector<double> medians;
  medians.reserve(by_worker.size());
  for (const auto& own : by_worker) medians.push_back(quantile(own, 0.5));
  std::ranges::sort(medians);
  // Trimmed as rounds are, or one disturbed worker would clear any slowdown.
  const std::size_t cut = medians.size() / 5;
  for (const double end : {medians[cut], medians[medians.size() - 1 - cut]})
    hold(ratio.value * end / quantile(all, 0.5));
  if (by_worker.size() < fewest_workers) hold(1);
  judge(ratio, interval, settings);
}

bool is_look(std::size_t rounds) { return rounds >= first_look && std::has_single_bit(rounds); }

}  // namespace opbench::engine
