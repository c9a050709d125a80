// Copying between an operand of any dtype and layout, and a block that the product works on.
#pragma once

#include "kernels/eigen/gemm/gemm.hpp"

namespace opbench::eigen::blocked {

constexpr std::int64_t parts_of(std::int64_t size, std::int64_t part) {
  return (size + part - 1) / part;
}
constexpr std::int64_t round_up(std::int64_t size, std::int64_t step) {
  return parts_of(size, step) * step;
}
/// The size of equal parts of at most `most`, which is a multiple of `step`.
constexpr std::int64_t even_part(std::int64_t size, std::int64_t most, std::int64_t step) {
  return size <= most ? size : round_up(parts_of(size, parts_of(size, most)), step);
}

/// Rows of floats or doubles. They are contiguous, or cut into panels of whole packets.
template <class R>
struct Block {
  R* data;
  GemmAxis rows;
  std::int64_t panel_width = std::numeric_limits<std::int64_t>::max();
  std::int64_t panel_stride = 0;

  std::int64_t place(std::int64_t column) const {
    return column < panel_width ? column
                                : column / panel_width * panel_stride + column % panel_width;
  }
};

template <class R>
void gather(std::int64_t rows, std::int64_t columns, const GemmMatrix& from, const Block<R>& to);
template <class R>
void scatter(std::int64_t rows, std::int64_t columns, const Block<R>& from, const GemmMatrix& to);

/// Roughly the cycles that either takes.
template <class R>
double cost_of_moving(std::int64_t rows, std::int64_t columns, const GemmMatrix& matrix);

}  // namespace opbench::eigen::blocked
