// Shares a sweep's wall time among its cases, and says how much is left.
#pragma once

#include <vector>

#include "engine/measure/settings.hpp"

namespace opbench::engine {

/// Every operation takes constant time, however many cases there are.
class Schedule {
 public:
  /// What one visit to a case took.
  struct Cost {
    Seconds round{};
    Seconds first_checks{};  ///< All that comes before its first round.
    Seconds check{};         ///< One full check; the last is expected to take as long as the first.
  };

  /// `rounds` is how many a case usually needs.
  Schedule(std::size_t cases, std::size_t rounds, std::optional<Seconds> budget);

  /// The case has had `rounds` rounds.
  void update(std::size_t index, std::size_t rounds, Cost cost);
  void close(std::size_t index);
  void reopen(std::size_t index);

  /// Whether the budget has room for one more visit to every open case, last checks included.
  bool affords_another(Seconds elapsed) const;
  /// Unknown until a case has been visited.
  std::optional<Seconds> remaining(Seconds elapsed) const;

 private:
  struct Entry {
    bool open = true;
    std::size_t rounds = 0;
    std::optional<Cost> cost{};
  };

  void count(const Entry& entry, double sign);
  Seconds unvisited_cost(double rounds) const;

  std::vector<Entry> entries_;
  std::size_t usual_rounds_;
  std::optional<Seconds> budget_;
  Seconds one_more_visit_{};
  Seconds expected_{};
  double unvisited_ = 0;
  double visited_ = 0;
  Cost first_visits_{};
};

}  // namespace opbench::engine
