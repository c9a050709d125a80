// The blocked matrix product under matmul, convolution, attention and the LSTM. It runs on the
// calling thread, in a workspace that each thread allocates on its first product.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <new>

#include "kernels/eigen/runtime/walk.hpp"

namespace opbench::eigen {

/// Of f16, bf16, float or double, with any strides. A stride of 0 repeats a row or a column.
template <class T>
struct Matrix {
  T* data;
  std::int64_t row_stride;
  std::int64_t column_stride;

  Matrix transposed() const { return {data, column_stride, row_stride}; }
};

struct GemmSize {
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t depth;
};

/// Where a matrix's rows, or its columns, lie: evenly spaced, or along several axes of a tensor.
struct GemmAxis {
  GemmAxis(std::int64_t step = 0) : stride(step) {}
  /// Keeps a pointer to `axes`, which has `count` positions.
  GemmAxis(const Walk& axes, std::int64_t count)
      : stride(axes.row_stride()), walk(axes.row_size() >= count ? nullptr : &axes) {}

  GemmAxis from(std::int64_t position) const {
    GemmAxis rest = *this;
    rest.first += position;
    return rest;
  }
  /// How many positions in a row are neighbours in memory, at most.
  std::int64_t run() const {
    if (stride != 1) return 1;
    return walk == nullptr ? std::numeric_limits<std::int64_t>::max() : walk->row_size();
  }
  bool contiguous(std::int64_t count) const {
    return count <= run() - (walk == nullptr ? 0 : first % run());
  }
  bool repeats() const { return stride == 0 && walk == nullptr; }
  std::int64_t start() const { return walk == nullptr ? first * stride : walk->offset(first); }

  /// Calls `visit(offset, done, length)` for each evenly spaced stretch of `count` positions.
  template <class Visit>
  void stretches(std::int64_t count, const Visit& visit) const {
    if (walk == nullptr) return visit(start(), std::int64_t{0}, count);
    walk->rows(first, count, visit);
  }
  /// Writes the offsets of `count` positions.
  void list(std::int64_t count, std::int64_t* offsets) const;

  std::int64_t stride;
  const Walk* walk = nullptr;
  std::int64_t first = 0;
};

/// An operand of any floating dtype. Every `Matrix` converts to one.
struct GemmMatrix {
  GemmMatrix() = default;
  GemmMatrix(const void* elements, DType type, GemmAxis down, GemmAxis across)
      : data(const_cast<void*>(elements)), dtype(type), rows(down), columns(across) {}
  template <class T>
  GemmMatrix(Matrix<T> m)
      : GemmMatrix(m.data, dtype_of<std::remove_const_t<T>>, m.row_stride, m.column_stride) {}

  /// Of any size, for a product whose result has this dtype.
  static GemmMatrix ones(DType result) {
    static constexpr float one = 1;
    static constexpr double wide_one = 1;
    if (result == f64) return Matrix<const double>{&wide_one, 0, 0};
    return Matrix<const float>{&one, 0, 0};
  }

  GemmMatrix at(std::int64_t row, std::int64_t column) const {
    return {data, dtype, rows.from(row), columns.from(column)};
  }
  GemmMatrix transposed() const { return {data, dtype, columns, rows}; }
  /// The same pattern, this many elements on.
  GemmMatrix shifted(std::int64_t elements) const {
    if (data == nullptr) return *this;
    return {static_cast<char*>(data) + elements * static_cast<std::int64_t>(size_of(dtype)), dtype,
            rows, columns};
  }

  void* data = nullptr;
  DType dtype = f32;
  GemmAxis rows;
  GemmAxis columns;
};

/// c = alpha * a * b + beta * addend. With no addend, `c` is overwritten; with `c` itself as the
/// addend, it accumulates; a bias is an addend with a stride of 0.
struct GemmUpdate {
  double alpha = 1;
  GemmMatrix addend{};
  double beta = 1;
};

/// Sums in double if `c` is f64, and then so must the others be. Otherwise it sums in float and
/// rounds once, and f16, bf16 and f32 may mix. Only the addend may overlap `c`.
void gemm(const GemmSize& size, const GemmMatrix& a, const GemmMatrix& b, const GemmMatrix& c,
          const GemmUpdate& update);

/// Whether such a product is faster with `b` in a `PackedMatrix`, if packing takes no time.
bool gains_from_packing(const GemmSize& size, const GemmMatrix& a, const GemmMatrix& b,
                        const GemmMatrix& c);

/// Floats or doubles that start on a cache line, and are not initialised.
template <class R>
class GemmBuffer {
 public:
  explicit GemmBuffer(std::int64_t count = 0)
      : data_(static_cast<R*>(::operator new(static_cast<std::size_t>(count) * sizeof(R), line))) {}
  R* data() const { return data_.get(); }

 private:
  static constexpr std::align_val_t line{64};
  struct Free {
    void operator()(R* data) const { ::operator delete(data, line); }
  };
  std::unique_ptr<R, Free> data_;
};

/// A right operand, laid out once for many products. R is float or double, the type of the sums.
/// Threads may share one, or each may pack the columns that it works on.
template <class R>
class PackedMatrix {
 public:
  /// Makes room for a matrix of up to this size.
  explicit PackedMatrix(std::int64_t depth = 0, std::int64_t columns = 0);

  void pack(std::int64_t depth, std::int64_t columns, const GemmMatrix& b);
  /// As `gemm`, with this as `b`. It is fastest if each row of `c` is contiguous.
  void multiply(std::int64_t rows, const GemmMatrix& a, const GemmMatrix& c,
                const GemmUpdate& update = {}) const;

 private:
  GemmBuffer<R> panels_;
  std::int64_t depth_ = 0;
  std::int64_t columns_ = 0;
};

}  // namespace opbench::eigen
