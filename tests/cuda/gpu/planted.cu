// Faults that check.py's steps must find, or their passing means nothing.
#include <opbench/kernel.hpp>

#include "kernels/cuda/runtime/launch.hpp"

namespace opbench::gpu {
namespace {

void negate_wrongly(const Call& call) {
  const float* x = call.input<float>(0).data();
  const auto y = call.output<float>(0);
  launch_each(call, std::ssize(y),
              [x, y = y.data()] __device__(std::int64_t i) { y[i] = i == 1 ? x[i] : -x[i]; });
}

/// Right until both overflow.
void tanh_of_small_values(const Call& call) {
  const float* x = call.input<float>(0).data();
  const auto y = call.output<float>(0);
  launch_each(call, std::ssize(y), [x, y = y.data()] __device__(std::int64_t i) {
    y[i] = static_cast<float>(std::sinh(double{x[i]}) / std::cosh(double{x[i]}));
  });
}

void abs_without_its_tail(const Call& call) {
  const float* x = call.input<float>(0).data();
  const auto y = call.output<float>(0);
  launch_each(call, std::ssize(y) / 4 * 4,
              [x, y = y.data()] __device__(std::int64_t i) { y[i] = std::abs(x[i]); });
}

void add_faults(Backend& backend) {
  backend.add("neg", device, f32, negate_wrongly);
  backend.add("tanh", device, f32, tanh_of_small_values);
  backend.add("abs", device, f32, abs_without_its_tail);
  backend.add("conv2d", device, f32,
              [](const Problem&) -> Runner { throw Unsupported("it takes no case"); });
}

}  // namespace
}  // namespace opbench::gpu

OPBENCH_BACKEND(planted, backend) { opbench::gpu::add_faults(backend); }
