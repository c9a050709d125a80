#include "kernels/cuda/runtime/runtime.hpp"

#include <algorithm>
#include <numeric>
#include <string>

namespace opbench::gpu {

void check(cudaError_t status, const char* what) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or the next launch would report it again.
  throw std::runtime_error(std::string(what) + ": " + cudaGetErrorString(status) + " (" +
                           cudaGetErrorName(status) + ")");
}

void require_gpu() {
  int driver = 0;
  check(cudaDriverGetVersion(&driver), "cudaDriverGetVersion");
  if (driver == 0) throw Unsupported("no NVIDIA driver is installed");
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess) throw Unsupported(cudaGetErrorString(status));
}

int device_attribute(cudaDeviceAttr attribute) {
  int ordinal = 0;
  int value = 0;
  check(cudaGetDevice(&ordinal), "cudaGetDevice");
  check(cudaDeviceGetAttribute(&value, attribute, ordinal), "cudaDeviceGetAttribute");
  return value;
}

void fill_bytes(const Call& call, void* data, int byte, std::size_t bytes) {
  if (bytes > 0) check(cudaMemsetAsync(data, byte, bytes, stream_of(call)), "cudaMemsetAsync");
}

void zero_outputs(const Call& call) {
  for (std::size_t i = 0; i < call.output_count(); ++i) {
    const Tensor output = call.output_tensor(i);
    fill_bytes(call, address_of(output), 0, output.elements() * size_of(output.dtype()));
  }
}

std::shared_ptr<void> allocate(std::size_t bytes, const void* contents) {
  if (bytes == 0) return nullptr;
  void* data = nullptr;
  check(cudaMalloc(&data, bytes), "cudaMalloc");
  std::shared_ptr<void> memory(data, cudaFree);
  if (contents != nullptr) {
    check(cudaMemcpy(data, contents, bytes, cudaMemcpyHostToDevice), "cudaMemcpy");
    // The copy may return once it is staged, and the engine's stream does not wait for this one.
    check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
  }
  return memory;
}

std::vector<std::size_t> dimensions_by_stride(const Tensor& tensor) {
  std::vector<std::size_t> order(tensor.rank());
  std::iota(order.rbegin(), order.rend(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t d) { return tensor.strides()[d]; });
  return order;
}

}  // namespace opbench::gpu
