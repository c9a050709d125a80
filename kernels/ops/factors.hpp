// LU and Cholesky factorisations for references, in double or long double.
#pragma once

#include "kernels/ops/dense.hpp"

namespace opbench::ops {

/// In four sums, since each addition waits for the one before.
template <class Wide>
Wide dot(const Wide* a, const Wide* b, std::int64_t count) {
  Wide first = 0;
  Wide second = 0;
  Wide third = 0;
  Wide fourth = 0;
  std::int64_t i = 0;
  for (; i + 4 <= count; i += 4) {
    first += a[i] * b[i];
    second += a[i + 1] * b[i + 1];
    third += a[i + 2] * b[i + 2];
    fourth += a[i + 3] * b[i + 3];
  }
  for (; i < count; ++i) first += a[i] * b[i];
  return (first + second) + (third + fourth);
}

template <class Wide>
Dense<Wide> identity(std::int64_t n) {
  Dense<Wide> result(n, n);
  for (std::int64_t i = 0; i < n; ++i) result[i][i] = 1;
  return result;
}

/// P A = L U, with partial pivoting. A singular matrix leaves NaN or infinities in the solutions.
template <class Wide>
struct Lu {
  explicit Lu(Dense<Wide> a) : factors(std::move(a)), order(factors.rows) {
    const std::int64_t n = factors.rows;
    std::iota(order.begin(), order.end(), 0);
    std::vector<Wide> column(n);
    for (std::int64_t j = 0; j < n; ++j) {
      std::int64_t pivot = j;
      for (std::int64_t i = 0; i < n; ++i) {
        column[i] = factors[i][j] - dot(factors[i], column.data(), std::min(i, j));
        if (i > j && std::abs(column[i]) > std::abs(column[pivot])) pivot = i;
      }
      if (pivot != j) {
        std::swap_ranges(factors[j], factors[j] + n, factors[pivot]);
        std::swap(column[j], column[pivot]);
        std::swap(order[j], order[pivot]);
      }
      for (std::int64_t i = 0; i < n; ++i)
        factors[i][j] = i > j ? column[i] / column[j] : column[i];
    }
  }

  /// Each row of `sides` is a right-hand side, and each row of the result its solution.
  Dense<Wide> solve(const Dense<Wide>& sides) const {
    const std::int64_t n = factors.rows;
    Dense<Wide> solutions(sides.rows, n);
    for (std::int64_t k = 0; k < sides.rows; ++k) {
      Wide* x = solutions[k];
      std::int64_t zeros = 0;
      for (std::int64_t i = 0; i < n; ++i) {
        x[i] = sides[k][order[i]] - dot(factors[i] + zeros, x + zeros, i - zeros);
        if (zeros == i && x[i] == 0) ++zeros;
      }
      for (std::int64_t i = n; i-- > 0;) {
        x[i] = (x[i] - dot(factors[i] + i + 1, x + i + 1, n - i - 1)) / factors[i][i];
      }
    }
    return solutions;
  }

  Dense<Wide> factors;  ///< L, without its ones, and U.
  Shape order;          ///< The row of A that each of theirs came from.
};

/// A = L L^T. The symmetric part of `a` is what is factored, so that its gradient is symmetric.
template <class Wide>
struct Cholesky {
  explicit Cholesky(const Dense<Wide>& a) : lower(a.rows, a.rows) {
    for (; definite < a.rows; ++definite) {
      const std::int64_t i = definite;
      for (std::int64_t j = 0; j < i; ++j) {
        lower[i][j] = ((a[i][j] / 2) + (a[j][i] / 2) - dot(lower[i], lower[j], j)) / lower[j][j];
      }
      const Wide pivot = a[i][i] - dot(lower[i], lower[i], i);
      if (!(pivot > 0)) return;
      lower[i][i] = std::sqrt(pivot);
    }
  }

  /// L^-T
  Dense<Wide> inverse_transposed() const {
    Dense<Wide> result = identity<Wide>(lower.rows);
    for (std::int64_t j = 0; j < lower.rows; ++j) {
      Wide* x = result[j];
      for (std::int64_t i = j; i < lower.rows; ++i) {
        x[i] = (x[i] - dot(lower[i] + j, x + j, i - j)) / lower[i][i];
      }
    }
    return result;
  }

  Dense<Wide> lower;
  std::int64_t definite = 0;  ///< The order of the largest leading block that is positive definite.
};

}  // namespace opbench::ops
