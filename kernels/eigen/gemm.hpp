// Eigen's matrix product, behind an interface that is cheap to include.
#pragma once

#include <cstdint>

namespace opbench::eigen {

/// One of the strides must be 1.
template <class T>
struct Matrix {
  T* data;
  std::int64_t row_stride;
  std::int64_t column_stride;

  Matrix at(std::int64_t row, std::int64_t column) const {
    return {data + row * row_stride + column * column_stride, row_stride, column_stride};
  }
  Matrix transposed() const { return {data, column_stride, row_stride}; }
};

struct GemmSize {
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t depth;
};

/// c += a * b on one thread, in float or double. The rows of `c` must be contiguous.
template <class T>
void gemm(const GemmSize& size, Matrix<const T> a, Matrix<const T> b, Matrix<T> c);

}  // namespace opbench::eigen
