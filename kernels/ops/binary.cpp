// Elementwise ops of two tensors, which broadcast.
#include "kernels/ops/families.hpp"
#include "kernels/ops/rules.hpp"

namespace opbench::ops {
namespace {

struct Row {
  const char* name;
  const char* summary;
  Expected (*formula)(long double a, long double b, long double alpha);
  bool has_alpha = false;
};

constexpr Row rows[] = {
    {"add", "a + alpha * b",
     [](auto a, auto b, auto alpha) {
       return Expected{a + alpha * b, alpha == 1 ? 0 : static_cast<double>(std::abs(alpha * b))};
     },
     true},
    {"mul", "a * b", [](auto a, auto b, auto) { return Expected{a * b, 0}; }},
};

double alpha_of(const Row& row, const Problem& problem) {
  return row.has_alpha ? problem.attribute<double>("alpha") : 1;
}

void plan_row(const Row& row, const Problem& problem, Plan& plan) {
  require_inputs(problem, 2);
  const Tensor a = problem.input(0);
  const Tensor b = problem.input(1);
  const Shape shape = broadcast(a.shape(), b.shape());
  const double alpha = alpha_of(row, problem);
  require(std::isfinite(rounded_to(problem.dtype(), alpha)), problem,
          "an `alpha` that is finite in the case's dtype");
  if (std::ranges::equal(a.shape(), shape)) {
    output_like(plan, a, problem.dtype());
  } else if (std::ranges::equal(b.shape(), shape)) {
    output_like(plan, b, problem.dtype());
  } else {
    plan.output(problem.dtype(), shape);
  }
  plan.flops(count_of(shape) * (alpha == 1 ? 1 : 2));
  plan.bound(alpha == 1 ? 0.5 : 2);
}

void evaluate_row(const Row& row, const Problem& problem, Sizes indices,
                  std::span<Expected> expected) {
  const Tensor y = problem.output(0);
  const Tensor a = problem.input(0);
  const Tensor b = problem.input(1);
  const double alpha = alpha_of(row, problem);
  const auto read = [&](const Tensor& x, std::int64_t index) {
    return x.at(x.elements() == y.elements() ? index : source_index(index, y.shape(), x.shape()));
  };
  for (std::size_t i = 0; i < indices.size(); ++i) {
    expected[i] = row.formula(read(a, indices[i]), read(b, indices[i]), alpha);
  }
}

}  // namespace

void define_binary(Backend& backend) {
  for (const Row& row : rows) {
    OpDefinition op{.name = row.name,
                    .family = "binary",
                    .summary = row.summary,
                    .default_inputs = "[[M, N], [M, N]]",
                    .bound_summary = "0.5 ulp: one correct rounding",
                    .flags = OPBENCH_OP_ELEMENTWISE};
    if (row.has_alpha) {
      op.attributes = {{"alpha", 1.0, "the factor of b"}};
      op.bound_summary += "; 2 ulp of max(|y|, |alpha * b|) if alpha is not 1";
    }
    op.plan = [&row](const Problem& problem, Plan& plan) { plan_row(row, problem, plan); };
    op.reference = [&row](const Problem& problem, std::size_t, Sizes indices,
                          std::span<Expected> expected) {
      evaluate_row(row, problem, indices, expected);
    };
    backend.define(std::move(op));
  }
}

}  // namespace opbench::ops
