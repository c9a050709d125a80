#include <ATen/core/Tensor.h>
#include <ATen/ops/cat.h>

// Before that header came, `_grouped_mm` took only bf16 on some GPUs.
#if __has_include(<ATen/native/GroupedMMUtils.h>)
#include <ATen/ops/_grouped_mm.h>
#define OPBENCH_TORCH_GROUPED_MM
#endif

#include "kernels/torch/table.hpp"

namespace opbench::torch {
namespace {

std::vector<at::Tensor> expert_by_expert(Tensors x, Tensors /*outputs*/) {
  const at::Tensor ends = x[2].cpu().to(at::kLong).contiguous();
  const at::IntArrayRef cuts(ends.const_data_ptr<std::int64_t>(), ends.numel() - 1);
  std::vector<at::Tensor> groups = x[0].tensor_split(cuts);
  for (std::size_t i = 0; const at::Tensor& matrix : x[1].unbind(0)) {
    groups[i] = groups[i].mm(matrix);
    ++i;
  }
  return {at::cat(groups)};
}

/// `_grouped_mm` takes no f64, and only lines that lie whole multiples of 16 bytes apart.
[[maybe_unused]] bool suits_grouped_mm(const Problem& problem) {
  const auto unit = static_cast<std::int64_t>(16 / size_of(problem.dtype()));
  const auto is_aligned = [unit](const Tensor& x) {
    const auto sizes = x.shape().last(2);
    const auto strides = x.strides().last(2);
    const std::size_t outer = strides[1] == 1 ? 0 : 1;
    return x.elements() > 0 && strides[1 - outer] == 1 && strides[outer] % unit == 0 &&
           strides[outer] >= sizes[1 - outer] && (x.rank() == 2 || x.strides()[0] % unit == 0);
  };
  // The upstream gradient has rows of N.
  return problem.dtype() != f64 && is_aligned(problem.input(0)) && is_aligned(problem.input(1)) &&
         problem.input(0).strides()[1] == 1 && problem.input(1).shape()[2] % unit == 0 &&
         problem.input(2).strides()[0] == 1;
}

Composite grouped_mm([[maybe_unused]] const Problem& problem) {
#ifdef OPBENCH_TORCH_GROUPED_MM
  if (suits_grouped_mm(problem)) {
    problem.note("aten::_grouped_mm");
    return [](Tensors x, Tensors) { return std::vector{at::_grouped_mm(x[0], x[1], x[2])}; };
  }
#endif
  return expert_by_expert;
}

}  // namespace

Rows grouped_mm_rows() { return {{.op = "grouped_mm", .compose = grouped_mm}}; }

}  // namespace opbench::torch
