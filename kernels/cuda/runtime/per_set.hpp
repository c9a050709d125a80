// For kernels whose tables hold their tensors' addresses.
#pragma once

#include "kernels/cuda/runtime/runtime.hpp"

namespace opbench::gpu {

/// A runner that is made for each set of buffers.
struct PerSet {
  std::function<Runner(const Call&)> bind;

  Runner setup(const Call& call) const { return bind(call); }
  void operator()(const Call& call, const Runner& runner) const { runner(call); }
};

}  // namespace opbench::gpu
