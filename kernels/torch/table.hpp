// Which ATen operator does the work of each op. Cheap to include: it needs none of ATen.
#pragma once

#include <functional>
#include <opbench/views.hpp>

namespace at {
class Tensor;
}

namespace opbench::torch {

using Tensors = std::span<const at::Tensor>;

/// Several ATen calls, as a PyTorch user would write them. It gets a tensor for each input
/// (undefined if absent), and returns one for each output. It may write to `outputs` and return
/// those; under autograd there are none.
using Composite = std::function<std::vector<at::Tensor>(Tensors inputs, Tensors outputs)>;

struct Counterpart {
  const char* op;
  /// ATen's `name` or `name.overload` for the ordinary call, never an `out=` form.
  const char* overload = op;
  DTypes dtypes = floats;
  /// The first result's length depends on the data, and the op's second output holds it.
  bool counted = false;
  bool backward = true;  ///< Whether autograd is to serve the backward pass.
  bool out = true;  ///< False where a native `out=` form does more work than the ordinary call.
  /// In place of `overload`. It sees the forward problem in either pass.
  Composite (*compose)(const Problem&) = nullptr;
  /// With `compose`, in the forward pass: gives the inputs that it gets, untimed, so it may rework
  /// only the constant ones. The composite may be empty.
  Composite (*pack)(const Problem&) = nullptr;
};

using Rows = std::vector<Counterpart>;

Rows unary_rows();
Rows binary_rows();
Rows activation_rows();
Rows foreach_rows();
Rows reduction_rows();
Rows softmax_rows();
Rows norm_rows();
Rows matmul_rows();
Rows conv_rows();
Rows pool_rows();
Rows layout_rows();
Rows embedding_rows();
Rows sort_rows();
Rows random_rows();
Rows dropout_rows();
Rows attention_rows();
Rows rnn_rows();
Rows fusion_rows();
Rows quantize_rows();
Rows quantized_matmul_rows();
Rows cast_rows();
Rows update_rows();
Rows optimizer_rows();
Rows rope_rows();
Rows swiglu_rows();
Rows add_rms_norm_rows();
Rows top_p_rows();
Rows group_norm_rows();
Rows paged_attention_rows();
Rows grouped_mm_rows();
Rows linalg_rows();
Rows interpolate_rows();
Rows pad_rows();
Rows scatter_rows();

/// Those of every family.
Rows all_rows();

}  // namespace opbench::torch
