// The CUDA kernels, by the families of kernels/ops. A foreach op comes with its plain one.
#pragma once

#include <opbench/kernel.hpp>

namespace opbench::gpu {

void add_unary(Backend& backend);
void add_special(Backend& backend);
void add_binary(Backend& backend);
void add_binary_backward(Backend& backend);
void add_activation(Backend& backend);
void add_reduction(Backend& backend);
void add_softmax(Backend& backend);
void add_norm(Backend& backend);
void add_matmul(Backend& backend);
void add_conv(Backend& backend);
void add_pool(Backend& backend);
void add_layout(Backend& backend);
void add_embedding(Backend& backend);
void add_sort(Backend& backend);
void add_random(Backend& backend);
void add_dropout(Backend& backend);
/// It comes before `add_attention`, whose kernels take what it declines.
void add_fused_attention(Backend& backend);
std::string why_unfused(const Problem& problem);
void add_attention(Backend& backend);
void add_rnn(Backend& backend);
void add_fusion(Backend& backend);
void add_quantize(Backend& backend);
void add_quantized_matmul(Backend& backend);
void add_cast(Backend& backend);
void add_update(Backend& backend);
void add_optimizer(Backend& backend);
void add_rope(Backend& backend);
void add_swiglu(Backend& backend);
void add_add_rms_norm(Backend& backend);
void add_top_p(Backend& backend);
void add_group_norm(Backend& backend);
void add_paged_attention(Backend& backend);
void add_grouped_mm(Backend& backend);
void add_linalg(Backend& backend);
void add_interpolate(Backend& backend);
void add_pad(Backend& backend);
void add_scatter(Backend& backend);

}  // namespace opbench::gpu
