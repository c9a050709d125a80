// The sizes of a `rope` problem, on any device.
#pragma once

#include "kernels/common/tensors.hpp"

namespace opbench {

struct Rotation {
  enum : std::size_t { x_input, positions_input, table_input, upstream_input };

  explicit Rotation(const Problem& problem)
      : tokens(problem.input(positions_input).elements()),
        heads(from_end(problem.input(x_input), 2)),
        width(from_end(problem.input(x_input), 1)),
        pairs(from_end(problem.input(table_input), 1) / 2),
        table_rows(from_end(problem.input(table_input), 2)),
        interleaved(problem.attribute<bool>("interleaved")),
        backward(problem.pass() == Pass::backward) {}

  /// The input that is rotated. The backward pass turns the upstream gradient the other way.
  std::size_t source() const { return backward ? upstream_input : x_input; }

  std::int64_t tokens;
  std::int64_t heads;
  std::int64_t width;  ///< Of a head. What follows its first 2 * `pairs` elements is copied.
  std::int64_t pairs;
  std::int64_t table_rows;
  bool interleaved;
  bool backward;
};

}  // namespace opbench
