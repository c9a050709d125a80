// Shares a sweep's wall time among its cases, and says how much is left.
#pragma once

#include <vector>

#include "engine/measure/settings.hpp"

namespace opbench::engine {

/// Only `share_budget` takes longer the more cases there are.
class Schedule {
 public:
  struct Cost {
    Seconds round{};  ///< What its next round should take.
    Seconds once{};   ///< What a first round took beyond that.
    Seconds check{};  ///< One full check; the last is expected to take as long as the first.
  };

  /// How a case stands after a round.
  struct CaseState {
    std::size_t rounds = 0;
    double expected = 0;  ///< The rounds that it would like in the end.
    double weight = 0;    ///< Its time in a model; 0 if it is in none.
    double error = 0;     ///< Of its answer, as a share of it; 0 if unknown.
  };

  Schedule(std::size_t cases, std::optional<Seconds> budget);

  void update(std::size_t index, const CaseState& state, Cost cost);
  void close(std::size_t index);
  void reopen(std::size_t index);
  /// Its quota no longer binds the case, though the budget does.
  void lift_quota(std::size_t index);
  bool is_open(std::size_t index) const { return entries_[index].open; }

  /// Before each cycle: shares what is left of the budget among the rounds that would most narrow
  /// the answer. Returns the closed cases that should have more.
  std::vector<std::size_t> share_budget(Seconds elapsed);
  /// Whether the budget lets the case stay open.
  bool grants(std::size_t index, Seconds elapsed) const;
  /// Whether the budget has room for so many more rounds of every open case, and the last checks.
  bool affords(double rounds, Seconds elapsed) const;
  /// Whether it has time to spare after all the rounds that are expected.
  bool has_slack(Seconds elapsed) const;
  /// Unknown until a case has been measured.
  std::optional<Seconds> remaining(Seconds elapsed) const;
  /// The cases that would have liked more rounds.
  std::size_t cut_short() const;

 private:
  struct Entry {
    bool open = true;
    CaseState state{};
    std::optional<Cost> cost{};
    std::optional<std::size_t> quota{};

    double rounds_left() const;
  };

  /// What some cases still take.
  struct Sums {
    double cases = 0;
    Seconds one_round{};
    Seconds all_rounds{};
    Seconds the_rest{};
  };

  void count(const Entry& entry, double sign);
  Sums still_open() const;

  std::vector<Entry> entries_;
  std::optional<Seconds> budget_;
  Sums open_;          ///< Of the open cases that have been measured.
  Sums first_rounds_;  ///< What each case took or promised at its first, to judge the rest by.
  double unmeasured_ = 0;
  bool short_of_time_ = false;  ///< A case was closed with fewer rounds than it would have liked.
};

}  // namespace opbench::engine
