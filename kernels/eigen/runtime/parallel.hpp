// Dividing work among OpenMP threads.
#pragma once

#include <omp.h>

#include <algorithm>
#include <cstdint>

namespace opbench::eigen {

/// How many of the threads allowed are worth waking, if each needs `grain` of the work.
inline int threads_for(double work, double grain, int allowed) {
  return static_cast<int>(std::clamp(work / grain, 1.0, static_cast<double>(allowed)));
}

/// Calls `body(begin, end, thread)` on equal parts of [0, count), cut at multiples of `step`. A
/// thread gets the same part on every call, so its data stays in its own cache. `body` must not
/// throw.
template <class Body>
void parallel_for(std::int64_t count, std::int64_t step, int threads, const Body& body) {
  if (threads == 1) return body(std::int64_t{0}, count, 0);
#pragma omp parallel num_threads(threads)
  {
    const int thread = omp_get_thread_num();
    const std::int64_t steps = (count + step - 1) / step;
    const std::int64_t begin = steps * thread / omp_get_num_threads() * step;
    const std::int64_t end = std::min(count, steps * (thread + 1) / omp_get_num_threads() * step);
    if (begin < end) body(begin, end, thread);
  }
}

}  // namespace opbench::eigen
