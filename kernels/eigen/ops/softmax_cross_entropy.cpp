// cross_entropy, without the tensor of log-probabilities: backward keeps two numbers a sample.
#include <memory>

#include "kernels/eigen/ops/families.hpp"
#include "kernels/eigen/reduce/reducer.hpp"

namespace opbench::eigen {
namespace reducer {
namespace {

/// A thread's share, on a cache line of its own.
struct alignas(64) Totals {
  double loss = 0;
  double weight = 0;
};

/// A target that is no class is the reference's to report. Here it must only do no harm.
bool counts(const Loss& loss, std::int64_t target) {
  return target != loss.ignored && target >= 0 && target < loss.classes;
}

template <class R>
void losses(Tile<R>& tile, const Loss& loss, Totals& totals) {
  using P = Packet<R>;
  R* peak = tile.template fold<Peak>(x_slot);
  R* sum = exponentials_below(tile, peak);
  tile.write(peak_slot, peak);
  tile.write(sum_slot, sum);
  R* log_sum = tile.derive([](P a) { return log(a); }, sum);
  R* smooth = nullptr;
  if (loss.smoothing > 0) {
    const auto term = [](P x, P w, P top, P rest) { return w * (top - x + rest); };
    smooth = tile.template fold<Sum>(slots(x_slot, weight_slot), term, peak, log_sum);
  }
  if (!tile.finish()) return;
  for (std::int64_t n = 0; n < tile.count(); ++n) {
    double value = 0;
    if (const std::int64_t target = tile.index(target_slot, n); counts(loss, target)) {
      const double weight = tile.get(weight_slot, n, target);
      value = (1 - loss.smoothing) * weight * (peak[n] - tile.get(x_slot, n, target) + log_sum[n]);
      if (smooth != nullptr)
        value += loss.smoothing / static_cast<double>(loss.classes) * smooth[n];
      totals.weight += weight;
    }
    totals.loss += value;
    if (loss.each && tile.has(y_slot)) tile.set(y_slot, n, 0, static_cast<R>(value));
  }
}

template <class R>
void gradients(Tile<R>& tile, const Loss& loss, double divisor) {
  using P = Packet<R>;
  const auto sharp = static_cast<R>(1 - loss.smoothing);
  const auto flat = static_cast<R>(loss.smoothing / static_cast<double>(loss.classes));
  R* peak = tile.read(peak_slot);
  R* sum = tile.read(sum_slot);
  R* g = tile.read(dy_slot);
  R* weights = flat > 0 ? tile.template fold<Sum>(weight_slot) : nullptr;
  R* push = tile.allocate();
  for (std::int64_t n = 0; n < tile.count(); ++n) {
    const std::int64_t target = tile.index(target_slot, n);
    if (!counts(loss, target)) {
      g[n] = push[n] = 0;
      continue;
    }
    g[n] = static_cast<R>(g[n] / divisor);
    const R mass = (sharp * tile.get(weight_slot, n, target)) + (flat > 0 ? flat * weights[n] : 0);
    push[n] = g[n] * mass / sum[n];
  }
  if (flat > 0) {
    const auto slope = [flat](P x, P w, P top, P a, P b) {
      return (a * exp(x - top)) - (b * flat * w);
    };
    tile.map(slots(x_slot, weight_slot), dx_slot, slope, peak, push, g);
  } else {
    tile.map(slots(x_slot), dx_slot, [](P x, P top, P a) { return a * exp(x - top); }, peak, push);
  }
  if (!tile.finish()) return;
  for (std::int64_t n = 0; n < tile.count(); ++n) {
    const std::int64_t target = tile.index(target_slot, n);
    if (!counts(loss, target)) continue;
    const R pull = g[n] * (sharp + flat) * tile.get(weight_slot, n, target);
    tile.set(dx_slot, n, target,
             (push[n] * std::exp(tile.get(x_slot, n, target) - peak[n])) - pull);
  }
}

class Forward {
 public:
  explicit Forward(const Problem& problem)
      : loss_(problem), ones_(reals(problem, loss_.classes, 1)), totals_(problem.threads()) {
    kernel_ = kernel_for(problem, samples_of(problem),
                         [loss = loss_, totals = totals_.data()](auto& tile) {
                           losses(tile, loss, totals[tile.thread()]);
                         });
  }
  Forward(Forward&&) = default;  // A copy's kernel would point into the original.

  void operator()(const Call& call) {
    Pointers pointers = inputs(call);
    pointers[y_slot] = output_data(call);
    const Totals totals = run(pointers);
    if (loss_.each) return;
    with_type(call.output_tensor(0).dtype(), [&]<class T>(T) {
      if constexpr (!std::is_integral_v<T>) {
        *static_cast<T*>(pointers[y_slot]) = T(static_cast<Real<T>>(totals.loss / totals.weight));
      }
    });
  }

  Pointers inputs(const Call& call) {
    Pointers pointers{input_data(call, 0)};
    pointers[target_slot] = input_data(call, 1);
    pointers[weight_slot] = input_data(call, 2) != nullptr ? input_data(call, 2) : ones_.data();
    return pointers;
  }

  /// The weight is 1 unless the loss is averaged.
  Totals run(const Pointers& pointers) {
    std::ranges::fill(totals_, Totals{});
    kernel_(pointers);
    Totals sum;
    for (const Totals& part : totals_) sum = {sum.loss + part.loss, sum.weight + part.weight};
    return {sum.loss, loss_.averaged ? sum.weight : 1};
  }

 private:
  Loss loss_;
  Buffer<std::byte> ones_;
  std::vector<Totals> totals_;
  Kernel kernel_;
};

class Backward {
 public:
  struct Kept {
    Buffer<std::byte> peaks;
    Buffer<std::byte> sums;
    double divisor = 1;
  };

  explicit Backward(const Problem& problem)
      : forward_(problem), blank_(reals(problem, problem.input(1).elements())) {
    kernel_ = kernel_for(problem, samples_of(problem),
                         [loss = Loss(problem), divisor = divisor_.get()](auto& tile) {
                           gradients(tile, loss, *divisor);
                         });
  }

  Kept setup(const Call& call) {
    Kept kept{blank_, blank_};
    kept.divisor = forward_.run(inputs(call, kept)).weight;
    return kept;
  }

  void operator()(const Call& call, Kept& kept) {
    Pointers pointers = inputs(call, kept);
    pointers[dy_slot] = upstream_data(call);
    pointers[dx_slot] = output_data(call);
    *divisor_ = kept.divisor;
    kernel_(pointers);
  }

 private:
  Pointers inputs(const Call& call, Kept& kept) {
    Pointers pointers = forward_.inputs(call);
    pointers[peak_slot] = kept.peaks.data();
    pointers[sum_slot] = kept.sums.data();
    return pointers;
  }

  Forward forward_;
  Buffer<std::byte> blank_;
  std::unique_ptr<double> divisor_ = std::make_unique<double>();
  Kernel kernel_;
};

}  // namespace
}  // namespace reducer

void add_cross_entropy(Backend& backend) {
  backend.add("cross_entropy", cpu, floats, [](const Problem& p) { return reducer::Forward(p); });
  backend.add(
      "cross_entropy", cpu, floats, [](const Problem& p) { return reducer::Backward(p); },
      Pass::backward);
}

}  // namespace opbench::eigen
