// `cholesky`, `solve` and `inverse`. Threads divide a batch, or work together on each of a few
// large matrices.
#include <numeric>

#include "kernels/eigen/linalg/factor.hpp"
#include "kernels/eigen/ops/families.hpp"
#include "kernels/eigen/runtime/parallel.hpp"

namespace opbench::eigen::linalg {
namespace {

/// A tensor's matrices. A vector is one column.
struct Batch {
  Batch(const Tensor& tensor, std::size_t batch_rank)
      : row_stride(tensor.strides()[batch_rank]),
        column_stride(tensor.rank() > batch_rank + 1 ? tensor.strides().back() : 1) {
    for (std::size_t d = batch_rank; d-- > 0;)
      walk.add_outer(tensor.shape()[d], tensor.strides()[d]);
  }

  template <class R>
  Matrix<R> at(const Tensor& tensor, std::int64_t matrix) const {
    R* data = tensor.data<R>();
    return {tensor.elements() == 0 ? data : data + walk.offset(matrix), row_stride, column_stride};
  }

  Walk walk;
  std::int64_t row_stride;
  std::int64_t column_stride;
};

template <class R>
class Kernel {
 public:
  /// For some matrices, their factors and solutions. Autograd keeps these of a forward pass,
  /// or an inverse in column-major order.
  struct Store {
    GemmBuffer<R> values;
    std::vector<std::int64_t> swaps;
  };

  explicit Kernel(const Problem& problem)
      : cholesky_(problem.op() == "cholesky"),
        inverts_(problem.op() == "inverse"),
        upper_(cholesky_ && problem.attribute<bool>("upper")),
        backward_(problem.pass() == Pass::backward),
        n_(problem.input(0).shape().back()),
        count_(n_ == 0 ? 0 : problem.input(0).elements() / n_ / n_),
        k_(count_ == 0 ? 0 : result_of(problem).elements() / count_ / n_),
        a_gradient_(backward_ ? problem.gradient_of(0) : std::nullopt),
        b_gradient_(backward_ ? problem.gradient_of(1) : std::nullopt) {
    const std::size_t batch_rank = problem.input(0).rank() - 2;
    for (std::size_t i = 0; i < problem.input_count(); ++i)
      inputs_.emplace_back(problem.input(i), batch_rank);
    for (std::size_t i = 0; i < problem.output_count(); ++i)
      outputs_.emplace_back(problem.output(i), batch_rank);
    constexpr double grain = 1 << 17;  // Products that repay waking a thread.
    const auto side = static_cast<double>(n_ + 16);
    const double work = static_cast<double>(count_) * side * side * static_cast<double>(n_ + k_);
    const int threads = threads_for(work, grain, problem.threads());
    const bool together = n_ >= 128 && count_ % threads != 0 && count_ < 4 * std::int64_t{threads};
    for (int thread = 0; thread < (together ? 1 : threads); ++thread) {
      workers_.push_back({Factoriser<R>(n_, together ? threads : 1), store_for(1)});
    }
  }

  Store setup(const Call& call) {
    if (!backward_) return store_for(0);
    Store saved = store_for(count_);
    each_matrix([&](Worker& worker, std::int64_t matrix) {
      const System system = system_in(saved, matrix);
      forward(call, matrix, worker.maths, system);
      if (cholesky_) return;
      for (std::int64_t i = n_; i-- > 0;) swap_rows(system.x, i, system.swaps[i]);
      if (inverts_) worker.maths.load(system.a, {system.x.data, 1, system.x.stride}, n_);
    });
    return saved;
  }

  void operator()(const Call& call, Store& saved) {
    each_matrix([&](Worker& worker, std::int64_t matrix) {
      const System own = system_in(worker.store, 0);
      if (backward_) return backward(call, matrix, worker.maths, system_in(saved, matrix), own);
      forward(call, matrix, worker.maths, own);
      const Matrix<R> y = output(call, 0, matrix);
      if (cholesky_) return worker.maths.save(upper_ ? y : y.transposed(), own.a, n_);
      save_in_order(y, own);
    });
  }

 private:
  struct System {
    Rows<R> a;
    Rows<R> x;
    std::int64_t* swaps;  ///< And after them, room for as many more numbers.

    Triangle<R> lower() const { return {a.matrix(), true, false}; }
    Triangle<R> upper(bool unit) const { return {a.matrix(), false, unit}; }
  };
  struct Worker {
    Factoriser<R> maths;
    Store store;
  };

  std::int64_t values_each() const {
    return n_ * (Factoriser<R>::stride_for(n_) + Factoriser<R>::stride_for(k_));
  }
  Store store_for(std::int64_t matrices) const {
    return {GemmBuffer<R>(matrices * values_each()),
            std::vector<std::int64_t>((matrices * 2 * n_) + 16)};
  }
  System system_in(Store& store, std::int64_t matrix) const {
    const Rows<R> a{store.values.data() + (matrix * values_each()), Factoriser<R>::stride_for(n_)};
    return {a, {a[n_], Factoriser<R>::stride_for(k_)}, store.swaps.data() + (matrix * 2 * n_)};
  }
  Matrix<const R> input(const Call& call, std::size_t i, std::int64_t matrix) const {
    return inputs_[i].at<const R>(call.input_tensor(i), matrix);
  }
  Matrix<R> output(const Call& call, std::size_t i, std::int64_t matrix) const {
    return outputs_[i].at<R>(call.output_tensor(i), matrix);
  }

