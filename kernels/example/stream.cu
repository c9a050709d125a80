// A CUDA plugin: relu and its backward pass, on the stream that opbench times.
#include <opbench/kernel.hpp>

namespace {

constexpr int threads = 256;

/// out = value where x > 0, else 0.
__global__ void where_positive(const float* x, const float* value, float* out, std::size_t count) {
  const std::size_t i = std::size_t{blockIdx.x} * threads + threadIdx.x;
  if (i < count) out[i] = x[i] <= 0 ? 0 : value[i];
}

void launch(const opbench::Call& call, std::size_t value) {
  const auto out = call.output<float>(0);  // The spans point to device memory.
  if (out.empty()) return;
  const auto blocks = static_cast<unsigned>((out.size() + threads - 1) / threads);
  where_positive<<<blocks, threads, 0, static_cast<cudaStream_t>(call.stream())>>>(
      call.input<float>(0).data(), call.input<float>(value).data(), out.data(), out.size());
}

}  // namespace

OPBENCH_BACKEND(mine, backend) {
  using opbench::Call;
  backend.add("relu", opbench::cuda, opbench::f32, [](const Call& call) { launch(call, 0); });
  // Input 1 is the upstream gradient.
  backend.add(
      "relu", opbench::cuda, opbench::f32, [](const Call& call) { launch(call, 1); },
      opbench::Pass::backward);
}
