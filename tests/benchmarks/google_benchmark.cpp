// Times the built-in kernels with Google Benchmark at its defaults, for comparison.
// Usage: google_benchmark MODULE_FOLDER SPEC [--benchmark_...]
#include <benchmark/benchmark.h>

#include "engine/registry/module.hpp"
#include "engine/spec/select.hpp"
#include "engine/spec/spec.hpp"
#include "tests/support/in_process.hpp"

using namespace opbench::engine;

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (argc != 3) return 2;
  const std::filesystem::path folder = argv[1];
  const std::filesystem::path spec = argv[2];
  Ops ops;
  add_ops(load_built_in_ops(folder), ops);
  const opbench_module eigen = load_module(folder / "eigen.so");
  Selection selection;
  selection.tags = {"short"};
  selection.devices = {"cpu"};
  for (const Case& c : select(load_cases({&spec, 1}, {.ops = &ops}), selection)) {
    // Its plain loop would feed an in-place op its own output.
    if (c.op->has(OPBENCH_OP_IN_PLACE)) continue;
    benchmark::RegisterBenchmark(c.id.c_str(), [&eigen, c](benchmark::State& state) {
      const Work work = c.op->plan(c);
      const Placement placement = place(work.signature, 0, false, caches());
      opbench::test::Memory memory(placement.bytes());
      const Buffers buffers(work, placement, memory.data(), 1);
      CpuKernel kernel(eigen, {work.signature, placement, {}, 1}, memory.data());
      kernel.setup();
      while (state.KeepRunningBatch(state.max_iterations)) {
        kernel.call({.batches = {static_cast<std::int64_t>(state.max_iterations)}});
      }
    });
  }
  benchmark::RunSpecifiedBenchmarks();
}
