// The back end `honest`: kernels that are right, by the methods that people use and not by the
// reference's. honest.yaml gives each a case. This file also has the ops that the plugin defines.
#include <opbench/kernel.hpp>

#include "tests/galleries/loops.hpp"

namespace galleries {
namespace {

opbench::OpDefinition mish() {
  return {.name = "mish",
          .summary = "x * tanh(softplus(x))",
          .bound_summary = "8 ulp: three library functions and a product",
          .dtypes = f32,
          .flags = OPBENCH_OP_ELEMENTWISE,
          .plan =
              [](const Problem& problem, opbench::Plan& plan) {
                require(problem.input_count() == 1, "one input");
                plan.output(f32, problem.input(0).shape());
                plan.uniform(0, -10, 10);
                plan.bound(8);
              },
          .reference =
              [](const Problem& problem, std::size_t, auto indices, auto expected) {
                for (std::size_t i = 0; i < indices.size(); ++i) {
                  const long double x = problem.input(0).at(indices[i]);
                  expected[i] = {.value = x * std::tanh(std::log1p(std::exp(x))), .scale = 0};
                }
              }};
}

opbench::OpDefinition geglu() {
  return {.name = "geglu",
          .summary = "gelu(gate) * up",
          .default_inputs = "[[M, N], [M, N]]",
          .bound_summary = "8 ulp of |gate * up|, since 1 + erf cancels",
          .dtypes = f32,
          .flags = OPBENCH_OP_ELEMENTWISE,
          .plan =
              [](const Problem& problem, opbench::Plan& plan) {
                require(problem.input_count() == 2 &&
                            std::ranges::equal(problem.input(0).shape(), problem.input(1).shape()),
                        "two inputs of one shape");
                plan.output(f32, problem.input(0).shape());
                plan.bound(8);
              },
          .reference =
              [](const Problem& problem, std::size_t, auto indices, auto expected) {
                for (std::size_t i = 0; i < indices.size(); ++i) {
                  const long double gate = problem.input(0).at(indices[i]),
                                    both = gate * problem.input(1).at(indices[i]);
                  expected[i] = {.value = both * std::erfc(-gate / std::sqrt(2.0L)) / 2,
                                 .scale = static_cast<double>(std::abs(both))};
                }
              }};
}

opbench::OpDefinition l2_normalize() {
  return {.name = "l2_normalize",
          .summary = "each row over its length, or over 1e-12 if that is more",
          .bound_summary = "4 + sqrt(n) ulp",
          .dtypes = f32,
          .plan =
              [](const Problem& problem, opbench::Plan& plan) {
                require(problem.input_count() == 1 && problem.input(0).rank() == 2, "one matrix");
                plan.output(f32, problem.input(0).shape());
                plan.bound(4 + std::sqrt(problem.input(0).shape()[1]));
              },
          .reference =
              [](const Problem& problem, std::size_t, auto indices, auto expected) {
                const Tensor x = problem.input(0);
                const Index n = x.shape()[1];
                for (std::size_t i = 0; i < indices.size(); ++i) {
                  long double squares = 0;
                  for (Index j = 0, first = indices[i] / n * n; j < n; ++j)
                    squares += x.at(first + j) * x.at(first + j);
                  expected[i] = {.value = x.at(indices[i]) / std::max(std::sqrt(squares), 1e-12L),
                                 .scale = 0};
                }
              }};
}

opbench::OpDefinition int8_matmul() {
  return {.name = "int8_matmul",
          .summary = "a product of i8 matrices, in i32",
          .default_inputs = "[[M, K], [K, N]]",
          .default_axes = "{M: 16, K: 128, N: 32}",
          .bound_summary = "exact",
          .dtypes = i8,
          .plan =
              [](const Problem& problem, opbench::Plan& plan) {
                require(problem.input_count() == 2, "two inputs");
                const Sizes s = product_sizes(problem);
                require(problem.input(1).shape()[0] == s.k && s.k <= 65536, "matrices that fit");
                plan.output(i32, Ints{s.m, s.n});
                plan.flops(2.0 * s.m * s.k * s.n);
                plan.bound(0);
              },
          .reference =
              [](const Problem& problem, std::size_t, auto indices, auto expected) {
                const Tensor a = problem.input(0), b = problem.input(1);
                const Index k = b.shape()[0], n = b.shape()[1];
                for (std::size_t i = 0; i < indices.size(); ++i) {
                  long double total = 0;
                  for (Index p = 0; p < k; ++p)
                    total += a.at(indices[i] / n * k + p) * b.at(p * n + indices[i] % n);
                  expected[i] = {.value = total, .scale = 0};
                }
              }};
}

void add_own_ops(Gallery& gallery) {
  gallery.forward("mish", "thresholded", f32, unary([](float x) {
                    return x * std::tanh(x > 20 ? x : std::log1p(std::exp(x)));
                  }));
  gallery.forward("geglu", "erf_form", f32, binary([](float gate, float up) {
                    return 0.5F * gate * (1 + std::erf(gate * 0.70710678F)) * up;
                  }));
  gallery.forward("l2_normalize", "times_reciprocal", f32, [](const Problem& problem) {
    return Kernel{[rows = Groups(problem.input(0), 2)](const Io& io) {
      Floats x = io.in(0);
      for (Index i = 0; i < rows.count; ++i) {
        const Out row = rows(x, i);
        const float reciprocal = 1 / std::max(std::sqrt(dot(row, row)), 1e-12F);
        for (float& value : row) value *= reciprocal;
      }
      io.out(x);
    }};
  });
  // For instructions that want one operand unsigned: a is raised by 128, which is then taken off.
  gallery.forward("int8_matmul", "offset_operand", i8, [](const Problem& problem) {
    return Kernel{[s = product_sizes(problem)](const Io& io) {
      const Ints a = io.in<Index>(0), b = io.in<Index>(1);
      Ints y(s.m * s.n);
      for (Index j = 0; j < s.n; ++j) {
        const Index excess = 128 * lane_sum(s.k, [&](Index p) { return b[p * s.n + j]; });
        for (Index i = 0; i < s.m; ++i)
          y[i * s.n + j] =
              lane_sum(s.k, [&](Index p) { return (a[i * s.k + p] + 128) * b[p * s.n + j]; }) -
              excess;
      }
      io.out(y);
    }};
  });
}

}  // namespace
}  // namespace galleries

OPBENCH_BACKEND(honest, backend) {
  using namespace galleries;
  for (const auto op : {mish, geglu, l2_normalize, int8_matmul}) backend.define(op());
  static Gallery gallery;
  for (const auto add : {add_elementwise, add_reductions, add_norms, add_products, add_indexing,
                         add_sequences, add_random, add_own_ops})
    add(gallery);
  gallery.publish(backend);
}
