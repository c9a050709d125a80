// A relu of known cost: it waits for as many microseconds as its knob says.
#include <chrono>
#include <opbench/kernel.hpp>

OPBENCH_BACKEND(spin, backend) {
  backend.knob({.name = "us", .initial = std::int64_t{100}});
  backend.add("relu", opbench::cpu, opbench::f32, [](const opbench::Problem& problem) {
    return [cost = std::chrono::microseconds(problem.knob<int>("us"))](const opbench::Call& call) {
      const auto end = std::chrono::steady_clock::now() + cost;
      std::ranges::transform(call.input<float>(0), call.output<float>(0).begin(),
                             [](float x) { return x < 0 ? 0 : x; });
      while (std::chrono::steady_clock::now() < end) {
      }
    };
  });
}
