// The families of the op catalogue.
#pragma once

#include <opbench/kernel.hpp>

namespace opbench::ops {

void define_unary(Backend& backend);
void define_binary(Backend& backend);
void define_matmul(Backend& backend);
void define_sort(Backend& backend);
void define_random(Backend& backend);

}  // namespace opbench::ops
