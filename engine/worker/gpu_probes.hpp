// The device table's copy and arithmetic as kernels, so that the usual timer measures them.
#pragma once

#include <array>

#include "engine/worker/gpu_device.hpp"

namespace opbench::engine {

/// "copy" copies input 0 to output 0; "arithmetic" does the operations that `flops_of` gives.
class GpuProbes {
 public:
  explicit GpuProbes(GpuDevice& device);
  GpuProbes(const GpuProbes&) = delete;
  GpuProbes& operator=(const GpuProbes&) = delete;
  ~GpuProbes() = default;

  const opbench_module& module() const { return module_; }

  /// As `opbench_device::compute` asks.
  static double flops_of(DType dtype) { return size_of(dtype) == 2 ? 0x1p37 : 0x1p34; }

 private:
  std::array<opbench_kernel, 2> kernels_{};
  std::array<const opbench_kernel*, 2> listed_{kernels_.data(), kernels_.data() + 1};
  opbench_module module_{};
};

}  // namespace opbench::engine
