#include "kernels/cuda/device/hold.hpp"
#include "kernels/cuda/device/stamps.hpp"

namespace opbench::gpu {
namespace {

__global__ void stamp(Stamp* stamps) {
  std::uint32_t multiprocessor;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(multiprocessor));
  stamps[blockIdx.x] = {static_cast<std::uint64_t>(clock64()), device_nanoseconds(),
                        multiprocessor};
}

}  // namespace

void queue_stamps(cudaStream_t stream, Stamp* stamps, unsigned count) {
  stamp<<<count, 1, 0, stream>>>(stamps);
}

}  // namespace opbench::gpu
