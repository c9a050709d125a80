// Where a case's tensors lie in the memory that opbench shares with its workers.
#pragma once

#include "engine/machine/gpu.hpp"
#include "engine/machine/machine.hpp"
#include "engine/registry/op.hpp"

namespace opbench::engine {

inline constexpr std::size_t most_sets = 16384;
/// Fewer distinct elements than this, and the branch predictor learns a sort's input.
inline constexpr std::size_t distinct_elements = std::size_t{1} << 17;

/// The memory holds a ring of identical sets of buffers, which successive calls use in turn.
/// Every byte outside a tensor belongs to a guard zone.
struct Placement {
  /// Before the first set: the worker counts its steps here, which shows that it is not hung.
  static constexpr std::size_t header_bytes = 4096;

  std::vector<std::size_t> offsets;  ///< Within a set: the inputs, then the outputs.
  std::size_t set_bytes = 0;
  std::size_t sets = 1;
  std::size_t step = 1;  ///< From one call's set to the next one's.

  bool in_place = false;
  /// An in-place op's input 0 is restored, untimed, from a master copy in its set, after each
  /// `lap` calls. No bytes if the op ignores its input.
  std::size_t master_offset = 0;
  std::size_t master_bytes = 0;
  std::size_t lap = 1;

  /// Under `cache: weights`, timed calls take the weights from a second ring, which follows the
  /// first. Its length is a multiple of `sets`. Checked calls use their set's own weights.
  std::size_t copies = 0;
  std::size_t copy_bytes = 0;
  std::size_t copy_step = 1;
  std::vector<std::pair<std::size_t, std::size_t>> copied;  ///< Inputs, and offsets in a copy.

  /// A ring too small to empty the caches is helped by reading this much more at each lap of it.
  std::size_t eviction_bytes = 0;
  /// A GPU needs no ring for that: it empties its cache before each call.
  bool cools = false;

  /// The worker takes any touch of a page that holds no tensor for a fault.
  bool fenced = false;

  /// The offset of the set that a call uses, counting calls from 0.
  std::size_t set_at(std::uint64_t call) const {
    return header_bytes + (call % sets * step % sets * set_bytes);
  }
  std::size_t ring_end() const { return header_bytes + (sets * set_bytes); }
  /// Likewise, of the copy of the weights.
  std::size_t copy_at(std::uint64_t call) const {
    const std::size_t first = (ring_end() + header_bytes - 1) / header_bytes * header_bytes;
    return first + (call % copies * copy_step % copies * copy_bytes);
  }
  std::size_t copies_end() const {
    return copies == 0 ? ring_end() : copy_at(0) + (copies * copy_bytes);
  }
  std::size_t bytes() const { return copies_end() + eviction_bytes; }
};

/// A GPU's one cache stands for every level.
inline Caches caches_of(const Gpu& gpu) {
  return {gpu.cache_bytes, gpu.cache_bytes, gpu.cache_bytes};
}

/// `op_flags` are OPBENCH_OP_ flags. Throws Unsupported if the size would overflow.
Placement place(const Signature& signature, std::uint32_t op_flags, bool cold,
                const Caches& caches);

/// Makes a hot placement's calls find the work's weights in memory.
void rotate_weights(Placement& placement, const Work& work, const Caches& caches);

/// Which end of each tensor meets the edge of a page.
enum class PageEdge : std::uint8_t { end, start };

/// For checks: one set, whose tensors have wide guard zones. Unless they are `aligned`, the ends of
/// their last elements meet the edge, or their starts lie one element past it.
Placement place_apart(const Signature& signature, std::uint32_t op_flags,
                      PageEdge edge = PageEdge::end, bool aligned = true);

}  // namespace opbench::engine
