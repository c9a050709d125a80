// Kernels that test the GPU timer and the sanitizer. Each copies one f32 element, as `clone`.
#include <opbench/kernel.hpp>

#include "kernels/cuda/device/hold.hpp"

// The sanitizer is told to watch the kernels of this namespace alone.
namespace opbench {

__global__ void spin(const float* x, float* y, std::uint64_t nanoseconds) {
  const std::uint64_t start = gpu::device_nanoseconds();
  *y = *x;
  while (gpu::device_nanoseconds() - start < nanoseconds) {
  }
}

__global__ void trap() { __trap(); }

__global__ void race(float* scratch) {
  __shared__ volatile float words[64];
  words[threadIdx.x] = 1;
  scratch[threadIdx.x] = words[63 - threadIdx.x];
}

__global__ void write_past(float* end) { *end = 0; }

}  // namespace opbench

OPBENCH_BACKEND(spin, backend) {
  using namespace opbench;
  backend.knob({"microseconds", std::int64_t{100}, "How long the kernel spins"});
  backend.knob({"fault", std::string("none"), "none, stream, launch, trap, race or overrun"});
  backend.add("clone", cuda, f32, [](const Problem& problem) {
    constexpr std::size_t scratch_floats = 3 << 18;
    const auto nanoseconds = problem.knob<std::uint64_t>("microseconds") * 1000;
    const auto fault = problem.knob<std::string>("fault");
    cudaStream_t other = nullptr;
    if (fault == "stream") cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
    float* memory = nullptr;
    cudaMalloc(&memory, scratch_floats * sizeof(float));
    return [=, scratch = std::shared_ptr<float>(memory, cudaFree)](const Call& call) {
      cudaStream_t stream = other != nullptr ? other : static_cast<cudaStream_t>(call.stream());
      spin<<<1, 1, 0, stream>>>(call.input<float>(0).data(), call.output<float>(0).data(),
                                nanoseconds);
      // The output is right by now, so only the launch's own error can show this one.
      if (fault == "launch") race<<<1, 2048, 0, stream>>>(scratch.get());
      if (fault == "trap") trap<<<1, 1, 0, stream>>>();
      if (fault == "race") race<<<1, 64, 0, stream>>>(scratch.get());
      if (fault == "overrun") write_past<<<1, 1, 0, stream>>>(scratch.get() + scratch_floats);
    };
  });
}
