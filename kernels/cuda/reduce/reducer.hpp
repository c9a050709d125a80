// The one reduction kernel. It runs a program, which has a `State` and some of these:
//   fold(site)           the state of one piece; `identity()` and `operator()` merge states
//   finish(site, state)  once for each group, with the state of all its members
//   map(site, state)     for each piece, with that state
// `folds` and `maps` turn those steps off at run time.
#pragma once

#include <cub/block/block_reduce.cuh>
#include <opbench/kernel.hpp>

#include "kernels/cuda/reduce/in_registers.hpp"

namespace opbench::gpu::reducer {

template <class Real, class Summary = Real>
struct Program {
  using R = Real;
  using State = Summary;
  bool folds = true;
  bool maps = true;
};

template <class P>
concept Folds = requires { &P::fold; };
template <class P>
concept Finishes = requires { &P::finish; };
template <class P>
concept Maps = requires { &P::map; };

/// A phase that holds one call of a CUB collective. The host runs a block's threads one after
/// another, so there it runs twice: to hand in every thread's value, and to get the results.
template <class F>
__device__ __forceinline__ void collective(const Block& block, const F& f) {
#ifndef __CUDACC__
  block.each(f);
#endif
  block.each(f);
}

enum class Stage : std::uint8_t {
  whole,
  first,   ///< Each block of a split group leaves its state in `parts`.
  second,  ///< The states come from there.
};

template <class P>
struct Reduce {
  using State = typename P::State;
  static constexpr int threads = block_threads;
  P program;
  Layout layout;
  State* parts;
  Divider blocks_in_tile;
  Stage stage;

  __device__ void operator()(const Block& block) const {
    const Divider::Result place = blocks_in_tile.divide(block.index());
    const std::int64_t first_group = place.quotient * layout.groups_in_block();
    const std::int64_t begin = layout.first_piece(place.remainder);
    const std::int64_t end = layout.first_piece(place.remainder + 1);
    const std::int64_t groups = layout.groups.count();
    PerThread<Offsets> offsets;
    PerThread<State> states;

    block.each_unsynced([&](int thread) {
      const std::int64_t group = first_group + layout.group_of(thread);
      offsets[thread] = layout.groups.offsets(group < groups ? group : 0);
      states[thread] = {};
      if constexpr (Folds<P>) {
        const Site<typename P::R> site(layout, offsets[thread]);
        const int slice = layout.slice_of(thread);
        State state = program.identity();
        if (group < groups && stage == Stage::second) {
#pragma unroll 1
          for (std::int64_t i = slice; i < layout.splits.size(); i += layout.width()) {
            state = program(state, parts[(i * groups) + group]);
          }
        } else if (group < groups && program.folds) {
#pragma unroll 1
          for (std::int64_t i = begin + slice; i < end; i += layout.width()) {
            state = program(state, program.fold(site.at(i)));
          }
        }
        states[thread] = state;
      }
    });
    if constexpr (Folds<P>) {
      if (program.folds) combine(block, states);
    }

    block.each_unsynced([&](int thread) {
      const std::int64_t group = first_group + layout.group_of(thread);
      const int slice = layout.slice_of(thread);
      if (group >= groups) return;
      if (stage == Stage::first) {
        if (slice == 0) parts[(place.remainder * groups) + group] = states[thread];
        return;
      }
      const Site<typename P::R> site(layout, offsets[thread]);
      if constexpr (Finishes<P>) {
        if (slice == 0 && place.remainder == 0) program.finish(site, states[thread]);
      }
      if constexpr (Maps<P>) {
#pragma unroll 1
        for (std::int64_t i = begin + slice; program.maps && i < end; i += layout.width()) {
          program.map(site.at(i), states[thread]);
        }
      }
    });
  }

