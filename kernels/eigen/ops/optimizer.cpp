// One step of an optimiser, in one pass over its lists.
#include "kernels/common/optimizer.hpp"

#include "kernels/common/dtypes.hpp"
#include "kernels/common/tensors.hpp"
#include "kernels/eigen/ops/families.hpp"
#include "kernels/eigen/runtime/any_kernel.hpp"
#include "kernels/eigen/runtime/parallel.hpp"
#include "kernels/eigen/simd/lanes.hpp"
#include "kernels/eigen/simd/pairs.hpp"

namespace opbench::eigen {
namespace {

// Each rule changes a packet of the parameter, `x[0]`, and of its state.

template <class R>
struct Adam : AdamStep<R> {
  using AdamStep<R>::AdamStep;
  using P = Packet<R>;
  static constexpr std::size_t lists = 3;

  void operator()(std::array<P, lists>& x, P g) const {
    auto& [p, m, v] = x;
    m = madd(broadcast<P>(this->beta1), m, this->to_first * g);
    v = madd(this->to_second * g, g, this->beta2 * v);
    p = madd(broadcast<P>(this->decay), p, -this->rate * m / (sqrt(v) + this->eps));
  }
};

template <class R, bool buffered>
struct Sgd : SgdStep<R> {
  using SgdStep<R>::SgdStep;
  using P = Packet<R>;
  static constexpr std::size_t lists = buffered ? 2 : 1;

  void operator()(std::array<P, lists>& x, P g) const {
    P move = madd(broadcast<P>(this->weight_decay), x[0], this->sign * g);
    if constexpr (buffered) {
      const P kept = broadcast<P>(this->momentum);
      x[1] = madd(kept, x[1], this->to_buffer * move);
      move = this->nesterov ? madd(kept, x[1], move) : x[1];
    }
    x[0] = madd(broadcast<P>(-this->rate), move, x[0]);
  }
};

/// Threads divide the elements of the whole list.
template <class T, class Rule>
class Optimizer {
 public:
  explicit Optimizer(const Problem& problem) : lists_(problem), rule_(problem) {
    for (std::size_t k = 0; k < lists_.tensors; ++k) {
      starts_.push_back(starts_.back() + ((problem.input(k).elements() + line) & -line));
    }
    constexpr double grain = 1 << 14;
    threads_ = threads_for(static_cast<double>(starts_.back()), grain, problem.threads());
  }

  void operator()(const Call& call) const {
    parallel_for(starts_.back(), line, threads_, [&](std::int64_t begin, std::int64_t end, int) {
      for (auto k = std::ranges::upper_bound(starts_, begin) - starts_.begin() - 1;
           starts_[k] < end; ++k) {
        update(call, k, std::max<std::int64_t>(begin - starts_[k], 0),
               std::min(end - starts_[k], call.input_tensor(k).elements()));
      }
    });
  }

 private:
  using State = std::array<Packet<Real<T>>, Rule::lists>;

  /// Threads part at multiples of this, and a tensor counts for at least as much.
  static constexpr std::int64_t line = 64;

  [[gnu::flatten]] void update(const Call& call, std::size_t k, std::int64_t begin,
                               std::int64_t end) const {
    [&]<std::size_t... list>(std::index_sequence<list...>) {
      constexpr int width = lanes<Real<T>>;
      const Rule rule = rule_;  // The compiler must assume that a store may change a member.
      const std::array state{call.output_tensor((list * lists_.tensors) + k).template data<T>()...};
      const T* gradient = call.input_tensor(lists_.first_gradient + k).template data<const T>();
      std::int64_t i = begin;
      for (; i + (2 * width) <= end; i += 2 * width) {
        const std::array<Packet<Real<T>>, 2> both[] = {load_unordered(state[list] + i)...};
        const auto g = load_unordered(gradient + i);
        State first{both[list][0]...};
        State second{both[list][1]...};
        rule(first, g[0]);
        rule(second, g[1]);
        (store_unordered(state[list] + i, first[list], second[list]), ...);
      }
#pragma GCC unroll 1
      for (; i < end; i += width) {
        const auto count = static_cast<int>(std::min<std::int64_t>(end - i, width));
        State x{load_first(state[list] + i, count)...};
        rule(x, load_first(gradient + i, count));
        (store_first(state[list] + i, x[list], count), ...);
      }
    }(std::make_index_sequence<Rule::lists>());
  }

  OptimizerLists lists_;
  Rule rule_;
  std::vector<std::int64_t> starts_{0};
  int threads_;
};

}  // namespace

void add_optimizer(Backend& backend) {
  backend.add("adamw_", cpu, floats, [](const Problem& problem) {
    return with_float(problem.dtype(),
                      [&]<class T>(T) { return any_kernel<Optimizer<T, Adam<Real<T>>>>(problem); });
  });
  backend.add("sgd_", cpu, floats, [](const Problem& problem) {
    return with_float(problem.dtype(), [&]<class T>(T) {
      return OptimizerLists(problem).updated == 2
                 ? any_kernel<Optimizer<T, Sgd<Real<T>, true>>>(problem)
                 : any_kernel<Optimizer<T, Sgd<Real<T>, false>>>(problem);
    });
  });
}

}  // namespace opbench::eigen
