// The reduction kernel for rows that a block's registers hold, which are then read only once.
// A program asks for it by naming, as `Held<SLOTS...>`, the operands that it both folds and maps.
#pragma once

#include "kernels/cuda/reduce/site.hpp"

namespace opbench::gpu::reducer {

template <int... slots>
struct Held {
  static constexpr int count = sizeof...(slots);
  __host__ __device__ static constexpr int slot(int which) {
    constexpr int all[] = {slots...};
    return all[which];
  }
};

template <class P>
concept Holds = std::is_same_v<typename P::R, float> && requires { typename P::Rereads; };

inline constexpr int held_pieces = 4;

/// Fewer threads with more pieces each have more loads in flight, and less to combine.
inline int width_to_hold(std::int64_t members) {
  const auto threads = static_cast<std::uint64_t>(divide_up(members, piece<float> * held_pieces));
  return static_cast<int>(
      std::clamp<std::uint64_t>(std::bit_ceil(threads), warp_size, block_threads));
}

/// Whether each group is one contiguous, aligned run of whole pieces in every held operand.
template <class Slots>
bool can_hold(const Grouping& grouping, const Layout& layout) {
  bool can = !layout.across && layout.runs.count() == 1 && layout.pieces > 0 &&
             layout.splits.size() == 1 && layout.run_size % piece<float> == 0 &&
             layout.pieces <= std::int64_t{held_pieces} * layout.width();
  for (int which = 0; which < Slots::count; ++which) {
    const auto slot = static_cast<std::size_t>(Slots::slot(which));
    can = can && layout.strides.at(slot) == 1 &&
          layout.dtypes.at(slot) == layout.dtypes.at(Slots::slot(0));
    for (const Axis& axis : grouping.groups.all())
      can = can && axis.strides.at(slot) % piece<float> == 0;
  }
  return can;
}

/// `T` is float, or std::uint16_t for f16 and bf16.
template <class P, class T>
struct ReduceInRegisters {
  using Slots = typename P::Rereads;
  using State = typename P::State;
  using Row = std::array<std::array<Pack<T, piece<float>>, Slots::count>, held_pieces>;
  static constexpr int threads = block_threads;
  P program;
  Layout layout;

  __device__ __forceinline__ std::int64_t group_of(const Block& block, int thread) const {
    return (block.index() * layout.groups_in_block()) + (thread >> layout.width_bits);
  }

  /// Calls `f(i, index)` for the thread's pieces.
  template <class F>
  __device__ __forceinline__ void each_piece(const Block& block, int thread, const F& f) const {
    const int pieces =
        group_of(block, thread) < layout.groups.count() ? static_cast<int>(layout.pieces) : 0;
#pragma unroll
    for (int i = 0; i < held_pieces; ++i) {
      const int index = (thread & (layout.width() - 1)) + (i << layout.width_bits);
      if (index < pieces) f(i, index);
    }
  }

  __device__ __forceinline__ Site<float> site_of(const Offsets& group, const Row& row, int i,
                                                 int index) const {
    Site<float> site = Site<float>(layout, group).at_whole(index);
#pragma unroll
    for (int which = 0; which < Slots::count; ++which)
      site.hold(which, Slots::slot(which), row[i][which]);
    return site;
  }

  __device__ void operator()(const Block& block) const {
    PerThread<Offsets> offsets;
    PerThread<Row> rows;
    PerThread<State> states;
    block.each_unsynced([&](int thread) {
      const std::int64_t group = group_of(block, thread);
      offsets[thread] = layout.groups.offsets(group < layout.groups.count() ? group : 0);
      // Every load is issued before any is used.
      each_piece(block, thread, [&](int i, int index) {
#pragma unroll
        for (int which = 0; which < Slots::count; ++which) {
          const int slot = Slots::slot(which);
          const T* from = static_cast<const T*>(layout.data[slot]) + offsets[thread][slot];
          rows[thread][i][which] = load_pack<piece<float>>(from + (index * piece<float>));
        }
      });
      State state = program.identity();
      each_piece(block, thread, [&](int i, int index) {
        state = program(state, program.fold(site_of(offsets[thread], rows[thread], i, index)));
      });
      states[thread] = state;
    });
    block.reduce(states, program, layout.width());
    block.each_unsynced([&](int thread) {
      each_piece(block, thread, [&](int i, int index) {
        const Site<float> site = site_of(offsets[thread], rows[thread], i, index);
        if constexpr (requires { &P::finish; }) {
          if (i == 0 && index == 0) program.finish(site, states[thread]);
        }
        program.map(site, states[thread]);
      });
    });
  }
};

/// Returns false, having done nothing, if a held operand is misaligned.
template <class P>
bool launch_in_registers(const Call& call, const P& program, const Layout& layout) {
  using Slots = typename P::Rereads;
  for (int which = 0; which < Slots::count; ++which) {
    if (!aligned(layout.data.at(Slots::slot(which)))) return false;
  }
  if (layout.dtypes.at(Slots::slot(0)) == f32) {
    launch(call, layout.tiles(), ReduceInRegisters<P, float>{program, layout});
  } else {
    launch(call, layout.tiles(), ReduceInRegisters<P, std::uint16_t>{program, layout});
  }
  return true;
}

}  // namespace opbench::gpu::reducer
