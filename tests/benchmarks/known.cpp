// Kernels whose times, or ratios of times, are known beforehand.
#include <algorithm>
#include <chrono>
#include <opbench/kernel.hpp>

namespace {

using opbench::Call;
using opbench::Problem;

/// The knob `extra` is a share of the output to compute twice. Whatever it is, the code is the
/// same. `part(call, n)` computes the first n of `units(problem)`.
template <class Units, class Part>
void add_with_extra(opbench::Backend& backend, const char* op, Units units, Part part) {
  backend.add(op, opbench::cpu, opbench::f32, [=](const Problem& problem) {
    const std::int64_t count = units(problem);
    const auto again = std::llround(problem.knob<double>("extra") * static_cast<double>(count));
    return [=, ends = std::vector<std::int64_t>{count, again}](const Call& call) {
      for (const std::int64_t end : ends) part(call, end);
    };
  });
}

template <class F>
void add_map(opbench::Backend& backend, const char* op, F f) {
  add_with_extra(
      backend, op, [](const Problem& problem) { return problem.input(0).elements(); },
      [=](const Call& call, std::int64_t end) {
        const float* x = call.input<float>(0).data();
        float* y = call.output<float>(0).data();
        for (std::int64_t i = 0; i < end; ++i) y[i] = f(x[i]);
      });
}

void matmul_rows(const Call& call, std::int64_t rows) {
  const std::int64_t depth = call.input_tensor(1).shape()[0];
  const std::int64_t columns = call.input_tensor(1).shape()[1];
  const float* a = call.input<float>(0).data();
  const float* b = call.input<float>(1).data();
  for (std::int64_t i = 0; i < rows; ++i) {
    float* c = call.output<float>(0).data() + (i * columns);
    std::fill_n(c, columns, 0.F);
    for (std::int64_t k = 0; k < depth; ++k) {
      const float factor = a[(i * depth) + k];
      for (std::int64_t j = 0; j < columns; ++j) c[j] += factor * b[(k * columns) + j];
    }
  }
}

}  // namespace

OPBENCH_BACKEND(known, backend) {
  backend.knob({"extra", 0.0});
  backend.knob({"copy", std::int64_t{0}, "Changes nothing, and so gives an identical back end"});
  add_map(backend, "relu", [](float x) { return x > 0 ? x : 0; });
  add_map(backend, "reciprocal", [](float x) { return 1 / x; });
  add_map(backend, "exp", [](float x) { return std::exp(x); });
  add_map(backend, "log", [](float x) { return std::log(x); });
  add_with_extra(
      backend, "matmul", [](const Problem& problem) { return problem.input(0).shape()[0]; },
      matmul_rows);

  backend.add("clone", opbench::cpu, opbench::f32, [](const Call& call) {
    const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(50);
    std::ranges::copy(call.input<float>(0), call.output<float>(0).begin());
    while (std::chrono::steady_clock::now() < end) {
    }
  });
}
