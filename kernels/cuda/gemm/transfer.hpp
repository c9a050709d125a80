// Moves tensors between the layouts that a case has and those that cuBLAS and cuDNN take.
#pragma once

#include "kernels/cuda/runtime/runtime.hpp"

namespace opbench::gpu {

struct TransferAxis {
  std::int64_t size;
  std::int64_t to;  ///< Strides, in elements.
  std::int64_t from;
};

/// Queues to = scale * from, where a null `from` counts as 0.
using Transfer = std::function<void(const Call&, void* to, const void* from)>;

/// If it `adds`, the old values of `to` are added in.
Transfer make_transfer(DType dtype, const std::vector<TransferAxis>& axes, double scale = 1,
                       bool adds = false);

}  // namespace opbench::gpu
