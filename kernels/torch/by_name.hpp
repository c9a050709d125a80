// Prepares `aten::NAME` cases. PyTorch allocates their results, and opbench never sees them.
#pragma once

#include "kernels/torch/runners.hpp"

namespace opbench::torch {

inline bool shares_memory(const at::Tensor& a, const at::Tensor& b) {
  return a.defined() && b.defined() && a.has_storage() && b.has_storage() &&
         a.storage().data() == b.storage().data();
}

/// Only a call can tell: `reshape` and `to` copy some inputs and not others.
inline void require_work(const Binding& binding, Tensors inputs, Tensors results) {
  if (binding.handle().schema().is_mutable() || results.empty()) return;
  const auto is_free = [&](const at::Tensor& result) {
    return !result.defined() || result._is_zerotensor() ||
           std::ranges::any_of(inputs, [&](auto& input) { return shares_memory(result, input); });
  };
  if (std::ranges::all_of(results, is_free)) {
    throw Unsupported("it only gives a view of its input, so there is no work to time");
  }
}

inline bool is_mostly_nan(const at::Tensor& tensor) {
  return tensor.defined() && tensor.is_floating_point() && tensor.layout() == at::kStrided &&
         tensor.isnan().count_nonzero().item<std::int64_t>() > tensor.numel() / 4;
}

inline void require_numbers(const Binding& binding, Tensors inputs,
                            std::vector<at::Tensor> results) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (binding.writes(i)) {
      results.push_back(inputs[i]);
    } else if (is_mostly_nan(inputs[i])) {
      return;  // The spec asked for that.
    }
  }
  if (!inputs.empty() && std::ranges::any_of(results, is_mostly_nan)) {
    throw Unsupported("many of its results are NaN; give its inputs a valid `fill`");
  }
}

inline void require_meaning(const Binding& binding, Tensors inputs, Tensors results) {
  require_work(binding, inputs, results);
  require_numbers(binding, inputs, {results.begin(), results.end()});
}

inline Boxed forward_by_name(const Problem& problem) {
  // Refuses a first call whose time would mislead.
  const auto inspect = [inspected = false](const Binding& binding, const Call& call,
                                           Tensors results) mutable {
    if (!std::exchange(inspected, true)) require_meaning(binding, inputs_of(call), results);
  };
  return {problem, best_binding(problem), inspect};
}

inline Tape record_by_name(const Binding& binding, const Call& call) {
  Tape tape;
  const std::vector<at::Tensor> inputs = inputs_of(call);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].defined() && inputs[i].is_floating_point() &&
        (call.input_tensor(i).raw().flags & OPBENCH_TENSOR_NO_GRAD) == 0 &&
        !binding.argument_of(i).name().starts_with("running_")) {
      tape.leaves.push_back(inputs[i].requires_grad_());
    }
  }
  const std::vector<at::Tensor> operands = binding.with_copies(inputs);
  const std::vector<at::Tensor> results = binding(operands, {});
  require_meaning(binding, operands, results);
  for (const at::Tensor& result : results) {
    if (!result.defined() || !result.requires_grad()) continue;
    tape.roots.push_back(result);
    tape.upstream.push_back(result.detach().clone().uniform_(-1, 1));
  }
  return tape;
}

inline Differentiated backward_by_name(const Problem& problem) {
  Binding binding = best_binding(problem);
  problem.note("torch.autograd.grad of " + binding.name());
  return {problem, std::bind_front(record_by_name, std::move(binding))};
}

}  // namespace opbench::torch
