// Swish as one Eigen expression, compiled ahead of time.
#include <opbench/kernel.hpp>

#include "kernels/eigen/simd/packet.hpp"

OPBENCH_BACKEND(ahead, backend) {
  backend.add("swish", opbench::cpu, opbench::f32, [](const opbench::Call& call) {
    const auto size = std::ssize(call.input<float>(0));
    const Eigen::Map<const Eigen::ArrayXf> x(call.input<float>(0).data(), size);
    Eigen::Map<Eigen::ArrayXf>(call.output<float>(0).data(), size) =
        x * (x.max(0.0F).min(6.0F) + 3.0F) / 6.0F;
  });
}
