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

/// Whether to make the calls of Hugging Face's `apply_rotary_pos_emb`, which turns whole heads.
bool rotates_half(const Problem& problem) {
  const Rotation r(problem);
  return problem.attribute<bool>("loose") && !r.interleaved && 2 * r.pairs == r.width &&
         problem.input(Rotation::x_input).rank() > 2;
}

/// Those calls get x with its heads before its tokens, and a cosine and a sine for each element.
std::vector<at::Tensor> with_angles(Tensors inputs, Tensors /*outputs*/) {
  const at::Tensor& x = inputs[Rotation::x_input];
  const auto angles =
      at::embedding(inputs[Rotation::table_input], inputs[Rotation::positions_input])
          .to(x.scalar_type())
          .unsqueeze(-3)
          .chunk(2, -1);
  return {x.transpose(-3, -2), at::cat({angles[0], angles[0]}, -1),
          at::cat({angles[1], angles[1]}, -1)};
}

/// A model works out its angles once for all layers, which constant inputs allow here too.
Composite pack_angles(const Problem& problem) {
  const bool once = rotates_half(problem) && problem.input(Rotation::table_input).constant() &&
                    problem.input(Rotation::positions_input).constant();
  return once ? with_angles : Composite();
}

Composite rotate_half(const Problem& problem) {
  return [pairs = Rotation(problem).pairs](Tensors inputs, Tensors) {
    const bool packed = inputs[Rotation::positions_input].is_floating_point();
    const std::vector<at::Tensor> fresh =
        packed ? std::vector<at::Tensor>() : with_angles(inputs, {});
    const Tensors ready = packed ? inputs : Tensors(fresh);
    const at::Tensor& x = ready[0];
    const at::Tensor own = x.mul(ready[1]);
    const at::Tensor other = at::cat({x.slice(-1, pairs).neg(), x.slice(-1, 0, pairs)}, -1);
    return std::vector{own.add(other.mul(ready[2])).transpose(-3, -2)};
  };
}

/// Each product is rounded to the dtype, as in Hugging Face's models.
Composite rotate_pairs(const Problem& problem) {
  if (rotates_half(problem)) return rotate_half(problem);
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

Rows rope_rows() { return {{.op = "rope", .compose = rotate_pairs, .pack = pack_angles}}; }

Rows swiglu_rows() { return {{.op = "swiglu", .compose = silu_and_mul}}; }

Rows top_p_rows() {
  return {{.op = "top_p_sample",
           .dtypes = Nucleus::dtypes,
           .backward = false,
           .compose = sample_sorted}};
}

}  // namespace opbench::torch
