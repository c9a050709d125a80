// Finds work that a kernel puts outside its stream, where the marks would not time it. Both tests
// copy parts of the outputs in the stream's order, so no honest kernel can fail them by chance.
#include <algorithm>
#include <thread>

#include "engine/worker/gpu_kernel.hpp"

namespace opbench::engine {
namespace {

constexpr std::size_t window_bytes = 4096;
constexpr std::size_t most_windows = 16;
/// For a stray kernel to reach its outputs.
constexpr std::chrono::milliseconds head_start{2};

/// Parts of the outputs, as they are when the stream reaches `take`.
class Snapshot {
 public:
  Snapshot(const GpuDevice& device, std::vector<opbench_transfer> windows)
      : device_(&device),
        windows_(std::move(windows)),
        memory_(device.allocate(most_windows * window_bytes)) {}

  void take() const {
    std::byte* to = memory_.get();
    for (const opbench_transfer& window : windows_) {
      device_->ask(&opbench_device::copy, to, window.device, window.bytes);
      to += window.bytes;
    }
  }

  std::vector<std::byte> read() const {
    std::size_t size = 0;
    for (const opbench_transfer& window : windows_) size += window.bytes;
    std::vector<std::byte> bytes(size);
    const opbench_transfer all{bytes.data(), memory_.get(), size};
    device_->finish();
    if (size > 0) device_->ask(&opbench_device::download, &all, 1);
    return bytes;
  }

 private:
  const GpuDevice* device_;
  std::vector<opbench_transfer> windows_;
  GpuDevice::Memory memory_;
};

Fault stray(const std::string& evidence) {
  return {Status::wrong,
          "works outside the stream that it is given, where it is not timed: " + evidence +
              ". Launch on `call.stream`, and fork and join any other stream by events"};
}

}  // namespace

/// From the last output's end backwards, since a kernel that is late is latest there.
std::vector<opbench_transfer> GpuKernel::output_windows() const {
  std::vector<opbench_transfer> windows;
  const std::size_t outputs = std::min(outputs_.size(), most_windows);
  for (std::size_t i = 0; i < outputs; ++i) {
    const auto [begin, end] = outputs_[outputs_.size() - 1 - (i * outputs_.size() / outputs)];
    const std::size_t bytes = std::min(end - begin, window_bytes);
    const std::size_t room = end - begin - bytes;
    const std::size_t count = room == 0 ? 1 : most_windows / outputs;
    for (std::size_t k = 0; k < count; ++k) {
      const std::size_t back = k == 0 ? 0 : room * k / (count - 1);
      windows.push_back({nullptr, base_of(next_) + begin + room - back, bytes});
    }
  }
  return windows;
}

/// Nothing may be written while the stream is held.
void GpuKernel::watch_start() {
  if (!holds_) return;
  restore(1);
  const Snapshot snapshot(device(), output_windows());
  snapshot.take();
  const std::vector<std::byte> before = snapshot.read();
  const bool held = device().holding([&] {
    snapshot.take();
    run(next_, 1);
    std::this_thread::sleep_for(head_start);
  });
  if (snapshot.read() != before && held) {
    throw stray("its outputs changed before the stream reached the call");
  }
}

/// Nothing may be written once the stream has passed the call.
void GpuKernel::watch_end() {
  restore(1);
  const Snapshot snapshot(device(), output_windows());
  device().finish();
  run(next_, 1);
  collect();
  snapshot.take();
  const std::vector<std::byte> in_order = snapshot.read();
  collect();
  snapshot.take();
  if (snapshot.read() != in_order) {
    throw stray("its outputs changed after the stream had finished the call");
  }
}

}  // namespace opbench::engine
