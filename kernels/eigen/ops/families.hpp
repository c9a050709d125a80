// The kernels, by the families of kernels/ops.
#pragma once

#include <opbench/kernel.hpp>

namespace opbench::eigen {

void add_unary(Backend& backend);
void add_binary(Backend& backend);
void add_activation(Backend& backend);
void add_foreach(Backend& backend);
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

// Parts of a family, in files of their own.
void add_comparisons(Backend& backend);
void add_cross_entropy(Backend& backend);
void add_sampling(Backend& backend);

}  // namespace opbench::eigen
