#include "kernels/common/casts.hpp"
#include "kernels/torch/table.hpp"
#include "kernels/torch/tensors.hpp"

namespace opbench::torch {
namespace {

/// `to` allocates and then calls `copy_`, which is therefore its `out=` form.
Composite compose_to(const Problem& problem) {
  return [dtype = scalar_type(problem.output(0).dtype())](Tensors inputs, Tensors outputs) {
    if (!outputs.empty()) return std::vector{outputs[0].copy_(inputs[0])};
    return std::vector{inputs[0].to(dtype, /*non_blocking=*/false, /*copy=*/true)};
  };
}

}  // namespace

Rows cast_rows() {
  return {{.op = "to", .dtypes = cast_dtypes, .compose = compose_to},
          {.op = "copy_", .dtypes = cast_dtypes}};
}

}  // namespace opbench::torch
