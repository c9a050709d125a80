// What a test's plugin tells the simulated clock. On the real clock, time passes by itself.
#pragma once

#include <unistd.h>

#include <chrono>
#include <cstdint>

extern "C" [[gnu::weak]] void simulated_clock_spend(std::int64_t ns);

namespace simulated {

/// From a worker's first call of this, nothing else that it does takes any time. So a plugin calls
/// it once as it loads, and each of its kernels must then spend something.
inline void spend(std::chrono::nanoseconds time = {}) {
  if (simulated_clock_spend != nullptr) simulated_clock_spend(time.count());
}

/// Hangs, on either clock.
[[noreturn]] inline void spend_for_ever() {
  while (true) {
    spend(std::chrono::seconds(1));
    usleep(1000);
  }
}

}  // namespace simulated
