// Dividing tasks of uneven sizes among threads.
#pragma once

#include <atomic>

#include "kernels/eigen/runtime/parallel.hpp"

namespace opbench::eigen {

/// Calls `body(task, thread)` for each task in [0, count), on whichever thread is free.
template <class Body>
void parallel_queue(std::int64_t count, int threads, const Body& body) {
  std::atomic<std::int64_t> next = 0;
  parallel_for(threads, 1, threads, [&](std::int64_t, std::int64_t, int thread) {
    for (std::int64_t task = next++; task < count; task = next++) body(task, thread);
  });
}

}  // namespace opbench::eigen
