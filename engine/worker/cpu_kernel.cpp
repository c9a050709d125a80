#include "engine/worker/cpu_kernel.hpp"

#include <algorithm>
#include <cstring>

namespace opbench::engine {

void CpuKernel::restore() {
  // Given a large block, memcpy would write around the caches.
  constexpr std::size_t piece = 1536;
  // Knowing that size, g++ would use a string instruction that some CPUs run at a third the speed.
  static const volatile auto copy = &std::memcpy;
  const Placement& where = placement();
  const std::size_t bytes = where.master_bytes;
  for (; used_ > 0; --used_) {
    std::byte* base = base_of(next_ + where.sets - used_);
    for (std::size_t at = 0; at < bytes; at += piece) {
      copy(base + where.offsets[0] + at, base + where.master_offset + at,
           std::min(piece, bytes - at));
    }
  }
}

void CpuKernel::evict() const {
  const volatile std::byte* zone = shared() + placement().copies_end();
  for (std::size_t at = 0; at < placement().eviction_bytes; at += 64) {
    [[maybe_unused]] const std::byte read = zone[at];
  }
}

/// A batch is timed in laps if anything untimed must happen between its calls.
double CpuKernel::time_batch(std::int64_t calls, bool timed) {
  const Placement& where = placement();
  const bool on_copies = timed && where.copies > 0;
  double elapsed = 0;
  for (auto left = static_cast<std::size_t>(calls); left > 0;) {
    std::size_t lap = left;
    if (where.master_bytes > 0) {
      restore();
      lap = std::min(lap, where.lap);
    }
    if (where.eviction_bytes > 0 && timed) {
      if (next_ == 0) evict();
      lap = std::min(lap, ring_length() - next_);
    }
    elapsed += run(next_, lap, on_copies);
    next_ = (next_ + lap) % ring_length();
    if (where.master_bytes > 0) used_ = lap;
    left -= lap;
    beat();
  }
  return elapsed;
}

std::vector<double> CpuKernel::call(const Calls& calls) {
  set_breakdown({});
  if (calls.timed) set_up_copies();
  next_ = calls.first % ring_length();
  // Another worker may have made the calls before these.
  used_ = placement().master_bytes > 0 ? placement().lap : 0;
  std::vector<Poke> pokes = calls.pokes;
  std::vector<double> elapsed(calls.batches.size());
  for (std::size_t i = 0; i < elapsed.size(); ++i) {
    const bool last = i + 1 == elapsed.size();
    if (last) {
      restore();
      swap_in(pokes);
    }
    elapsed[i] = time_batch(calls.batches[i],
                            calls.timed && !(last && calls.collect && placement().copies > 0));
  }
  if (calls.collect) elapsed.push_back(time_collect(std::move(pokes)));
  return elapsed;
}

}  // namespace opbench::engine
