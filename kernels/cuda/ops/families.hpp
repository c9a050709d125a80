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
void add_attention(Backend& backend);
void add_rnn(Backend& backend);
void add_fusion(Backend& backend);

}  // namespace opbench::gpu
