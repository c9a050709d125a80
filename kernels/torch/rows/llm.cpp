// The steps of a language model that PyTorch has no one operator for.
#include <ATen/core/Tensor.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/embedding.h>
#include <ATen/ops/searchsorted.h>
#include <ATen/ops/silu.h>
#include <ATen/ops/stack.h>

#include "kernels/common/gated.hpp"
#include "kernels/common/nucleus.hpp"
#include "kernels/common/rotation.hpp"
#include "kernels/torch/table.hpp"

namespace opbench::torch {
namespace {

/// Each product is rounded to the dtype, as in Hugging Face's models.
Composite rotate_pairs(const Problem& problem) {
  return [r = Rotation(problem)](Tensors inputs, Tensors) {
    const at::Tensor& x = inputs[Rotation::x_input];
    const auto angles =
        at::embedding(inputs[Rotation::table_input], inputs[Rotation::positions_input])
            .to(x.scalar_type())
            .unsqueeze(-2)
            .chunk(2, -1);
    const std::int64_t rest = r.width - (2 * r.pairs);
    const auto pieces = rest > 0 ? x.split_with_sizes({2 * r.pairs, rest}, -1) : std::vector{x};
    const auto pair =
        r.interleaved ? pieces[0].unflatten(-1, {r.pairs, 2}).unbind(-1) : pieces[0].chunk(2, -1);
    std::vector parts{pair[0].mul(angles[0]).sub(pair[1].mul(angles[1])),
                      pair[1].mul(angles[0]).add(pair[0].mul(angles[1]))};
    if (r.interleaved) parts = {at::stack(parts, -1).flatten(-2)};
    if (rest > 0) parts.push_back(pieces[1]);
    return std::vector{parts.size() == 1 ? parts[0] : at::cat(parts, -1)};
  };
}

Composite silu_and_mul(const Problem& problem) {
  return [halves = gated::takes_halves(problem)](Tensors inputs, Tensors) {
    const auto parts = halves ? inputs[0].chunk(2, -1) : std::vector{inputs[0], inputs[1]};
    return std::vector{at::silu(parts[0]).mul(parts[1])};
  };
}

Composite sample_sorted(const Problem& problem) {
  return [nucleus = Nucleus(problem)](Tensors inputs, Tensors) {
    const auto [values, tokens] = nucleus.top_k < nucleus.vocabulary
                                      ? inputs[0].topk(nucleus.top_k)
                                      : inputs[0].sort(-1, /*descending=*/true);
    const at::Tensor sums = values.to(at::kFloat).div(nucleus.temperature).softmax(-1).cumsum(-1);
    const at::Tensor last = at::searchsorted(sums, sums.narrow(-1, -1, 1).mul(nucleus.top_p));
    const at::Tensor target = sums.gather(-1, last).mul_(inputs[1].unsqueeze(-1));
    return std::vector{tokens.gather(-1, at::searchsorted(sums, target)).squeeze(-1)};
  };
}

}  // namespace

Rows rope_rows() { return {{.op = "rope", .compose = rotate_pairs}}; }

Rows swiglu_rows() { return {{.op = "swiglu", .compose = silu_and_mul}}; }

Rows top_p_rows() {
  return {{.op = "top_p_sample",
           .dtypes = Nucleus::dtypes,
           .backward = false,
           .compose = sample_sorted}};
}

}  // namespace opbench::torch
