#include "kernels/eigen/gemm.hpp"

#include "kernels/eigen/packet.hpp"

namespace opbench::eigen {
namespace {

/// Calls `f` with the matrix as an Eigen map of its storage order.
template <class T, class F>
void with_map(Matrix<const T> m, std::int64_t rows, std::int64_t columns, const F& f) {
  using Stride = Eigen::OuterStride<>;
  if (m.column_stride == 1) {
    using Plain = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    f(Eigen::Map<const Plain, 0, Stride>(m.data, rows, columns, Stride(m.row_stride)));
  } else {
    using Plain = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::ColMajor>;
    f(Eigen::Map<const Plain, 0, Stride>(m.data, rows, columns, Stride(m.column_stride)));
  }
}

}  // namespace

template <class T>
void gemm(const GemmSize& size, Matrix<const T> a, Matrix<const T> b, Matrix<T> c) {
  using Plain = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  Eigen::Map<Plain, 0, Eigen::OuterStride<>> sum(c.data, size.rows, size.columns,
                                                 Eigen::OuterStride<>(c.row_stride));
  with_map(a, size.rows, size.depth, [&](const auto& left) {
    with_map(b, size.depth, size.columns,
             [&](const auto& right) { sum.noalias() += left * right; });
  });
}

template void gemm(const GemmSize&, Matrix<const float>, Matrix<const float>, Matrix<float>);
template void gemm(const GemmSize&, Matrix<const double>, Matrix<const double>, Matrix<double>);

}  // namespace opbench::eigen
