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

// Part of a family, in a file of its own.
void define_sampling(Backend& backend);

/// By op, from the rows of the binary family.
std::map<std::string_view, fusion::Extremes> binary_extremes();

}  // namespace opbench::ops
