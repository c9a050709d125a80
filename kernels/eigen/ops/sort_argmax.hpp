// `argmax` and `argmin`.
#pragma once

#include "kernels/eigen/runtime/any_kernel.hpp"

namespace opbench::eigen {

AnyKernel extreme_index(const Problem& problem);

}  // namespace opbench::eigen
