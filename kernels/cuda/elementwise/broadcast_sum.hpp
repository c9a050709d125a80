// An elementwise function whose results are summed to a smaller shape: a broadcast's gradient.
#pragma once

#include <bit>

#include "kernels/cuda/elementwise/map.hpp"

namespace opbench::gpu {
namespace detail {

/// A block sums one split of the terms of `threads / width` outputs, with `width` threads on each.
template <class F, class Out, class Indices, class... In>
struct SumKernel;

template <class F, class Out, std::size_t... I, class... In>
struct SumKernel<F, Out, std::index_sequence<I...>, In...> {
  using W = Wide<Out>;
  static constexpr std::size_t operands = sizeof...(In) + 1;
  static constexpr int threads = 256;
  static constexpr int min_blocks = std::is_same_v<Out, double> ? 2 : 3;
  static constexpr int depth = 4;

  F f;
  Addresses<operands> data{};
  Indexer<operands> kept{};
  Indexer<operands> summed{};
  int width = 1;
  bool along_terms = true;  ///< Whether neighbouring threads take one output's terms.
  Divider splits{};
  W* parts = nullptr;  ///< With several splits: [output][split].

  template <class T>
  __device__ static T read(const void* base, std::int64_t offset) {
    return base == nullptr ? T{} : static_cast<const T*>(base)[offset];
  }

  /// The terms `first`, `first + step`... of one output.
  __device__ W sum_of(std::int64_t output, std::int64_t first, std::int64_t step,
                      Pack<In, depth>... inputs) const {
    const auto start = kept.offsets(output);
    W sum = 0;
#pragma unroll 1
    for (; first < summed.count(); first += depth * step) {
#pragma unroll
      for (int k = 0; k < depth; ++k) {
        if (first + k * step >= summed.count()) continue;
        const auto at = summed.offsets(first + k * step);
        ((inputs[k] = read<In>(data[I + 1], start[I + 1] + at[I + 1])), ...);
      }
      const Pack<W, depth> terms = apply_to_packs<W, depth>(f, inputs...);
      W part = 0;
#pragma unroll
      for (int k = 0; k < depth; ++k) part += first + k * step < summed.count() ? terms[k] : 0;
      sum += part;
    }
    return sum;
  }

  __device__ void operator()(const Block& block) const {
    const Divider::Result place = splits.divide(block.index());
    const int outputs = threads / width;
    const std::int64_t first = place.quotient * outputs;
    auto& gathered = shared<W[threads]>();
    block.each([&](int thread) {
      const int output = along_terms ? thread / width : thread % outputs;
      const int lane = along_terms ? thread % width : thread / outputs;
      gathered[output * width + lane] = first + output < kept.count()
                                            ? sum_of(first + output, place.remainder * width + lane,
                                                     splits.size() * width, Pack<In, depth>{}...)
                                            : 0;
    });
    PerThread<W> sums;
    block.each_unsynced([&](int thread) { sums[thread] = gathered[thread]; });
    block.reduce(sums, Plus(), width);
    block.each_unsynced([&](int thread) {
      const std::int64_t output = first + thread / width;
      if (thread % width != 0 || output >= kept.count()) return;
      if (parts != nullptr) {
        parts[output * splits.size() + place.remainder] = sums[thread];
      } else {
        const_cast<Out*>(static_cast<const Out*>(data[0]))[kept.offset(output)] =
            narrow<Out>(sums[thread]);
      }
    });
  }
};

}  // namespace detail

/// `Map`, but input 0 has the whole shape, and the output may be one that broadcasts to it.
/// The sums are in a fixed order, with no atomics.
template <class F, class Out, class... In>
class BroadcastSum {
  using W = Wide<Out>;
  using First = detail::SumKernel<F, Out, std::index_sequence_for<In...>, In...>;
  using Second = detail::SumKernel<Identity, Out, std::index_sequence<0>, W>;
  static constexpr std::size_t operands = First::operands;

 public:
  BroadcastSum(const F& f, const std::array<Tensor, operands>& tensors) : first_{f} {
    const Tensor out = tensors[0];
    const Tensor whole = tensors[1];
    if (out.elements() == whole.elements()) {
      map_.emplace(f, tensors);
      return;
    }
    for (const std::size_t d : dimensions_by_stride(whole)) {
      const std::size_t back = whole.rank() - d;
      std::array<std::int64_t, operands> strides{};
      for (std::size_t t = 0; t < operands; ++t) strides[t] = broadcast_stride(tensors[t], back);
      const bool stays = back <= out.rank() && out.shape()[out.rank() - back] != 1;
      (stays ? first_.kept : first_.summed).add_outer(whole.shape()[d], strides);
      if (first_.summed.count() == 1 && first_.kept.count() > 1) first_.along_terms = false;
    }
    const std::int64_t outputs = first_.kept.count();
    const std::int64_t terms = first_.summed.count();
    first_.width = width_for(terms);
    if (!first_.along_terms) {
      const auto side_by_side =
          std::bit_ceil<std::uint64_t>(std::min<std::int64_t>(outputs, warp_size));
      first_.width = std::min(first_.width, First::threads / static_cast<int>(side_by_side));
    }
    const std::int64_t splits =
        std::min<std::int64_t>(8 * multiprocessors() / std::max<std::int64_t>(groups(first_), 1),
                               terms / (first_.width * First::depth * 2));
    if (splits < 2) return;
    parts_ = Workspace<W>(outputs * splits);
    first_.splits = Divider(splits);
    first_.parts = parts_.data();
    second_.width = width_for(splits);
    second_.summed.add_outer(splits, {0, 1});
    for (int axis = 0; axis < first_.kept.rank(); ++axis) {
      second_.kept.add_outer(first_.kept.size(axis),
                             {first_.kept.strides(axis)[0], second_.kept.count() * splits});
    }
  }

  void operator()(const Call& call, const Addresses<operands>& data) const {
    if (map_) return (*map_)(call, data);
    First first = first_;
    first.data = data;
    launch(call, groups(first) * first.splits.size(), first);
    if (first.parts == nullptr) return;
    Second second = second_;
    second.data = {data[0], first.parts};
    launch(call, groups(second), second);
  }

 private:
  static int width_for(std::int64_t terms) {
    const std::int64_t wanted =
        std::min<std::int64_t>(divide_up(terms, First::depth), First::threads);
    return static_cast<int>(std::bit_ceil(static_cast<unsigned>(wanted)));
  }

  template <class Kernel>
  static std::int64_t groups(const Kernel& kernel) {
    return divide_up(kernel.kept.count(), Kernel::threads / kernel.width);
  }

  std::optional<Map<F, Out, In...>> map_;
  First first_;
  Second second_{};
  Workspace<W> parts_;
};

}  // namespace opbench::gpu
