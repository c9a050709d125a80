// Dropout. The forward pass draws as it goes; for the backward pass, it keeps a byte an element.
#include "kernels/common/dropout_rate.hpp"
#include "kernels/cuda/ops/families.hpp"
#include "kernels/cuda/random/sampler.hpp"

namespace opbench::gpu {
namespace {

/// Multiplies by 0, so that a dropped NaN stays NaN, as in PyTorch.
template <class W>
struct Drop {
  W p, scale;
  __device__ W operator()(Generator& generator, W x) const {
    return x * (generator.uniform<W>() < p ? 0 : scale);
  }
};

template <class W>
struct Masked {
  W scale;
  __device__ W operator()(W x, std::uint8_t dropped) const {
    return x * (dropped != 0 ? 0 : scale);
  }
};

/// The mask is in the layout that both gradients have.
template <class T>
class DropoutBackward {
 public:
  using Mask = Workspace<std::uint8_t>;

  explicit DropoutBackward(const Problem& problem)
      : draw_(problem, {static_cast<float>(DropoutRate(problem).p)}),
        apply_({static_cast<Wide<T>>(DropoutRate(problem).scale)},
               {problem.output(0), problem.upstream(), problem.output(0)}) {}

  /// All that the forward pass leaves behind.
  Mask setup(const Call& call) const {
    Mask mask(call.output_tensor(0).elements());
    draw_.write(call, mask.data());
    return mask;
  }

  void operator()(const Call& call, const Mask& mask) const {
    apply_(call,
           {address_of(call.output_tensor(0)), address_of(call.input_tensor(1)), mask.data()});
  }

 private:
  Sampler<Bernoulli<float>, std::uint8_t, 4> draw_;
  Map<Masked<Wide<T>>, T, T, std::uint8_t> apply_;
};

template <class T>
void add_for(Backend& backend) {
  backend.add("dropout", device, dtype_of<T>, [](const Problem& problem) {
    using W = Wide<T>;
    const DropoutRate rate(problem);
    return Sampler<Drop<W>, T, lanes<T>, 0>(problem,
                                            {static_cast<W>(rate.p), static_cast<W>(rate.scale)});
  });
  backend.add(
      "dropout", device, dtype_of<T>,
      [](const Problem& problem) { return DropoutBackward<T>(problem); }, Pass::backward);
}

}  // namespace

void add_dropout(Backend& backend) {
  add_for<Half>(backend);
  add_for<BFloat16>(backend);
  add_for<float>(backend);
  add_for<double>(backend);
}

}  // namespace opbench::gpu
