#include "engine/run/schedule.hpp"

#include <algorithm>
#include <cmath>
#include <queue>
#include <utility>

namespace opbench::engine {
namespace {

constexpr double overrun = 1.05;

/// By how much a case's next round shrinks the variance of the sweep's weighted answer, for each
/// second that it takes. A few rounds may agree or differ by chance, so their word has its bounds.
double gain_of(const Schedule::CaseState& state, double share, std::size_t rounds, Seconds cost) {
  const double scatter =
      std::clamp(state.error * std::sqrt(static_cast<double>(state.rounds)), 0.03, 0.3);
  const auto n = static_cast<double>(rounds);
  return std::pow(share * scatter, 2) / (n * (n + 1)) / std::max(cost.count(), 1e-6);
}

}  // namespace

Schedule::Schedule(std::size_t cases, std::optional<Seconds> budget)
    : entries_(cases), budget_(budget), unmeasured_(static_cast<double>(cases)) {}

double Schedule::Entry::rounds_left() const {
  const double last = std::min(state.expected, quota ? static_cast<double>(*quota) : INFINITY);
  return std::max(last - static_cast<double>(state.rounds), 1.0);
}

void Schedule::count(const Entry& entry, double sign) {
  if (!entry.open) return;
  if (!entry.cost) {
    unmeasured_ += sign;
    return;
  }
  open_.one_round += sign * entry.cost->round;
  open_.all_rounds += sign * entry.rounds_left() * entry.cost->round;
  open_.the_rest += sign * entry.cost->check;
}

void Schedule::update(std::size_t index, const CaseState& state, Cost cost) {
  Entry& entry = entries_[index];
  count(entry, -1);
  if (entry.cost) {
    cost.check = std::max(cost.check, entry.cost->check);
    cost.round = (cost.round + entry.cost->round) / 2;
  } else {
    ++first_rounds_.cases;
    first_rounds_.one_round += cost.round;
    first_rounds_.all_rounds +=
        std::max(state.expected - static_cast<double>(state.rounds), 0.0) * cost.round;
    first_rounds_.the_rest += cost.round + cost.once + cost.check;
  }
  entry.state = state;
  entry.cost = cost;
  count(entry, 1);
}

void Schedule::close(std::size_t index) {
  const CaseState& state = entries_[index].state;
  short_of_time_ = short_of_time_ || static_cast<double>(state.rounds) < state.expected;
  count(entries_[index], -1);
  entries_[index].open = false;
}

void Schedule::reopen(std::size_t index) {
  if (!std::exchange(entries_[index].open, true)) count(entries_[index], 1);
}

void Schedule::lift_quota(std::size_t index) {
  count(entries_[index], -1);
  entries_[index].quota = SIZE_MAX;
  count(entries_[index], 1);
}

std::vector<std::size_t> Schedule::share_budget(Seconds elapsed) {
  if (!budget_ || unmeasured_ > 0) return {};
  double model = 0;
  double in_model = 0;
  for (const Entry& entry : entries_) {
    model += entry.state.weight;
    in_model += entry.state.weight > 0 ? 1 : 0;
  }
  // One round gives no interval at all, so second rounds come first.
  std::priority_queue<std::tuple<bool, double, std::size_t>> offers;
  std::vector<std::size_t> quotas(entries_.size());
  const auto price_of = [&](std::size_t index) {
    const Entry& entry = entries_[index];
    const bool reopens = !entry.open && quotas[index] == entry.state.rounds;
    return entry.cost.value().round + (reopens ? entry.cost.value().check : Seconds());
  };
  const auto offer = [&](std::size_t index) {
    const CaseState& state = entries_[index].state;
    if (static_cast<double>(quotas[index]) >= state.expected) return;
    const double share = state.weight > 0 ? state.weight / model * in_model : 1;
    offers.emplace(quotas[index] < 2, gain_of(state, share, quotas[index], price_of(index)), index);
  };
  for (std::size_t index = 0; index < entries_.size(); ++index) {
    quotas[index] = entries_[index].state.rounds + (entries_[index].open ? 1 : 0);
    offer(index);
  }
  for (Seconds left = ((*budget_ - elapsed) / overrun) - open_.one_round - open_.the_rest;
       !offers.empty();) {
    const std::size_t index = std::get<2>(offers.top());
    offers.pop();
    if (price_of(index) > left) continue;
    left -= price_of(index);
    ++quotas[index];
    offer(index);
  }
  std::vector<std::size_t> reopened;
  for (std::size_t index = 0; index < entries_.size(); ++index) {
    Entry& entry = entries_[index];
    count(entry, -1);
    const bool has_all = static_cast<double>(quotas[index]) >= entry.state.expected;
    entry.quota = has_all ? SIZE_MAX : quotas[index];
    count(entry, 1);
    if (!entry.open && quotas[index] > entry.state.rounds) reopened.push_back(index);
  }
  return reopened;
}

/// Before the budget is shared out, cases stay open only if that clearly leaves something to share.
bool Schedule::grants(std::size_t index, Seconds elapsed) const {
  const Entry& entry = entries_[index];
  if (!entry.quota) return !budget_ || (!short_of_time_ && affords(2, elapsed));
  return entry.state.rounds < *entry.quota && affords(1, elapsed);
}

Schedule::Sums Schedule::still_open() const {
  const double scale = unmeasured_ / std::max(first_rounds_.cases, 1.0);
  return {.one_round = open_.one_round + (scale * first_rounds_.one_round),
          .all_rounds = open_.all_rounds + (scale * first_rounds_.all_rounds),
          .the_rest = open_.the_rest + (scale * first_rounds_.the_rest)};
}

bool Schedule::affords(double rounds, Seconds elapsed) const {
  const Sums sums = still_open();
  return !budget_ || elapsed + (rounds * sums.one_round) + sums.the_rest <= *budget_;
}

bool Schedule::has_slack(Seconds elapsed) const {
  const Sums sums = still_open();
  return !budget_ || elapsed + (overrun * (sums.all_rounds + sums.the_rest)) < *budget_;
}

std::optional<Seconds> Schedule::remaining(Seconds elapsed) const {
  if (first_rounds_.cases == 0) return {};
  const Sums sums = still_open();
  const Seconds wanted = sums.all_rounds + sums.the_rest;
  if (!budget_) return wanted;
  // Cases that were closed before the budget was shared out may yet be opened again.
  return std::max(
      short_of_time_ && unmeasured_ > 0 ? *budget_ - elapsed : std::min(wanted, *budget_ - elapsed),
      sums.the_rest);
}

std::size_t Schedule::cut_short() const {
  return static_cast<std::size_t>(std::ranges::count_if(entries_, [](const Entry& entry) {
    return static_cast<double>(entry.state.rounds) < entry.state.expected;
  }));
}

}  // namespace opbench::engine
