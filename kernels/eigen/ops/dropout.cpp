// Dropout. The forward pass draws as it goes; for the backward pass, it keeps a bit an element.
#include "kernels/common/dropout_rate.hpp"
#include "kernels/eigen/elementwise/map.hpp"
#include "kernels/eigen/ops/families.hpp"
#include "kernels/eigen/random/splitmix.hpp"
#include "kernels/eigen/runtime/parallel.hpp"

namespace opbench::eigen {
namespace {

/// Multiplies by 0, so that a dropped NaN stays NaN, as in PyTorch.
template <class T>
[[gnu::flatten]] void drop_block(const Block& block, const Settings& settings) {
  using P = Packet<Real<T>>;
  const Constants<P> rate(settings);
  Generator generator(block.position);
  const T* const x = static_cast<const T*>(block.inputs[0]);
  T* const y = static_cast<T*>(block.output);
  for (std::int64_t i = 0, count = block.count; i < count; i += lanes<Real<T>>) {
    store(y + i, load(x + i) * (generator.uniform<P>() >= rate.a ? rate.b : P{}));
  }
}

Body dropout(const Problem& problem) {
  const DropoutRate rate(problem);
  return with_float(problem.dtype(), [&]<class T>(T) {
    return Body{drop_block<T>, lanes<Real<T>>, 1, Cost::high, {{rate.p, rate.scale}}};
  });
}

/// Both gradients are dense and in one layout, so the mask follows their order in memory. Each lane
/// of a packet of the mask has a bit, from the top down, for that lane of each packet in a group.
template <class T>
class DropoutBackward {
  using P = Packet<Real<T>>;
  using Bits = decltype(bits_of(P{}));

 public:
  using Mask = std::vector<Lane<Bits>>;

  explicit DropoutBackward(const Problem& problem)
      : rate_(problem),
        generator_(Generator::unbounded(problem.seed())),
        count_(problem.output(0).elements()),
        threads_(threads_for(static_cast<double>(count_), static_cast<double>(Cost::low),
                             problem.threads())) {}

  /// All that the forward pass leaves behind.
  Mask setup(const Call& /*call*/) {
    Mask mask((count_ / group + 1) * width);
    for (std::size_t i = 0; i < mask.size(); i += width) {
      Bits kept{};
      for (int bit = 0; bit < bits; ++bit) {
        kept = kept << 1 | ((Bits)(generator_.uniform<P>() >= all<P>(rate_.p)) & 1);
      }
      std::memcpy(&mask[i], &kept, sizeof kept);
    }
    return mask;
  }

  void operator()(const Call& call, const Mask& mask) const {
    const T* const dy = call.input_tensor(1).data<const T>();
    T* const dx = call.output_tensor(0).data<T>();
    parallel_for(count_, group, threads_, [&](std::int64_t begin, std::int64_t end, int) {
      for (; begin < end; begin += group) {
        apply(dy + begin, load_as<Bits>(&mask[begin / bits]), std::min(group, end - begin),
              all<P>(rate_.scale), dx + begin);
      }
    });
  }

 private:
  static constexpr int width = lanes<Real<T>>;
  static constexpr int bits = 8 * sizeof(Real<T>);
  static constexpr std::int64_t group = bits * width;

  static void apply(const T* dy, Bits kept, std::int64_t count, P scale, T* dx) {
    const auto factors = [&] { return (Signed<P>)kept < 0 ? scale : P{}; };
    std::int64_t i = 0;
    for (; i + width <= count; i += width, kept <<= 1) store(dx + i, load(dy + i) * factors());
    for (const P rest = factors(); i < count; ++i) {
      dx[i] = T(static_cast<Real<T>>(dy[i]) * rest[i % width]);
    }
  }

  DropoutRate rate_;
  Generator generator_;
  std::int64_t count_;
  int threads_;
};

template <class... T>
void add_backward(Backend& backend) {
  (backend.add(
       "dropout", cpu, dtype_of<T>, [](const Problem& p) { return DropoutBackward<T>(p); },
       Pass::backward),
   ...);
}

}  // namespace

void add_dropout(Backend& backend) {
  add_elementwise(backend, "dropout", dropout);
  add_backward<Half, BFloat16, float, double>(backend);
}

}  // namespace opbench::eigen
