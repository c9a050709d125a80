#include "engine/history/tracker.hpp"

#include <algorithm>
#include <cmath>

#include "engine/compare/limit.hpp"
#include "engine/measure/statistics.hpp"

namespace opbench::engine {
namespace {

/// A level takes in runs until it is known to this share of the limit, and then stands.
constexpr double level_precision = 0.1;
/// A departure of so few runs is an outlier, and a gain must last longer to count.
constexpr std::size_t brief = 3;
/// How many of the latest runs may show the noise, a change or a return.
constexpr std::size_t memory = 48;
/// In standard deviations: what is still on the level, and what noise does not explain.
constexpr double near_level = 2.5;
constexpr double far_out = 6;

/// The standard deviation that a run's own interval suggests.
double stated_sigma(const Measurement& m) {
  constexpr double nine_in_ten = 1.645;
  constexpr double unknown = 0.02;
  return m.high_ns > 0 ? std::clamp(std::log(double{m.high_ns} / m.time_ns) / nine_in_ten, 0.0, 1.0)
                       : unknown;
}

/// The standard error of the mean of so many runs.
double error_of(double sigma, std::size_t count) {
  return sigma / std::sqrt(static_cast<double>(count));
}

double lower_median(std::vector<double> values) {
  const auto middle = values.begin() + ((std::ssize(values) - 1) / 2);
  std::ranges::nth_element(values, middle);
  return *middle;
}

}  // namespace

// ---- What the runs show ----

std::optional<Reading> Tracker::reading_of(const Measurement& m) const {
  if (runs_.empty()) return {};
  const Level& level = levels_[level_];
  Reading reading{std::log(double{m.time_ns}) - level.time};
  if (level.pace && m.pace_ns > 0) reading.clock = std::log(double{m.pace_ns}) - *level.pace;
  return reading;
}

std::vector<double> Tracker::deviations_before(std::size_t end, double sign) const {
  std::vector<double> all;
  all.reserve(end);
  for (const Run& run : std::span(runs_).first(end)) {
    if (!run.climbing) all.push_back(sign * (deviation(run) - run.common));
  }
  return all;
}

/// Of the runs before the latest, which so cannot excuse itself.
Noise Tracker::noise(bool apart) const {
  const std::size_t end = std::max<std::size_t>(runs_.size() - 1, 1);
  std::vector<double> deviations;
  std::vector<double> stated;
  for (const Run& run : std::span(runs_).first(end).last(std::min(end, memory))) {
    if (!run.climbing) deviations.push_back(deviation(run) - (apart ? run.common : 0));
    stated.push_back(stated_sigma(*run.measured));
  }
  return noise_of(deviations, lower_median(std::move(stated)));
}

/// A kernel that waits for memory does not follow the clock, so its plain time must have moved too.
double Tracker::departure(std::size_t count, double sign) const {
  if (runs_.size() - fresh_ < count) return 0;
  const Level& level = levels_[level_];
  // One that does follow it may have been on its level at another time.
  const double lately = level.calm.empty() ? level.time : quantile(level.calm, 0.5);
  const double usual = std::min(sign * level.time, sign * lately);
  std::vector<double> owns;
  std::vector<double> plains;
  for (const Run& run : std::span(runs_).last(count)) {
    owns.push_back(sign * deviation(run));
    plains.push_back((sign * run.time) - usual);
  }
  const double own = lower_median(std::move(owns));
  const double plain = lower_median(std::move(plains));
  return plain > limit_ / 2 ? own : std::min(own, plain);
}

std::size_t Tracker::proof(double sign, std::size_t fewest, const Peers& peers, double bar) const {
  if (departure(1, sign) <= limit_) return 0;
  // A false gain would leave a level that the case never comes back to.
  const double errors = sign > 0 ? 1 : 3;
  const double sigma = noise().sigma;
  Noise scatter = noise(true);
  // A run whose own rounds disagree more than the last run's did proves less.
  const double unusual =
      stated_sigma(*runs_.back().measured) - stated_sigma(*runs_[runs_.size() - 2].measured);
  scatter.sigma = std::hypot(scatter.sigma, std::max(unusual, 0.0));
  std::size_t best = 0;
  double least = INFINITY;
  for (std::size_t count = 1; count <= std::min(runs_.size() - fresh_, memory); ++count) {
    const std::size_t first = runs_.size() - count;
    least = std::min(least, sign * (deviation(runs_[first]) - runs_[first].common));
    if (least <= 0) break;
    if (count < fewest || departure(count, sign) <= limit_ + (errors * error_of(sigma, count)))
      continue;
    const double chance = chance_of(deviations_before(first, sign), count, least, scatter, peers);
    if (chance < bar) std::tie(best, bar) = std::pair(count, chance);
  }
  return best;
}

std::size_t Tracker::proof_of_rise(const Peers& peers, double bar) const {
  if (rise() <= limit_) return 0;
  // A baseline's gate has given this run extra rounds, so it knows more of it than the history
  // does.
  const Gate gate = runs_.back().measured->gate;
  const bool tripped = gate == Gate::tripped && runs_[runs_.size() - 2].measured->gate != gate;
  const std::size_t count = proof(1, gate == Gate::passed ? 2 : 1, peers, bar);
  return count == 0 && (tripped || rise() >= std::log(inexcusable) - 1e-6) ? 1 : count;
}

/// A step is sought near the runs that proved it. What is not found there has built up for longer.
ChangePoint Tracker::date(std::size_t count, double sign) const {
  const double size = departure(count, sign);
  const auto fit = [&](std::size_t length) {
    const std::size_t start = runs_.size() - std::min(length, runs_.size() - fresh_ + 1);
    std::vector<double> values;
    for (const Run& run : std::span(runs_).subspan(start)) {
      // No outlier counts for more than the change itself.
      values.push_back(run.level != level_ ? 0
                                           : std::clamp(sign * deviation(run), -size, 2 * size));
    }
    ChangePoint change = best_rise(values);
    change.first += start;
    return change;
  };
  ChangePoint change = fit(2 * (count + recent_runs));
  if (change.gradual || change.size < 0.75 * limit_) {
    change = fit(runs_.size());
    change.gradual = change.first + 1 < runs_.size();
  }
  change.first = std::min(change.first, runs_.size() - (change.gradual ? count : 1));
  return change;
}

/// Of the latest runs that agree with the very latest, so that a fix of last night counts at once.
std::size_t Tracker::first_of_present() const {
  const double reach = std::max(limit_, 2 * near_level * noise().sigma);
  std::size_t first = runs_.size() - 1;
  while (first > entered_ && runs_.size() - first < recent_runs &&
         std::abs(runs_[first - 1].own() - runs_.back().own()) <= reach) {
    --first;
  }
  return first;
}

double Tracker::present() const {
  std::vector<double> owns;
  for (const Run& run : std::span(runs_).subspan(first_of_present())) owns.push_back(run.own());
  return quantile(std::move(owns), 0.5);
}

/// Each open regression reaches up to where the next began, and the last to the present.
double Tracker::size_of(std::size_t index) const {
  const double top = index + 1 < open_.size() ? levels_[open_[index + 1].from].own : present();
  return top - levels_[open_[index].from].own;
}

/// A noisy case needs several runs to show it. A clock that has slowed since the regression opened
/// excuses nothing, since the case may not follow it.
bool Tracker::is_back(const Open& open) const {
  const Level& from = levels_[open.from];
  double sum = 0;
  for (std::size_t count = 1; count < std::min(runs_.size() - open.opened, memory); ++count) {
    const Run& run = runs_[runs_.size() - count];
    const bool paced = from.pace && run.measured->pace_ns > 0;
    const double clock = paced ? std::log(double{run.measured->pace_ns}) - *from.pace : 0;
    sum += run.time - std::min(clock, open.most_excused) - from.own - from.machine;
    const auto runs = static_cast<double>(count);
    if (count == 1 && sum > limit_) return false;
    if ((sum / runs) + std::min(2 * error_of(open.sigma, count), limit_) <= limit_) return true;
  }
  return false;
}

// ---- What follows from that ----

void Tracker::measure(Level& level) const {
  std::vector<double> times;
  std::vector<double> owns;
  std::vector<double> paces;
  std::vector<double> machines;
  for (const std::size_t index : level.runs) {
    const Run& run = runs_[index];
    times.push_back(run.time);
    owns.push_back(run.own());
    if (!(run.measured->pace_ns > 0)) continue;
    paces.push_back(std::log(double{run.measured->pace_ns}));
    machines.push_back(run.machine);
  }
  level.time = quantile(times, 0.5);
  level.own = quantile(owns, 0.5);
  level.machine = paces.empty() ? runs_[level.runs[0]].machine : quantile(machines, 0.5);
  if (!paces.empty()) level.pace = quantile(paces, 0.5);
}

void Tracker::start_level(std::size_t first) {
  level_ = levels_.size();
  entered_ = first;
  fresh_ = runs_.size();
  Level& level = levels_.emplace_back();
  for (std::size_t index = first; index < runs_.size(); ++index) {
    runs_[index].level = level_;
    level.runs.push_back(index);
  }
  measure(level);
}

void Tracker::add(const Measurement& m, double unfollowed) {
  const std::optional<Reading> reading = reading_of(m);
  const double machine = reading ? levels_[level_].machine + reading->machines_part(unfollowed) : 0;
  runs_.push_back({&m, std::log(double{m.time_ns}), machine, level_});
  if (!reading) return start_level(0);
  if (Level& level = levels_[level_]; !level.pace && m.pace_ns > 0) {
    level.pace = std::log(double{m.pace_ns});
  }
  const auto back = std::ranges::find_if(open_, [&](const Open& open) { return is_back(open); });
  if (back != open_.end()) close_from(back - open_.begin());
}

std::size_t Tracker::add_turn(const ChangePoint& change, double size, Turn::State state) {
  const Level& level = levels_[level_];
  const std::uint32_t began = runs_[change.first].measured->run;
  turns_.push_back({.began = began,
                    .ended = change.gradual ? runs_.back().measured->run : began,
                    .ratio = std::exp(size),
                    .from_ns = std::exp(level.own + level.machine),
                    .state = state});
  return turns_.size() - 1;
}

void Tracker::close_from(std::size_t index) {
  const Open lowest = open_[index];
  const std::size_t latest = runs_.size() - 1;
  for (const Open& open : std::span(open_).subspan(index)) {
    turns_[open.turn].state = Turn::State::fixed;
  }
  open_.resize(index);
  add_turn({latest}, levels_[lowest.from].own - levels_[level_].own, Turn::State::faster);
  level_ = lowest.from;
  entered_ = latest;
  fresh_ = runs_.size();
  // A brief regression was an outlier, unless it is the run that closed it which is odd.
  const bool outlying =
      latest - lowest.first <= brief && runs_.back().own() > levels_[level_].own - limit_;
  const std::size_t first = outlying ? lowest.first : latest;
  for (Run& run : std::span(runs_).subspan(first)) run.level = level_;
}

void Tracker::begin_regression(const ChangePoint& change, std::size_t count) {
  const std::size_t first = change.gradual ? runs_.size() - count : change.first;
  // Until it is accepted or fixed, a regression takes in what creeps up on top of it.
  if (!change.gradual || open_.empty()) {
    open_.push_back(
        {.turn = add_turn(change, departure(count, 1), Turn::State::open),
         .from = level_,
         .first = change.first,
         .opened = runs_.size() - 1,
         .sigma = noise().sigma,
         .most_excused = std::max(runs_.back().machine - levels_[level_].machine, 0.0)});
  }
  for (std::size_t index = change.first; index < first; ++index) runs_[index].climbing = true;
  start_level(first);
}

void Tracker::open(std::size_t count) { begin_regression(date(count, 1), count); }

void Tracker::open_step(std::size_t count) {
  count = std::min(count, runs_.size() - fresh_);
  begin_regression({runs_.size() - count}, count);
}

void Tracker::note_outlier() {
  for (std::size_t index = runs_.size() - 1; index-- > 0;) {
    const double size = deviation(runs_[index]);
    if (size <= limit_) return;
    if (size > outlier_.value_or(Outlier()).size && size > far_out * noise(true).sigma) {
      outlier_ = {size, runs_[index].measured->run};
    }
  }
}

void Tracker::settle(const Peers& peers, double bar) {
  if (const std::size_t count = proof(-1, brief + 1, peers, bar)) {
    const ChangePoint change = date(count, -1);
    add_turn(change, -departure(count, -1), Turn::State::faster);
    return start_level(change.gradual ? runs_.size() - count : change.first);
  }
  const double off = deviation(runs_.back());
  if (off <= limit_) note_outlier();
  Level& level = levels_[level_];
  if (std::abs(off) <= limit_ / 2) {
    if (level.calm.size() == recent_runs) level.calm.erase(level.calm.begin());
    level.calm.push_back(runs_.back().time);
  }
  if (level.stands || fresh_ == runs_.size()) return;
  const double sigma = noise().sigma;
  const double wanted = std::pow(sigma / (level_precision * limit_), 2);
  const std::size_t count = level.runs.size();
  level.stands = count >= memory || (count >= recent_runs && static_cast<double>(count) >= wanted);
  if (!level.stands && off <= std::min(limit_, near_level * sigma)) {
    level.runs.push_back(runs_.size() - 1);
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
  if (runs_.empty()) return;
  std::size_t first = first_of_present();
  bool moves = open_.empty();
  while (moves && first + 1 < runs_.size() && runs_[first].measured->run < accepted.began) ++first;
  double credit = std::log(accepted.ratio);
  for (bool nearest = true; !open_.empty(); nearest = false) {
    const auto open = std::ranges::min_element(open_, {}, [&](const Open& one) {
      return std::abs(static_cast<double>(turns_[one.turn].began) - accepted.began);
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
    turns_[open->turn].state = Turn::State::accepted;
    turns_[open->turn].ratio = std::exp(size);
    open_.erase(open);
    moves |= index == open_.size();
    credit -= size;
  }
  if (moves) start_level(first);
}

Course Tracker::course_of(const Record& record) const {
  Course course{.turns = turns_};
  auto run = runs_.begin();
  float level_ns = NAN;
  for (const Measurement& m : record.measurements) {
    float adjusted_ns = NAN;
    if (run != runs_.end() && run->measured == &m) {
      const Level& level = levels_[run->level];
      level_ns = static_cast<float>(std::exp(level.own + level.machine));
      adjusted_ns = static_cast<float>(std::exp((run++)->own() + level.machine));
    }
    course.levels_ns.push_back(level_ns);
    course.adjusted_ns.push_back(adjusted_ns);
  }
  if (runs_.size() > brief) course.noise = noise().sigma;
  const std::uint32_t latest = record.measurements.back().run;
  for (std::size_t index = 0; index < open_.size(); ++index) {
    Turn& turn = course.turns[open_[index].turn];
    turn.ratio = std::exp(size_of(index));
    course.open.push_back(
        {.kind = turn.ended > turn.began ? Regression::Kind::drift : Regression::Kind::step,
         .began = turn.began,
         .ratio = turn.ratio,
         .from_ns = turn.from_ns * std::exp(open_[index].accepted),
         .to_accept = {turn.began, latest, turn.ratio}});
  }
  if (!runs_.empty() && open_.empty() && std::max(rise(), departure(1, -1)) > limit_ / 2) {
    course.unproven = {runs_.back().measured->run, latest, std::exp(latest_deviation())};
  }
  return course;
}

}  // namespace opbench::engine
