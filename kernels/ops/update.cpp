// Adding a scaled product to a tensor. The in-place forms of the binary ops come from their rows.
#include "kernels/ops/broadcast.hpp"
#include "kernels/ops/families.hpp"

namespace opbench::ops {
namespace {

using namespace elementwise;

void plan_addcmul(const Problem& problem, Plan& plan) {
  require_inputs(problem, 3);
  const Shape shape = add_broadcast_output(problem, plan, problem.dtype());
  const auto value = problem.attribute<double>("value");
  require(std::isfinite(rounded_to(problem.dtype(), value)), problem,
          "a `value` that is finite in the case's dtype");
  const bool backward = problem.pass() == Pass::backward;
  // Autograd keeps an input's product with `value` in f16.
  set_domains(
      problem, plan,
      backward && problem.dtype() == f16 ? Domain{-0x1p6, 0x1p6, 0x1p-6} : values_for(problem, 4));
  plan.flops(count_of(shape) * (value == 1 ? 2 : 3));
  if (backward) return plan_gradients(problem, plan, shape, steps, value == 1);
  plan.bound(steps.in(problem.dtype()));
}

void evaluate_addcmul(const Problem& problem, std::size_t output, Sizes indices,
                      std::span<Expected> expected) {
  const Tensor y = result_of(problem);
  const auto value = problem.attribute<long double>("value");
  const auto at = [&](std::size_t input, std::int64_t index) {
    return broadcast_at(problem.input(input), y, index);
  };
  if (problem.pass() == Pass::backward) {
    const std::size_t input = problem.output(output).argument();
    return sum_gradient(problem, output, indices, expected, [&](std::int64_t index) {
      return scaled(input == 0 ? 1 : value * at(3 - input, index), 0);
    });
  }
  std::ranges::transform(indices, expected.begin(), [&](std::int64_t index) {
    const long double product = value * at(1, index) * at(2, index);
    return scaled(at(0, index) + product, product);
  });
}

}  // namespace

void define_update(Backend& backend) {
  const OpDefinition addcmul{
      .name = "addcmul",
      .family = "binary",
      .summary = "x + value * a * b",
      .default_inputs = "[[M, N], [M, N], [M, N]]",
      .bound_summary =
          std::string("4 ulp of max(|y|, |value * a * b|): four roundings. Backward: ") +
          steps.summary + summation_summary,
      .flags = OPBENCH_OP_ELEMENTWISE | OPBENCH_OP_BACKWARD,
      .attributes = {{"value", 1.0, "the factor of a * b"}},
      .plan = plan_addcmul,
      .reference = evaluate_addcmul};
  backend.define(addcmul);
  backend.define(in_place_form(addcmul));
}

}  // namespace opbench::ops
