// The one place where kernels are launched.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "kernels/cuda/runtime/block.hpp"
#include "kernels/cuda/runtime/element.hpp"
#include "kernels/cuda/runtime/index.hpp"
#include "kernels/cuda/runtime/runtime.hpp"

namespace opbench::gpu {

inline constexpr std::int64_t max_blocks = std::numeric_limits<std::int32_t>::max();

namespace detail {

#ifdef __CUDACC__
/// A kernel may state how many blocks must fit on a multiprocessor, which sets its registers.
template <class Kernel>
inline constexpr int min_blocks_of = 0;
template <class Kernel>
  requires(Kernel::min_blocks > 0)
inline constexpr int min_blocks_of<Kernel> = Kernel::min_blocks;

// As a grid constant, the kernel's tables can be indexed in place, with no copy for each thread.
template <class Kernel>
__global__ void __launch_bounds__(Kernel::threads, min_blocks_of<Kernel>)
    enter(const __grid_constant__ Kernel kernel) {
  kernel(Block());
}
#endif

template <class F>
struct ForEach {
  static constexpr int threads = 256;
  F f;
  std::int64_t count;

  __device__ void operator()(const Block& block) const {
    block.each_unsynced([&](int thread) {
      const std::int64_t step = block.count() * threads;
#pragma unroll 1
      for (std::int64_t i = block.index() * threads + thread; i < count; i += step) f(i);
    });
  }
};

}  // namespace detail

/// Runs `kernel(const Block&)` in each of `blocks` blocks of `Kernel::threads` threads.
/// The grid has one dimension, because CUDA's others end at 65,535.
template <class Kernel>
void launch(cudaStream_t stream, std::int64_t blocks, const Kernel& kernel,
            std::size_t shared_bytes = 0) {
  static_assert(Kernel::threads % warp_size == 0 && Kernel::threads <= 1024);
  static_assert(sizeof(Kernel) <= 32764, "CUDA's limit on a kernel's parameters");
  static_assert(std::is_trivially_copyable_v<Kernel>, "a kernel is copied to the device as bytes");
  if (blocks == 0) return;
  if (blocks > max_blocks) throw Unsupported("the case needs more blocks than a grid holds");
#ifdef __CUDACC__
  // Static and dynamic memory together may pass 48 KiB only on request.
  if (shared_bytes > 16 * 1024) {
    check(cudaFuncSetAttribute(detail::enter<Kernel>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               static_cast<int>(shared_bytes)),
          "asking for shared memory");
  }
  detail::enter<<<static_cast<unsigned>(blocks), Kernel::threads, shared_bytes, stream>>>(kernel);
  check(cudaGetLastError(), "launching a kernel");
#else
  host::run_grid(stream, blocks, Kernel::threads, shared_bytes, &kernel,
                 [](const void* self, int) { (*static_cast<const Kernel*>(self))(Block()); });
#endif
}

template <class Kernel>
void launch(const Call& call, std::int64_t blocks, const Kernel& kernel,
            std::size_t shared_bytes = 0) {
  launch(stream_of(call), blocks, kernel, shared_bytes);
}

/// Runs `f(i)` for each i in [0, count), with neighbouring threads on neighbouring indices.
template <class F>
void launch_each(const Call& call, std::int64_t count, const F& f) {
  using Kernel = detail::ForEach<F>;
  launch(call, std::min(divide_up(count, Kernel::threads), max_blocks), Kernel{f, count});
}

}  // namespace opbench::gpu
