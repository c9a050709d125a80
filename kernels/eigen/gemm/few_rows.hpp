// Products of a few rows and a large `b`. Packing `b` would take as long as the product, so these
// read it once, where it lies and in the order of its memory, and fetch ahead while they multiply.
#pragma once

#include "kernels/eigen/gemm/gemm.hpp"

namespace opbench::eigen::blocked {

inline constexpr std::int64_t most_streamed_rows = 32;

/// sums += a * b. The rows of `a` and `sums` are contiguous, and those of `sums` are whole packets.
template <class R>
struct FewRows {
  GemmSize size;
  const R* a;
  std::int64_t a_stride;
  GemmMatrix b;
  R* sums;
  std::int64_t sums_stride;
};

/// For a `b` whose rows have a stride of 1, as a linear layer's weight has.
template <class R>
void add_dot_products(const FewRows<R>& product);

/// For a `b` whose rows are contiguous and evenly spaced.
template <class R>
void add_scaled_rows(const FewRows<R>& product);

}  // namespace opbench::eigen::blocked
