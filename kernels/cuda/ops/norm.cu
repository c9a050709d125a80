// The normalisation layers. Backward keeps each group's mean and rstd.
#include "kernels/common/channel_groups.hpp"
#include "kernels/cuda/ops/families.hpp"
#include "kernels/cuda/reduce/states.hpp"

namespace opbench::gpu {
namespace reducer {
namespace {

/// What differs between the ops.
struct Norm {
  static Norm of(const Problem& problem) {
    if (ChannelGroups::serves(problem)) return of_channel_groups(problem);
    const Layer layer(problem);
    const Grouping rows = groups_in(problem, layer);
    return {layer.by_channel,
            layer.centred,
            layer.running,
            layer.eps,
            rows,
            Grouping(problem.input(0).shape(), ~layer.reduced, rows.operands)};
  }

  /// These are layers whose parameters lie along a sample's groups, and a group's channels.
  static Norm of_channel_groups(const Problem& problem) {
    constexpr Dims of_groups = 0b011;
    constexpr Dims of_parameters = 0b110;
    const ChannelGroups split(problem);
    const auto whole = [&](const Tensor& tensor) {
      Operand operand{tensor.dtype()};
      std::ranges::copy(split.strides_of(tensor), operand.strides.begin());
      return operand;
    };
    const auto parameter = [&](const Operand& channels) {
      return Operand{channels.dtype, {0, split.width * channels.strides[1], channels.strides[1]}};
    };
    const DType real = real_dtype(problem);
    std::vector<Operand> operands(max_operands, whole(result_of(problem)));
    operands[x_slot] = whole(problem.input(0));
    operands[weight_slot] = parameter(optional_input(problem, 1, channel_dim, real));
    operands[bias_slot] = parameter(optional_input(problem, 2, channel_dim, real));
    operands[mean_slot] = operands[rstd_slot] = packed(real, split.shape, of_groups);
    if (problem.pass() == Pass::backward) {
      if (const auto dx = problem.gradient_of(0)) operands[dx_slot] = whole(problem.output(*dx));
      operands[dweight_slot] = parameter(gradient(problem, 1, channel_dim));
      operands[dbias_slot] = parameter(gradient(problem, 2, channel_dim));
    }
    return {false,
            true,
            false,
            eps_of(problem),
            Grouping(split.shape, ~of_groups, operands),
            Grouping(split.shape, ~of_parameters, operands)};
  }

  bool by_channel;
  bool centred;
  bool running;
  double eps;
  Grouping rows;     ///< A group shares its statistics.
  Grouping columns;  ///< A group shares a parameter, unless `by_channel`.
};

/// Writes the output, or else only keeps the statistics.
template <class R>
struct Normalise : Centring<R> {
  using Rereads = Held<x_slot>;
  Normalise(const Norm& layer, bool writes_output)
      : eps(static_cast<R>(layer.eps)),
        members(static_cast<R>(layer.rows.members.count())),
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
  using Rereads = Held<x_slot, dy_slot>;
  Gradients(const Norm& layer, bool of_input, bool of_parameters)
      : eps(static_cast<R>(layer.eps)),
        members(static_cast<R>(layer.rows.members.count())),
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
  const Norm layer = Norm::of(problem);
  return [kernel = float_kernel<Normalise>(problem, layer.rows, layer, true)](const Call& call) {
    Pointers pointers = inputs_of(call);
    pointers[y_slot] = output_data(call);
    kernel(call, pointers);
  };
}

class Backward {
 public:
  using Kept = std::array<Workspace<double>, 2>;

  explicit Backward(const Problem& problem) : layer_(Norm::of(problem)) {
    const Grouping& groups = layer_.rows;
    const bool of_input = problem.gradient_of(0).has_value();
    const bool of_parameters = problem.output_count() > (of_input ? 1U : 0U);
    if (!layer_.running) keep_ = float_kernel<Normalise>(problem, groups, layer_, false);
    if (layer_.by_channel || of_input) {
      kernels_.push_back(float_kernel<Gradients>(problem, groups, layer_, of_input, of_parameters));
    }
    if (!layer_.by_channel && of_parameters) {
      kernels_.push_back(float_kernel<Gradients>(problem, layer_.columns, layer_, false, true));
    }
  }

  Kept setup(const Call& call) const {
    if (layer_.running) return {};
    const std::int64_t groups = layer_.rows.groups.count();
    Kept kept{reals(groups), reals(groups)};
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

  Norm layer_;
  Kernel keep_;
  std::vector<Kernel> kernels_;
};

void add_norms(Backend& backend, std::initializer_list<const char*> ops) {
  for (const char* op : ops) {
    backend.add(op, device, floats, [](const Problem& p) { return prepare_forward(p); });
    backend.add(op, device, floats, [](const Problem& p) { return Backward(p); }, Pass::backward);
  }
}

}  // namespace
}  // namespace reducer

void add_norm(Backend& backend) {
  reducer::add_norms(backend, {"batch_norm", "layer_norm", "rms_norm"});
}

void add_group_norm(Backend& backend) {
  reducer::add_norms(backend, {"group_norm", "instance_norm"});
}

}  // namespace opbench::gpu
