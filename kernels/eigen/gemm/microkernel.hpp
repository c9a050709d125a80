// The product's innermost loops, whose sums stay in registers.
#pragma once

#include "kernels/eigen/gemm/gemm.hpp"

namespace opbench::eigen::blocked {

/// Rows that lie at listed offsets.
template <class R>
struct Listed {
  R* data = nullptr;
  const std::int64_t* rows = nullptr;
};

/// Neighbouring columns of `b`, no more than a tile has.
template <class R>
struct Panel {
  const R* data;
  std::int64_t first;
  std::int64_t columns;
};

/// c = alpha * a * b + beta * addend, for operands that are in the cache. `a` is read an element
/// at a time, through two lists of offsets, so it may be a convolution's patches where they lie.
template <class R>
struct Tiles {
  GemmSize size{};
  Listed<const R> a{};
  const std::int64_t* a_columns = nullptr;  ///< In bytes.
  std::span<const Panel<R>> b{};
  const std::int64_t* b_rows = nullptr;
  std::int64_t b_step = 0;  ///< If not 0, the even spacing of `b_rows`.
  bool b_is_far = false;    ///< It is not yet in the cache. Needs `b_step`.
  bool b_padded = false;    ///< Its rows can be read to the end of their last packet.
  std::int64_t widest_panel = 0;
  bool pairs = false;  ///< Each element of `a` and `b` holds two bf16 terms.
  Listed<R> c{};
  Listed<const R> addend{};
  bool addend_repeats = false;  ///< It has one element a row.
  R alpha = 1;
  R beta = 1;
};

template <class R>
void multiply_tiles(const Tiles<R>& tiles);

/// These turn floats that hold bf16 values into half as many pairs, in place. One joins each two
/// rows, and the other each two neighbours in a row, which needs room for two more packets.
void pair_rows(float* data, std::int64_t rows, std::int64_t stride);
void pair_neighbours(float* row, std::int64_t count);

}  // namespace opbench::eigen::blocked
