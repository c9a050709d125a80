#include <ATen/core/Tensor.h>
#include <ATen/ops/_cudnn_rnn_flatten_weight.h>
#include <ATen/ops/lstm.h>
#include <ATen/ops/lstm_cell.h>
#include <ATen/ops/stack.h>

#include "kernels/common/tensors.hpp"
#include "kernels/torch/table.hpp"

namespace opbench::torch {
namespace {

/// What `torch.nn.LSTM` calls: one fused layer of oneDNN or cuDNN, where they have the dtype.
Composite whole_layer(std::size_t parameters) {
  return [parameters](Tensors inputs, Tensors outputs) {
    // Autograd gives no outputs, and cuDNN has a backward pass only after a forward one in
    // training.
    const auto [y, h, c] =
        at::lstm(inputs[0], {inputs[1], inputs[2]}, at::TensorList(&inputs[3], parameters),
                 /*has_biases=*/parameters == 4, /*num_layers=*/1, /*dropout=*/0,
                 /*train=*/outputs.empty(), /*bidirectional=*/false,
                 /*batch_first=*/false);
    return std::vector{y, h, c};
  };
}

/// A loop over `torch.nn.LSTMCell`.
Composite step_by_step(bool biased) {
  return [biased](Tensors inputs, Tensors) {
    const auto bias = [&](std::size_t i) {
      return biased ? std::optional(inputs[i]) : std::nullopt;
    };
    at::Tensor h = inputs[1].squeeze(0);
    at::Tensor c = inputs[2].squeeze(0);
    std::vector<at::Tensor> steps;
    for (const at::Tensor& x : inputs[0].unbind(0)) {
      std::tie(h, c) = at::lstm_cell(x, {h, c}, inputs[3], inputs[4], bias(5), bias(6));
      steps.push_back(h);
    }
    return std::vector{at::stack(steps), h.unsqueeze(0), c.unsqueeze(0)};
  };
}

Composite lstm(const Problem& problem) {
  const bool biased = problem.input_count() > 5 && !problem.input(5).absent();
  return problem.attribute<bool>("premul") ? whole_layer(biased ? 4 : 2) : step_by_step(biased);
}

/// As `flatten_parameters()` does. Otherwise cuDNN gathers the weights in every call, which it must
/// if they may change.
Composite flatten(const Problem& problem) {
  constexpr std::size_t first = 3;
  std::size_t end = first;
  bool constant = true;
  for (; given(problem, end); ++end) constant = constant && problem.input(end).constant();
  if (problem.device() != cuda || !problem.attribute<bool>("premul") || !constant) return {};
  return [end](Tensors inputs, Tensors) {
    constexpr std::int64_t lstm_mode = 2;
    std::vector<at::Tensor> all(inputs.begin(), inputs.end());
    for (std::size_t i = first; i < end; ++i) all[i] = all[i].clone();
    at::_cudnn_rnn_flatten_weight(at::TensorList(&all[first], end - first),
                                  static_cast<std::int64_t>(end - first), all[first].size(1),
                                  lstm_mode, all[first + 1].size(1), /*proj_size=*/0,
                                  /*num_layers=*/1, /*batch_first=*/false, /*bidirectional=*/false);
    return all;
  };
}

}  // namespace

Rows rnn_rows() { return {{.op = "lstm", .compose = lstm, .pack = flatten}}; }

}  // namespace opbench::torch
