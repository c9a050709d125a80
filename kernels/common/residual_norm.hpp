// The operands of `add_rms_norm`, on any device. Backward keeps the sum, and each row's rstd.
#pragma once

#include "kernels/common/layer_groupings.hpp"

namespace opbench::grouping {

struct ResidualNorm {
  /// Beside a norm's slots. In the backward pass, `x_slot` holds the sum.
  static constexpr int residual_slot = dy_slot;
  static constexpr int sum_slot = dx_slot;
  static constexpr int dsum_slot = bias_slot;
  static constexpr int dresidual_slot = mean_slot;

  explicit ResidualNorm(const Problem& problem)
      : shape(problem.input(0).shape()),
        reduced(Dims{1} << (shape.size() - 1)),
        members(shape.back()),
        eps(problem.attribute<double>("eps")),
        forward(max_operands, packed(problem.dtype(), shape, ~Dims{})) {
    for (const std::int64_t size : shape.first(shape.size() - 1)) rows *= size;
    forward[weight_slot] = optional_input(problem, 2, reduced, real_dtype(problem));
    forward[rstd_slot] = packed(real_dtype(problem), shape, ~reduced);
    if (problem.pass() == Pass::backward) {
      backward = forward;
      backward[dx_slot] = gradient(problem, 0);
      backward[dresidual_slot] = gradient(problem, 1);
      backward[dweight_slot] = gradient(problem, 2, reduced);
    }
    forward[x_slot] = spread(problem.input(0));
    forward[residual_slot] = spread(problem.input(1));
  }

  static Pointers forward_pointers(const Call& call, void* y, void* sum, void* rstd) {
    Pointers pointers{input_data(call, 0), y};
    pointers[sum_slot] = sum;
    pointers[rstd_slot] = rstd;
    pointers[residual_slot] = input_data(call, 1);
    pointers[weight_slot] = input_data(call, 2);
    return pointers;
  }

  static Pointers backward_pointers(const Call& call, void* sum, void* rstd) {
    Pointers pointers{sum};
    pointers[rstd_slot] = rstd;
    pointers[weight_slot] = input_data(call, 2);
    pointers[dy_slot] = address_of(call.input_tensor(call.input_count() - 2));
    pointers[dsum_slot] = upstream_data(call);
    pointers[dx_slot] = gradient_data(call, 0);
    pointers[dresidual_slot] = gradient_data(call, 1);
    pointers[dweight_slot] = gradient_data(call, 2);
    return pointers;
  }

  Sizes shape;
  Dims reduced;
  std::int64_t members;
  std::int64_t rows = 1;
  double eps;
  std::vector<Operand> forward;
  std::vector<Operand> backward;
};

}  // namespace opbench::grouping
