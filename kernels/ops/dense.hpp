// Matrices for references that are built from whole matrix products.
#pragma once

#include "kernels/ops/elements.hpp"

namespace opbench::ops {

/// Row-major, of double or long double.
template <class Wide>
struct Dense {
  Dense() = default;
  Dense(std::int64_t row_count, std::int64_t column_count)
      : rows(row_count), columns(column_count), values(static_cast<std::size_t>(rows * columns)) {}
  /// Some of a tensor's rows, counting through all of its dimensions but the last.
  Dense(const Tensor& tensor, std::int64_t first_row, std::int64_t row_count)
      : Dense(row_count, tensor.shape().back()) {
    read_elements<Wide>(tensor, first_row * columns, values);
  }
  Dense(const Tensor& tensor, std::span<const std::int64_t> listed)
      : Dense(std::ssize(listed), tensor.shape().back()) {
    for (std::int64_t i = 0; i < rows; ++i) {
      read_elements<Wide>(tensor, listed[i] * columns, {(*this)[i], (*this)[i + 1]});
    }
  }

  Wide* operator[](std::int64_t row) { return values.data() + row * columns; }
  const Wide* operator[](std::int64_t row) const { return values.data() + row * columns; }

  Dense transposed() const {
    constexpr std::int64_t band = 8;
    Dense result(columns, rows);
    for (std::int64_t top = 0; top < rows; top += band) {
      for (std::int64_t j = 0; j < columns; ++j) {
        for (auto i = top; i < std::min(rows, top + band); ++i) result[j][i] = (*this)[i][j];
      }
    }
    return result;
  }
  Dense squared() const {
    Dense result = *this;
    for (Wide& value : result.values) value *= value;
    return result;
  }
  Wide sum_of_squares(std::int64_t row) const {
    Wide sum = 0;
    for (std::int64_t j = 0; j < columns; ++j) sum += (*this)[row][j] * (*this)[row][j];
    return sum;
  }

  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::vector<Wide> values;
};

/// c += a b
void add_product(const Dense<double>& a, const Dense<double>& b, Dense<double>& c);
void add_product(const Dense<long double>& a, const Dense<long double>& b, Dense<long double>& c);

template <class Wide>
Dense<Wide> operator*(const Dense<Wide>& a, const Dense<Wide>& b) {
  Dense<Wide> c(a.rows, b.columns);
  add_product(a, b, c);
  return c;
}

}  // namespace opbench::ops
