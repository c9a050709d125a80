// softmax, log_softmax and cross_entropy. One pass finds a line's peak and its sum together.
#include "kernels/cuda/ops/families.hpp"
#include "kernels/cuda/reduce/states.hpp"

namespace opbench::gpu {
namespace reducer {
namespace {

template <class R>
struct Softmax : Exponentiating<R> {
  using Rereads = Held<x_slot>;
  explicit Softmax(bool logarithm) : is_log(logarithm) {}
  __device__ __forceinline__ void map(const Site<R>& site, const Exponentials<R>& all) const {
    const Piece<R> x = site.load(x_slot);
    const R by = is_log ? std::log(all.divisor()) : 1 / all.divisor();
    site.store(y_slot, [&](int k) {
      return is_log ? x[k] - all.peak - by : std::exp(x[k] - all.peak) * by;
    });
  }
  bool is_log;
};

template <class R>
struct SoftmaxBackward : Summing<R> {
  using Rereads = Held<dy_slot, y_slot>;
  explicit SoftmaxBackward(bool logarithm) : is_log(logarithm) {}
  __device__ __forceinline__ R fold(const Site<R>& site) const {
    const Piece<R> g = site.load(dy_slot);
    if (is_log) return site.fold(Plus(), [&](int k) { return g[k]; });
    const Piece<R> y = site.load(y_slot);
    return site.fold(Plus(), [&](int k) { return g[k] * y[k]; });
  }
  __device__ __forceinline__ void map(const Site<R>& site, R pull) const {
    const Piece<R> g = site.load(dy_slot);
    const Piece<R> y = site.load(y_slot);
    site.store(dx_slot, [&](int k) {
      return is_log ? g[k] - (std::exp(y[k]) * pull) : y[k] * (g[k] - pull);
    });
  }
  bool is_log;
};

template <template <class> class P>
Kernel on_lines(const Problem& problem) {
  return float_kernel<P>(problem, lines_of(problem), problem.op() == "log_softmax");
}

// ---- cross_entropy ----

template <class R>
struct Targets {
  explicit Targets(const Loss& loss)
      : classes(loss.classes),
        ignored(loss.ignored),
        sharp(static_cast<R>(1 - loss.smoothing)),
        flat(static_cast<R>(loss.smoothing / static_cast<double>(loss.classes))) {}
  /// A target that is no class is the reference's to report. Here it must only do no harm.
  __device__ bool counts(std::int64_t target) const {
    return target != ignored && target >= 0 && target < classes;
  }

  std::int64_t classes;
  std::int64_t ignored;
  R sharp;  ///< The mass on the target alone.
  R flat;   ///< The mass on every class.
};

template <class R>
struct Sample {
  __device__ R depth_below(R peak) const {
    return weight == 0 ? depth : depth + (weight * (peak - exponentials.peak));
  }
  __device__ Sample operator+(const Sample& other) const {
    const Exponentials<R> both = exponentials + other.exponentials;
    return {both, weight + other.weight, depth_below(both.peak) + other.depth_below(both.peak)};
  }

  Exponentials<R> exponentials;
  R weight;  ///< With smoothing: of the classes,
  R depth;   ///< and the sum of weight * (peak - x).
};

/// Writes each sample's peak and sum if it `keeps` them, and else puts its loss and weight there.
template <class R>
struct Losses : Summing<R, Sample<R>> {
  Losses(const Loss& loss, bool for_backward) : targets(loss), keeps(for_backward) {}
  __device__ Sample<R> identity() const { return {Exponentials<R>::none(), 0, 0}; }
  __device__ __forceinline__ Sample<R> fold(const Site<R>& site) const {
    const Piece<R> x = site.load(x_slot);
    const auto exponentials = Exponentials<R>::of(site, x);
    if (targets.flat == 0) return {exponentials, 0, 0};
    const Piece<R> w = site.load(weight_slot, 1);
    const Pair<R> sums =
        site.fold(Plus(), [&](int k) { return Pair<R>{w[k], w[k] * (exponentials.peak - x[k])}; });
    return {exponentials, sums.first, sums.second};
  }
  __device__ __forceinline__ void finish(const Site<R>& site, const Sample<R>& all) const {
    R loss = 0;
    R weight = 0;
    if (const std::int64_t target = site.index(target_slot); targets.counts(target)) {
      const R log_sum = std::log(all.exponentials.divisor());
      weight = site.get(weight_slot, 1, target);
      loss =
          targets.sharp * weight * (all.exponentials.peak - site.get(x_slot, 0, target) + log_sum);
      loss += targets.flat * (all.depth + (all.weight * log_sum));
    }
    site.put(y_slot, loss);
    site.put(peak_slot, keeps ? all.exponentials.peak : loss);
    site.put(sum_slot, keeps ? all.exponentials.divisor() : weight);
  }

