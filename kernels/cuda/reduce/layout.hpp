// How a reduction is divided among blocks and threads.
#pragma once

#include <cmath>

#include "kernels/common/layer_groupings.hpp"
#include "kernels/cuda/runtime/launch.hpp"

namespace opbench::gpu::reducer {

using namespace grouping;

inline constexpr int block_bits = 8;
inline constexpr int block_threads = 1 << block_bits;

using Offsets = std::array<std::int64_t, max_operands>;

/// `width` threads share a group, and `splits` blocks share those. A piece stays within one run of
/// the members' fastest axis.
struct Layout {
  /// `rereads`: every block of a split group needs the totals of the others.
  Layout(const Grouping& grouping, int piece_size, bool rereads, int widest = block_threads);

  __host__ __device__ int groups_in_block() const { return block_threads >> width_bits; }
  __host__ __device__ int width() const { return 1 << width_bits; }
  /// Neighbouring threads take neighbours in memory.
  __device__ int group_of(int thread) const {
    return across ? thread & (groups_in_block() - 1) : thread >> width_bits;
  }
  __device__ int slice_of(int thread) const {
    return across ? thread >> (block_bits - width_bits) : thread & (width() - 1);
  }
  __device__ std::int64_t first_piece(std::int64_t split) const {
    return split * pieces_in_split < pieces ? split * pieces_in_split : pieces;
  }
  std::int64_t tiles() const { return divide_up(groups.count(), groups_in_block()); }

  Indexer<max_operands> groups;
  Indexer<max_operands> runs;
  Offsets strides{};  ///< Within a run.
  std::int64_t run_size = 0;
  Divider pieces_in_run;
  std::int64_t pieces = 0;
  std::int64_t pieces_in_split = 0;
  Divider splits;
  int width_bits = 0;
  bool across = false;
  std::array<DType, max_operands> dtypes{};
  Pointers data{};
};

inline Layout::Layout(const Grouping& grouping, int piece_size, bool rereads, int widest)
    : strides(grouping.members.inner().strides),
      run_size(grouping.members.inner().size),
      pieces_in_run(divide_up(run_size, piece_size)),
      across(grouping.across) {
  for (std::size_t i = 0; i < grouping.operands.size(); ++i) dtypes[i] = grouping.operands[i].dtype;
  for (const Axis& axis : grouping.groups.all()) groups.add_outer(axis.size, axis.strides);
  if (grouping.groups.count() == 0) groups.add_outer(0, {});
  for (const Axis& axis : grouping.members.all().subspan(1))
    runs.add_outer(axis.size, axis.strides);
  pieces = grouping.members.count() == 0 ? 0 : runs.count() * pieces_in_run.size();

  const auto power_above = [](std::int64_t count) {
    return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(count)));
  };
  // Going across, a warp's worth of groups makes its accesses coalesce.
  const std::int64_t beside =
      across ? std::min<std::int64_t>(warp_size, power_above(grouping.groups.inner().size)) : 1;
  const std::int64_t sharers =
      std::min({power_above(divide_up(pieces, 2)), block_threads / beside, std::int64_t{widest}});
  width_bits = std::countr_zero(static_cast<std::uint64_t>(sharers));

  // Splitting costs a second launch, so it is for when the blocks are too few and have much to do.
  const std::int64_t wanted = 4 * multiprocessors();
  std::int64_t parts = 1;
  if (tiles() > 0 && 2 * tiles() <= wanted && pieces > 8 * sharers) {
    parts = std::min(divide_up(wanted, tiles()), pieces / sharers);
    const auto root =
        static_cast<std::int64_t>(std::sqrt(static_cast<double>(pieces * piece_size)));
    if (rereads) parts = std::min(parts, root);
  }
  pieces_in_split = divide_up(divide_up(pieces, parts), sharers) * sharers;
  splits = Divider(pieces == 0 ? 1 : divide_up(pieces, pieces_in_split));
}

}  // namespace opbench::gpu::reducer
