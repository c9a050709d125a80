#include <array>

#include "kernels/torch/table.hpp"

namespace opbench::torch {

Rows all_rows() {
  // clang-format off
  constexpr std::array families{
      unary_rows,
      binary_rows,
      activation_rows,
      foreach_rows,
      reduction_rows,
      softmax_rows,
      norm_rows,
      matmul_rows,
      quantized_matmul_rows,
      conv_rows,
      pool_rows,
      layout_rows,
      linalg_rows,
      interpolate_rows,
      pad_rows,
      scatter_rows,
      embedding_rows,
      sort_rows,
      random_rows,
      dropout_rows,
      attention_rows,
      paged_attention_rows,
      grouped_mm_rows,
      rnn_rows,
      fusion_rows,
      quantize_rows,
      cast_rows,
      update_rows,
      optimizer_rows,
      rope_rows,
      swiglu_rows,
      add_rms_norm_rows,
      top_p_rows,
      group_norm_rows,
  };
  // clang-format on
  Rows rows;
  for (const auto family : families) std::ranges::copy(family(), std::back_inserter(rows));
  return rows;
}

}  // namespace opbench::torch
