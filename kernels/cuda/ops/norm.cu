// batch_norm, layer_norm and rms_norm. Backward keeps each group's mean and rstd.
#include "kernels/cuda/ops/families.hpp"
#include "kernels/cuda/reduce/states.hpp"

namespace opbench::gpu {
namespace reducer {
namespace {

/// Writes the output, or else only keeps the statistics.
template <class R>
struct Normalise : Centring<R> {
  Normalise(const Layer& layer, bool writes_output)
      : eps(static_cast<R>(layer.eps)),
        members(static_cast<R>(layer.members)),
        centred(layer.centred) {
    this->folds = !layer.running;
    this->maps = writes_output;
  }
  __device__ __forceinline__ Moments<R> fold(const Site<R>& site) const {
    return this->moments(site, centred);
  }
  __device__ __forceinline__ void finish(const Site<R>& site, const Moments<R>& all) const {
    if (this->maps) return;
    site.put(mean_slot, all.mean);
    site.put(rstd_slot, rsqrt((all.squares / members) + eps));
  }
  __device__ __forceinline__ void map(const Site<R>& site, const Moments<R>& all) const {
    const Piece<R> x = site.load(x_slot);
    const Piece<R> w = site.load(weight_slot, 1);
    const Piece<R> b = site.load(bias_slot);
    const R mean = this->folds ? all.mean : site.get(mean_slot);
    const R rstd = rsqrt((this->folds ? all.squares / members : site.get(variance_slot)) + eps);
    site.store(y_slot, [&](int k) { return ((x[k] - mean) * rstd * w[k]) + b[k]; });
  }

  R eps;
  R members;
  bool centred;
};

/// The state is the sum of the upstream gradient, and of that times the normalised input. Over the
/// elements that share a parameter, these are its gradients. Over a layer's row they are weighted.
template <class R>
struct Gradients : Summing<R, Pair<R>> {
  Gradients(const Layer& layer, bool of_input, bool of_parameters)
      : eps(static_cast<R>(layer.eps)),
        members(static_cast<R>(layer.members)),
        centred(layer.centred),
        running(layer.running),
        weighted(!layer.by_channel && of_input) {
    this->folds = of_parameters || !layer.running;
    this->maps = of_input;
  }
  __device__ __forceinline__ Piece<R> rstd_at(const Site<R>& site) const {
    Piece<R> rstd = site.load(rstd_slot);
    if (!running) return rstd;
    const R value = rsqrt(rstd[0] + eps);
#pragma unroll
    for (int k = 0; k < piece<R>; ++k) rstd[k] = value;
    return rstd;
  }
  __device__ __forceinline__ Pair<R> fold(const Site<R>& site) const {
    const Piece<R> x = site.load(x_slot);
    const Piece<R> g = site.load(dy_slot);
    const Piece<R> w = weighted ? site.load(weight_slot, 1) : Piece<R>{};
    const Piece<R> mean = site.load(mean_slot);
    const Piece<R> rstd = rstd_at(site);
    return site.fold(Plus(), [&](int k) {
      const R term = weighted ? g[k] * w[k] : g[k];
      return Pair<R>{term, term * (x[k] - mean[k]) * rstd[k]};
    });
  }
  __device__ __forceinline__ void finish(const Site<R>& site, const Pair<R>& all) const {
    if (weighted) return;
    site.put(dbias_slot, all.first);
    site.put(dweight_slot, all.second);
  }
  __device__ __forceinline__ void map(const Site<R>& site, const Pair<R>& all) const {
    const Piece<R> x = running ? Piece<R>{} : site.load(x_slot);
    const Piece<R> g = site.load(dy_slot);
    const Piece<R> w = site.load(weight_slot, 1);
    const R mean = site.get(mean_slot);
    const R rstd = running ? rsqrt(site.get(variance_slot) + eps) : site.get(rstd_slot);
    const R shift = centred && !running ? all.first / members : 0;
    const R tilt = running ? 0 : all.second * rstd / members;
    site.store(dx_slot, [&](int k) {
      const R pull = shift + ((x[k] - mean) * tilt);
      return (weighted ? (g[k] * w[k]) - pull : (g[k] - pull) * w[k]) * rstd;
    });
  }

  R eps;
  R members;
  bool centred;
  bool running;
  bool weighted;
};

Pointers inputs_of(const Call& call) {
  Pointers pointers{input_data(call, 0)};
  for (const int slot : {weight_slot, bias_slot, mean_slot, rstd_slot}) {
    pointers[slot] = input_data(call, 1 + slot - weight_slot);
  }
  return pointers;
}

Runner prepare_forward(const Problem& problem) {
  const Layer layer(problem);
  return [kernel = float_kernel<Normalise>(problem, groups_in(problem, layer), layer, true)](
             const Call& call) {
    Pointers pointers = inputs_of(call);
    pointers[y_slot] = output_data(call);
    kernel(call, pointers);
  };
}

class Backward {
 public:
  using Kept = std::array<Workspace<double>, 2>;

  explicit Backward(const Problem& problem) : layer_(problem) {
    const Grouping groups = groups_in(problem, layer_);
    const bool of_input = problem.gradient_of(0).has_value();
    const bool of_parameters = problem.output_count() > (of_input ? 1U : 0U);
    if (!layer_.running) keep_ = float_kernel<Normalise>(problem, groups, layer_, false);
    if (layer_.by_channel || of_input) {
      kernels_.push_back(float_kernel<Gradients>(problem, groups, layer_, of_input, of_parameters));
    }
    if (!layer_.by_channel && of_parameters) {
      const Grouping columns(problem.input(0).shape(), ~layer_.reduced, groups.operands);
      kernels_.push_back(float_kernel<Gradients>(problem, columns, layer_, false, true));
    }
  }

  Kept setup(const Call& call) const {
    if (layer_.running) return {};
    Kept kept{reals(layer_.groups), reals(layer_.groups)};
    keep_(call, inputs(call, kept));
    return kept;
  }

  void operator()(const Call& call, const Kept& kept) const {
    Pointers pointers = inputs(call, kept);
    pointers[dy_slot] = upstream_data(call);
    pointers[dx_slot] = gradient_data(call, 0);
    pointers[dweight_slot] = gradient_data(call, 1);
    pointers[dbias_slot] = gradient_data(call, 2);
    for (const Kernel& kernel : kernels_) kernel(call, pointers);
  }

 private:
  Pointers inputs(const Call& call, const Kept& kept) const {
    Pointers pointers = inputs_of(call);
    if (layer_.running) return pointers;
    pointers[mean_slot] = kept[0].data();
    pointers[rstd_slot] = kept[1].data();
    return pointers;
  }

  Layer layer_;
  Kernel keep_;
  std::vector<Kernel> kernels_;
};

}  // namespace
}  // namespace reducer

void add_norm(Backend& backend) {
  for (const char* op : {"batch_norm", "layer_norm", "rms_norm"}) {
    backend.add(op, device, floats, [](const Problem& p) { return reducer::prepare_forward(p); });
    backend.add(
        op, device, floats, [](const Problem& p) { return reducer::Backward(p); }, Pass::backward);
  }
}

}  // namespace opbench::gpu
