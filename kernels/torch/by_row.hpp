// Prepares the cases of opbench's own ops, from their rows. The results go to opbench's outputs.
#pragma once

#include "kernels/common/subproblem.hpp"
#include "kernels/torch/runners.hpp"

namespace opbench::torch {

inline void copy_results(const Binding& binding, const Call& call, const c10::Stack& returned) {
  if (!binding.handle().schema().is_mutable()) copy_all_out(tensors_in(returned), outputs_of(call));
}

/// See `Counterpart::counted`.
inline void copy_counted(const Binding& /*binding*/, const Call& call, const c10::Stack& returned) {
  const at::Tensor& values = returned.front().toTensor();
  copy_out(values, wrap(call.output_tensor(0)).narrow(0, 0, values.numel()));
  wrap(call.output_tensor(1)).fill_(values.numel());
}

inline Boxed forward_by_row(const Counterpart& row, const Problem& problem) {
  return {problem, row_binding(fairest_overload(row, problem.output_count()), problem),
          row.counted ? copy_counted : copy_results};
}

inline Composite differentiable(const Counterpart& row, const Problem& forward) {
  if (row.compose != nullptr) return row.compose(forward);
  return [binding = row_binding(find_overload(row.overload), forward)](Tensors inputs, Tensors) {
    return binding(binding.with_copies(inputs), {});
  };
}

inline Tape record_by_row(const Composite& forward, std::size_t forward_inputs, const Call& call) {
  Tape tape{.outputs = outputs_of(call)};
  const std::vector<at::Tensor> inputs = inputs_of(call);
  for (std::size_t i = 0; i < call.output_count(); ++i) {
    tape.leaves.push_back(inputs[call.output_tensor(i).argument()].requires_grad_());
  }
  const std::vector<at::Tensor> results = forward(Tensors(inputs).first(forward_inputs), {});
  for (std::size_t i = forward_inputs; i < inputs.size(); ++i) {
    const at::Tensor& result = results.at(call.input_tensor(i).argument());
    if (!result.requires_grad()) continue;
    tape.roots.push_back(result);
    tape.upstream.push_back(inputs[i]);
  }
  return tape;
}

inline Differentiated backward_by_row(const Counterpart& row, const Problem& problem) {
  // A composite may keep views of the problem that it was made from.
  const auto own = std::make_shared<Subproblem>(Subproblem::forward_of(problem));
  auto record = [own, forward = differentiable(row, own->problem()),
                 count = problem.forward_input_count()](const Call& call) {
    return record_by_row(forward, count, call);
  };
  problem.note("torch.autograd.grad");
  return {problem, std::move(record)};
}

}  // namespace opbench::torch
