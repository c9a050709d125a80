// Casts between any two dtypes.
#pragma once

#include "kernels/eigen/elementwise/loop.hpp"

namespace opbench::eigen {

/// Both are among `cast_dtypes`.
Body cast_body(DType from, DType to);

/// Also takes f8e8m0. It may write up to `max_step` more than `count`, but reads no more.
void read_as_f32(DType dtype, const void* from, std::int64_t count, float* to);

}  // namespace opbench::eigen
