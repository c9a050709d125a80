// Factorisations and triangular systems. Each halves its matrix until a block is small enough for
// plain loops, and leaves the rest of the work to the matrix product.
#pragma once

#include "kernels/eigen/gemm/gemm.hpp"

namespace opbench::eigen::linalg {

/// A matrix whose rows are contiguous, and go on with zeros to the end of their last packet.
template <class R>
struct Rows {
  R* data;
  std::int64_t stride;

  R* operator[](std::int64_t row) const { return data + (row * stride); }
  Rows at(std::int64_t row, std::int64_t column) const { return {(*this)[row] + column, stride}; }
  Matrix<R> matrix() const { return {data, stride, 1}; }
};

template <class R>
struct Triangle {
  Matrix<R> elements;
  bool lower;
  bool unit;  ///< Its diagonal is ones, whatever is stored there.

  Triangle transposed() const { return {elements.transposed(), !lower, unit}; }
  Triangle from(std::int64_t i) const {
    return {{&at(i, i), elements.row_stride, elements.column_stride}, lower, unit};
  }
  R& at(std::int64_t i, std::int64_t j) const {
    return elements.data[(i * elements.row_stride) + (j * elements.column_stride)];
  }
};

/// Works on matrices of one order, with a team of threads. R is float or double.
template <class R>
class Factoriser {
 public:
  Factoriser(std::int64_t order, int threads);

  /// The stride for `Rows` of so many columns.
  static std::int64_t stride_for(std::int64_t columns);
  /// These copy a matrix of that order's rows, in any layout.
  void load(Rows<R> to, Matrix<const R> from, std::int64_t columns) const;
  void save(Matrix<R> to, Rows<R> from, std::int64_t columns) const;

  /// A = U^T U. It reads the upper triangle, and leaves U there with zeros below.
  void cholesky(Rows<R> a) const;
  /// A P = L U, where U has a unit diagonal. Step i swaps columns i and `swaps[i]`, so that the
  /// search for a pivot runs along a row.
  void lu(Rows<R> a, std::int64_t* swaps) const;
  /// Replaces x with T^-1 x. If `triangular`, both are lower triangular.
  void solve(const Triangle<R>& t, Rows<R> x, std::int64_t columns, bool triangular = false) const;
  /// c = alpha a b, or with `adds`, c += alpha a b.
  void multiply(const GemmSize& size, const GemmMatrix& a, const GemmMatrix& b, const GemmMatrix& c,
                double alpha, bool adds) const;

 private:
  void cholesky(Rows<R> a, std::int64_t n) const;
  void subtract_square(Rows<R> c, Rows<R> a, std::int64_t n, std::int64_t depth) const;
  void lu(Rows<R> a, std::int64_t first, std::int64_t end, std::int64_t* swaps) const;
  void solve_part(const Triangle<R>& t, std::int64_t n, Rows<R> x, std::int64_t columns) const;
  static void solve_alone(const Triangle<R>& t, std::int64_t n, Rows<R> x, std::int64_t columns);

  std::int64_t n_;
  int threads_;
  GemmBuffer<R> scratch_;
};

}  // namespace opbench::eigen::linalg
