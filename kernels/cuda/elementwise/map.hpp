// One kernel for elementwise work: flat, strided or broadcast, on one tensor or on a list.
#pragma once

#include <utility>
#include <vector>

#include "kernels/cuda/runtime/launch.hpp"

namespace opbench::gpu {

/// An output and N - 1 inputs that broadcast to it, as rows that are cut into packs.
template <std::size_t N>
struct Rows {
  /// The output's smallest stride runs along the rows.
  Rows(const std::array<Tensor, N>& tensors, int pack) {
    const Tensor out = tensors[0];
    Indexer<N> all;
    for (const std::size_t d : dimensions_by_stride(out)) {
      std::array<std::int64_t, N> strides{};
      for (std::size_t t = 0; t < N; ++t) strides[t] = broadcast_stride(tensors[t], out.rank() - d);
      all.add_outer(out.shape()[d], strides);
    }
    length = all.size(0);
    steps = all.strides(0);
    for (int axis = 1; axis < all.rank(); ++axis)
      starts.add_outer(all.size(axis), all.strides(axis));
    row_packs = Divider(divide_up(length, pack));
    packs = all.count() == 0 ? 0 : starts.count() * row_packs.size();
  }

  std::int64_t packs;
  std::int64_t length;
  std::array<std::int64_t, N> steps;
  Divider row_packs;
  Indexer<N> starts;
};

/// The tensors' data: the output's, then the inputs'. A null input is not read, and counts as 0.
template <std::size_t N>
using Addresses = std::array<const void*, N>;

struct Identity {
  template <class W>
  __device__ W operator()(W x) const {
    return x;
  }
};

namespace detail {

template <class Result, int Lanes, class F, class... In>
__device__ __forceinline__ Pack<Result, Lanes> apply_to_packs(const F& f,
                                                              const Pack<In, Lanes>&... inputs) {
  Pack<Result, Lanes> results{};
  const auto apply = [&](const auto& op) {
#pragma unroll
    for (int lane = 0; lane < Lanes; ++lane)
      results[lane] = static_cast<Result>(op(wide(inputs[lane])...));
  };
  if constexpr (requires { typename F::Choice; }) {
    f.choose(apply);
  } else {
    apply(f);
  }
  return results;
}

/// An address that was itself loaded is otherwise taken to be in any memory, which is slower.
template <class T>
__device__ __forceinline__ T* in_global_memory(T* address) {
#ifdef __CUDA_ARCH__
  __builtin_assume(__isGlobal(address));
#endif
  return address;
}

/// A block's share of the work: the packs from `first` on.
template <std::size_t N>
struct Tile {
  Addresses<N> data;
  const Rows<N>* rows;
  std::int64_t first;
  bool flat;  ///< Whether its packs are all whole, aligned and end to end, in every tensor.
};

template <class F>
concept Heavy = F::Choice::heavy;

template <std::size_t I, class P>
struct Held {
  Words<P> words;
};

template <class F, class Out, class Indices, class... In>
struct MapKernel;

template <class F, class Out, std::size_t... I, class... In>
struct MapKernel<F, Out, std::index_sequence<I...>, In...> {
  static constexpr std::size_t operands = sizeof...(In) + 1;
  static constexpr int threads = 256;
  static constexpr int pack = std::min({lanes<Out>, lanes<In>...});
  /// The packs of each input that a thread has in flight.
  static constexpr int depth = sizeof...(In) > 1 ? 2 : 4;
  /// Left to itself, the compiler spills to fit one more block. Four allow 64 registers.
  static constexpr int min_blocks = std::is_same_v<Out, double> || Heavy<F> || pack == 16 ? 2 : 4;
  static constexpr int tile_packs = threads * depth;

  F f;
  const Tile<operands>* tiles;  ///< Null for one tensor, which the rest describe.
  Addresses<operands> data;
  Rows<operands> rows;
  std::int64_t flat_tiles;  ///< How many of that tensor's tiles, from the first, are flat.

  struct Slot : Held<I, Pack<In, pack>>... {};

