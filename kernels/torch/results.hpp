// What opbench sees of an `aten::` call: its results, and the graph that leads to its gradients.
// The timed call and the reference must list these alike.
#pragma once

#include <ATen/ops/scalar_tensor.h>

#include "kernels/torch/runners.hpp"

namespace opbench::torch {

struct Result {
  at::Tensor tensor;
  std::int32_t input = -1;  ///< The written input that it is, if any.
};

/// The tensors that the call has returned, and then the written inputs that are not among them. A
/// lone number is a tensor of rank 0.
inline std::vector<Result> results_of(const Binding& binding, Tensors operands,
                                      const c10::Stack& returned) {
  std::vector<Result> results;
  for (at::Tensor& tensor : tensors_in(returned)) {
    if (tensor.defined()) results.push_back({std::move(tensor)});
  }
  if (returned.size() == 1 && returned[0].isScalar()) {
    const at::Scalar number = returned[0].toScalar();
    results.push_back({at::scalar_tensor(number, number.type())});
  }
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const at::Tensor& operand = operands[i];
    if (!operand.defined() || !binding.writes(i)) continue;
    auto found = std::ranges::find_if(results, [&](const Result& result) {
      return result.input < 0 && operand.numel() > 0 && result.tensor.has_storage() &&
             result.tensor.const_data_ptr() == operand.const_data_ptr();
    });
    if (found == results.end()) found = results.insert(found, {operand});
    found->input = static_cast<std::int32_t>(i);
  }
  return results;
}

/// Batch norm's statistics have none.
inline bool may_have_gradient(const Binding& binding, std::size_t input) {
  return !binding.argument_of(input).name().starts_with("running_");
}

/// Marks the forward inputs whose gradients are wanted, and returns them.
inline std::vector<at::Tensor> make_leaves(const Binding& binding, const opbench_tensor* described,
                                           Tensors inputs) {
  std::vector<at::Tensor> leaves;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].defined() && inputs[i].is_floating_point() &&
        (described[i].flags & OPBENCH_TENSOR_NO_GRAD) == 0 && may_have_gradient(binding, i)) {
      leaves.push_back(inputs[i].requires_grad_());
    }
  }
  return leaves;
}

/// Pairs each upstream gradient among the inputs with its result, if that takes one.
inline void add_roots(Tape& tape, const std::vector<Result>& results,
                      const opbench_tensor* described, Tensors inputs) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Tensor input(described[i]);
    if (!input.is_gradient()) continue;
    const at::Tensor& result = results.at(input.argument()).tensor;
    if (!result.requires_grad()) continue;
    tape.roots.push_back(result);
    tape.upstream.push_back(inputs[i]);
  }
}

}  // namespace opbench::torch
