// A residual sum and its norm, which is of the sum before it is rounded.
#include "kernels/common/residual_norm.hpp"
#include "kernels/cuda/ops/families.hpp"
#include "kernels/cuda/reduce/states.hpp"

namespace opbench::gpu {
namespace reducer {
namespace {

/// The state is the sum of squares. With no output for the norm, it keeps rstd.
template <class R>
struct AddAndNormalise : Summing<R> {
  explicit AddAndNormalise(const ResidualNorm& norm)
      : eps(static_cast<R>(norm.eps)), members(static_cast<R>(norm.members)) {}

  __device__ __forceinline__ Piece<R> sum_at(const Site<R>& site) const {
    Piece<R> h = site.load(x_slot);
    const Piece<R> residual = site.load(ResidualNorm::residual_slot);
#pragma unroll
    for (int k = 0; k < piece<R>; ++k) h[k] += residual[k];
    return h;
  }
  __device__ __forceinline__ R fold(const Site<R>& site) const {
    const Piece<R> h = sum_at(site);
    return site.fold(Plus(), [&](int k) { return h[k] * h[k]; });
  }
  __device__ __forceinline__ void finish(const Site<R>& site, R squares) const {
    site.put(rstd_slot, rsqrt((squares / members) + eps));
  }
  __device__ __forceinline__ void map(const Site<R>& site, R squares) const {
    const Piece<R> h = sum_at(site);
    site.store(ResidualNorm::sum_slot, [&](int k) { return h[k]; });
    if (!site.has(y_slot)) return;
    const Piece<R> w = site.load(weight_slot, 1);
    const R rstd = rsqrt((squares / members) + eps);
    site.store(y_slot, [&](int k) { return h[k] * rstd * w[k]; });
  }

  R eps;
  R members;
};

/// The state is the sum of the upstream gradient times the normalised sum. Down a column, that is
/// the weight's gradient. Along a row it is weighted.
template <class R>
struct SumGradients : Summing<R> {
  SumGradients(const ResidualNorm& norm, bool along_rows) : members(static_cast<R>(norm.members)) {
    this->maps = along_rows;
  }

  __device__ __forceinline__ R fold(const Site<R>& site) const {
    const Piece<R> h = site.load(x_slot);
    const Piece<R> g = site.load(dy_slot);
    const Piece<R> rstd = site.load(rstd_slot);
    const Piece<R> w = site.load(weight_slot, 1);
    return site.fold(Plus(), [&](int k) { return g[k] * w[k] * (h[k] * rstd[k]); });
  }
  __device__ __forceinline__ void finish(const Site<R>& site, R total) const {
    if (!this->maps) site.put(dweight_slot, total);
  }
  __device__ __forceinline__ void map(const Site<R>& site, R total) const {
    Piece<R> h = site.load(x_slot);
    const Piece<R> g = site.load(dy_slot);
    const Piece<R> w = site.load(weight_slot, 1);
    const Piece<R> passed = site.load(ResidualNorm::dsum_slot);
    const R rstd = site.get(rstd_slot);
    const R tilt = total / members;
#pragma unroll
    for (int k = 0; k < piece<R>; ++k) {
      h[k] = (((g[k] * w[k]) - (h[k] * rstd * tilt)) * rstd) + passed[k];
    }
    const auto slope = [&](int k) { return h[k]; };
    if (site.has(dx_slot)) site.store(dx_slot, slope);
    if (site.has(ResidualNorm::dresidual_slot)) site.store(ResidualNorm::dresidual_slot, slope);
  }

  R members;
};

class Forward {
 public:
  explicit Forward(const Problem& problem) {
    const ResidualNorm norm(problem);
    kernel_ =
        float_kernel<AddAndNormalise>(problem, {norm.shape, norm.reduced, norm.forward}, norm);
  }

  void operator()(const Call& call) const {
    run(call, output_data(call, 0), output_data(call, 1), nullptr);
  }

  void run(const Call& call, void* y, void* sum, void* rstd) const {
    kernel_(call, ResidualNorm::forward_pointers(call, y, sum, rstd));
  }

 private:
  Kernel kernel_;
};

class Backward {
 public:
  struct Kept {
    Workspace<std::byte> sum;
    Workspace<double> rstd;
  };

  explicit Backward(const Problem& problem) : forward_(problem) {
    const ResidualNorm norm(problem);
    rows_ = norm.rows;
    if (problem.gradient_of(0) || problem.gradient_of(1)) {
      along_ = float_kernel<SumGradients>(problem, {norm.shape, norm.reduced, norm.backward}, norm,
                                          true);
    }
    if (problem.gradient_of(2)) {
      down_ = float_kernel<SumGradients>(problem, {norm.shape, ~norm.reduced, norm.backward}, norm,
                                         false);
    }
  }

  Kept setup(const Call& call) const {
    const Tensor x = call.input_tensor(0);
    const auto size = static_cast<std::int64_t>(size_of(x.dtype()));
    Kept kept{Workspace<std::byte>(std::max<std::int64_t>(x.elements(), 1) * size), reals(rows_)};
    forward_.run(call, nullptr, kept.sum.data(), kept.rstd.data());
    return kept;
  }

  void operator()(const Call& call, const Kept& kept) const {
    Pointers pointers = ResidualNorm::backward_pointers(call, kept.sum.data(), kept.rstd.data());
    if (along_) along_(call, pointers);
    pointers[weight_slot] = nullptr;
    if (down_) down_(call, pointers);
  }

 private:
  Forward forward_;
  std::int64_t rows_ = 0;
  Kernel along_;
  Kernel down_;
};

}  // namespace
}  // namespace reducer

void add_add_rms_norm(Backend& backend) {
  backend.add("add_rms_norm", device, floats, [](const Problem& p) { return reducer::Forward(p); });
  backend.add(
      "add_rms_norm", device, floats, [](const Problem& p) { return reducer::Backward(p); },
      Pass::backward);
}

}  // namespace opbench::gpu
