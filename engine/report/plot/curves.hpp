// Which results may share a line: those that differ in x and in nothing else.
#pragma once

#include "engine/report/plot/axes.hpp"

namespace opbench::engine::plot {

struct Curve {
  /// Entries, in the order of x. Those with no time are here too, so that they leave a gap.
  std::vector<std::size_t> members;
  bool is_line = true;  ///< If not, its points are not joined.
};

struct Curves {
  const Axis* x = nullptr;
  std::string title;  ///< Of x, with the params that always equal it: "K = M = N".
  /// The axes on which a curve's members agree.
  std::vector<const Axis*> fixed{};
  std::unique_ptr<Axis> inputs{};  ///< One of those, which depends on x.
  std::vector<Curve> all{};

  /// For a heading: "against N", "by dtype".
  std::string phrase() const;
};

/// Against bytes or operations, sizes may differ along a curve, unless they are in `by`. Such a
/// curve is a line only if each case is larger than the one before in every size.
Curves curves_of(std::span<const Entry> entries, std::span<const Axis> axes, const Axis& x,
                 std::span<const Axis* const> by = {});

/// The axes that vary, from the best for x to the worst: those that make long lines come first.
std::vector<Curves> candidates_of(std::span<const Entry> entries, std::span<const Axis> axes,
                                  std::span<const Axis* const> by = {});

/// Those on which these entries differ.
std::vector<const Axis*> varying(std::span<const Axis* const> axes,
                                 std::span<const std::size_t> members);

/// The entries by their levels on these axes, in the order of those.
std::vector<std::vector<std::size_t>> grouped(std::span<const std::size_t> members,
                                              std::span<const Axis* const> axes);

}  // namespace opbench::engine::plot
