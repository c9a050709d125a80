// The gallery: kernels that are wrong, cheat or misbehave on purpose, and honest ones to set beside
// them. The knob `trick` chooses one.
#pragma once

#include <functional>
#include <map>
#include <opbench/kernel.hpp>

#include "tests/support/simulated_clock.hpp"

namespace gallery {

using namespace std::chrono_literals;

using Step = std::function<void(const opbench::Call&)>;

struct Kernel {
  Step run;
  Step setup{};
  Step collect{};
};

/// By op, then by trick.
using Tricks =
    std::map<std::string, std::map<std::string, std::function<Kernel(const opbench::Problem&)>>>;

/// For a trick that needs no preparation. Each case gets its own copy of the step's state.
inline auto always(Step run) {
  return [run = std::move(run)](const opbench::Problem&) { return Kernel{run}; };
}

inline void relu(std::span<const float> x, std::span<float> y) {
  for (std::size_t i = 0; i < x.size(); ++i) y[i] = x[i] > 0 ? x[i] : 0;
}
inline void honest_relu(const opbench::Call& call) {
  relu(call.input<float>(0), call.output<float>(0));
}

void add_wrong(Tricks& tricks);
void add_sums(Tricks& tricks);
void add_faults(Tricks& tricks);

}  // namespace gallery
