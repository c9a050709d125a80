// The clock at which the multiprocessors really ran.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

namespace opbench::gpu {

/// Each multiprocessor counts its own cycles, so only two stamps of the same one can be compared.
struct Stamp {
  std::uint64_t cycles;
  std::uint64_t nanoseconds;
  std::uint32_t multiprocessor;
};

/// Queues `count` blocks, each of which writes a stamp.
void queue_stamps(cudaStream_t stream, Stamp* stamps, unsigned count);

}  // namespace opbench::gpu
