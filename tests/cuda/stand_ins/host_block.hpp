// The primitives of kernels/cuda/runtime/block.hpp on the host, where a phase is a loop over the
// threads.
#pragma once

#include <cuda_runtime.h>

#include <cstring>
#include <memory>

namespace opbench::gpu {
namespace host {

struct Running {
  std::int64_t block = 0;
  std::int64_t blocks = 0;
  int threads = 0;
  int thread = -1;           ///< -1 between phases
  std::uint64_t serial = 0;  ///< differs for every block of every launch
  void* dynamic_shared = nullptr;
};
inline Running running;

using Body = void (*)(const void* self, int thread);

/// Blocks and threads run now upwards and now downwards, so that a missing barrier shows.
void run_grid(cudaStream_t stream, std::int64_t blocks, int threads, std::size_t shared_bytes,
              const void* kernel, Body body);
void run_phase(const void* phase, Body body);

}  // namespace host

template <class T>
class PerThread {
 public:
  PerThread() : values_(std::make_unique_for_overwrite<T[]>(host::running.threads)) {
    std::memset(static_cast<void*>(values_.get()), 0xff, sizeof(T) * host::running.threads);
  }

  T& operator[](int thread) { return values_[own(thread)]; }
  const T& operator[](int thread) const { return values_[own(thread)]; }

 private:
  friend class Threads;

  static int own(int thread) {
    if (thread != host::running.thread) host::fail("a thread used another thread's value");
    return thread;
  }

  std::unique_ptr<T[]> values_;
};

template <class T, int Slot = 0>
T& shared() {
  static_assert(sizeof(T) <= 48 * 1024, "CUDA's limit on static shared memory");
  alignas(16) static unsigned char memory[sizeof(T)];
  static std::uint64_t owner = 0;
  if (owner != host::running.serial) std::memset(memory, 0xff, sizeof memory);
  owner = host::running.serial;
  return *reinterpret_cast<T*>(memory);
}

template <class T>
T* dynamic_shared() {
  return static_cast<T*>(host::running.dynamic_shared);
}

class Threads {
 public:
  std::int64_t index() const { return host::running.block; }
  std::int64_t count() const { return host::running.blocks; }
  int threads() const { return host::running.threads; }

  template <class F>
  void each_unsynced(const F& f) const {
    host::run_phase(&f,
                    [](const void* self, int thread) { (*static_cast<const F*>(self))(thread); });
  }

  void sync() const { host::require(host::running.thread < 0, "a barrier is inside a phase"); }

  template <class T, class Source>
  PerThread<T> shuffle(const PerThread<T>& values, const Source& source) const {
    PerThread<T> result;
    each_unsynced([&](int thread) {
      result.values_[thread] = values.values_[(thread & ~31) + (source(thread) & 31)];
    });
    return result;
  }

  template <class T>
  T uniform(const PerThread<T>& values) const {
    return values.values_[index() % threads()];
  }
};

}  // namespace opbench::gpu
