// What NVIDIA's planning libraries make of a piece of work. The headers here describe the work in
// plain terms, so that it can be planned with no case at hand, and run on the host in tests.
#pragma once

#include <cuda_runtime.h>

#include <functional>
#include <opbench/views.hpp>
#include <span>

namespace opbench::gpu {

struct Strided {
  std::vector<std::int64_t> sizes;
  std::vector<std::int64_t> strides;

  auto operator<=>(const Strided&) const = default;
};

struct LibraryPlan {
  /// Every tensor is aligned to this many bytes.
  static constexpr std::size_t alignment = 16;

  std::string name;
  std::int64_t workspace_bytes = 0;
  /// Takes the tensors in the order that the work's description gives. An absent one is null.
  std::function<void(cudaStream_t, std::span<void* const> tensors, void* workspace)> queue;
};

}  // namespace opbench::gpu
