// matmul: cuts batches of matrices into tiles for the threads, and stages what gemm cannot read.
#include "kernels/eigen/families.hpp"
#include "kernels/eigen/gemm.hpp"
#include "kernels/eigen/packet.hpp"
#include "kernels/eigen/parallel.hpp"
#include "kernels/eigen/walk.hpp"

namespace opbench::eigen {
namespace {

constexpr double grain = 1 << 18;          // Products that repay waking a thread.
constexpr std::int64_t staged_side = 512;  // Bounds the workspace.

std::int64_t parts_of(std::int64_t size, std::int64_t part) { return (size + part - 1) / part; }

/// Copies between dtypes, packet by packet where the source is contiguous.
template <class From, class To>
void convert(const From* from, std::int64_t stride, std::int64_t count, To* to) {
  constexpr int step = lanes<Real<From>>;
  std::int64_t i = 0;
  for (; stride == 1 && i + step <= count; i += step) store(to + i, load(from + i));
  for (; i < count; ++i) to[i] = To(static_cast<Real<From>>(from[i * stride]));
}

/// One operand: a batch of matrices, in which a vector is one row on the left, one column on the
/// right.
struct Factor {
  Factor(const Tensor& x, bool is_left, std::span<const std::int64_t> batch_shape) {
    const std::size_t rank = x.rank();
    if (rank > 1 || !is_left) {
      rows = x.shape()[rank > 1 ? rank - 2 : 0];
      row_stride = x.strides()[rank > 1 ? rank - 2 : 0];
    }
    if (rank > 1 || is_left) {
      columns = x.shape().back();
      column_stride = x.strides().back();
    }
    // A line has a stride to spare. Eigen wants it to look like part of a proper matrix.
    if (rows == 1) row_stride = column_stride == 1 ? columns : 1;
    if (columns == 1) column_stride = row_stride == 1 ? std::max<std::int64_t>(rows, 2) : 1;
    for (std::size_t back = 1; back <= batch_shape.size(); ++back) {
      batch.add_outer(batch_shape[batch_shape.size() - back], broadcast_stride(x, back + 2));
    }
  }

  bool readable() const {
    return column_stride == 1 ? row_stride >= columns : row_stride == 1 && column_stride >= rows;
  }

  std::int64_t rows = 1;
  std::int64_t columns = 1;
  std::int64_t row_stride = 1;
  std::int64_t column_stride = 1;
  Walk batch;
};

std::span<const std::int64_t> batch_shape_of(const Problem& problem) {
  const auto shape = problem.output(0).shape();
  return shape.first(shape.size() - (problem.input(0).rank() > 1) - (problem.input(1).rank() > 1));
}

template <class T>
class Matmul {
 public:
  explicit Matmul(const Problem& problem)
      : a_(problem.input(0), true, batch_shape_of(problem)),
        b_(problem.input(1), false, batch_shape_of(problem)),
        size_{a_.rows, b_.columns, a_.columns},
        tile_(size_),
        stage_a_(narrow || !a_.readable()),
        stage_b_(narrow || !b_.readable()) {
    const std::int64_t outputs = problem.output(0).elements();
    if (outputs == 0) return;
    const std::int64_t matrices = outputs / (size_.rows * size_.columns);
    // With few rows or columns, reading the operands takes longer than the products.
    const double work = static_cast<double>(matrices) * static_cast<double>(size_.rows + 8) *
                        static_cast<double>(size_.columns + 8) *
                        static_cast<double>(size_.depth + 8);
    const int threads = threads_for(work, grain, problem.threads());
    choose_tile(matrices, threads);
    tiles_ = matrices * parts_of(size_.rows, tile_.rows) * parts_of(size_.columns, tile_.columns);
    workspaces_.assign(std::min<std::int64_t>(threads, tiles_),
                       {Buffer(stage_a_ ? tile_.rows * tile_.depth : 0),
                        Buffer(stage_b_ ? tile_.depth * tile_.columns : 0),
                        Buffer(narrow ? tile_.rows * tile_.columns : 0)});
  }

