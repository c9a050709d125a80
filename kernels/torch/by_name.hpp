// Prepares `aten::NAME` cases. PyTorch allocates their results, which are copied out untimed if
// the case has a reference.
#pragma once

#include "kernels/torch/results.hpp"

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

inline bool is_checked(const Call& call) { return !call.output_tensor(0).absent(); }

inline void copy_results_out(const std::vector<Result>& results, Tensors outputs) {
  if (results.size() != outputs.size()) {
    throw std::runtime_error(
        c10::str("PyTorch gave ", results.size(), " results, not ", outputs.size()));
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const auto& [tensor, input] = results[i];
    if (input >= 0) continue;
    // The outputs are the CPU's, and a GPU keeps some statistics in f32 where that does not.
    const bool converts = !tensor.is_cpu() && tensor.is_floating_point();
    copy_out(converts ? tensor.to(outputs[i].scalar_type()) : tensor, outputs[i]);
  }
}

inline Boxed forward_by_name(const Problem& problem) {
  const auto collect = [inspected = false](const Binding& binding, const Call& call,
                                           const c10::Stack& returned) mutable {
    const std::vector<at::Tensor> inputs = inputs_of(call);
    // Refuses a first call whose time would mislead. Later ones may have hard values.
    if (!std::exchange(inspected, true)) require_meaning(binding, inputs, tensors_in(returned));
    if (is_checked(call)) copy_results_out(results_of(binding, inputs, returned), outputs_of(call));
  };
  return {problem, best_binding(problem), collect};
}

inline Tape record_by_name(const Binding& binding, std::size_t forward_inputs, const Call& call,
                           bool inspect) {
  const std::vector<at::Tensor> inputs = inputs_of(call);
  const Tensors forward = Tensors(inputs).first(forward_inputs);
  Tape tape{.leaves = make_leaves(binding, call.raw().inputs, forward), .by_name = true};
  const std::vector<at::Tensor> operands = binding.with_copies(forward);
  const c10::Stack returned = binding.call(operands, {});
  if (inspect) require_meaning(binding, operands, tensors_in(returned));
  if (is_checked(call)) {
    tape.outputs = outputs_of(call);
    add_roots(tape, results_of(binding, operands, returned), call.raw().inputs, inputs);
    return tape;
  }
  for (const at::Tensor& result : tensors_in(returned)) {
    if (!result.defined() || !result.requires_grad()) continue;
    tape.roots.push_back(result);
    tape.upstream.push_back(result.detach().clone().uniform_(-1, 1));
  }
  return tape;
}

inline Differentiated backward_by_name(const Problem& problem) {
  const Binding binding = best_binding(problem);
  problem.note("torch.autograd.grad of " + binding.name());
  return {problem, [binding, count = problem.forward_input_count(),
                    inspected = false](const Call& call) mutable {
            return record_by_name(binding, count, call, !std::exchange(inspected, true));
          }};
}

}  // namespace opbench::torch
