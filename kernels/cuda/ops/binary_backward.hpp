// What other families' gradients take from those of the binary ops.
#pragma once

#include "kernels/cuda/runtime/runtime.hpp"

namespace opbench::gpu {

/// Runs `prepare(output)` for each gradient that is wanted.
template <class Prepare>
Runner each_gradient(const Problem& problem, const Prepare& prepare) {
  std::vector<Runner> runners(problem.output_count());
  for (std::size_t output = 0; output < runners.size(); ++output) runners[output] = prepare(output);
  return [runners](const Call& call) {
    for (const Runner& runner : runners) runner(call);
  };
}

/// The upstream gradient, summed to the shape of this output, which is that of input 0 or 1.
Runner summed_upstream(const Problem& problem, std::size_t output);

}  // namespace opbench::gpu
