#include "engine/compare/change.hpp"

#include <algorithm>
#include <cmath>

#include "engine/compare/limit.hpp"
#include "engine/measure/runs.hpp"
#include "engine/measure/statistics.hpp"

namespace opbench::engine {
namespace {

/// With fewer rounds than this on a side, the times' own intervals say more than the rounds do.
constexpr std::size_t enough_rounds = 8;
constexpr std::size_t fewest_calm_rounds = 6;
constexpr std::size_t most_calm_rounds = 128;
/// A round is calm if its crowding is within this of the least that is usual.
constexpr double calm = 1.015;
/// A neighbour stays for minutes, so more rounds don't narrow the interval: it always spans the
/// ratios of this share of the pairs of rounds, on either side of their median.
constexpr double spanned = 0.2;

std::vector<Round> sound_runs(const Result& result) {
  std::vector<Round> runs = runs_of(result.rounds);
  std::erase_if(runs, [](const Round& run) {
    return !(run.best_ns > 0 && run.elapsed_ns > 0 && run.iterations > 0);
  });
  return runs;
}

/// The logarithms of the calm runs' times, over the entry's own time and at its own pace.
std::vector<double> calm_excesses(const Result& result, std::vector<Round> runs, double crowded) {
  const bool whole = result.flags.contains(flag::periodic);
  std::vector<double> excesses(runs.size());
  std::ranges::transform(runs, excesses.begin(), [&](auto& run) { return time_of(run, whole); });
  const double time = typical_of(excesses, whole);
  const std::optional<double> pace = pace_of(result);

  excesses.clear();
  if (pace) std::ranges::stable_sort(runs, {}, &Round::crowding);
  for (const Round& run : runs) {
    if (excesses.size() == most_calm_rounds) break;
    if (pace && run.crowding > crowded && excesses.size() >= fewest_calm_rounds) break;
    const double clock = pace && run.pace_ns > 0 ? run.pace_ns / *pace : 1;
    excesses.push_back(std::log(time_of(run, whole) / time / clock));
  }
  return excesses;
}

/// How the ratio of each pair of rounds departs from the ratio of the times, as logarithms. Empty
/// if there are too few rounds, or rounds of two speeds.
std::vector<double> departures(const Result& was, const Result& now) {
  std::vector<Round> before = sound_runs(was);
  std::vector<Round> after = sound_runs(now);
  if (std::min(before.size(), after.size()) < enough_rounds) return {};
  if (was.flags.contains(flag::bimodal) || now.flags.contains(flag::bimodal)) return {};
  std::vector<double> crowdings;
  for (const auto* runs : {&before, &after}) {
    for (const Round& run : *runs) {
      if (run.crowding > 0) crowdings.push_back(run.crowding);
    }
  }
  const double crowded = crowdings.empty() ? 0 : calm * quantile(crowdings, undisturbed);
  const std::vector<double> earlier = calm_excesses(was, std::move(before), crowded);
  std::vector<double> all;
  for (const double later : calm_excesses(now, std::move(after), crowded)) {
    for (const double excess : earlier) all.push_back(later - excess);
  }
  return all;
}

/// The crowding of the rounds that count when few are calm. Nothing if none is stored.
std::optional<double> least_crowding(const Result& result) {
  std::vector<double> all;
  for (const Round& run : sound_runs(result)) {
    if (run.crowding > 0) all.push_back(run.crowding);
  }
  if (all.empty() || !pace_of(result)) return {};
  std::ranges::sort(all);
  return all[std::min(all.size(), fewest_calm_rounds) / 2];
}

/// What a neighbour that stayed for nearly all of one sweep may have added to the change. Sharing a
/// core can halve a kernel's speed. One that shares only a cache goes unseen: the limit's loops
/// would show it, but allowing for what they lose hides true slowdowns and clears no night.
double crowding_doubt(const Result& was, const Result& now) {
  const std::optional<double> before = least_crowding(was);
  const std::optional<double> after = least_crowding(now);
  if (!before || !after) return 0;
  const double change = std::log(*after / *before);
  const double beyond_calm = std::max(std::abs(change) - std::log(calm), 0.0);
  return std::copysign(std::min(2 * beyond_calm, std::log(2.0)), change);
}

/// Where the true change lies, from the quotient of the times, as logarithms.
std::optional<Interval> error_of(const Result& was, const Result& now) {
  if (const std::vector<double> pairs = departures(was, now); !pairs.empty()) {
    const double doubt = crowding_doubt(was, now);
    return Interval{quantile(pairs, 0.5 - spanned) - std::max(doubt, 0.0),
                    quantile(pairs, 0.5 + spanned) - std::min(doubt, 0.0)};
  }
  const std::optional<double> before = half_width_of(was.timing.value());
  const std::optional<double> after = half_width_of(now.timing.value());
  if (!before || !after) return {};
  const double half_width = std::hypot(*before, *after);
  return Interval{-half_width, half_width};
}

double quotient(const Result& was, const Result& now) {
  // A time below the clock's resolution reads as zero.
  const auto time = [](const Result& r) { return std::max(1e-3, r.timing.value().time_ns); };
  return std::log(time(now) / time(was));
}

std::optional<double> clock_change(const Result& was, const Result& now) {
  const std::optional<double> before = pace_of(was);
  const std::optional<double> after = pace_of(now);
  return before && after ? std::optional(std::log(*after / *before)) : std::nullopt;
}

Verdict verdict_of(double ratio, const Interval& interval, double max_slowdown) {
  if (interval.low > 1) return Verdict::slower;
  if (interval.high < 1) return Verdict::faster;
  const double near = 1 + std::max(max_slowdown, 0.01);
  const bool is_near = ratio <= near && ratio >= 1 / near && interval.high <= near * near;
  return is_near ? Verdict::same : Verdict::inconclusive;
}

}  // namespace

Contrast contrast_of(const Result& was, const Result& now) {
  return {{quotient(was, now), clock_change(was, now)}, error_of(was, now)};
}

Change change_of(const Contrast& contrast, const Conditions& conditions, double max_slowdown) {
  const auto& [reading, error] = contrast;
  const double own = reading.quotient - reading.machines_part(conditions.unfollowed);
  Change change{.to = "", .ratio = std::exp(own), .trips = true};
  if (!error) return change;

  // A kernel that waits for memory does not follow the clock, so the plain quotient is inside too.
  const double margin = conditions.scatter;
  const double doubt = reading.clock ? 0 : conditions.unexplained;
  const double low =
      std::min({own + error->low - margin, own - (margin / 2), reading.quotient - (margin / 2)});
  const double high =
      std::max({own + error->high + margin, own + (margin / 2), reading.quotient + (margin / 2)});
  change.interval = {std::exp(low - std::max(doubt, 0.0)), std::exp(high - std::min(doubt, 0.0))};
  change.verdict = verdict_of(*change.ratio, *change.interval, max_slowdown);
  change.trips = standing_of(ratio_in(change), max_slowdown) != Standing::within;
  return change;
}

}  // namespace opbench::engine
