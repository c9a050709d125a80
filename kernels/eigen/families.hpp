// The kernels, by the families of kernels/ops.
#pragma once

#include <opbench/kernel.hpp>

namespace opbench::eigen {

void add_unary(Backend& backend);
void add_binary(Backend& backend);
void add_matmul(Backend& backend);
void add_sort(Backend& backend);
void add_random(Backend& backend);

}  // namespace opbench::eigen
