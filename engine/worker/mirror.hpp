// A copy, on the GPU, of the memory that opbench shares with a worker, at the same offsets.
#pragma once

#include "engine/worker/gpu_device.hpp"

namespace opbench::engine {

class Mirror {
 public:
  Mirror(GpuDevice& device, std::byte* shared, std::size_t bytes)
      : device_(&device), shared_(shared), memory_(device.allocate(bytes)) {}

  GpuDevice& device() const { return *device_; }
  std::byte* mirror() const { return memory_.get(); }

  /// `direction` is the table's `upload` or `download`.
  void transfer(decltype(&opbench_device::upload) direction,
                std::span<const Extent> extents) const {
    std::vector<opbench_transfer> pieces;
    for (const auto [begin, end] : extents) {
      if (begin < end) pieces.push_back({shared_ + begin, mirror() + begin, end - begin});
    }
    if (!pieces.empty()) device_->ask(direction, pieces.data(), pieces.size());
  }

 private:
  GpuDevice* device_;
  std::byte* shared_;
  GpuDevice::Memory memory_;
};

}  // namespace opbench::engine
