// Kernels that models.py both predicts for and patches into a model, besides the example's GEMV.
#include <cmath>
#include <opbench/kernel.hpp>

using opbench::BFloat16;

/// The sum is one chain of additions, so it cannot be vectorised.
extern "C" [[gnu::visibility("default")]] void slow_gemv_bf16(const BFloat16* x,
                                                              const BFloat16* weight, BFloat16* y,
                                                              std::size_t rows, std::size_t width) {
  for (std::size_t row = 0; row < rows; ++row, weight += width) {
    float sum = 0;
    for (std::size_t k = 0; k < width; ++k) sum += float{weight[k]} * float{x[k]};
    y[row] = BFloat16(sum);
  }
}

/// Each of the `passes` does all of the work.
extern "C" [[gnu::visibility("default")]] void rms_norm_bf16(const BFloat16* x,
                                                             const BFloat16* weight, BFloat16* y,
                                                             std::size_t rows, std::size_t width,
                                                             float eps, int passes) {
  for (int pass = 0; pass < passes; ++pass) {
    for (std::size_t first = 0; first < rows * width; first += width) {
      float squares = 0;
      for (std::size_t k = 0; k < width; ++k) squares += float{x[first + k]} * float{x[first + k]};
      const float scale = 1 / std::sqrt((squares / static_cast<float>(width)) + eps);
      for (std::size_t k = 0; k < width; ++k) {
        y[first + k] = BFloat16(float{x[first + k]} * scale * float{weight[k]});
      }
    }
    asm volatile("" ::: "memory");
  }
}

OPBENCH_BACKEND(native, backend) {
  backend.knob({.name = "passes", .initial = std::int64_t{0}});  // Of the norm; 0 for the GEMV.
  backend.add("linear", opbench::cpu, opbench::bf16, [](const opbench::Problem& problem) {
    if (problem.knob<int>("passes") > 0) throw opbench::Unsupported("it serves the norm");
    return [](const opbench::Call& call) {
      const auto x = call.input<BFloat16>(0);
      const auto y = call.output<BFloat16>(0);
      slow_gemv_bf16(x.data(), call.input<BFloat16>(1).data(), y.data(), y.size(), x.size());
    };
  });
  backend.add("rms_norm", opbench::cpu, opbench::bf16, [](const opbench::Problem& problem) {
    const int passes = problem.knob<int>("passes");
    if (passes == 0) throw opbench::Unsupported("it serves the GEMV");
    return [passes, eps = problem.attribute<float>("eps")](const opbench::Call& call) {
      const auto x = call.input<BFloat16>(0);
      const auto weight = call.input<BFloat16>(1);
      rms_norm_bf16(x.data(), weight.data(), call.output<BFloat16>(0).data(),
                    x.size() / weight.size(), weight.size(), eps, passes);
    };
  });
}
