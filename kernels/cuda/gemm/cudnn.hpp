// A convolution and its two gradients by cuDNN.
#pragma once

#include "kernels/common/convolution.hpp"
#include "kernels/cuda/runtime/runtime.hpp"

namespace opbench::gpu {

/// cuDNN calls these x, y and w. Each is a function of the other two.
enum class ConvolutionRole : std::uint8_t { fine, coarse, filter };

/// Queues the work on the call's stream. It takes the three tensors in the order of their roles.
using DnnRunner = std::function<void(const Call&, const std::array<void*, 3>&)>;

/// Chooses an algorithm for the role that is `made`, or throws Unsupported. The volumes must be
/// packed, all with their channels last or all contiguous.
DnnRunner prepare_dnn(const Problem& problem, const std::array<Volume, 3>& volumes,
                      bool channels_last, ConvolutionRole made);

}  // namespace opbench::gpu
