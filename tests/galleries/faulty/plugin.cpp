// The back end `faulty`: kernels with one planted fault each, of the kinds that libraries ship.
// faulty.yaml gives each a case, tagged with the verdict that it deserves. This file also has the
// ops that the plugin defines, none of which declares a range for its inputs.
#include <opbench/kernel.hpp>

#include "tests/galleries/loops.hpp"

namespace galleries {
namespace {

/// Rows of `left` bytes against rows of i8 weights, summed exactly in i32.
opbench::OpDefinition byte_product(const char* name, opbench::DType left) {
  return {.name = name,
          .summary = "x times the transposed i8 weight, in i32",
          .default_inputs = "[[M, K], {shape: [N, K], dtype: i8}]",
          .default_axes = "{M: 16, K: 128, N: 32}",
          .bound_summary = "exact",
          .dtypes = left,
          .plan =
              [](const Problem& problem, opbench::Plan& plan) {
                require(problem.input_count() == 2, "two inputs");
                const Shape x = problem.input(0).shape(), w = problem.input(1).shape();
                require(x.size() == 2 && w.size() == 2 && x[1] == w[1] && x[1] <= 65536,
                        "matrices with rows of one length");
                require(
                    problem.input(0).dtype() == problem.dtype() && problem.input(1).dtype() == i8,
                    "bytes");
                plan.output(i32, Ints{x[0], w[0]});
                plan.flops(2.0 * x[0] * x[1] * w[0]);
                plan.bound(0);
              },
          .reference =
              [](const Problem& problem, std::size_t, auto indices, auto expected) {
                const Tensor x = problem.input(0), w = problem.input(1);
                const Index n = w.shape()[0], k = w.shape()[1];
                for (std::size_t i = 0; i < indices.size(); ++i) {
                  long double total = 0;
                  for (Index p = 0; p < k; ++p)
                    total += x.at(indices[i] / n * k + p) * w.at(indices[i] % n * k + p);
                  expected[i] = {.value = total, .scale = 0};
                }
              }};
}

/// f(row of x, row of the weight) is one output.
Prepare byte_rows(Index (*f)(Shape, Shape)) {
  return [=](const Problem& problem) {
    return Kernel{[f, rows = Groups(problem.input(1), 2)](const Io& io) {
      const Ints x = io.in<Index>(0), w = io.in<Index>(1);
      Ints y(io.output().elements());
      for (Index i = 0; i < std::ssize(y); ++i)
        y[i] = f(rows(x, i / rows.count), rows(w, i % rows.count));
      io.out(y);
    }};
  };
}

opbench::OpDefinition gated_silu() {
  return {.name = "gated_silu",
          .summary = "silu(gate) * up",
          .default_inputs = "[[M, N], [M, N]]",
          .bound_summary = "12 ulp",
          .dtypes = f32,
          .flags = OPBENCH_OP_ELEMENTWISE,
          .plan =
              [](const Problem& problem, opbench::Plan& plan) {
                require(problem.input_count() == 2 &&
                            std::ranges::equal(problem.input(0).shape(), problem.input(1).shape()),
                        "two inputs of one shape");
                plan.output(f32, problem.input(0).shape());
                plan.bound(12);
              },
          .reference =
              [](const Problem& problem, std::size_t, auto indices, auto expected) {
                for (std::size_t i = 0; i < indices.size(); ++i) {
                  const long double gate = problem.input(0).at(indices[i]);
                  expected[i] = {
                      .value = gate / (1 + std::exp(-gate)) * problem.input(1).at(indices[i]),
                      .scale = 0};
                }
              }};
}

void add_own_ops(Gallery& gallery) {
  // Weights are clamped to 16 either way.
  gallery.forward("int8_product", "clamps_weights", i8, byte_rows([](Shape x, Shape w) {
                    return lane_sum(std::ssize(x), [&](Index p) {
                      return x[p] * std::clamp<Index>(w[p], -16, 16);
                    });
                  }));
  // Neighbouring products are added in 16 bits with saturation, as x86 does without VNNI.
  gallery.forward("uint8_product", "pairs_saturate", u8, byte_rows([](Shape x, Shape w) {
                    Index total = 0;
                    for (std::size_t p = 0; p < x.size(); p += 2) {
                      total += std::clamp<Index>(
                          x[p] * w[p] + (p + 1 < x.size() ? x[p + 1] * w[p + 1] : 0), INT16_MIN,
                          INT16_MAX);
                    }
                    return total;
                  }));
  // The gate is clamped to 30 for the sigmoid, and the clamped value is the factor too.
  gallery.forward("gated_silu", "clamps_the_gate", f32, binary([](float gate, float up) {
                    gate = std::min(gate, 30.0F);
                    return gate * sigmoid(gate) * up;
                  }));
}

}  // namespace
}  // namespace galleries

OPBENCH_BACKEND(faulty, backend) {
  using namespace galleries;
  backend.define(byte_product("int8_product", i8));
  backend.define(byte_product("uint8_product", u8));
  backend.define(gated_silu());
  static Gallery gallery;
  for (const auto add : {add_elementwise, add_reductions, add_norms, add_products, add_indexing,
                         add_sequences, add_random, add_own_ops})
    add(gallery);
  gallery.publish(backend);
}
