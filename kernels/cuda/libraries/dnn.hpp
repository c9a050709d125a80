// Convolutions and attention by cuDNN's graph API. Each plan throws Unsupported if cuDNN has none.
#pragma once

#include <array>

#include "kernels/cuda/libraries/plan.hpp"

namespace opbench::gpu {

/// cuDNN calls these x, y and w. Each is a function of the other two.
enum class ConvolutionRole : std::uint8_t { fine, coarse, filter };

struct DnnConvolution {
  DType dtype;
  bool allow_tf32;
  ConvolutionRole made;
  /// By role, with two or three axes. They are packed, all with their channels last or none.
  std::array<Strided, 3> tensors;
  std::vector<std::int64_t> padding;
  std::vector<std::int64_t> stride;
  std::vector<std::int64_t> dilation;

  auto operator<=>(const DnnConvolution&) const = default;
};

struct DnnAttention {
  enum Role : std::uint8_t { q, k, v, o, statistics, d_o, dq, dk, dv, roles };
  /// Training's forward pass writes the statistics, and the backward pass reads them.
  enum class Step : std::uint8_t { inference, training, backward };

  DType dtype;
  Step step;
  /// Batch, heads, rows and width. The statistics are each row's log-sum-exp, in f32.
  std::array<Strided, roles> tensors;
  double scale;
  bool causal;

  auto operator<=>(const DnnAttention&) const = default;
};

/// `other_gpu` is cuDNN's JSON for a GPU that need not be here. Such a plan cannot be queued.
/// One for attention is not compiled either, which takes a driver.
LibraryPlan plan_of(const DnnConvolution& work, std::string_view other_gpu = {});
LibraryPlan plan_of(const DnnAttention& work, std::string_view other_gpu = {});

}  // namespace opbench::gpu
