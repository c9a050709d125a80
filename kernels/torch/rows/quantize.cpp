// PyTorch's own quantised tensors have no groups, no floating codes and no signed nibbles, so most
// cases are the plain formulas.
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/bitwise_or.h>
#include <ATen/ops/bucketize.h>
#include <ATen/ops/stack.h>

#include "kernels/common/code_range.hpp"
#include "kernels/common/quantized.hpp"
#include "kernels/torch/table.hpp"
#include "kernels/torch/tensors.hpp"

namespace opbench::torch {
namespace {

/// Views values, scales and zero points so that they broadcast.
class ScaleGroups {
 public:
  explicit ScaleGroups(const Problem& problem) {
    const ScaleLayout layout = scale_layout(problem.input(0), problem.input(1));
    groups_ = layout.shared ? 1 : layout.rows * layout.groups;
    size_ = layout.shared ? layout.rows * layout.columns : layout.group_size();
  }

  at::Tensor values(const at::Tensor& x) const { return x.reshape({groups_, size_}); }
  at::Tensor each(const at::Tensor& x) const { return x.reshape({groups_, 1}).to(at::kFloat); }

 private:
  std::int64_t groups_;
  std::int64_t size_;
};

bool has_zero_point(Tensors inputs) { return inputs.size() > 2 && inputs[2].defined(); }

at::Tensor constants_on(const Problem& problem, std::vector<float> values) {
  return at::from_blob(values.data(), {std::ssize(values)}, at::kFloat)
      .clone()
      .to(device_of(problem));
}

/// One pass, where it serves. It is deprecated, so it is looked up.
Composite quantize_per_tensor(const Problem& problem) {
  const auto handle = c10::Dispatcher::singleton().findSchema({"aten::quantize_per_tensor", ""});
  const bool serves = problem.device() == cpu && problem.dtype() == f32 &&
                      problem.output(0).dtype() == i8 && problem.input(0).contiguous() &&
                      problem.input(1).elements() == 1 &&
                      (problem.input_count() < 3 || problem.input(2).absent());
  if (!handle || !serves) return {};
  problem.note("aten::quantize_per_tensor");
  return [handle = *handle](Tensors inputs, Tensors /*outputs*/) {
    c10::Stack stack{inputs[0], inputs[1].item<double>(), 0, at::kQInt8};
    handle.callBoxed(stack);
    const at::Tensor& codes = stack[0].toTensor();
    // `int_repr` would copy them.
    return std::vector{
        at::from_blob(codes.data_ptr(), codes.sizes(), [codes](void*) {}, at::kChar)};
  };
}

Composite compose_quantize(const Problem& problem) {
  if (Composite native = quantize_per_tensor(problem)) return native;
  std::vector<float> f4_ties(7);
  for (unsigned code = 0; code < 7; ++code) f4_ties[code] = (from_f4(code) + from_f4(code + 1)) / 2;
  return [groups = ScaleGroups(problem), codes = problem.output(0).dtype(),
          ties = constants_on(problem, f4_ties)](Tensors inputs, Tensors outputs) {
    at::Tensor y = outputs[0];
    at::Tensor x = groups.values(inputs[0]).div(groups.each(inputs[1]));
    if (codes == i8 || codes == i4x2) x.round_();
    if (has_zero_point(inputs)) x.add_(groups.each(inputs[2]));
    if (codes == f4x2) {
      x = at::bucketize(x.abs().contiguous(), ties, /*out_int32=*/true)
              .to(at::kByte)
              .add_(x.signbit(), 8);
    } else {
      x.clamp_(code_range(codes).low, code_range(codes).high);
    }
    if (!nibble_pairs.contains(codes)) {
      groups.values(y).copy_(x);
      return std::vector{y};
    }
    const at::Tensor pairs = x.to(at::kChar).reshape({y.numel(), 2});
    at::Tensor bytes = y.view(at::kChar).view({y.numel()});
    at::bitwise_or_out(bytes, pairs.select(1, 0).bitwise_and(15),
                       pairs.select(1, 1).bitwise_left_shift(4));
    return std::vector{y};
  };
}

Composite compose_dequantize(const Problem& problem) {
  std::vector<float> f4_values(16);
  for (unsigned code = 0; code < 16; ++code) f4_values[code] = from_f4(code);
  return [groups = ScaleGroups(problem), codes = problem.input(0).dtype(),
          table = constants_on(problem, f4_values)](Tensors inputs, Tensors outputs) {
    at::Tensor x = inputs[0];
    if (codes == i4x2) {
      x = x.view(at::kChar);
      x = at::stack({x.bitwise_left_shift(4), x}, -1).bitwise_right_shift_(4);
    } else if (codes == f4x2) {
      x = at::stack({x.bitwise_and(15), x.bitwise_right_shift(4)}, -1);
      x = table.index_select(0, x.flatten().to(at::kInt));
    }
    at::Tensor y = groups.values(outputs[0]);
    x = groups.values(x);
    if (codes != f4x2) x = y.scalar_type() == at::kFloat ? y.copy_(x) : x.to(at::kFloat);
    if (has_zero_point(inputs)) x.sub_(groups.each(inputs[2]));
    x.mul_(groups.each(inputs[1]));
    if (!x.is_same(y)) y.copy_(x);
    return std::vector{outputs[0]};
  };
}

}  // namespace

Rows quantize_rows() {
  constexpr DTypes values = f16 | bf16 | f32;
  return {{.op = "quantize", .dtypes = values, .backward = false, .compose = compose_quantize},
          {.op = "dequantize", .dtypes = values, .backward = false, .compose = compose_dequantize}};
}

}  // namespace opbench::torch
