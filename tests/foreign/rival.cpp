// Kernels for single ops of library.cpp's namespace. The knob `fault` spoils each.
#include <opbench/kernel.hpp>

OPBENCH_BACKEND(rival, backend) {
  using namespace opbench;
  backend.knob({.name = "fault", .initial = false});
  backend.add("lib::total", cpu, f32, [](const Problem& problem) {
    return [fault = problem.knob<bool>("fault")](const Call& call) {
      const auto terms = call.input<float>(0);
      float sum = 0;
      for (std::size_t i = terms.size(); i-- > 0;) {
        sum += fault ? static_cast<float>(Half(terms[i])) : terms[i];
      }
      call.output<float>(0)[0] = sum;
    };
  });
  backend.add("lib::scale_", cpu, f32, [](const Problem& problem) {
    return [fault = problem.knob<bool>("fault")](const Call& call) {
      const auto y = call.output<float>(0);
      for (std::size_t i = fault ? 1 : 0; i < y.size(); ++i) y[i] *= call.input<float>(0)[i];
    };
  });
}
