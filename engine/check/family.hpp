// The cases near one case: the same op, dtype and pass on other shapes, attributes and layouts.
#pragma once

#include <set>

#include "engine/core/random.hpp"
#include "engine/registry/op.hpp"

namespace opbench::engine {

/// How an input lies in memory, whatever its shape.
enum class Arrangement : std::uint8_t { contiguous, transposed, channels_last, padded, spaced };

/// One case of a family, in the terms in which it is drawn and shrunk.
struct Member {
  std::vector<std::int64_t> sizes;  ///< One for each of the family's axes.
  Values args;
  std::vector<Arrangement> arrangements;  ///< These two by input.
  std::vector<bool> grads;
  int threads = 1;
  /// Input 0 is this many times as long in that dimension, as it is with groups or shared heads.
  std::size_t stretched = 0;
  std::int64_t stretch = 1;

  bool operator==(const Member&) const = default;
};

struct Draw {
  /// Of the elements in all tensors, plus a sixteenth of the FLOPs.
  double least_work = 0;
  double most_work = 2e4;
  bool plain = false;  ///< Keeps the attributes and layouts, and has no empty tensor.
  int most_threads = 1;
};

class Family {
 public:
  struct Drawn {
    Member member;
    Case made;
  };

  /// What one draw leaves to the next.
  struct Search {
    Random random;
    double scale = 1;  ///< The factor of the sizes at which the work has come out right.
    std::set<std::string> ids{};
    bool exhausted = false;
  };

  /// Its axes are those of the op's default inputs if the case fits them, and otherwise the case's
  /// distinct sizes. The ops must outlive it.
  Family(Case base, const Ops& ops);

  const Case& base() const { return base_; }
  /// As near to the base as a member can be.
  const Member& own() const { return own_; }

  /// A case that the op accepts and that this search has not given yet, while one can be found.
  std::optional<Drawn> draw(const Draw& draw, Search& search) const;
  /// Nothing, if the op refuses it.
  std::optional<Case> build(const Member& member) const;

 private:
  using Shapes = std::vector<std::vector<Shape>>;  ///< By input.

  Case default_case(std::span<const std::int64_t> sizes) const;
  void follow_default_fills(Case& c, const Member& member) const;
  bool take_default_axes();
  void take_distinct_sizes();
  Shapes shapes_for(std::span<const std::int64_t> sizes) const;
  void stretch(Member& member, std::int64_t factor) const;
  Member draw_member(Random& random, const Draw& draw, double scale) const;

  Case base_;
  const Ops* ops_;
  std::vector<std::string> axes_;  ///< Empty if the axes are the base's distinct sizes.
  Member own_;
  /// The attributes that may be drawn, and their values.
  std::map<std::string, std::vector<Value>> choices_;
};

}  // namespace opbench::engine
