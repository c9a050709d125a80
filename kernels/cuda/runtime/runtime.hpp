// The host's side of a CUDA kernel: errors, the stream, and memory.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "kernels/common/dtypes.hpp"
#include "kernels/common/tensors.hpp"

namespace opbench::gpu {

#ifdef OPBENCH_CUDA_ON_HOST
inline constexpr Device device = Device::cpu;
inline cudaStream_t stream_of(const Call& /*call*/) { return host::stream(); }
#else
/// What kernels register for. The tests build the same sources for the CPU.
inline constexpr Device device = Device::cuda;
inline cudaStream_t stream_of(const Call& call) { return static_cast<cudaStream_t>(call.stream()); }
#endif

/// What `prepare` returns, when its type would otherwise depend on the dtype.
using Runner = std::function<void(const Call&)>;

/// Throws unless `status` is success. `what` names the call.
void check(cudaError_t status, const char* what);

/// Throws the reason why there is no GPU to run on.
void require_gpu();

int device_attribute(cudaDeviceAttr attribute);
inline int multiprocessors() { return device_attribute(cudaDevAttrMultiProcessorCount); }

/// Sets bytes of device memory, on the call's stream.
void fill_bytes(const Call& call, void* data, int byte, std::size_t bytes);

/// For a result that is all zeros. Outputs have no gaps.
void zero_outputs(const Call& call);

/// Device memory, aligned to 256 bytes, and a copy of `contents` unless that is null.
std::shared_ptr<void> allocate(std::size_t bytes, const void* contents = nullptr);

/// Device memory, which copies of this object share. Make it in `prepare` or `setup`: allocating
/// waits for the device.
template <class T>
class Workspace {
 public:
  Workspace() = default;
  /// The values are undefined.
  explicit Workspace(std::int64_t count) : count_(count), memory_(allocate(bytes())) {}
  explicit Workspace(const std::vector<T>& values)
      : count_(std::ssize(values)), memory_(allocate(bytes(), values.data())) {}

  T* data() const { return static_cast<T*>(memory_.get()); }
  std::int64_t size() const { return count_; }
  std::size_t bytes() const { return static_cast<std::size_t>(count_) * sizeof(T); }

 private:
  std::int64_t count_ = 0;
  std::shared_ptr<void> memory_;
};

/// The tensor's dimensions, from the smallest stride to the largest.
std::vector<std::size_t> dimensions_by_stride(const Tensor& tensor);

}  // namespace opbench::gpu