  template <class Work>
  void each_matrix(const Work& work) {
    parallel_for(count_, 1, static_cast<int>(workers_.size()),
                 [&](std::int64_t begin, std::int64_t end, int thread) {
                   for (std::int64_t matrix = begin; matrix < end; ++matrix)
                     work(workers_[thread], matrix);
                 });
  }

  void swap_rows(Rows<R> x, std::int64_t i, std::int64_t j) const {
    if (i != j) std::swap_ranges(x[i], x[i] + k_, x[j]);
  }

  /// Leaves the rows of a solution in the order of the factors' columns.
  void forward(const Call& call, std::int64_t matrix, const Factoriser<R>& maths,
               const System& system) const {
    maths.load(system.a, input(call, 0, matrix), n_);
    if (cholesky_) return maths.cholesky(system.a);
    maths.lu(system.a, system.swaps);
    if (inverts_) {
      std::fill(system.x[0], system.x[n_], R{0});
      for (std::int64_t i = 0; i < n_; ++i) system.x[i][i] = 1;
    } else {
      maths.load(system.x, input(call, 1, matrix), k_);
    }
    maths.solve(system.lower(), system.x, k_, inverts_);
    maths.solve(system.upper(true), system.x, k_);
  }

  /// The output of a forward pass is contiguous.
  void save_in_order(Matrix<R> y, const System& system) const {
    std::int64_t* order = system.swaps + n_;
    std::iota(order, order + n_, 0);
    for (std::int64_t i = 0; i < n_ && k_ > 0; ++i) {
      std::swap(order[i], order[system.swaps[i]]);
      R* to = y.data + (order[i] * k_);
      k_ == 1 ? void(*to = *system.x[i]) : void(std::copy_n(system.x[i], k_, to));
    }
  }

  void backward(const Call& call, std::int64_t matrix, const Factoriser<R>& maths,
                const System& saved, const System& own) const {
    const Matrix<const R> dy = input(call, inputs_.size() - 1, matrix);
    if (cholesky_) return cholesky_gradient(output(call, 0, matrix), dy, maths, saved, own);
    const Matrix<R> x_t = inverts_ ? saved.a.matrix() : saved.x.matrix().transposed();
    if (inverts_) {
      maths.multiply({n_, n_, n_}, x_t, dy, own.x.matrix(), 1, false);
    } else {
      maths.load(own.x, dy, k_);
      for (std::int64_t i = 0; i < n_; ++i) swap_rows(own.x, i, saved.swaps[i]);
      maths.solve(saved.upper(true).transposed(), own.x, k_);
      maths.solve(saved.lower().transposed(), own.x, k_);
      if (b_gradient_) maths.save(output(call, *b_gradient_, matrix), own.x, k_);
    }
    if (!a_gradient_) return;
    maths.multiply({n_, n_, k_}, own.x.matrix(), x_t, output(call, 0, matrix), -1, false);
  }

  /// U^-1 M U^-T, where M is half of the lower triangle of U dL, mirrored.
  void cholesky_gradient(Matrix<R> gradient, Matrix<const R> dy, const Factoriser<R>& maths,
                         const System& saved, const System& own) const {
    const Rows<R> m = own.x;
    const GemmMatrix dl = upper_ ? dy.transposed() : dy;
    constexpr std::int64_t band = 96;
    for (std::int64_t top = 0; top < n_; top += band) {
      const std::int64_t end = std::min(n_, top + band);
      maths.multiply({end - top, end, n_ - top}, saved.a.at(top, top).matrix(), dl.at(top, 0),
                     m.at(top, 0).matrix(), 0.5, false);
    }
    maths.load(own.a, {m.data, 1, m.stride}, n_);
    for (std::int64_t i = 0; i < n_; ++i) std::copy_n(m[i], i, own.a[i]);
    maths.solve(saved.upper(false), own.a, n_);
    maths.load(m, {own.a.data, 1, own.a.stride}, n_);
    maths.solve(saved.upper(false), m, n_);
    maths.save(gradient, m, n_);
  }

  bool cholesky_;
  bool inverts_;
  bool upper_;
  bool backward_;
  std::int64_t n_;
  std::int64_t count_;
  std::int64_t k_;  ///< The columns of a result.
  std::optional<std::size_t> a_gradient_;
  std::optional<std::size_t> b_gradient_;
  std::vector<Batch> inputs_;
  std::vector<Batch> outputs_;
  std::vector<Worker> workers_;
};

}  // namespace
}  // namespace opbench::eigen::linalg

namespace opbench::eigen {

void add_linalg(Backend& backend) {
  const auto singles = [](const Problem& problem) { return linalg::Kernel<float>(problem); };
  const auto doubles = [](const Problem& problem) { return linalg::Kernel<double>(problem); };
  for (const char* op : {"cholesky", "solve", "inverse"}) {
    for (const Pass pass : {Pass::forward, Pass::backward}) {
      backend.add(op, cpu, f32, singles, pass);
      backend.add(op, cpu, f64, doubles, pass);
    }
  }
}

}  // namespace opbench::eigen
