// A new op: what it means, how to check it, and a kernel for it.
#include <cmath>
#include <opbench/kernel.hpp>

namespace {

void plan(const opbench::Problem& problem, opbench::Plan& plan) {
  if (problem.input_count() != 1) throw opbench::Unsupported("softsign takes one input");
  const opbench::Tensor x = problem.input(0);
  plan.output(x.dtype(), x.shape());
  plan.uniform(0, -10, 10);
  plan.flops(3.0 * static_cast<double>(x.elements()));
  plan.bound(2);  // The sum's rounding moves the result by up to 1 ULP, and the quotient's by half.
}

// Plain and precise, and sharing no code with the kernel.
void reference(const opbench::Problem& problem, std::size_t /*output*/,
               std::span<const std::int64_t> indices, std::span<opbench::Expected> expected) {
  for (std::size_t i = 0; i < indices.size(); ++i) {
    const long double x = problem.input(0).at(indices[i]);
    expected[i] = {.value = x / (1 + std::abs(x)), .scale = 0};
  }
}

}  // namespace

OPBENCH_BACKEND(custom, backend) {
  backend.define({.name = "softsign",
                  .summary = "x / (1 + |x|)",
                  .bound_summary = "2 ULP",
                  .flags = OPBENCH_OP_ELEMENTWISE,
                  .plan = plan,
                  .reference = reference});

  backend.add("softsign", opbench::cpu, opbench::f32, [](const opbench::Call& call) {
    auto x = call.input<float>(0);
    auto y = call.output<float>(0);
    for (std::size_t i = 0; i < x.size(); ++i) y[i] = x[i] / (1 + std::abs(x[i]));
  });
}
