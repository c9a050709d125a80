// The plainest loops, by which the engine measures the machine's bandwidth and peak arithmetic.
#include <omp.h>

#include <cstring>
#include <opbench/kernel.hpp>

namespace {

#if defined(__AVX512F__)
constexpr std::size_t vector_bytes = 64;
#elif defined(__AVX__)
constexpr std::size_t vector_bytes = 32;
#else
constexpr std::size_t vector_bytes = 16;
#endif
using Vector [[gnu::vector_size(vector_bytes), gnu::may_alias]] = float;

/// Enough independent sums to fill every pipeline, and few enough to stay in registers.
#if defined(__AVX512F__) || defined(__aarch64__)
constexpr std::size_t chains = 24;
#else
constexpr std::size_t chains = 12;
#endif

/// The engine's tensors are aligned to 64 bytes, and are whole blocks.
constexpr std::size_t block = 256 / vector_bytes;

void keep(Vector value) { asm volatile("" : : "m"(value)); }

/// Stops the compiler from turning a loop into a library call, which has a probe of its own.
void fence() { asm volatile("" ::: "memory"); }

template <class Body>
void on_threads(int threads, Body body) {
  if (threads == 1) return body(0, 1);
#pragma omp parallel num_threads(threads)
  body(omp_get_thread_num(), omp_get_num_threads());
}

/// `loop(x, y, count)` gets each thread's share of the input and the output.
template <class Loop>
void add_stream(opbench::Backend& backend, const char* name, Loop loop) {
  backend.add(name, opbench::cpu, opbench::f32, [loop](const opbench::Problem& problem) {
    return [loop, threads = problem.threads()](const opbench::Call& call) {
      const auto x = std::as_bytes(call.input<float>(0));
      const auto y = std::as_writable_bytes(call.output<float>(0));
      const std::size_t bytes = std::max(x.size(), y.size());
      on_threads(threads, [&](std::size_t thread, std::size_t team) {
        const std::size_t first = bytes / 256 * thread / team * 256;
        const std::size_t last = bytes / 256 * (thread + 1) / team * 256;
        loop(reinterpret_cast<const Vector*>(x.data() + (x.size() == bytes ? first : 0)),
             reinterpret_cast<Vector*>(y.data() + (y.size() == bytes ? first : 0)),
             (last - first) / vector_bytes);
      });
    };
  });
}

template <class Step>
void each_vector(std::size_t count, Step step) {
  for (std::size_t first = 0; first < count; first += block) {
#pragma GCC unroll 16
    for (std::size_t i = 0; i < block; ++i) step(first + i);
    fence();
  }
}

void multiply_and_add(double flops, float seed) {
  const Vector factor = Vector{} + seed;
  Vector sums[chains];
  for (std::size_t i = 0; i < chains; ++i) sums[i] = factor * static_cast<float>(i);
  constexpr std::size_t flops_a_step = 2 * chains * vector_bytes / sizeof(float);
  for (auto steps = static_cast<std::size_t>(flops) / flops_a_step; steps > 0; --steps) {
#pragma GCC unroll 24
    for (Vector& sum : sums) sum = (sum * factor) + factor;
  }
#pragma GCC unroll 24
  for (const Vector& sum : sums) keep(sum);
}

}  // namespace

OPBENCH_BACKEND(probe, backend) {
  add_stream(backend, "read", [](const Vector* x, Vector*, std::size_t count) {
    each_vector(count, [=](std::size_t i) {
      [[maybe_unused]] const Vector read = static_cast<const volatile Vector*>(x)[i];
    });
  });
  add_stream(backend, "fill", [](const Vector*, Vector* y, std::size_t count) {
    each_vector(count, [=](std::size_t i) { y[i] = Vector{} + 0.3F; });
  });
  add_stream(backend, "memset", [](const Vector*, Vector* y, std::size_t count) {
    std::memset(y, 0x3d, count * vector_bytes);
  });
  for (const char* name : {"copy", "update"}) {
    add_stream(backend, name, [](const Vector* x, Vector* y, std::size_t count) {
      each_vector(count, [=](std::size_t i) { y[i] = -x[i]; });
    });
  }
  add_stream(backend, "memcpy", [](const Vector* x, Vector* y, std::size_t count) {
    std::memcpy(y, x, count * vector_bytes);
  });
  backend.add("arithmetic", opbench::cpu, opbench::f32, [](const opbench::Problem& problem) {
    return [flops = problem.attribute<double>("flops"),
            threads = problem.threads()](const opbench::Call& call) {
      const float seed = call.input<float>(0)[0];
      on_threads(threads, [&](int, int team) { multiply_and_add(flops / team, seed); });
    };
  });
}
