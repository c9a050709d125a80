// One step of an optimiser, in one launch for all of its lists.
#include "kernels/common/optimizer.hpp"
#include "kernels/cuda/ops/families.hpp"
#include "kernels/cuda/runtime/launch.hpp"
#include "kernels/cuda/runtime/per_set.hpp"

namespace opbench::gpu {
namespace {

// Each rule changes an element of the parameter, `x[0]`, and of its state.

template <class W>
struct Adam {
  static constexpr int most_lists = 3;
  AdamStep<W> step;

  __device__ void operator()(W (&x)[most_lists], W g) const {
    x[1] = step.beta1 * x[1] + step.to_first * g;
    x[2] = step.beta2 * x[2] + step.to_second * g * g;
    x[0] = step.decay * x[0] - step.rate * x[1] / (std::sqrt(x[2]) + step.eps);
  }
};

/// With no buffers, `x[1]` is 0.
template <class W>
struct Sgd {
  static constexpr int most_lists = 2;
  SgdStep<W> step;

  __device__ void operator()(W (&x)[most_lists], W g) const {
    const W slope = step.sign * g + step.weight_decay * x[0];
    x[1] = step.momentum * x[1] + step.to_buffer * slope;
    x[0] -= step.rate * (step.nesterov ? slope + step.momentum * x[1] : x[1]);
  }
};

template <class T, class Rule>
struct Update {
  static constexpr int threads = 256;
  static constexpr int pack = lanes<T>;
  static constexpr int lists = Rule::most_lists;
  static constexpr int tile_elements = 4 * threads * pack;

  /// A block's share of one parameter.
  struct Tile {
    T* state[lists];  ///< Null for a list that is absent.
    const T* gradient;
    int count;
    int in_packs;  ///< How many of those, from the first, are whole and aligned packs.
  };

  Rule rule;
  const Tile* tiles;

  template <int Lanes>
  __device__ __forceinline__ void update(const Tile& tile, int at) const {
    const Pack<T, Lanes> gradient = load_pack<Lanes>(tile.gradient + at);
    Pack<T, Lanes> state[lists] = {};
#pragma unroll
    for (int list = 0; list < lists; ++list) {
      if (tile.state[list] != nullptr) state[list] = load_pack<Lanes>(tile.state[list] + at);
    }
#pragma unroll
    for (int lane = 0; lane < Lanes; ++lane) {
      Wide<T> x[lists];
#pragma unroll
      for (int list = 0; list < lists; ++list) x[list] = wide(state[list][lane]);
      rule(x, wide(gradient[lane]));
#pragma unroll
      for (int list = 0; list < lists; ++list) state[list][lane] = narrow<T>(x[list]);
    }
#pragma unroll
    for (int list = 0; list < lists; ++list) {
      if (tile.state[list] != nullptr) store_pack(tile.state[list] + at, state[list]);
    }
  }

  __device__ void operator()(const Block& block) const {
    const Tile tile = tiles[block.index()];
    block.each_unsynced([&](int thread) {
#pragma unroll 1
      for (int at = thread * pack; at < tile.in_packs; at += threads * pack) update<pack>(tile, at);
#pragma unroll 1
      for (int at = tile.in_packs + thread; at < tile.count; at += threads) update<1>(tile, at);
    });
  }
};

/// The tiles hold addresses, so each set of buffers gets its own.
template <class T, class Rule>
Runner bind_update(const OptimizerLists& lists, const Rule& rule, const Call& call) {
  using Kernel = Update<T, Rule>;
  std::vector<typename Kernel::Tile> tiles;
  for (std::size_t k = 0; k < lists.tensors; ++k) {
    const Tensor gradient = call.input_tensor(lists.first_gradient + k);
    for (std::int64_t first = 0; first < gradient.elements(); first += Kernel::tile_elements) {
      auto& tile = tiles.emplace_back();
      tile.gradient = gradient.data<const T>() + first;
      tile.count = static_cast<int>(
          std::min<std::int64_t>(gradient.elements() - first, Kernel::tile_elements));
      bool all_aligned = aligned(tile.gradient);
      for (std::size_t list = 0; list < lists.updated; ++list) {
        tile.state[list] = call.output_tensor((list * lists.tensors) + k).data<T>() + first;
        all_aligned = all_aligned && aligned(tile.state[list]);
      }
      tile.in_packs = all_aligned ? tile.count & -Kernel::pack : 0;
    }
  }
  return [rule, held = Workspace(tiles)](const Call& timed) {
    launch(timed, held.size(), Kernel{rule, held.data()});
  };
}

template <template <class> class Rule, template <class> class Step>
PerSet prepare(const Problem& problem) {
  return with_float(problem.dtype(), [&]<class T>(T) -> PerSet {
    return {[lists = OptimizerLists(problem), rule = Rule<Wide<T>>{Step<Wide<T>>(problem)}](
                const Call& call) { return bind_update<T>(lists, rule, call); }};
  });
}

}  // namespace

void add_optimizer(Backend& backend) {
  backend.add("adamw_", device, floats, &prepare<Adam, AdamStep>);
  backend.add("sgd_", device, floats, &prepare<Sgd, SgdStep>);
}

}  // namespace opbench::gpu
