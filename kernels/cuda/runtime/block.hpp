// A block of threads, whose work is written in phases so that the host can run it too.
// tests/cuda/stand_ins/host_block.hpp has the host's primitives.
#pragma once

#include <cuda_runtime.h>

#include <array>
#include <cstdint>
#include <cstring>

#ifndef __CUDACC__
#include <host_block.hpp>
#endif

namespace opbench::gpu {

inline constexpr int warp_size = 32;

#ifdef __CUDACC__
/// A value that each thread keeps from one phase to the next. A thread indexes only its own.
template <class T>
class PerThread {
 public:
  __device__ T& operator[](int /*thread*/) { return value_; }
  __device__ const T& operator[](int /*thread*/) const { return value_; }

 private:
  T value_;
};

/// The block's shared memory, which starts undefined. One type and slot is one piece of memory.
template <class T, int Slot = 0>
__device__ __forceinline__ T& shared() {
  __shared__ alignas(16) unsigned char memory[sizeof(T)];
  return *reinterpret_cast<T*>(memory);
}

/// The `shared_bytes` of the launch.
template <class T>
__device__ __forceinline__ T* dynamic_shared() {
  extern __shared__ uint4 launch_memory[];
  return reinterpret_cast<T*>(launch_memory);
}

class Threads {
 public:
  __device__ std::int64_t index() const { return blockIdx.x; }
  /// How many blocks the launch has.
  __device__ std::int64_t count() const { return gridDim.x; }
  __device__ int threads() const { return static_cast<int>(blockDim.x); }

  /// A phase with no barrier after it, for work that no other thread reads before the next one.
  template <class F>
  __device__ __forceinline__ void each_unsynced(const F& f) const {
    f(static_cast<int>(threadIdx.x));
  }

  __device__ void sync() const { __syncthreads(); }

  /// Each thread gets the value of lane `source(thread) % warp_size` of its warp.
  template <class T, class Source>
  __device__ __forceinline__ PerThread<T> shuffle(const PerThread<T>& values,
                                                  const Source& source) const {
    const int thread = static_cast<int>(threadIdx.x);
    const int lane = source(thread);
    unsigned words[(sizeof(T) + 3) / 4] = {};
    memcpy(words, &values[thread], sizeof(T));
#pragma unroll
    for (unsigned& word : words) word = __shfl_sync(0xffffffff, word, lane);
    PerThread<T> result;
    memcpy(&result[thread], words, sizeof(T));
    return result;
  }

  /// A value that every thread holds alike, for use between phases.
  template <class T>
  __device__ T uniform(const PerThread<T>& values) const {
    return values[0];
  }
};
#endif

struct Plus {
  template <class T>
  __host__ __device__ T operator()(const T& a, const T& b) const {
    return a + b;
  }
};

/// Every thread of the block must reach each of these calls, so none belongs inside a phase.
/// A `width` is a power of two up to the block's threads, and makes groups of that many neighbours.
/// An `op` is associative, and gets the lower thread's value first.
class Block : public Threads {
 public:
  /// A phase: every thread runs `f(thread)`, and then waits for the others.
  template <class F>
  __device__ __forceinline__ void each(const F& f) const {
    each_unsynced(f);
    sync();
  }

  /// Leaves each thread with its group's total. Groups within a warp need no barrier.
  template <class T, class Op>
  __device__ __forceinline__ void reduce(PerThread<T>& values, const Op& op, int width) const {
    butterfly(values, op, width < warp_size ? width : warp_size);
    if (width <= warp_size) return;
    auto& totals = shared<std::array<T, warp_size>, -1>();
    const int warps = width / warp_size;
    each([&](int thread) {
      if (thread % warp_size == 0) totals[thread / warp_size] = values[thread];
    });
    each([&](int thread) {
      values[thread] = totals[(thread / warp_size & -warps) + (thread & (warps - 1))];
    });
    butterfly(values, op, warps);
  }

  /// The total of `f(thread)` over the block, whose threads must number a power of two.
  template <class Op, class F>
  __device__ __forceinline__ auto total(const Op& op, const F& f) const {
    PerThread<decltype(f(0))> values;
    each_unsynced([&](int thread) { values[thread] = f(thread); });
    reduce(values, op, threads());
    return uniform(values);
  }

  /// Leaves each thread with the total of those before it in its group, or `identity`.
  template <class T, class Op>
  __device__ __forceinline__ void scan(PerThread<T>& values, const T& identity, const Op& op,
                                       int width) const {
    const int span = width < warp_size ? width : warp_size;
    for (int step = 1; step < span; step *= 2) {
      const auto before = shuffle(values, [&](int thread) { return thread + warp_size - step; });
      each_unsynced([&](int thread) {
        if ((thread & (span - 1)) >= step) values[thread] = op(before[thread], values[thread]);
      });
    }
    auto& totals = shared<std::array<T, warp_size>, -1>();
    if (width > warp_size) {
      each([&](int thread) {
        if (thread % warp_size == warp_size - 1) totals[thread / warp_size] = values[thread];
      });
    }
    const auto before = shuffle(values, [](int thread) { return thread + warp_size - 1; });
    each_unsynced([&](int thread) {
      T sum = identity;
      for (int warp = (thread & -width) / warp_size; warp < thread / warp_size; ++warp) {
        sum = op(sum, totals[warp]);
      }
      values[thread] = (thread & (span - 1)) == 0 ? sum : op(sum, before[thread]);
    });
    if (width > warp_size) sync();
  }

 private:
  template <class T, class Op>
  __device__ __forceinline__ void butterfly(PerThread<T>& values, const Op& op, int width) const {
    for (int step = 1; step < width; step *= 2) {
      const auto other = shuffle(values, [&](int thread) { return thread ^ step; });
      each_unsynced([&](int thread) {
        const bool lower = (thread & step) == 0;
        const T first = lower ? values[thread] : other[thread];
        const T second = lower ? other[thread] : values[thread];
        values[thread] = op(first, second);
      });
    }
  }
};

}  // namespace opbench::gpu
