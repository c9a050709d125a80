#include "engine/history/tracker.hpp"

#include <algorithm>
#include <cmath>

#include "engine/compare/limit.hpp"
#include "engine/measure/statistics.hpp"

namespace opbench::engine {
namespace {

/// A level takes in sweeps until it is known to this share of the limit, and then stands.
constexpr double level_precision = 0.1;
/// A departure of so few sweeps is an outlier, and a gain must last longer to count.
constexpr std::size_t brief = 3;
/// How many of the latest sweeps may show the noise, a change or a return.
constexpr std::size_t memory = 48;
/// In standard deviations: what is still on the level, and what noise does not explain.
constexpr double near_level = 2.5;
constexpr double far_out = 6;

/// The standard deviation that a sweep's own interval suggests.
double stated_sigma(const Measurement& m) {
  constexpr double nine_in_ten = 1.645;
  constexpr double unknown = 0.02;
  return m.high_ns > 0 ? std::clamp(std::log(double{m.high_ns} / m.time_ns) / nine_in_ten, 0.0, 1.0)
                       : unknown;
}

/// The standard error of the mean of so many sweeps.
double error_of(double sigma, std::size_t count) {
  return sigma / std::sqrt(static_cast<double>(count));
}

}  // namespace

// ---- What the sweeps show ----

std::optional<Reading> Tracker::reading_of(const Measurement& m) const {
  if (samples_.empty()) return {};
  const Level& level = levels_[level_];
  Reading reading{std::log(double{m.time_ns}) - level.time};
  if (level.pace && m.pace_ns > 0) reading.clock = std::log(double{m.pace_ns}) - *level.pace;
  return reading;
}

std::vector<double> Tracker::deviations_before(std::size_t end, double sign) const {
  std::vector<double> all;
  all.reserve(end);
  for (const Sample& sample : std::span(samples_).first(end)) {
    if (!sample.climbing) all.push_back(sign * (deviation(sample) - sample.common));
  }
  return all;
}

/// Of the sweeps before the latest, which so cannot excuse itself.
Noise Tracker::noise(bool apart) const {
  const std::size_t end = std::max<std::size_t>(samples_.size() - 1, 1);
  std::vector<double> deviations;
  std::vector<double> stated;
  for (const Sample& sample : std::span(samples_).first(end).last(std::min(end, memory))) {
    if (!sample.climbing) deviations.push_back(deviation(sample) - (apart ? sample.common : 0));
    stated.push_back(stated_sigma(*sample.measured));
  }
  return noise_of(deviations, lower_median(std::move(stated)));
}

/// A kernel that waits for memory does not follow the clock, so its plain time must have moved too.
double Tracker::departure(std::size_t count, double sign) const {
  if (samples_.size() - fresh_ < count) return 0;
  const Level& level = levels_[level_];
  // One that does follow it may have been on its level at another time.
  const double lately = level.calm.empty() ? level.time : quantile(level.calm, 0.5);
  const double usual = std::min(sign * level.time, sign * lately);
  std::vector<double> owns;
  std::vector<double> plains;
  for (const Sample& sample : std::span(samples_).last(count)) {
    owns.push_back(sign * deviation(sample));
    plains.push_back((sign * sample.time) - usual);
  }
  const double own = lower_median(std::move(owns));
  const double plain = lower_median(std::move(plains));
  return plain > limit_ / 2 ? own : std::min(own, plain);
}

std::size_t Tracker::proof(double sign, std::size_t fewest, const Peers& peers,
                           double threshold) const {
  if (departure(1, sign) <= limit_) return 0;
  // A false gain would leave a level that the case never comes back to.
  const double errors = sign > 0 ? 1 : 3;
  const double sigma = noise().sigma;
  Noise scatter = noise(true);
  // A sweep whose own rounds disagree more than the last sweep's did proves less.
  const double unusual = stated_sigma(*samples_.back().measured) -
                         stated_sigma(*samples_[samples_.size() - 2].measured);
  scatter.sigma = std::hypot(scatter.sigma, std::max(unusual, 0.0));
  std::size_t best = 0;
  double least = INFINITY;
  for (std::size_t count = 1; count <= std::min(samples_.size() - fresh_, memory); ++count) {
    const std::size_t first = samples_.size() - count;
    least = std::min(least, sign * (deviation(samples_[first]) - samples_[first].common));
    if (least <= 0) break;
    if (count < fewest || departure(count, sign) <= limit_ + (errors * error_of(sigma, count)))
      continue;
    const double chance = chance_of(deviations_before(first, sign), count, least, scatter, peers);
    if (chance < threshold) std::tie(best, threshold) = std::pair(count, chance);
  }
  return best;
}

std::size_t Tracker::proof_of_rise(const Peers& peers, double threshold) const {
  if (rise() <= limit_) return 0;
  // A baseline's gate has given this sweep extra rounds, so it knows more of it than the history
  // does.
  const GateOutcome gate = samples_.back().measured->gate;
  const bool tripped =
      gate == GateOutcome::tripped && samples_[samples_.size() - 2].measured->gate != gate;
  const std::size_t count = proof(1, gate == GateOutcome::passed ? 2 : 1, peers, threshold);
  return count == 0 && (tripped || rise() >= std::log(inexcusable) - 1e-6) ? 1 : count;
}

/// A step is sought near the sweeps that proved it. What is not found there has built up for
/// longer.
Rise Tracker::date(std::size_t count, double sign) const {
  const double size = departure(count, sign);
  const auto fit = [&](std::size_t length) {
    const std::size_t start = samples_.size() - std::min(length, samples_.size() - fresh_ + 1);
    std::vector<double> values;
    for (const Sample& sample : std::span(samples_).subspan(start)) {
      // No outlier counts for more than the change itself.
      values.push_back(
          sample.level != level_ ? 0 : std::clamp(sign * deviation(sample), -size, 2 * size));
    }
    Rise found = best_rise(values);
    found.first += start;
    return found;
  };
  Rise found = fit(2 * (count + recent_sweeps));
  if (found.gradual || found.size < 0.75 * limit_) {
    found = fit(samples_.size());
    found.gradual = found.first + 1 < samples_.size();
  }
  found.first = std::min(found.first, samples_.size() - (found.gradual ? count : 1));
  return found;
}

/// Of the latest sweeps that agree with the very latest, so that a fix of last night counts at
/// once.
std::size_t Tracker::first_of_present() const {
  const double tolerance = std::max(limit_, 2 * near_level * noise().sigma);
  std::size_t first = samples_.size() - 1;
  while (first > entered_ && samples_.size() - first < recent_sweeps &&
         std::abs(samples_[first - 1].own() - samples_.back().own()) <= tolerance) {
    --first;
  }
  return first;
}

double Tracker::present() const {
  std::vector<double> owns;
  for (const Sample& sample : std::span(samples_).subspan(first_of_present()))
    owns.push_back(sample.own());
  return quantile(std::move(owns), 0.5);
}

/// Each open regression reaches up to where the next began, and the last to the present.
double Tracker::size_of(std::size_t index) const {
  const double top = index + 1 < open_.size() ? levels_[open_[index + 1].from].own : present();
  return top - levels_[open_[index].from].own;
}

/// A noisy case needs several sweeps to show it. A clock that has slowed since the regression
/// opened excuses nothing, since the case may not follow it.
bool Tracker::is_back(const Open& open) const {
  const Level& from = levels_[open.from];
  double sum = 0;
  for (std::size_t count = 1; count < std::min(samples_.size() - open.opened, memory); ++count) {
    const Sample& sample = samples_[samples_.size() - count];
    const bool paced = from.pace && sample.measured->pace_ns > 0;
    const double clock = paced ? std::log(double{sample.measured->pace_ns}) - *from.pace : 0;
    sum += sample.time - std::min(clock, open.most_excused) - from.own - from.machine;
    const auto samples = static_cast<double>(count);
    if (count == 1 && sum > limit_) return false;
    if ((sum / samples) + std::min(2 * error_of(open.sigma, count), limit_) <= limit_) return true;
  }
  return false;
}

// ---- What follows from that ----

void Tracker::measure(Level& level) const {
  std::vector<double> times;
  std::vector<double> owns;
  std::vector<double> paces;
  std::vector<double> machines;
  for (const std::size_t index : level.samples) {
    const Sample& sample = samples_[index];
    times.push_back(sample.time);
    owns.push_back(sample.own());
    if (!(sample.measured->pace_ns > 0)) continue;
    paces.push_back(std::log(double{sample.measured->pace_ns}));
    machines.push_back(sample.machine);
  }
  level.time = quantile(times, 0.5);
  level.own = quantile(owns, 0.5);
  level.machine = paces.empty() ? samples_[level.samples[0]].machine : quantile(machines, 0.5);
  if (!paces.empty()) level.pace = quantile(paces, 0.5);
}

void Tracker::start_level(std::size_t first) {
  level_ = levels_.size();
  entered_ = first;
  fresh_ = samples_.size();
  Level& level = levels_.emplace_back();
  for (std::size_t index = first; index < samples_.size(); ++index) {
    samples_[index].level = level_;
    level.samples.push_back(index);
  }
  measure(level);
}

void Tracker::add(const Measurement& m, double unfollowed) {
  const std::optional<Reading> reading = reading_of(m);
  const double machine = reading ? levels_[level_].machine + reading->machines_part(unfollowed) : 0;
  samples_.push_back({&m, std::log(double{m.time_ns}), machine, level_});
  if (!reading) return start_level(0);
  if (Level& level = levels_[level_]; !level.pace && m.pace_ns > 0) {
    level.pace = std::log(double{m.pace_ns});
  }
  const auto back = std::ranges::find_if(open_, [&](const Open& open) { return is_back(open); });
  if (back != open_.end()) close_from(back - open_.begin());
}

std::size_t Tracker::add_change(const Rise& found, double size, ChangePoint::State state) {
  const Level& level = levels_[level_];
  const std::uint32_t began = samples_[found.first].measured->sweep;
  changes_.push_back({.began = began,
                      .ended = found.gradual ? samples_.back().measured->sweep : began,
                      .ratio = std::exp(size),
                      .from_ns = std::exp(level.own + level.machine),
                      .state = state});
  return changes_.size() - 1;
}

void Tracker::close_from(std::size_t index) {
  const Open lowest = open_[index];
  const std::size_t latest = samples_.size() - 1;
  for (const Open& open : std::span(open_).subspan(index)) {
    changes_[open.change].state = ChangePoint::State::fixed;
  }
  open_.resize(index);
  add_change({latest}, levels_[lowest.from].own - levels_[level_].own, ChangePoint::State::faster);
  level_ = lowest.from;
  entered_ = latest;
  fresh_ = samples_.size();
  // A brief regression was an outlier, unless it is the sweep that closed it which is odd.
  const bool outlying =
      latest - lowest.first <= brief && samples_.back().own() > levels_[level_].own - limit_;
  const std::size_t first = outlying ? lowest.first : latest;
  for (Sample& sample : std::span(samples_).subspan(first)) sample.level = level_;
}

void Tracker::begin_regression(const Rise& found, std::size_t count) {
  const std::size_t first = found.gradual ? samples_.size() - count : found.first;
  // Until it is accepted or fixed, a regression takes in what creeps up on top of it.
  if (!found.gradual || open_.empty()) {
    open_.push_back(
        {.change = add_change(found, departure(count, 1), ChangePoint::State::open),
         .from = level_,
         .first = found.first,
         .opened = samples_.size() - 1,
         .sigma = noise().sigma,
         .most_excused = std::max(samples_.back().machine - levels_[level_].machine, 0.0)});
  }
  for (std::size_t index = found.first; index < first; ++index) samples_[index].climbing = true;
  start_level(first);
}

void Tracker::open(std::size_t count) { begin_regression(date(count, 1), count); }

void Tracker::open_step(std::size_t count) {
  count = std::min(count, samples_.size() - fresh_);
  begin_regression({samples_.size() - count}, count);
}

void Tracker::note_outlier() {
  for (std::size_t index = samples_.size() - 1; index-- > 0;) {
    const double size = deviation(samples_[index]);
    if (size <= limit_) return;
    if (size > outlier_.value_or(Outlier()).size && size > far_out * noise(true).sigma) {
      outlier_ = {size, samples_[index].measured->sweep};
    }
  }
}

void Tracker::resolve(const Peers& peers, double threshold) {
  if (const std::size_t count = proof(-1, brief + 1, peers, threshold)) {
    const Rise found = date(count, -1);
    add_change(found, -departure(count, -1), ChangePoint::State::faster);
    return start_level(found.gradual ? samples_.size() - count : found.first);
  }
  const double off = deviation(samples_.back());
  if (off <= limit_) note_outlier();
  Level& level = levels_[level_];
  if (std::abs(off) <= limit_ / 2) {
    if (level.calm.size() == recent_sweeps) level.calm.erase(level.calm.begin());
    level.calm.push_back(samples_.back().time);
  }
  if (level.stands || fresh_ == samples_.size()) return;
  const double sigma = noise().sigma;
  const double wanted = std::pow(sigma / (level_precision * limit_), 2);
  const std::size_t count = level.samples.size();
  level.stands =
      count >= memory || (count >= recent_sweeps && static_cast<double>(count) >= wanted);
  if (!level.stands && off <= std::min(limit_, near_level * sigma)) {
    level.samples.push_back(samples_.size() - 1);
    measure(level);
  }
}

void Tracker::raise(Open& open, double credit) {
  Level raised = levels_[open.from];
  raised.time += credit;
  raised.own += credit;
  raised.stands = true;
  raised.calm.clear();
  open.from = levels_.size();
  levels_.push_back(std::move(raised));
}

/// Another limit, or an earlier opbench, may have dated the regression otherwise, or seen one where
/// there are now several. So the accepted ratio is spent on the nearest, for as long as it lasts.
void Tracker::accept(const Acceptance& accepted) {
  if (samples_.empty()) return;
  std::size_t first = first_of_present();
  bool moves = open_.empty();
  while (moves && first + 1 < samples_.size() && samples_[first].measured->sweep < accepted.began)
    ++first;
  double credit = std::log(accepted.ratio);
  for (bool nearest = true; !open_.empty(); nearest = false) {
    const auto open = std::ranges::min_element(open_, {}, [&](const Open& one) {
      return std::abs(static_cast<double>(changes_[one.change].began) - accepted.began);
    });
    const auto index = static_cast<std::size_t>(open - open_.begin());
    const double size = size_of(index);
    const bool whole = size - credit <= limit_;
    if (!nearest && (!whole || credit < level_precision * limit_)) break;
    for (Open& one : std::span(open_).first(index + 1)) raise(one, whole ? size : credit);
    if (!whole) {
      open->accepted += credit;
      break;
    }
    changes_[open->change].state = ChangePoint::State::accepted;
    changes_[open->change].ratio = std::exp(size);
    open_.erase(open);
    moves |= index == open_.size();
    credit -= size;
  }
  if (moves) start_level(first);
}

Series Tracker::series_of(const Record& record) const {
  Series series{.changes = changes_};
  auto sample = samples_.begin();
  float level_ns = NAN;
  for (const Measurement& m : record.measurements) {
    float adjusted_ns = NAN;
    if (sample != samples_.end() && sample->measured == &m) {
      const Level& level = levels_[sample->level];
      level_ns = static_cast<float>(std::exp(level.own + level.machine));
      adjusted_ns = static_cast<float>(std::exp((sample++)->own() + level.machine));
    }
    series.levels_ns.push_back(level_ns);
    series.adjusted_ns.push_back(adjusted_ns);
  }
  if (samples_.size() > brief) series.noise = noise().sigma;
  const std::uint32_t latest = record.measurements.back().sweep;
  for (std::size_t index = 0; index < open_.size(); ++index) {
    ChangePoint& change = series.changes[open_[index].change];
    change.ratio = std::exp(size_of(index));
    series.open.push_back(
        {.kind = change.is_drift() ? Regression::Kind::drift : Regression::Kind::step,
         .began = change.began,
         .ratio = change.ratio,
         .from_ns = change.from_ns * std::exp(open_[index].accepted),
         .to_accept = {change.began, latest, change.ratio}});
  }
  if (!samples_.empty() && open_.empty() && std::max(rise(), departure(1, -1)) > limit_ / 2) {
    series.unproven = {samples_.back().measured->sweep, latest, std::exp(latest_deviation())};
  }
  return series;
}

}  // namespace opbench::engine