  /// Where a pack of the output goes, and how many of its elements exist.
  struct Place {
    std::int64_t offset;
    int count;
  };

  std::int64_t count_flat_tiles(const Addresses<operands>& addresses) const {
    const auto is_flat = [&](std::size_t t, std::size_t bytes) {
      return addresses[t] == nullptr || (rows.steps[t] == 1 && aligned(addresses[t], bytes));
    };
    const bool flat = rows.starts.count() == 1 && is_flat(0, sizeof(Pack<Out, pack>)) &&
                      (is_flat(I + 1, sizeof(Pack<In, pack>)) && ...);
    return flat ? rows.length / pack / tile_packs : 0;
  }

  /// A test between two loads can make the second wait for the first, so there is none.
  template <std::size_t Input, class T>
  __device__ __forceinline__ static void fetch_flat(const void* base, std::int64_t offset,
                                                    Slot (&slots)[depth]) {
    if (base == nullptr) return;
    const T* from = in_global_memory(static_cast<const T*>(base)) + offset;
#pragma unroll
    for (int k = 0; k < depth; ++k) {
      static_cast<Held<Input, Pack<T, pack>>&>(slots[k]).words =
          load_aligned<Words<Pack<T, pack>>>(from + std::int64_t{k} * threads * pack);
    }
  }

  template <class T>
  __device__ __forceinline__ static Words<Pack<T, pack>> read(const void* base, std::int64_t offset,
                                                              std::int64_t step, int count) {
    using Result = Words<Pack<T, pack>>;
    if (base == nullptr) return {};
    const T* from = in_global_memory(static_cast<const T*>(base)) + offset;
    if (count == pack && step == 1 && aligned(from, sizeof(Result)))
      return load_aligned<Result>(from);
    Pack<T, pack> values;
#pragma unroll
    for (int lane = 0; lane < pack; ++lane) {
      values[lane] = *from;
      if (lane + 1 < count) from += step;
    }
    return bits_as<Result>(values);
  }

  __device__ __forceinline__ static void fetch(const Tile<operands>& tile, std::int64_t index,
                                               Slot& slot, Place& place) {
    const Rows<operands>& layout = *tile.rows;
    if (index >= layout.packs) return;
    std::array<std::int64_t, operands> at{};
    if (layout.starts.count() > 1) {
      const Divider::Result split = layout.row_packs.divide(index);
      at = layout.starts.offsets(split.quotient);
      index = split.remainder;
    }
    const std::int64_t column = index * pack;
    place.count = layout.length - column < pack ? static_cast<int>(layout.length - column) : pack;
    place.offset = at[0] + column * layout.steps[0];
    ((static_cast<Held<I, Pack<In, pack>>&>(slot).words =
          read<In>(tile.data[I + 1], at[I + 1] + column * layout.steps[I + 1], layout.steps[I + 1],
                   place.count)),
     ...);
  }

  __device__ __forceinline__ Pack<Out, pack> compute(const Pack<In, pack>&... inputs) const {
    const auto results = apply_to_packs<Wide<Out>, pack>(f, inputs...);
    Pack<Out, pack> stored;
#pragma unroll
    for (int lane = 0; lane < pack; ++lane) stored[lane] = narrow<Out>(results[lane]);
    return stored;
  }

  __device__ __forceinline__ static void write(Out* to, std::int64_t step, int count,
                                               const Pack<Out, pack>& values) {
    if (count == pack && step == 1 && aligned(to, sizeof values)) return store_pack(to, values);
#pragma unroll
    for (int lane = 0; lane < pack; ++lane) {
      if (lane < count) to[lane * step] = values[lane];
    }
  }

