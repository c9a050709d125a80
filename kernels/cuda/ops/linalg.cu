// `cholesky`, `solve` and `inverse`. The libraries overwrite column-major matrices, so operands are
// copied in and results out.
#include "kernels/cuda/gemm/transfer.hpp"
#include "kernels/cuda/linalg/cusolver.hpp"
#include "kernels/cuda/ops/families.hpp"
#include "kernels/cuda/runtime/launch.hpp"

namespace opbench::gpu {
namespace {

enum class Rewrite : std::uint8_t { identity, keep_upper, mirror_lower, transpose };

/// Of square matrices, in place.
template <class T>
struct RewriteElement {
  T* data;
  Divider order;
  Rewrite how;

  __device__ void operator()(std::int64_t index) const {
    const Divider::Result down = order.divide(index);
    const std::int64_t i = down.remainder;
    const std::int64_t j = order.divide(down.quotient).remainder;
    T& element = data[index];
    if (how == Rewrite::identity) {
      element = i == j ? 1 : 0;
    } else if (i > j && how == Rewrite::keep_upper) {
      element = 0;
    } else if (i > j) {
      T& opposite = data[index + ((i - j) * (order.size() - 1))];
      const T above = opposite;
      opposite = element;
      if (how == Rewrite::transpose) element = above;
    }
  }
};

void rewrite(const Call& call, const Matrices& m, Rewrite how) {
  const auto start = [&](auto* data) {
    using T = std::remove_pointer_t<decltype(data)>;
    launch_each(call, m.count * m.rows * m.rows, RewriteElement<T>{data, Divider(m.rows), how});
  };
  m.dtype == f32 ? start(static_cast<float*>(m.at(0))) : start(static_cast<double*>(m.at(0)));
}

/// Between a tensor's matrices or vectors and `Matrices`, which may hold their transposes.
Transfer transfer_of(const Tensor& tensor, std::size_t batch_rank, bool inward,
                     bool turned = false) {
  std::vector<TransferAxis> axes(tensor.rank());
  std::int64_t stride = 1;
  const auto add = [&](std::size_t d) {
    const std::int64_t own = tensor.strides()[d];
    axes[d] = {tensor.shape()[d], inward ? stride : own, inward ? own : stride};
    stride *= tensor.shape()[d];
  };
  add(turned ? batch_rank + 1 : batch_rank);
  if (tensor.rank() > batch_rank + 1) add(turned ? batch_rank : batch_rank + 1);
  for (std::size_t d = batch_rank; d-- > 0;) add(d);
  return make_transfer(tensor.dtype(), axes);
}

class Linalg {
 public:
  /// What autograd keeps of a forward pass.
  struct Factors {
    Matrices a;
    Matrices x;
    Workspace<int> pivots;
  };

  explicit Linalg(const Problem& problem)
      : cholesky_(problem.op() == "cholesky"),
        backward_(problem.pass() == Pass::backward),
        dtype_(problem.dtype()),
        n_(problem.input(0).shape().back()) {
    if (result_of(problem).elements() == 0) return;
    count_ = problem.input(0).elements() / n_ / n_;
    k_ = result_of(problem).elements() / count_ / n_;
    own_ = make_factors();
    solver_.emplace(own_.a);
    const std::size_t batch_rank = problem.input(0).rank() - 2;
    const bool upper = cholesky_ && problem.attribute<bool>("upper");
    read_a_ = transfer_of(problem.input(0), batch_rank, true, cholesky_ && !upper);
    if (problem.op() == "solve") read_b_ = transfer_of(problem.input(1), batch_rank, true);
    if (!backward_) {
      write_x_ = transfer_of(problem.output(0), batch_rank, false, cholesky_ && !upper);
      return;
    }
    blas_.emplace();
    read_upstream_ = transfer_of(problem.upstream(), batch_rank, true, upper);
    if (problem.gradient_of(0)) write_a_ = transfer_of(problem.output(0), batch_rank, false);
    if (const auto b = problem.gradient_of(1))
      write_x_ = transfer_of(problem.output(*b), batch_rank, false);
  }

  Factors setup(const Call& call) const {
    if (!backward_ || count_ == 0) return {};
    Factors saved = make_factors();
    forward(call, saved);
    return saved;
  }

  void operator()(const Call& call, const Factors& saved) const {
    if (count_ == 0) return zero_outputs(call);
    if (backward_) return backward(call, saved);
    forward(call, own_);
    write_x_(call, address_of(call.output_tensor(0)), (cholesky_ ? own_.a : own_.x).at(0));
  }

 private:
  /// The pivots start as those that swap nothing, with which a Cholesky factor is its own LU.
  Factors make_factors() const {
    std::vector<int> pivots(count_ * n_);
    for (std::int64_t i = 0; i < count_ * n_; ++i) pivots[i] = static_cast<int>(i % n_) + 1;
    return {Matrices(dtype_, count_, n_, n_), Matrices(dtype_, count_, n_, k_),
            Workspace<int>(pivots)};
  }

  void forward(const Call& call, const Factors& to) const {
    read_a_(call, to.a.at(0), address_of(call.input_tensor(0)));
    if (cholesky_) {
      solver_->cholesky(call, to.a);
      return rewrite(call, to.a, Rewrite::keep_upper);
    }
    solver_->lu(call, to.a, to.pivots.data());
    if (read_b_) {
      read_b_(call, to.x.at(0), address_of(call.input_tensor(1)));
    } else {
      rewrite(call, to.x, Rewrite::identity);
    }
    solver_->solve(call, to.a, to.pivots.data(), to.x);
  }

  void backward(const Call& call, const Factors& saved) const {
    const int* pivots = saved.pivots.data();
    read_upstream_(call, own_.x.at(0), address_of(call.input_tensor(call.input_count() - 1)));
    if (cholesky_) {  // U^-1 M U^-T, where M is half of the lower triangle of U dL, mirrored.
      blas_->gemm(call, {n_, n_, n_, count_}, saved.a.blas(), own_.x.blas(), own_.a.blas(), 0.5);
      for (const Rewrite how : {Rewrite::mirror_lower, Rewrite::transpose}) {
        rewrite(call, own_.a, how);
        solver_->solve(call, saved.a, pivots, own_.a);
      }
    } else {
      solver_->solve(call, saved.a, pivots, own_.x, true);
      if (write_x_)
        write_x_(call, address_of(call.output_tensor(call.output_count() - 1)), own_.x.at(0));
      if (!write_a_) return;
      blas_->gemm(call, {n_, n_, k_, count_}, own_.x.blas(), saved.x.blas().transposed(),
                  own_.a.blas(), -1);
    }
    write_a_(call, address_of(call.output_tensor(0)), own_.a.at(0));
  }

  bool cholesky_;
  bool backward_;
  DType dtype_;
  std::int64_t n_;
  std::int64_t count_ = 0;  ///< 0 if the result is empty.
  std::int64_t k_ = 0;      ///< The result's columns.
  Factors own_;
  std::optional<Solver> solver_;
  std::optional<Blas> blas_;
  Transfer read_a_;
  Transfer read_b_;
  Transfer read_upstream_;
  Transfer write_a_;
  Transfer write_x_;
};

}  // namespace

void add_linalg(Backend& backend) {
  const auto prepare = [](const Problem& problem) { return Linalg(problem); };
  for (const char* op : {"cholesky", "solve", "inverse"}) {
    for (const Pass pass : {Pass::forward, Pass::backward})
      backend.add(op, device, f32 | f64, prepare, pass);
  }
}

}  // namespace opbench::gpu
