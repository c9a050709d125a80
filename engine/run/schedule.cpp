#include "engine/run/schedule.hpp"

#include <algorithm>
#include <utility>

namespace opbench::engine {

Schedule::Schedule(std::size_t cases, std::size_t rounds, std::optional<Seconds> budget)
    : entries_(cases),
      usual_rounds_(rounds),
      budget_(budget),
      unvisited_(static_cast<double>(cases)) {}

void Schedule::count(const Entry& entry, double sign) {
  if (!entry.open) return;
  if (!entry.cost) {
    unvisited_ += sign;
    return;
  }
  const auto left = static_cast<double>(std::max(usual_rounds_, entry.rounds + 1) - entry.rounds);
  one_more_visit_ += sign * (entry.cost->round + entry.cost->check);
  expected_ += sign * ((left * entry.cost->round) + entry.cost->check);
}

void Schedule::update(std::size_t index, std::size_t rounds, Cost cost) {
  Entry& entry = entries_[index];
  count(entry, -1);
  if (entry.cost) {
    cost.check = std::max(cost.check, entry.cost->check);
  } else {
    ++visited_;
    first_visits_.round += cost.round;
    first_visits_.first_checks += cost.first_checks;
    first_visits_.check += cost.check;
  }
  entry.rounds = rounds;
  entry.cost = cost;
  count(entry, 1);
}

void Schedule::close(std::size_t index) {
  count(entries_[index], -1);
  entries_[index].open = false;
}

void Schedule::reopen(std::size_t index) {
  if (!std::exchange(entries_[index].open, true)) count(entries_[index], 1);
}

Seconds Schedule::unvisited_cost(double rounds) const {
  return unvisited_ / std::max(visited_, 1.0) *
         ((rounds * first_visits_.round) + first_visits_.first_checks + first_visits_.check);
}

bool Schedule::affords_another(Seconds elapsed) const {
  constexpr double safety = 1.05;
  return !budget_ || elapsed + (safety * (one_more_visit_ + unvisited_cost(1))) <= *budget_;
}

std::optional<Seconds> Schedule::remaining(Seconds elapsed) const {
  if (visited_ == 0) return {};
  const Seconds wanted = expected_ + unvisited_cost(static_cast<double>(usual_rounds_));
  if (!budget_) return wanted;
  return std::max(std::min(wanted, *budget_ - elapsed), one_more_visit_ + unvisited_cost(1));
}

}  // namespace opbench::engine
