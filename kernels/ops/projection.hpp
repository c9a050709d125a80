// Finds where a large product is most likely wrong, for the cost of two products with a vector.
//
// A product is linear along its columns. So a weighted mean of the output's columns must equal the
// product with the same mean of the factor's (Freivalds, 1977), and a row in which it does not
// holds a bad element.
#pragma once

#include <functional>

#include "kernels/ops/rules.hpp"

namespace opbench::ops {

/// A dimension of a tensor. It shrinks to one element for each of `groups` equal parts.
struct Fold {
  std::size_t dim;
  std::int64_t groups = 1;
};

using Evaluate = std::function<void(const Problem&, std::size_t, Sizes, std::span<Expected>)>;

/// The elements in the output's worst two rows. `inputs` has a fold for each input that has the
/// output's dimension; `reference` must take those in f64.
Shape suspects_by_projection(const Problem& problem, std::size_t output, Fold along,
                             std::span<const std::optional<Fold>> inputs,
                             const Evaluate& reference);

}  // namespace opbench::ops