  void operator()(const Call& call) {
    if (tiles_ == 0) return;
    const T* a = call.input_tensor(0).data<const T>();
    const T* b = call.input_tensor(1).data<const T>();
    T* c = call.output_tensor(0).data<T>();
    parallel_for(tiles_, 1, static_cast<int>(workspaces_.size()),
                 [&](std::int64_t begin, std::int64_t end, int thread) {
                   for (auto i = begin; i < end; ++i) run_tile(i, a, b, c, workspaces_[thread]);
                 });
  }

 private:
  using R = Real<T>;
  using Buffer = std::vector<R, Eigen::aligned_allocator<R>>;
  struct Workspace {
    Buffer a, b, c;
  };
  static constexpr bool narrow = std::is_class_v<T>;

  void choose_tile(std::int64_t matrices, int threads) {
    // Cut the longer side, unless whole matrices share out evenly enough.
    if (matrices % threads != 0 && matrices < 4 * threads) {
      std::int64_t& side = size_.rows >= size_.columns ? tile_.rows : tile_.columns;
      side = std::min(side, parts_of(side, 16 * threads) * 16);
    }
    if (!stage_a_ && !stage_b_) return;
    for (std::int64_t* side : {&tile_.rows, &tile_.columns, &tile_.depth}) {
      if (*side > staged_side) *side = parts_of(*side, 16 * parts_of(*side, staged_side)) * 16;
    }
  }

  static Matrix<const R> stage(Matrix<const T> from, std::int64_t rows, std::int64_t columns,
                               R* to) {
    if (from.row_stride == 1 && from.column_stride != 1) {
      return stage(from.transposed(), columns, rows, to).transposed();
    }
    for (std::int64_t row = 0; row < rows; ++row) {
      convert(from.at(row, 0).data, from.column_stride, columns, to + row * columns);
    }
    return {to, columns, 1};
  }

  static Matrix<const R> readable(Matrix<const T> m, std::int64_t rows, std::int64_t columns,
                                  Buffer& buffer) {
    if constexpr (!narrow) {
      if (buffer.empty()) return m;
    }
    return stage(m, rows, columns, buffer.data());
  }

  void run_tile(std::int64_t index, const T* a, const T* b, T* c, Workspace& workspace) const {
    const std::int64_t across = parts_of(size_.columns, tile_.columns);
    const std::int64_t down = parts_of(size_.rows, tile_.rows);
    const std::int64_t matrix = index / across / down;
    const std::int64_t row = index / across % down * tile_.rows;
    const std::int64_t column = index % across * tile_.columns;
    GemmSize part{std::min(tile_.rows, size_.rows - row),
                  std::min(tile_.columns, size_.columns - column), 0};

    const Matrix<T> out = Matrix<T>{c, size_.columns, 1}.at(matrix * size_.rows + row, column);
    Matrix<R> sum{workspace.c.data(), part.columns, 1};
    if constexpr (!narrow) sum = out;
    for (std::int64_t i = 0; i < part.rows; ++i) std::fill_n(sum.at(i, 0).data, part.columns, R{0});

    for (std::int64_t k = 0; k < size_.depth; k += tile_.depth) {
      const Matrix<const T> left{a + a_.batch.offset(matrix), a_.row_stride, a_.column_stride};
      const Matrix<const T> right{b + b_.batch.offset(matrix), b_.row_stride, b_.column_stride};
      part.depth = std::min(tile_.depth, size_.depth - k);
      gemm(part, readable(left.at(row, k), part.rows, part.depth, workspace.a),
           readable(right.at(k, column), part.depth, part.columns, workspace.b), sum);
    }
    for (std::int64_t i = 0; narrow && i < part.rows; ++i) {
      convert(sum.at(i, 0).data, 1, part.columns, out.at(i, 0).data);
    }
  }

  Factor a_;
  Factor b_;
  GemmSize size_;
  GemmSize tile_;
  bool stage_a_;
  bool stage_b_;
  std::int64_t tiles_ = 0;
  std::vector<Workspace> workspaces_;
};

template <class... T>
void add_for(Backend& backend) {
  (backend.add("matmul", cpu, dtype_of<T>, [](const Problem& p) { return Matmul<T>(p); }), ...);
}

}  // namespace

void add_matmul(Backend& backend) { add_for<Half, BFloat16, float, double>(backend); }

}  // namespace opbench::eigen
