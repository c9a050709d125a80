// The families of the op catalogue.
#pragma once

#include <map>
#include <opbench/kernel.hpp>

#include "kernels/fusion/extremes.hpp"

namespace opbench::ops {

void define_unary(Backend& backend);
void define_binary(Backend& backend);
void define_activation(Backend& backend);
void define_foreach(Backend& backend);
void define_reduction(Backend& backend);
void define_softmax(Backend& backend);
void define_norm(Backend& backend);
void define_matmul(Backend& backend);
void define_conv(Backend& backend);
void define_pool(Backend& backend);
void define_layout(Backend& backend);
void define_embedding(Backend& backend);
void define_sort(Backend& backend);
void define_random(Backend& backend);
void define_dropout(Backend& backend);
void define_attention(Backend& backend);
void define_rnn(Backend& backend);
void define_fusion(Backend& backend);
void define_quantize(Backend& backend);
void define_quantized_matmul(Backend& backend);
void define_cast(Backend& backend);
void define_update(Backend& backend);
void define_optimizer(Backend& backend);
void define_rope(Backend& backend);
void define_swiglu(Backend& backend);
void define_add_rms_norm(Backend& backend);
void define_top_p(Backend& backend);
void define_group_norm(Backend& backend);
void define_paged_attention(Backend& backend);
void define_grouped_mm(Backend& backend);
void define_linalg(Backend& backend);
void define_interpolate(Backend& backend);
void define_pad(Backend& backend);
void define_scatter(Backend& backend);

// Part of a family, in a file of its own.
void define_sampling(Backend& backend);

/// Marks the cases that a trace held as several calls.
inline Parameter loose_attribute() {
  return {"loose", false,
          "the same work, but `torch` runs it as the separate calls of Hugging Face's models"};
}

/// By op, from the rows of the binary family.
std::map<std::string_view, fusion::Extremes> binary_extremes();

}  // namespace opbench::ops
