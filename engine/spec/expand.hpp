// Blocks to cases.
#pragma once

#include "engine/spec/block.hpp"

namespace opbench::engine::spec {

/// Adds up what blocks would expand to, and refuses the one that passes a limit.
class Tally {
 public:
  void add(const Block& block);
  std::size_t cases() const { return static_cast<std::size_t>(cases_); }

 private:
  double cases_ = 0;
  double parts_ = 0;
};

/// Collects cases in order, and makes one of those that share an id.
class Expansion {
 public:
  /// `plans` is as in SpecContext.
  Expansion(std::size_t expected_cases, bool plans);

  /// Blocks with the same nonzero `origin` repeat one another, so their `calls` are not added.
  void add(const Block& block, std::size_t origin = 0);
  /// A number that no other origin has.
  std::size_t new_origin() { return ++origins_; }
  std::size_t size() const { return cases_.size(); }
  std::vector<Case> finish() &&;

 private:
  /// Of a flat hash table over `cases_`. With a node for each id, a case costs more in a large
  /// sweep.
  struct Slot {
    std::uint32_t hash = 0;
    std::uint32_t position = 0;  ///< From 1; 0 in an empty slot.
  };

  /// The slot that holds this id, or the empty one that would.
  Slot& slot_for(const std::string& id);
  void make_room(std::size_t cases);

  void add_variants(Case c, const Block& block, const Subject& subject, const Point& point,
                    std::size_t origin);
  void add_case(Case c, const Block& block, const Subject& subject, const Point& point,
                std::size_t origin);

  bool plans_;
  std::vector<Case> cases_;
  std::vector<std::size_t> last_origins_;  ///< One for each case.
  std::vector<Slot> slots_;
  std::set<std::size_t> merged_;
  std::size_t origins_ = 0;
};

}  // namespace opbench::engine::spec
