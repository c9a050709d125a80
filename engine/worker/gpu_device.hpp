// A GPU that this process has opened: the device table, with faults for errors.
#pragma once

#include <opbench/device.h>

#include <filesystem>
#include <memory>
#include <span>

#include "engine/machine/gpu.hpp"
#include "engine/verify/caller.hpp"

namespace opbench::engine {

/// Null if the module has none. Throws Fault if it cannot be loaded, or is of another version.
const opbench_device* device_table_of(const std::filesystem::path& module_file);

/// Throws Fault, as skipped, if there is no such GPU.
Gpu find_gpu(const opbench_device& table, int ordinal);

class GpuDevice {
 public:
  using Memory = std::unique_ptr<std::byte, void (*)(void*)>;

  GpuDevice(const opbench_device& table, int ordinal);

  const opbench_device& table() const { return *table_; }
  void* stream() const { return stream_; }

  /// Calls a function of the table that ends in a message.
  template <class Function, class... Arguments>
  void ask(Function opbench_device::* function, Arguments... arguments) const {
    opbench_message message;
    message.text[0] = '\0';
    require((table_->*function)(arguments..., &message), message);
  }

  /// Throws Fault, as skipped, if there is no room.
  Memory allocate(std::size_t bytes) const;
  void finish() const { ask(&opbench_device::finish); }

  /// Runs a step with the stream held. Returns false if the hold gave up first.
  template <class Step>
  bool holding(Step step) const {
    ask(&opbench_device::hold, patience_ns);
    try {
      step();
    } catch (...) {
      table_->resume();
      throw;
    }
    return table_->resume() == 0;
  }

  /// What two marks read with nothing between them. Uses marks, so none may be waiting.
  double mark_cost();

  /// nvbench's rule: under three quarters of the highest clock.
  bool is_throttled(double clock_mhz) const { return clock_mhz < 0.75 * highest_mhz_; }

  static void require(opbench_status status, const opbench_message& message);

 private:
  /// Longer than a busy host usually stalls, and short enough to lose a few times a round.
  static constexpr double patience_ns = 50e6;

  const opbench_device* table_;
  void* stream_ = nullptr;
  std::optional<double> mark_ns_;
  double highest_mhz_ = 0;
};

}  // namespace opbench::engine
