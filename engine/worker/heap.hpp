// Counts what a kernel takes from the heap. The worker's allocator reports here.
#pragma once

#include <atomic>
#include <cstdint>

namespace opbench::engine::heap {

/// Set by the allocator. Sanitizers bring their own.
inline bool installed = false;
inline std::atomic<bool> metering = false;
inline std::atomic<std::int64_t> held = 0;
inline std::atomic<std::int64_t> peak = 0;
inline std::atomic<std::int64_t> allocations = 0;

inline void took(std::size_t bytes) {
  ++allocations;
  const std::int64_t now = held += static_cast<std::int64_t>(bytes);
  for (std::int64_t most = peak; most < now && !peak.compare_exchange_weak(most, now);) {
  }
}

inline void gave_back(std::size_t bytes) { held -= static_cast<std::int64_t>(bytes); }

/// Calls into the kernel. What any thread allocates meanwhile is counted, if it is `wanted`.
template <class Step>
auto meter(bool wanted, Step step) {
  struct Switch {
    explicit Switch(bool on) { metering.store(on, std::memory_order_relaxed); }
    Switch(const Switch&) = delete;
    Switch& operator=(const Switch&) = delete;
    ~Switch() { metering.store(false, std::memory_order_relaxed); }
  } const during(wanted);
  return step();
}

}  // namespace opbench::engine::heap
