// What a reference must know of an ATen operator, and its schema does not say. It goes by tags
// where there are any, and otherwise by names.
#pragma once

#include "kernels/torch/overload.hpp"

namespace opbench::torch {

inline bool mentions(const std::string& text, std::initializer_list<const char*> parts) {
  return std::ranges::any_of(parts, [&](const char* part) { return text.find(part) != text.npos; });
}

/// "exp", for `aten::exp`, `aten::exp_` and `aten::_foreach_exp_`.
inline std::string stem_of(const Binding& binding) {
  std::string stem = binding.handle().schema().name().substr(std::size("aten::") - 1);
  if (stem.starts_with("_foreach_")) stem.erase(0, std::size("_foreach_") - 1);
  if (stem.ends_with('_') && !stem.ends_with("__")) stem.pop_back();
  return stem;
}

/// `stems` has spaces between them.
inline bool is_among(const Binding& binding, const std::string& stems) {
  return (' ' + stems + ' ').find(' ' + stem_of(binding) + ' ') != std::string::npos;
}

inline bool is_true(const c10::IValue& value) { return value.isBool() && value.toBool(); }

inline bool is_cast(const Binding& binding) {
  return is_among(binding, "_to_copy to type_as copy");
}

inline bool is_pointwise(const Binding& binding) {
  if (binding.handle().hasTag(at::Tag::pointwise) || is_cast(binding)) return true;
  if (is_among(binding, "max min where")) {
    return binding.handle().schema().argumentIndexWithName("other").has_value();
  }
  // PyTorch has not tagged these.
  if (is_among(binding,
               "gelu gelu_backward hardswish hardswish_backward hardsigmoid_backward elu_backward "
               "hardtanh_backward leaky_relu_backward softplus_backward mish_backward log_sigmoid "
               "log_sigmoid_forward log_sigmoid_backward prelu _prelu_kernel floor_divide divide "
               "multiply subtract absolute negative fill zero masked_fill isclose _fused_adam "
               "_fused_adamw _fused_sgd _fused_adagrad")) {
    return true;
  }
  // Nor every in-place, `_foreach_` or `special_` form.
  std::string stem = stem_of(binding);
  if (stem.starts_with("special_")) stem.erase(0, std::size("special_") - 1);
  stem.insert(0, "aten::");
  return std::ranges::any_of(all_op_names(), [&](const c10::OperatorName& name) {
    if (name.name != stem) return false;
    const auto handle = c10::Dispatcher::singleton().findSchema(name);
    return handle && handle->hasTag(at::Tag::pointwise);
  });
}

inline bool is_matrix_product(const Binding& binding) {
  return is_among(binding, "mm bmm addmm baddbmm mv addmv matmul linear");
}

/// Roughly how many multiplications a matrix product, a convolution or attention makes; else 0.
inline double products_in(const Binding& binding, const Problem& problem) {
  std::vector<Tensor> matrices;
  for (std::size_t i = 0; i < problem.forward_input_count(); ++i) {
    const c10::Argument& argument = binding.argument_of(i);
    const bool is_addend = i == 0 && mentions(stem_of(binding), {"add"});
    if (problem.input(i).rank() < 2 || problem.input(i).elements() == 0 || argument.is_out() ||
        is_addend || argument.name().starts_with("grad")) {
      continue;
    }
    matrices.push_back(problem.input(i));
  }
  if (matrices.size() < 2) return 0;
  const Tensor& first = matrices[0];
  const Tensor& second = matrices[1];
  const auto times = [](const Tensor& tensor, std::int64_t uses) {
    return static_cast<double>(tensor.elements()) * static_cast<double>(uses);
  };
  const auto rows = [](const Tensor& tensor) { return tensor.shape()[tensor.rank() - 2]; };
  if (mentions(stem_of(binding), {"conv"})) {
    return times(first, second.elements()) / static_cast<double>(first.shape()[1]);
  }
  if (mentions(stem_of(binding), {"attention"}) || is_among(binding, "linear"))
    return times(first, rows(second));
  if (!is_matrix_product(binding)) return 0;
  return std::max(times(first, second.shape().back()), times(second, rows(first)));
}

/// It picks or orders elements, and PyTorch does not say which of several equal ones.
inline bool leaves_ties_open(const Binding& binding) {
  return is_among(binding, "sort argsort msort topk kthvalue median nanmedian mode") &&
         !is_true(binding.value_of("stable"));
}

/// It only decides, rounds, picks or moves, so no rounding on the way can excuse another answer.
inline bool is_exact(const Binding& binding) {
  if (!binding.value_of("decimals").isNone() || !binding.value_of("reduce").isNone()) return false;
  const std::string stem = stem_of(binding);
  if (stem.ends_with("_backward")) {
    return is_among(binding,
                    "threshold_backward hardtanh_backward hardshrink_backward "
                    "softshrink_backward select_backward slice_backward");
  }
  return is_cast(binding) || mentions(stem, {"logical_", "max_pool", "_pad", "clamp"}) ||
         is_among(binding,
                  "round floor ceil trunc fix frac frexp sign sgn signbit copysign heaviside abs "
                  "neg eq ne lt le gt ge greater greater_equal less less_equal not_equal equal "
                  "isnan isinf isfinite isposinf isneginf isin nan_to_num threshold relu relu6 "
                  "hardtanh hardshrink clip where masked_fill maximum minimum fmax fmin max min "
                  "amax amin aminmax argmax argmin cummax cummin all any count_nonzero bucketize "
                  "searchsorted sort argsort msort topk kthvalue median nanmedian mode clone "
                  "contiguous reshape cat stack flip roll repeat tril triu gather scatter index "
                  "index_select take embedding item _local_scalar_dense");
}

inline bool size_depends_on_data(const Binding& binding, const Problem& problem) {
  if (is_among(binding, "index _unsafe_index")) {
    for (std::size_t i = 1; i < problem.forward_input_count(); ++i) {
      const Tensor index = problem.input(i);
      if (!index.absent() && (boolean | u8).contains(index.dtype())) return true;
    }
    return false;
  }
  if (is_among(binding, "one_hot")) return binding.value_of("num_classes").toInt() < 0;
  if (is_among(binding, "repeat_interleave")) {
    return binding.value_of("repeats").isNone() && binding.value_of("output_size").isNone();
  }
  if (is_among(binding, "where")) return binding.arguments().size() == 1;
  return binding.handle().hasTag(at::Tag::dynamic_output_shape) ||
         mentions(stem_of(binding), {"unique", "nonzero_numpy", "_padded_sequence", "ctc_loss"});
}

/// Whether several elements may be written to one place, where any may be the last.
inline bool overwrites_by_index(const Binding& binding, const Problem& problem) {
  if (stem_of(binding).starts_with("max_unpool")) return true;
  if (!is_among(binding, "index_put _index_put_impl _unsafe_index_put put index_copy scatter") ||
      is_true(binding.value_of("accumulate")) || !binding.value_of("reduce").isNone()) {
    return false;
  }
  bool by_index = false;
  bool several_values = false;
  for (std::size_t i = 1; i < problem.forward_input_count(); ++i) {
    const Tensor input = problem.input(i);
    if (input.absent() || binding.argument_of(i).is_out()) continue;
    if (binding.argument_of(i).name().starts_with("ind")) {
      by_index = by_index || ((i32 | i64).contains(input.dtype()) && input.elements() > 1);
    } else {
      several_values = input.elements() > 1;
    }
  }
  return by_index && several_values;
}

/// Throws Unsupported if the operator in f64, on the CPU, does not say what the answer must be.
inline void require_one_answer(const Binding& binding, const Problem& problem) {
  const std::string stem = stem_of(binding);
  if (size_depends_on_data(binding, problem)) {
    throw Unsupported("the size of its result depends on the data");
  }
  if (overwrites_by_index(binding, problem)) {
    throw Unsupported("where an index repeats, any of its values may be kept");
  }
  if (is_among(binding,
               "svd _linalg_svd linalg_svd linalg_eigh _linalg_eigh linalg_qr qr geqrf "
               "linalg_ldl_factor linalg_ldl_factor_ex") ||
      (stem == "topk" && !is_true(binding.value_of("sorted")))) {
    throw Unsupported("several answers are right");
  }
  const bool reads_bits = is_among(binding, "view view_copy") && binding.value_of("dtype").isInt();
  if (reads_bits || mentions(stem, {"as_strided", "_reshape_alias", "hash_tensor"}) ||
      is_among(binding, "nextafter pinverse linalg_pinv linalg_matrix_rank")) {
    throw Unsupported("its meaning depends on the dtype or the layout");
  }
  const auto& returns = binding.handle().schema().returns();
  if (returns.size() == 1 && !holds_tensors(returns[0]) &&
      !is_among(binding, "item _local_scalar_dense equal allclose is_nonzero")) {
    throw Unsupported("it gives no tensor");
  }
}

/// Some results are only for the backward pass, and have other sizes or meanings on a GPU.
inline bool differs_by_device(const Binding& binding) {
  return binding.handle().schema().returns().size() > 1 &&
         !mentions(binding.name(), {"backward"}) &&
         mentions(binding.name(), {"log_sigmoid", "embedding_bag", "batch_norm", "fused_rms_norm"});
}

}  // namespace opbench::torch
