// One visit to a case: fresh buffers, a round on each of its back ends, and the checks around it.
#pragma once

#include "engine/run/lineup.hpp"
#include "engine/verify/checker.hpp"

namespace opbench::engine {

struct Thoroughness {
  int repeats = Checker::usual_repeats;
  /// Whether a wrong call is dumped, and a tolerance sought for it.
  bool explains = true;
  /// What the kernel is known to need on another case.
  Shortfall least{};
};

/// A back end that fails gets its status and reason, and the others go on without it.
class Visit {
 public:
  /// `results` stand for the entries of the lineup's case `index`. `turn` counts its earlier
  /// rounds. A foreign op's back ends complete its `work`.
  Visit(const Lineup& lineup, std::size_t index, Work& work, std::span<Result> results, Crew& crew,
        const Settings& settings, std::size_t turn);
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

  /// What one full check of every back end took in `check_before`.
  Seconds full_check() const { return full_check_; }
  /// What a tolerance must admit of the last wrong kernel. Infinite, if none would.
  Shortfall shortfall() const { return thoroughness_.least; }

 private:
  class Player;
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
  void time(Seconds at);
  static void require_intact(Bench& bench);
  /// Returns whether the inputs must rotate.
  bool find_shortcuts();
  void fail(std::size_t entry, const Fault& fault);
  void fail_all(const Fault& fault);

  const Work* work_;
  std::span<Result> results_;
  std::span<const Side* const> sides_;
  Crew* crew_;
  const Settings* settings_;
  std::size_t turn_;
  bool cold_;
  std::uint64_t seed_;
  Seconds patience_;  ///< For the search for races.
  Thoroughness thoroughness_;
  Seconds full_check_{};
  Job job_{};            ///< Without a back end's knobs.
  bool checked_ = true;  ///< A kernel can be compiled for a GPU that is absent, but not called.
  std::unique_ptr<Bench> bench_;
  /// Shared buffers were damaged, so they are inspected after every turn to find by whom.
  bool damaged_ = false;
};

}  // namespace opbench::engine
