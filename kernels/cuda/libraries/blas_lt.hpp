// A matrix product with its scales and bias in one kernel, by cuBLASLt.
#pragma once

#include "kernels/cuda/libraries/plan.hpp"

namespace opbench::gpu {

/// c = (a * a_scale) (b * b_scale) + bias, where the rows of c are contiguous.
struct FusedProduct {
  enum Role : std::uint8_t { a, b, c, bias, a_scale, b_scale, roles };
  /// They are f32 and contiguous: one for each factor, or one for each row and each column of c.
  enum class Scales : std::uint8_t { none, whole, outer };

  /// Its rows are contiguous or, if it is `transposed`, its columns. `step` leads to the next.
  struct Factor {
    DType dtype;
    bool transposed;
    std::int64_t step;

    auto operator<=>(const Factor&) const = default;
  };

  std::int64_t rows;
  std::int64_t columns;
  std::int64_t depth;
  Factor left;
  Factor right;
  DType result;
  bool has_bias;  ///< One contiguous row, in the result's dtype.
  Scales scales = Scales::none;
  bool allow_tf32 = false;

  auto operator<=>(const FusedProduct&) const = default;
};

/// Throws Unsupported if cuBLASLt has no kernel for it. It makes its descriptors first, which needs
/// no GPU, and throws something else if one is refused.
LibraryPlan plan_of(const FusedProduct& work);

}  // namespace opbench::gpu
