#include "kernels/common/optimizer.hpp"

#include <ATen/ops/_fused_adamw.h>
#include <ATen/ops/_fused_sgd.h>
#include <ATen/ops/full.h>

#include "kernels/torch/table.hpp"
#include "kernels/torch/tensors.hpp"

namespace opbench::torch {
namespace {

at::TensorList tensor_list(Tensors tensors, std::size_t first, std::size_t count) {
  return {tensors.data() + first, count};
}

Composite fused_adamw(const Problem& problem) {
  const auto value = [&](const char* name) { return problem.attribute<double>(name); };
  const std::size_t n = OptimizerLists(problem).tensors;
  const std::vector steps(
      n, at::full({}, value("step"), at::device(device_of(problem)).dtype(at::kFloat)));
  problem.note("aten::_fused_adamw_");
  return [=, lr = value("lr"), beta1 = value("beta1"), beta2 = value("beta2"),
          decay = value("weight_decay"), eps = value("eps"),
          maximize = problem.attribute<bool>("maximize")](Tensors x, Tensors outputs) {
    at::_fused_adamw_(tensor_list(x, 0, n), tensor_list(x, 3 * n, n), tensor_list(x, n, n),
                      tensor_list(x, 2 * n, n), {}, steps, lr, beta1, beta2, decay, eps,
                      /*amsgrad=*/false, maximize);
    return std::vector(outputs.begin(), outputs.end());
  };
}

Composite fused_sgd(const Problem& problem) {
  problem.note("aten::_fused_sgd_");
  return [lists = OptimizerLists(problem), step = SgdStep<double>(problem),
          dampening = problem.attribute<double>("dampening")](Tensors x, Tensors outputs) {
    const std::size_t n = lists.tensors;
    at::_fused_sgd_(tensor_list(x, 0, n), tensor_list(x, lists.first_gradient, n),
                    tensor_list(x, n, (lists.updated - 1) * n), step.weight_decay, step.momentum,
                    step.rate, dampening, step.nesterov, /*maximize=*/step.sign < 0,
                    /*is_first_step=*/false);
    return std::vector(outputs.begin(), outputs.end());
  };
}

}  // namespace

Rows optimizer_rows() {
  return {{.op = "adamw_", .backward = false, .compose = fused_adamw},
          {.op = "sgd_", .backward = false, .compose = fused_sgd}};
}

}  // namespace opbench::torch
