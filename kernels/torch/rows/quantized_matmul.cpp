// PyTorch's quantised products take few formats, and on a CPU some are plain scalar loops. Where
// none serves, a user would dequantise and multiply.
#include <ATen/Version.h>
#include <ATen/ops/_convert_weight_to_int4pack_for_cpu.h>
#include <ATen/ops/_int_mm.h>
#include <ATen/ops/_scaled_mm.h>
#include <ATen/ops/_weight_int4pack_mm_for_cpu.h>
#include <ATen/ops/_weight_int8pack_mm.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros_like.h>

#include "kernels/common/quantized_product.hpp"
#include "kernels/torch/table.hpp"
#include "kernels/torch/tensors.hpp"

namespace opbench::torch {
namespace {

at::Tensor input_or_none(Tensors inputs, std::size_t i) {
  return i < inputs.size() ? inputs[i] : at::Tensor();
}

at::Tensor nibbles_in_rows(const at::Tensor& bytes) {
  return at::stack({bytes.bitwise_and(15), bytes.bitwise_right_shift(4)}, -1).flatten(1);
}

/// Of a factor whose rows are cut into groups, in f32.
at::Tensor scaled_factor(const at::Tensor& codes, const at::Tensor& scale,
                         const at::Tensor& zero_point = {}) {
  const auto beside = [](const at::Tensor& x) {
    return (x.numel() == 1 ? x.reshape({1, 1}) : x).to(at::kFloat).unsqueeze(2);
  };
  const at::Tensor factors = beside(scale);
  at::Tensor values =
      codes.to(at::kFloat).unflatten(1, {factors.size(1), codes.size(1) / factors.size(1)});
  if (zero_point.defined()) values.sub_(beside(zero_point));
  return values.mul_(factors).flatten(1);
}

at::Tensor with_bias_added(const at::Tensor& y, Tensors inputs) {
  const at::Tensor bias = input_or_none(inputs, 4);
  return bias.defined() ? y.add_(bias) : y;
}

// ---- quantized_linear ----

enum class WeightPacking : std::uint8_t { none, int4, int8 };

WeightPacking weight_packing(const Problem& problem) {
  const QuantizedProduct product(problem);
  // On x86 only bf16 is vectorised. The scalar loops lose to dequantising from the second row on.
  const bool fast = problem.dtype() == bf16 || product.rows == 1;
  // They take scales in the dtype of x, and f16 lacks the range of the others.
  const bool fits = problem.dtype() != f16 || product.scales == f16;
  if (problem.device() != cpu || !fast || !fits || product.depth == 0 ||
      problem.output(0).elements() == 0) {
    return WeightPacking::none;
  }
  const std::int64_t size = product.group_size();
  if (product.codes == i4x2 && product.constant_right && product.columns % 16 == 0 &&
      (size == 32 || size == 64 || size == 128 || size == 256)) {
    return WeightPacking::int4;
  }
  // Its loop has no tail.
  const bool by_rows = product.groups == 1 && !product.has_zero_point && product.depth % 16 == 0;
  return product.codes == i8 && by_rows ? WeightPacking::int8 : WeightPacking::none;
}

/// PyTorch's int4 stands for (nibble - 8) * scale + zero.
Composite pack_int4_weight(const Problem& problem) {
  if (weight_packing(problem) != WeightPacking::int4) return {};
  return [product = QuantizedProduct(problem)](Tensors inputs, Tensors) {
    const auto each = [&](const at::Tensor& x) {
      return (x.numel() == 1 ? x.reshape({}) : x)
          .to(at::kFloat)
          .expand({product.columns, product.groups})
          .t();
    };
    const at::Tensor scale = each(inputs[2]);
    const at::Tensor zero =
        product.has_zero_point ? each(inputs[3]).mul(scale).neg() : at::zeros_like(scale);
    std::vector<at::Tensor> packed(inputs.begin(), inputs.end());
    packed[1] = at::_convert_weight_to_int4pack_for_cpu(
        nibbles_in_rows(inputs[1]).bitwise_xor(8).to(at::kInt).contiguous(), 1);
    packed[2] = at::stack({scale, zero}, -1).to(inputs[0].scalar_type()).contiguous();
    return packed;
  };
}

Composite dequantizing_linear(const Problem& problem) {
  const DType codes = problem.input(1).dtype();
  std::array<float, 16> values{};
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = from_f4(i);
  const at::Tensor e2m1 = at::from_blob(values.data(), {16}).clone().to(device_of(problem));
  return [codes, e2m1](Tensors inputs, Tensors) {
    at::Tensor weight = nibble_pairs.contains(codes) ? nibbles_in_rows(inputs[1]) : inputs[1];
    if (codes == i4x2) weight = weight.bitwise_xor_(8).view(at::kChar).sub_(8);
    if (codes == f4x2) weight = e2m1.index_select(0, weight.flatten().to(at::kInt)).view_as(weight);
    weight = scaled_factor(weight, inputs[2], input_or_none(inputs, 3));
    return std::vector{
        at::linear(inputs[0], weight.to(inputs[0].scalar_type()), input_or_none(inputs, 4))};
  };
}

Composite quantized_linear(const Problem& problem) {
  const WeightPacking packing = weight_packing(problem);
  if (packing == WeightPacking::none) {
    problem.note("dequantises, then linear");
    return dequantizing_linear(problem);
  }
  problem.note(packing == WeightPacking::int4 ? "_weight_int4pack_mm_for_cpu"
                                              : "_weight_int8pack_mm");
  return [packing, product = QuantizedProduct(problem)](Tensors inputs, Tensors outputs) {
    const at::Tensor x = inputs[0].reshape({product.rows, product.depth}).contiguous();
    const auto scales = [&] {
      return inputs[2].flatten().to(x.scalar_type()).expand({product.columns}).contiguous();
    };
    const at::Tensor y =
        packing == WeightPacking::int4
            ? at::_weight_int4pack_mm_for_cpu(x, inputs[1], product.group_size(), inputs[2])
            : at::_weight_int8pack_mm(x, inputs[1].contiguous(), scales());
    return std::vector{with_bias_added(y, inputs).view(outputs[0].sizes())};
  };
}

// ---- scaled_mm ----

bool suits_int_mm(const Problem& problem, const QuantizedProduct& product) {
  if (product.codes != i8 || product.depth >= 1 << 17) return false;
  if (problem.device() == cuda) {
    return product.rows > 16 && product.depth % 8 == 0 && product.columns % 8 == 0;
  }
#ifdef __x86_64__
  // There it calls oneDNN, which saturates if it is held to older instructions.
  if (__builtin_cpu_supports("avx512vnni")) return at::get_cpu_capability() == "AVX512";
#endif
  return product.rows <= 2;  // A scalar loop.
}

bool suits_scaled_mm(const Problem& problem, const QuantizedProduct& product) {
  if (product.codes == i8) return false;
  if (problem.device() == cpu) return true;
  return product.depth % 16 == 0 && product.columns % 16 == 0 && product.codes == f8e4m3 &&
         problem.input(0).contiguous() && problem.input(1).strides()[0] == 1 &&
         problem.output(0).dtype() == bf16;
}

Composite scaled_mm(const Problem& problem) {
  const QuantizedProduct product(problem);
  const at::ScalarType result = scalar_type(problem.output(0).dtype());
  const bool by_rows = product.groups == 1 && product.depth > 0 && problem.output(0).elements() > 0;
  const auto single = [](const at::Tensor& scale) {
    return (scale.numel() == 1 ? scale.reshape({1, 1}) : scale).to(at::kFloat);
  };
  if (by_rows && suits_int_mm(problem, product)) {
    problem.note("_int_mm");
    return [=](Tensors inputs, Tensors) {
      const at::Tensor b = inputs[1].t().is_contiguous() ? inputs[1] : inputs[1].contiguous();
      const at::Tensor y =
          at::_int_mm(inputs[0].contiguous(), b).mul(single(inputs[2])).mul_(single(inputs[3]));
      return std::vector{with_bias_added(y, inputs).to(result)};
    };
  }
  if (by_rows && suits_scaled_mm(problem, product)) {
    problem.note("_scaled_mm");
    return [=](Tensors inputs, Tensors) {
      at::Tensor a = single(inputs[2]);
      at::Tensor b = single(inputs[3]);
      if (a.numel() > 1 || b.numel() > 1) {  // It takes two tensors' scales, or rows' and columns'.
        a = a.expand({product.rows, 1}).clone(at::MemoryFormat::Contiguous);
        b = b.expand({1, product.columns}).clone(at::MemoryFormat::Contiguous);
      }
      const auto bias = product.has_bias ? std::optional(inputs[4].contiguous()) : std::nullopt;
      return std::vector{at::_scaled_mm(inputs[0], inputs[1], a, b, bias, std::nullopt, result)};
    };
  }
  problem.note("dequantises, then linear");
  return [=](Tensors inputs, Tensors) {
    const at::Tensor y = at::linear(scaled_factor(inputs[0], inputs[2]),
                                    scaled_factor(inputs[1].t(), single(inputs[3]).t()));
    return std::vector{with_bias_added(y, inputs).to(result)};
  };
}

}  // namespace

Rows quantized_matmul_rows() {
  return {{.op = "quantized_linear",
           .dtypes = f32 | f16 | bf16,
           .backward = false,
           .compose = quantized_linear,
           .pack = pack_int4_weight},
          {.op = "scaled_mm", .dtypes = i8 | fp8, .backward = false, .compose = scaled_mm}};
}

}  // namespace opbench::torch