  Targets<R> targets;
  bool keeps;
};

/// Over the samples' losses and weights. The total weight goes to `dx_slot`.
template <class R>
struct TotalLoss : Summing<R, Pair<R>> {
  explicit TotalLoss(bool is_mean) : averaged(is_mean) {}
  __device__ __forceinline__ Pair<R> fold(const Site<R>& site) const {
    const Piece<R> loss = site.load(x_slot);
    const Piece<R> weight = site.load(dy_slot);
    return site.fold(Plus(), [&](int k) { return Pair<R>{loss[k], weight[k]}; });
  }
  __device__ __forceinline__ void finish(const Site<R>& site, const Pair<R>& all) const {
    site.put(y_slot, averaged ? all.first / all.second : all.first);
    site.put(dx_slot, all.second);
  }
  bool averaged;
};

/// The state is the classes' total weight. The operand in `y_slot` is the mean's divisor.
template <class R>
struct LossBackward : Summing<R> {
  explicit LossBackward(const Loss& loss) : targets(loss) { this->folds = loss.smoothing > 0; }
  __device__ __forceinline__ R fold(const Site<R>& site) const {
    const Piece<R> w = site.load(weight_slot, 1);
    return site.fold(Plus(), [&](int k) { return w[k]; });
  }
  __device__ __forceinline__ void map(const Site<R>& site, R weights) const {
    const std::int64_t target = site.index(target_slot);
    const bool counts = targets.counts(target);
    const Piece<R> x = site.load(x_slot);
    const Piece<R> w = site.load(weight_slot, 1);
    const R g = counts ? site.get(dy_slot) / site.get(y_slot, 1) : 0;
    const R sharp = counts ? targets.sharp * site.get(weight_slot, 1, target) : 0;
    const R push = (sharp + (targets.flat * weights)) / site.get(sum_slot);
    const R peak = site.get(peak_slot);
    site.store(dx_slot, [&](int k) {
      const R pull = (targets.flat * w[k]) + (site.first() + k == target ? sharp : 0);
      return g * ((push * std::exp(x[k] - peak)) - pull);
    });
  }
  Targets<R> targets;
};

Pointers loss_inputs(const Call& call, void* first, void* second) {
  Pointers pointers{input_data(call, 0)};
  pointers[target_slot] = input_data(call, 1);
  pointers[weight_slot] = input_data(call, 2);
  pointers[peak_slot] = first;
  pointers[sum_slot] = second;
  return pointers;
}

class CrossEntropy {
 public:
  explicit CrossEntropy(const Problem& problem)
      : each_(float_kernel<Losses>(problem, samples_of(problem), Loss(problem), false)) {
    const Loss loss(problem);
    if (loss.each) return;
    const std::array shape{problem.input(1).elements()};
    const DType real = real_dtype(problem);
    total_ = float_kernel<TotalLoss>(
        problem, {shape, 1, {{real, {1}}, {problem.dtype()}, {real, {1}}, {real}}}, loss.averaged);
    losses_ = reals(shape[0]);
    weights_ = reals(shape[0]);
  }

  void operator()(const Call& call) const { run(call, output_data(call), nullptr); }

  void run(const Call& call, void* y, void* total_weight) const {
    Pointers pointers = loss_inputs(call, losses_.data(), weights_.data());
    pointers[y_slot] = total_ ? nullptr : y;
    each_(call, pointers);
    if (total_) total_(call, {losses_.data(), y, weights_.data(), total_weight});
  }

 private:
  Kernel each_;
  Kernel total_;
  Workspace<double> losses_;
  Workspace<double> weights_;
};

class CrossEntropyBackward {
 public:
  struct Kept {
    Workspace<double> peaks;
    Workspace<double> sums;
    Workspace<double> divisor;
  };

  explicit CrossEntropyBackward(const Problem& problem)
      : forward_(problem),
        keep_(float_kernel<Losses>(problem, samples_of(problem), Loss(problem), true)),
        averaged_(Loss(problem).averaged) {
    Grouping samples = samples_of(problem);
    samples.operands[y_slot].dtype = real_dtype(problem);
    kernel_ = float_kernel<LossBackward>(problem, samples, Loss(problem));
  }

  Kept setup(const Call& call) const {
    const std::int64_t samples = call.input_tensor(1).elements();
    Kept kept{reals(samples), reals(samples), averaged_ ? reals(1) : Workspace<double>()};
    keep_(call, loss_inputs(call, kept.peaks.data(), kept.sums.data()));
    if (averaged_) forward_.run(call, nullptr, kept.divisor.data());
    return kept;
  }

  void operator()(const Call& call, const Kept& kept) const {
    Pointers pointers = loss_inputs(call, kept.peaks.data(), kept.sums.data());
    pointers[y_slot] = kept.divisor.data();
    pointers[dy_slot] = upstream_data(call);
    pointers[dx_slot] = output_data(call);
    kernel_(call, pointers);
  }

 private:
  CrossEntropy forward_;
  Kernel keep_;
  Kernel kernel_;
  bool averaged_;
};

}  // namespace
}  // namespace reducer

void add_softmax(Backend& backend) {
  using namespace reducer;
  for (const char* op : {"softmax", "log_softmax"}) {
    add_passes(backend, op, on_lines<Softmax>, on_lines<SoftmaxBackward>, true);
  }
  backend.add("cross_entropy", device, floats, [](const Problem& p) { return CrossEntropy(p); });
  backend.add(
      "cross_entropy", device, floats, [](const Problem& p) { return CrossEntropyBackward(p); },
      Pass::backward);
}

}  // namespace opbench::gpu
