// What the kernels that order values share. They compare ranks, so one serves every dtype.
#pragma once

#include "kernels/common/ranks.hpp"
#include "kernels/cuda/runtime/launch.hpp"

namespace opbench::gpu::ordering {

/// Orders by rank, and then by index.
struct alignas(16) Ranked {
  std::uint64_t rank;
  std::uint64_t index;

  __device__ bool operator<(const Ranked& other) const {
    return rank < other.rank || (rank == other.rank && index < other.index);
  }
};

/// `argmax` and `argmin`.
Runner extreme_index(const Problem& problem);

}  // namespace opbench::gpu::ordering