  /// Leaves each thread with its group's state.
  __device__ __forceinline__ void combine(const Block& block, PerThread<State>& states) const {
    auto& board = shared<std::array<State, threads>>();
    const int width = layout.width();
    if (width == threads) {
      using Whole = cub::BlockReduce<State, threads>;
      collective(block, [&](int thread) {
        const State total =
            Whole(shared<typename Whole::TempStorage, 1>()).Reduce(states[thread], program);
        if (thread == 0) board[0] = total;  // No other thread's result is defined.
      });
      block.each_unsynced([&](int thread) { states[thread] = board[0]; });
      return;
    }
    // Going across, the threads of a group first become neighbours.
    const bool turned = layout.across && width > 1;
    if (turned) {
      block.each([&](int thread) {
        board[(layout.group_of(thread) * width) + layout.slice_of(thread)] = states[thread];
      });
      block.each([&](int thread) { states[thread] = board[thread]; });
    }
    block.reduce(states, program, width);
    if (turned) {
      block.each([&](int thread) { board[thread] = states[thread]; });
      block.each_unsynced(
          [&](int thread) { states[thread] = board[layout.group_of(thread) * width]; });
    }
  }
};

/// Queues a program over every group.
using Kernel = std::function<void(const Call&, const Pointers&)>;

template <class P>
Kernel kernel_of(const P& program, const Grouping& grouping) {
  const bool folds = Folds<P> && program.folds;
  const bool maps = Maps<P> && program.maps;
  Layout layout(grouping, piece<typename P::R>, folds && maps);
  bool holds = false;
  if constexpr (Holds<P>) {
    const Layout narrow(grouping, piece<float>, true, width_to_hold(layout.run_size));
    holds = folds && maps && can_hold<typename P::Rereads>(grouping, narrow);
    if (holds) layout = narrow;
  }
  const std::int64_t splits = layout.splits.size();
  const bool staged = folds && splits > 1;
  const Workspace<typename P::State> parts(staged ? splits * layout.groups.count() : 1);
  return [program, layout, parts, splits, staged, maps, holds](const Call& call,
                                                               const Pointers& pointers) {
    Reduce<P> kernel{program, layout, parts.data(), layout.splits,
                     staged ? Stage::first : Stage::whole};
    kernel.layout.data = pointers;
    if constexpr (Holds<P>) {
      if (holds && launch_in_registers(call, program, kernel.layout)) return;
    }
    launch(call, layout.tiles() * splits, kernel);
    if (!staged) return;
    kernel.stage = Stage::second;
    if (!maps) kernel.blocks_in_tile = Divider(1);
    launch(call, layout.tiles() * kernel.blocks_in_tile.size(), kernel);
  };
}

/// The program for the problem's floats, made from the arguments.
template <template <class> class P, class... Arguments>
Kernel float_kernel(const Problem& problem, const Grouping& grouping,
                    const Arguments&... arguments) {
  return problem.dtype() == f64 ? kernel_of(P<double>(arguments...), grouping)
                                : kernel_of(P<float>(arguments...), grouping);
}

/// Device memory with room for floats or doubles.
inline Workspace<double> reals(std::int64_t count) {
  return Workspace<double>(std::max<std::int64_t>(count, 1));
}

// ---- Ops of one tensor ----

using Preparer = Kernel (*)(const Problem&);

/// With `keeps_output`, the backward kernel may read the forward output, as autograd's does.
inline void add_passes(Backend& backend, const char* op, Preparer forward, Preparer backward,
                       bool keeps_output, DTypes dtypes = floats) {
  backend.add(op, device, dtypes, [forward](const Problem& problem) -> Runner {
    return [kernel = forward(problem)](const Call& call) {
      kernel(call, {input_data(call, 0), output_data(call)});
    };
  });
  struct Backward {
    Workspace<std::byte> setup(const Call& call) const {
      if (!first) return {};
      const Tensor upstream = call.input_tensor(1);
      const auto size = static_cast<std::int64_t>(size_of(upstream.dtype()));
      Workspace<std::byte> y(std::max<std::int64_t>(upstream.elements(), 1) * size);
      first(call, {input_data(call, 0), y.data()});
      return y;
    }
    void operator()(const Call& call, const Workspace<std::byte>& y) const {
      second(call, {input_data(call, 0), y.data(), upstream_data(call), output_data(call)});
    }

    Kernel first;
    Kernel second;
  };
  const auto prepare = [=](const Problem& problem) {
    return Backward{keeps_output ? forward(problem) : Kernel(), backward(problem)};
  };
  backend.add(op, device, floats, prepare, Pass::backward);
}

}  // namespace opbench::gpu::reducer
