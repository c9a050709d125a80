// matmul, bmm, addmm and linear: shares out each contraction's matrices, or parts of them.
#include "kernels/common/contraction.hpp"
#include "kernels/eigen/gemm/packed_weights.hpp"
#include "kernels/eigen/ops/families.hpp"
#include "kernels/eigen/runtime/parallel.hpp"

namespace opbench::eigen {
namespace {

constexpr double grain = 1 << 18;  // Products that repay waking a thread.

/// One operand's batch of matrices.
class Matrices {
 public:
  using Dimensions = Contraction::Dimensions;

  Matrices(Contraction::Operand operand, const Dimensions& batch, const Dimensions& rows,
           const Dimensions& columns)
      : batch_(walk_of(batch, operand)),
        rows_(walk_of(rows, operand)),
        columns_(walk_of(columns, operand)),
        row_count_(Contraction::count(rows)),
        column_count_(Contraction::count(columns)) {}

  GemmMatrix at(const void* data, DType dtype, std::int64_t matrix) const {
    return GemmMatrix(data, dtype, {rows_, row_count_}, {columns_, column_count_})
        .shifted(batch_.offset(matrix));
  }

 private:
  static Walk walk_of(const Dimensions& dimensions, Contraction::Operand operand) {
    Walk walk;
    for (std::size_t d = dimensions.size(); d-- > 0;) {
      walk.add_outer(dimensions[d].size, dimensions[d].strides[operand]);
    }
    return walk;
  }

  Walk batch_;
  Walk rows_;
  Walk columns_;
  std::int64_t row_count_;
  std::int64_t column_count_;
};

class Products {
 public:
  Products(const Contraction& what, const Problem& problem)
      : what_(what),
        dtype_(problem.dtype()),
        left_(Contraction::left, what.batch, what.rows, what.depth),
        right_(Contraction::right, what.batch, what.depth, what.columns),
        addend_(Contraction::addend, what.batch, what.rows, what.columns),
        result_(Contraction::result, what.batch, what.rows, what.columns),
        size_{Contraction::count(what.rows), Contraction::count(what.columns),
              Contraction::count(what.depth)},
        tile_(size_),
        matrices_(Contraction::count(what.batch)) {
    // With few rows or columns, reading the operands takes longer than the products.
    const double work = static_cast<double>(matrices_) * static_cast<double>(size_.rows + 8) *
                        static_cast<double>(size_.columns + 8) *
                        static_cast<double>(size_.depth + 8);
    threads_ = threads_for(work, grain, problem.threads());
    // Cut the longer side, unless whole matrices share out evenly enough.
    if (matrices_ % threads_ != 0 && matrices_ < 4 * std::int64_t{threads_}) {
      parts_ = threads_;
      // With little depth, writing is all the work, and whole rows are written fastest.
      cuts_rows_ = size_.rows > size_.columns || size_.rows > 16 * parts_ * size_.depth;
      std::int64_t& side = cuts_rows_ ? tile_.rows : tile_.columns;
      side = ((side - 1) / (16 * parts_) + 1) * 16;
    }
  }

  /// Calls `visit(size, a, b, c, update)` for each product, on up to `threads` threads.
  template <class Visit>
  void each(const Call& call, int threads, const Visit& visit) const {
    const auto data_of = [&](std::optional<std::size_t> input) {
      return input ? address_of(call.input_tensor(*input)) : nullptr;
    };
    const void* a = data_of(what_.left_input);
    const void* b = data_of(what_.right_input);
    const void* c = data_of(what_.addend_input);
    const void* y = address_of(call.output_tensor(what_.output));
    parallel_for(matrices_ * parts_, 1, std::min(threads, threads_),
                 [&](std::int64_t begin, std::int64_t end, int) {
                   for (std::int64_t task = begin; task < end; ++task) {
                     const std::int64_t matrix = task / parts_;
                     const std::int64_t i = cuts_rows_ ? task % parts_ * tile_.rows : 0;
                     const std::int64_t j = cuts_rows_ ? 0 : task % parts_ * tile_.columns;
                     if (i >= size_.rows || j >= size_.columns) continue;
                     visit({std::min(tile_.rows, size_.rows - i),
                            std::min(tile_.columns, size_.columns - j), size_.depth},
                           left_.at(a, dtype_, matrix).at(i, 0),
                           what_.right_input ? right_.at(b, dtype_, matrix).at(0, j)
                                             : GemmMatrix::ones(dtype_),
                           result_.at(y, dtype_, matrix).at(i, j),
                           {what_.alpha, addend_.at(c, dtype_, matrix).at(i, j), what_.beta});
                   }
                 });
  }

 private:
  Contraction what_;
  DType dtype_;
  Matrices left_;
  Matrices right_;
  Matrices addend_;
  Matrices result_;
  GemmSize size_;
  GemmSize tile_;
  std::int64_t matrices_;
  std::int64_t parts_ = 1;
  bool cuts_rows_ = false;
  int threads_;
};

/// R is the type of the sums.
template <class R>
class Multiply {
 public:
  explicit Multiply(const Problem& problem) : threads_(problem.threads()) {
    for (const Contraction& what : contractions_of(problem)) {
      outputs_.emplace_back(what, problem);
      packs_ = problem.pass() == Pass::forward && problem.input(*what.right_input).constant();
    }
  }

  PackedWeights<R> setup(const Call& call) const {
    PackedWeights<R> weights;
    if (!packs_) return weights;
    outputs_[0].each(call, 1,
                     [&](const GemmSize& size, const GemmMatrix& a, const GemmMatrix& b,
                         const GemmMatrix& c, const GemmUpdate&) { weights.add(size, a, b, c); });
    return weights;
  }

  void operator()(const Call& call, const PackedWeights<R>& weights) const {
    for (const Products& products : outputs_) {
      products.each(
          call, threads_,
          [&](const GemmSize& size, const GemmMatrix& a, const GemmMatrix& b, const GemmMatrix& c,
              const GemmUpdate& update) { weights.multiply(size, a, b, c, update); });
    }
  }

 private:
  std::vector<Products> outputs_;
  int threads_;
  bool packs_ = false;
};

}  // namespace

void add_matmul(Backend& backend) {
  for (const char* op : {"matmul", "bmm", "addmm", "linear"}) {
    for (const Pass pass : {Pass::forward, Pass::backward}) {
      backend.add(
          op, cpu, f16 | bf16 | f32, [](const Problem& p) { return Multiply<float>(p); }, pass);
      backend.add(op, cpu, f64, [](const Problem& p) { return Multiply<double>(p); }, pass);
    }
  }
}

}  // namespace opbench::eigen
