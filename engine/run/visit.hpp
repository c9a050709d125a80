// One visit to a case: fresh buffers, a round on each of its back ends, and the checks around it.
#pragma once

#include "engine/run/lineup.hpp"
#include "engine/run/method.hpp"
#include "engine/verify/checker.hpp"

namespace opbench::engine {

class Player;

struct Thoroughness {
  int repeats = Checker::usual_repeats;
  /// Whether a wrong call is dumped, and a tolerance sought for it.
  bool explains = true;
  /// What the kernel is known to need on another case.
  Shortfall least{};
};

/// The most that any of a case's entries has.
std::size_t rounds_of(std::span<const Result> results);

/// A back end that fails gets its status and reason, and the others go on without it.
class Visit {
 public:
  /// `results` stand for the entries of the lineup's case `index`, and `open` says which
  /// of them take part. A foreign op's back ends complete its `work`.
  Visit(const Lineup& lineup, std::size_t index, Work& work, std::span<Result> results,
        std::vector<bool> open, Crew& crew, const Settings& settings);
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;
  ~Visit();

  /// The checks for a back end's first round, on buffers of their own.
  void check_before();
  void prepare();
  /// Adds a round to each open entry. The first round also looks for shortcuts.
  void measure(Seconds at);
  /// The full check after the last round. Closes the entries.
  void check_after();
  /// In place of those three: one call, checked and timed. Closes the entries.
  void profile();
  /// In place of all those: the checks, with every touch beyond a tensor a fault. Closes the
  /// entries.
  void check_only(const Thoroughness& thoroughness);
  void release();

  const Method& method() const { return method_; }
  bool is_open(std::size_t entry) const { return open_[entry]; }
  bool any_open() const { return std::ranges::count(open_, true) > 0; }
  /// What one full check of every back end took in `check_before`.
  Seconds full_check() const { return full_check_; }
  /// What `measure` spent on the round's calls, and on the search for shortcuts.
  Seconds measuring() const { return measuring_; }
  /// What a tolerance must admit of the last wrong kernel. Infinite, if none would.
  Shortfall shortfall() const { return thoroughness_.least; }

 private:
  struct Bench;

  template <class Step>
  void with_bench(Step step);
  void survey(const Case& c, Work& work);
  void record(Result& result, const Check& check) const;
  void check_on(Placement placement, const std::function<void(Bench&, Player&)>& check);
  void check_fully(const Placement& placement);
  void convict(std::size_t entry, Fault fault);
  void place_buffers();
  void require_room() const;
  void build_bench();
  std::unique_ptr<Player> seat(std::size_t entry, Worker& worker, Bench& bench);
  void time(Seconds at);
  void try_twins();
  double ratio_to_twins(Bench& bench, Player& player, int twins);
  static void require_intact(Bench& bench);
  /// Returns whether the inputs must rotate.
  bool find_shortcuts();
  void fail(std::size_t entry, const Fault& fault);
  void fail_all(const Fault& fault);

  std::size_t index_;
  const Work* work_;
  std::span<Result> results_;
  std::vector<bool> open_;
  std::span<const Side* const> sides_;
  Crew* crew_;
  const Settings* settings_;
  Method method_;
  std::size_t turn_;  ///< How many rounds the case has had.
  std::uint64_t seed_;
  Random random_;
  Seconds patience_;  ///< For the search for races.
  Thoroughness thoroughness_;
  Seconds full_check_{};
  Seconds measuring_{};
  Job job_{};  ///< Without a back end's knobs.
  std::unique_ptr<Bench> bench_;
  /// Shared buffers were damaged, so they are inspected after every turn to find by whom.
  bool damaged_ = false;
};

}  // namespace opbench::engine