  __device__ void operator()(const Block& block) const {
    const Tile<operands> tile =
        tiles != nullptr
            ? tiles[block.index()]
            : Tile<operands>{data, &rows, block.index() * tile_packs, block.index() < flat_tiles};
    block.each_unsynced([&](int thread) {
      Slot slots[depth] = {};
      Place places[depth] = {};
      Out* out = const_cast<Out*>(static_cast<const Out*>(tile.data[0]));
      std::int64_t step = 1;
      int packs = depth;
      if (tile.flat) {
        const std::int64_t offset = (tile.first + thread) * pack;
        out += offset;
        (fetch_flat<I, In>(tile.data[I + 1], offset, slots), ...);
      } else {
        step = tile.rows->steps[0];
#pragma unroll
        for (int k = 0; k < depth; ++k) {
          fetch(tile, tile.first + k * threads + thread, slots[k], places[k]);
          if (places[k].count == 0) --packs;
        }
      }
      // Shifting the slots keeps them in registers, with one copy of the op's code.
#pragma unroll 1
      for (int done = 0; done < packs; ++done) {
        const Pack<Out, pack> values = compute(bits_as<Pack<In, pack>>(
            static_cast<const Held<I, Pack<In, pack>>&>(slots[0]).words)...);
        if (tile.flat) {
          store_pack(in_global_memory(out + std::int64_t{done} * threads * pack), values);
        } else {
          Place place = places[0];
#pragma unroll
          for (int k = 1; k < depth; ++k) {
            place = {done == k ? places[k].offset : place.offset,
                     done == k ? places[k].count : place.count};
          }
          write(out + place.offset, step, place.count, values);
        }
#pragma unroll
        for (int k = 1; k < depth; ++k) slots[k - 1] = slots[k];
      }
    });
  }
};

}  // namespace detail

/// Sets `out = f(in...)` for each element. `f` takes and returns `Wide` types.
///
/// Many ops can share a kernel, which saves compiling it for each. Such an `f` has a member type
/// `Choice`, and `choose(apply)`, which calls `apply(op)` once for a whole pack.
template <class F, class Out, class... In>
class Map {
  using Kernel = detail::MapKernel<F, Out, std::index_sequence_for<In...>, In...>;

 public:
  static constexpr std::size_t operands = Kernel::operands;

  /// Takes the layouts of the output and then the inputs.
  Map(const F& f, const std::array<Tensor, operands>& tensors)
      : kernel_{f, nullptr, {}, Rows<operands>(tensors, Kernel::pack), 0} {}

  void operator()(const Call& call, const Addresses<operands>& data) const {
    (*this)(call, data, kernel_.f);
  }
  /// For an `f` that differs from call to call.
  void operator()(const Call& call, const Addresses<operands>& data, const F& f) const {
    Kernel kernel = kernel_;
    kernel.f = f;
    kernel.data = data;
    kernel.flat_tiles = kernel.count_flat_tiles(data);
    launch(call, tile_count(), kernel);
  }

  /// Maps with the same `f`, bound to their tensors, that run in one launch. Making this allocates.
  class List {
   public:
    List(const std::vector<Map>& maps, const std::vector<Addresses<operands>>& data)
        : kernel_(maps.at(0).kernel_) {
      std::vector<Rows<operands>> rows;
      rows.reserve(maps.size());
      for (const Map& map : maps) rows.push_back(map.kernel_.rows);
      rows_ = Workspace(rows);
      std::vector<detail::Tile<operands>> tiles;
      for (std::size_t i = 0; i < maps.size(); ++i) {
        const std::int64_t flat_tiles = maps[i].kernel_.count_flat_tiles(data[i]);
        for (std::int64_t tile = 0; tile < maps[i].tile_count(); ++tile) {
          tiles.push_back(
              {data[i], rows_.data() + i, tile * Kernel::tile_packs, tile < flat_tiles});
        }
      }
      tiles_ = Workspace(tiles);
      kernel_.tiles = tiles_.data();
    }

    void operator()(const Call& call) const { launch(call, tiles_.size(), kernel_); }

   private:
    Kernel kernel_;
    Workspace<Rows<operands>> rows_;
    Workspace<detail::Tile<operands>> tiles_;
  };

 private:
  std::int64_t tile_count() const { return divide_up(kernel_.rows.packs, Kernel::tile_packs); }

  Kernel kernel_;
};

}  // namespace opbench::gpu
