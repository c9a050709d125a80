// Runs the engine's checker on a module's kernel in this process.
#pragma once

#include <fmt/format.h>

#include "engine/verify/checker.hpp"
#include "engine/worker/cpu_kernel.hpp"

namespace opbench::test {

/// Zeroed, page-aligned memory for a placement.
class Memory {
 public:
  explicit Memory(std::size_t bytes) : pages_((bytes / sizeof(Page)) + 1) {}
  std::byte* data() { return pages_.front().bytes; }

 private:
  struct alignas(4096) Page {
    std::byte bytes[4096];
  };
  std::vector<Page> pages_;
};

struct Outcome {
  engine::Status status = engine::Status::ok;
  std::string reason{};
  std::optional<engine::Check> check{};
};

/// The checks before timing, hard values included; if `thorough`, also a spot check and the check
/// after timing.
inline Outcome check_in_process(const engine::Case& c, const opbench_module& module,
                                std::uint64_t seed = 1, bool thorough = false,
                                const engine::Values& knobs = {}, bool hard_values = true) {
  using namespace engine;
  try {
    const Work work = c.op->plan(c);
    const Placement placement = place_apart(work.signature, work.flags);
    Memory memory(placement.bytes());
    Buffers buffers(work, placement, memory.data(), seed);
    CpuKernel kernel(module, {work.signature, placement, knobs, seed}, memory.data());
    Checker checker(work, buffers, seed);
    const Check check =
        hard_values ? checker.before_timing(kernel) : checker.first_call(kernel).check;
    if (thorough) {
      buffers.fill(seed);
      kernel.setup();
      checker.spot(kernel, {3, 1});
      checker.after_timing(kernel, INFINITY);
    }
    return {.check = check};
  } catch (const Unsupported& refusal) {
    return {Status::skipped, refusal.what()};
  } catch (const Fault& fault) {
    std::string reason = fault.what();
    if (fault.check && fault.check->first_bad) {
      const BadElement& bad = *fault.check->first_bad;
      reason += fmt::format(" ({}[{}]: expected {}, actual {})", bad.tensor, bad.index,
                            bad.expected, bad.actual);
    }
    return {fault.status, reason, fault.check};
  }
}

}  // namespace opbench::test
