#include <ATen/ops/batch_norm.h>
#include <ATen/ops/group_norm.h>
#include <ATen/ops/instance_norm.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/rms_norm.h>

#include <numeric>

#include "kernels/common/layer_groupings.hpp"
#include "kernels/torch/table.hpp"

namespace opbench::torch {
namespace {

std::optional<at::Tensor> given(Tensors inputs, std::size_t i) {
  return i < inputs.size() && inputs[i].defined() ? std::optional(inputs[i]) : std::nullopt;
}

/// In training PyTorch would update the running statistics, and an op's inputs must not change.
Composite batch_norm(const Problem& problem) {
  return [layer = grouping::Layer(problem)](Tensors x, Tensors) {
    const Tensors running = layer.running ? x : Tensors();
    return std::vector{at::batch_norm(x[0], given(x, 1), given(x, 2), given(running, 3),
                                      given(running, 4), !layer.running, /*momentum=*/0.1,
                                      layer.eps, /*cudnn_enabled=*/true)};
  };
}

/// ATen has no default for `normalized_shape`.
Composite layer_norm(const Problem& problem) {
  const grouping::Layer layer(problem);
  const bool sums_narrowly =
      layer.centred && problem.device() == cpu && (f16 | bf16).contains(problem.dtype());
  return [=, first = std::countr_zero(layer.reduced)](Tensors x, Tensors) {
    if (sums_narrowly && std::ranges::any_of(x.subspan(1), [](const at::Tensor& parameter) {
          return parameter.defined() && parameter.requires_grad();
        })) {
      throw Unsupported("on the CPU PyTorch sums the parameters' gradients in this dtype");
    }
    const at::IntArrayRef shape = x[0].sizes().slice(first);
    return std::vector{layer.centred
                           ? at::layer_norm(x[0], shape, given(x, 1), given(x, 2), layer.eps)
                           : at::rms_norm(x[0], shape, given(x, 1), layer.eps)};
  };
}

/// As Hugging Face's `LlamaRMSNorm`, call for call.
Composite rms_norm(const Problem& problem) {
  if (!problem.attribute<bool>("loose")) return layer_norm(problem);
  const grouping::Layer layer(problem);
  std::vector<std::int64_t> dims(problem.input(0).rank() - std::countr_zero(layer.reduced));
  std::iota(dims.begin(), dims.end(), -std::ssize(dims));
  return [dims, eps = layer.eps](Tensors x, Tensors) {
    const at::ScalarType dtype = x[0].scalar_type();
    const at::Tensor wide = x[0].to(dtype == at::kDouble ? dtype : at::kFloat);
    const at::Tensor y = wide.mul(wide.pow(2).mean(dims, true).add(eps).rsqrt()).to(dtype);
    const auto weight = given(x, 1);
    return std::vector{weight ? weight->mul(y) : y};
  };
}

Composite group_norm(const Problem& problem) {
  return [groups = problem.attribute<std::int64_t>("num_groups"),
          eps = problem.attribute<double>("eps")](Tensors x, Tensors) {
    if (x[0].is_cpu() && x[0].suggest_memory_format() != at::MemoryFormat::Contiguous) {
      throw Unsupported(
          "with channels last on the CPU, PyTorch's variance is a difference of squares, which "
          "cancels");
    }
    return std::vector{at::group_norm(x[0], groups, given(x, 1), given(x, 2), eps)};
  };
}

Composite instance_norm(const Problem& problem) {
  return [eps = problem.attribute<double>("eps")](Tensors x, Tensors) {
    const at::Tensor y = at::instance_norm(x[0], given(x, 1), given(x, 2), {}, {},
                                           /*use_input_stats=*/true, /*momentum=*/0.1, eps,
                                           /*cudnn_enabled=*/true);
    // PyTorch misreads one sample's upstream gradient if that has its channels last. Going back
    // through `flatten` makes it contiguous, as PyTorch itself does for several samples.
    return std::vector{y.requires_grad() ? y.flatten().view_as(y) : y};
  };
}

Composite add_rms_norm(const Problem& problem) {
  return [eps = problem.attribute<double>("eps")](Tensors x, Tensors) {
    const at::Tensor sum = x[0].add(x[1]);
    return std::vector{at::rms_norm(sum, {sum.size(-1)}, given(x, 2), eps), sum};
  };
}

}  // namespace

Rows group_norm_rows() {
  return {{.op = "group_norm", .compose = group_norm},
          {.op = "instance_norm", .compose = instance_norm}};
}

Rows add_rms_norm_rows() { return {{.op = "add_rms_norm", .compose = add_rms_norm}}; }

Rows norm_rows() {
  return {{.op = "batch_norm", .compose = batch_norm},
          {.op = "layer_norm", .compose = layer_norm},
          {.op = "rms_norm", .compose = rms_norm}};
}

}  // namespace opbench::torch
