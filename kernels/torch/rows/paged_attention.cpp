#include <ATen/core/Tensor.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/scaled_dot_product_attention.h>

#include "kernels/common/paged_shape.hpp"
#include "kernels/torch/table.hpp"

namespace opbench::torch {
namespace {

/// Of one sequence: q is [1, tokens, heads, D], and k and v are [1, key heads, length, D].
at::Tensor attend_to_gathered(const PagedShape& shape, const at::Tensor& q, const at::Tensor& k,
                              const at::Tensor& v) {
  if (shape.queries == 1) {  // With a group's heads as rows, each key is read once.
    const at::Tensor rows = q.reshape({1, shape.heads, shape.group, shape.width});
    return at::scaled_dot_product_attention(rows, k, v, {}, 0, false, shape.scale)
        .reshape(q.sizes());
  }
  // `is_causal` counts from the first key, which is right only if nothing was cached before.
  const std::int64_t earlier = k.size(2) - shape.queries;
  std::optional<at::Tensor> seen;
  if (earlier > 0) {
    seen = at::ones({shape.queries, k.size(2)}, q.options().dtype(at::kBool)).tril_(earlier);
  }
  return at::scaled_dot_product_attention(q.transpose(1, 2), k, v, seen, 0, !seen, shape.scale,
                                          /*enable_gqa=*/true)
      .transpose(1, 2);
}

/// PyTorch has no such operator, so each sequence's pages are gathered for its attention.
Composite paged_attention(const Problem& problem) {
  return [shape = PagedShape(problem)](Tensors x, Tensors outputs) {
    const at::Tensor lengths = x[PagedShape::lengths].cpu();
    for (std::int64_t i = 0; i < shape.sequences; ++i) {
      const std::int64_t length = lengths.const_data_ptr<std::int32_t>()[i * lengths.stride(0)];
      const at::Tensor pages =
          x[PagedShape::table][i].narrow(0, 0, (length - 1) / shape.page_size + 1);
      const auto gathered = [&](const at::Tensor& cache) {
        return cache.index_select(0, pages)
            .flatten(0, 1)
            .narrow(0, 0, length)
            .transpose(0, 1)
            .unsqueeze(0);
      };
      outputs[0].narrow(0, i, 1).copy_(
          attend_to_gathered(shape, x[PagedShape::query].narrow(0, i, 1),
                             gathered(x[PagedShape::key]), gathered(x[PagedShape::value])));
    }
    return std::vector{outputs[0]};
  };
}

}  // namespace

Rows paged_attention_rows() {
  return {{.op = "paged_attention",
           .dtypes = f16 | bf16 | f32,
           .backward = false,
           .compose = paged_attention}};
}

}  // namespace opbench::torch
