// A kernel on the shared memory itself: the CPU's timed loop.
#pragma once

#include "engine/worker/kernel.hpp"

namespace opbench::engine {

class CpuKernel final : public Kernel {
 public:
  CpuKernel(const opbench_module& module, const Job& job, std::byte* memory)
      : Kernel(module, job, memory, memory, nullptr) {}

  std::vector<double> call(const Calls& calls) override;

 private:
  void restore();
  void evict() const;
  double time_batch(std::int64_t calls, bool timed);
  /// The calls after which the same buffers come again.
  std::size_t ring_length() const { return std::max(placement().sets, placement().copies); }

  std::size_t next_ = 0;
  std::size_t used_ = 0;  ///< How many sets before the next one may need restoring.
};

}  // namespace opbench::engine
