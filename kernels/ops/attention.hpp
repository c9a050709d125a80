// The reference and the bound that the attention ops share. Inputs 0 to 2 are the query, the keys
// and the values, and a row counts through all of a tensor's dimensions but the last.
#pragma once

#include <functional>

#include "kernels/ops/rules.hpp"

namespace opbench::ops {

inline constexpr const char* attention_bound_summary =
    "4 ulp of the root sum of squares of the terms, each widened by the size of its score and the "
    "root of the sum's length; f16 and bf16 may round the scaled query, scores and weights";

struct KeyHead {
  Shape keys;  ///< Its rows of the keys and values, in order.
  /// How many of them a row of the query sees. Without it, input 3 is a mask if it is given.
  std::function<std::int64_t(std::int64_t row)> seen{};
};

struct KeyHeads {
  /// The number of the head that a row of the query attends to.
  std::function<std::int64_t(std::int64_t row)> of_row;
  std::function<KeyHead(std::int64_t number)> describe;
};

/// The bound, and those inputs' usual values and domains. It reads the attribute `scale`.
void plan_attention_values(const Problem& problem, Plan& plan);

/// The reference's operations for one row. `widths` is a key's plus a value's.
double attention_row_cost(double keys, double widths);

/// The forward pass's reference.
void attend(const Problem& problem, const KeyHeads& heads, Sizes indices,
            std::span<Expected> expected);

}  // namespace opbench::ops
