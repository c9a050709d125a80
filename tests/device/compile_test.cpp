// The compile pass, and kernels under an entry's own name.
#include <malloc.h>

#include "engine/report/formats.hpp"
#include "engine/result/break_even.hpp"
#include "tests/device/rig.hpp"
#include "tests/report/samples.hpp"
#include "tests/report/text.hpp"

namespace opbench::test {
namespace {

using namespace engine;

const std::string with_compiler = " --plugin " + word(fakes / "compiler.so") + quickly;

std::vector<std::string> phase_names(const Breakdown& breakdown) {
  std::vector<std::string> names;
  names.reserve(breakdown.phases.size());
  for (const Phase& phase : breakdown.phases) names.push_back(phase.name);
  return names;
}

TEST_CASE("the compile pass is checked, and its phases add up to its time") {
  const Sweep run = fake_sweep("- {ops: [neg, abs], inputs: [[100]], passes: compile}\n",
                               with_compiler + "--backend compiler");
  CHECK(run.status == 0);
  const Result& result = run.at("neg", "compiler");
  const Timing& timing = result.timing.value();
  CHECK(phase_names(timing.breakdown) == std::vector<std::string>{"lowering", "code", "other"});
  double total = 0;
  for (const Phase& phase : timing.breakdown.phases) total += phase.time_ns;
  CHECK(total == Approx(timing.time_ns));
  CHECK(result.check.value().elements == 100);
  CHECK(result.bytes == 0);
  CHECK_FALSE(result.fraction_of_limit);
  CHECK_THAT(run.out, ContainsSubstring("compiled by compiler") && ContainsSubstring("lowering "));
  CHECK(run.at("abs", "compiler").timing.value().breakdown.phases.empty());
}

TEST_CASE("the preparations that are timed are checked too") {
  const Sweep run = fake_sweep(
      "- {ops: neg, inputs: [[100]], passes: compile,"
      " backends: [{name: compiler, grid: {trick: [honest, miscompiles_later]}}]}\n",
      with_compiler);
  CHECK(run.stored.results.at(0).status == Status::ok);
  CHECK(run.stored.results.at(1).status == Status::wrong);
}

#if __GLIBC_PREREQ(2, 33)
std::size_t heap_in_use() { return mallinfo2().uordblks; }
#else
std::size_t heap_in_use() { return static_cast<unsigned>(mallinfo().uordblks); }
#endif

TEST_CASE("memory stays flat over 10,000 preparations, whatever their phases are called") {
  Bench bench("ops: neg, inputs: [[8]], passes: compile");
  bench.job.compile = true;
  bench.job.knobs = {{"trick", std::string("many_phases")}};
  CpuKernel kernel(load_module(fakes / "compiler.so"), bench.job, bench.memory.data());
  kernel.compile(std::vector<std::int64_t>{100});
  const std::size_t before = heap_in_use();
  kernel.compile(std::vector<std::int64_t>{10000});
  CHECK(heap_in_use() < before + 10000);
  CHECK(kernel.breakdown().phases.size() == 17);
  CHECK_NOTHROW(bench.checker.before_timing(kernel));
}

TEST_CASE("a kernel under the entry's name is preferred, unless that is another op's") {
  const std::string entries =
      "- {ops: [{name: flip, op: neg}, {name: flop, op: neg}, {name: abs, op: neg}],"
      " inputs: [[8]], passes: [forward, compile], backends: compiler}\n";
  const Sweep run = fake_sweep(entries, with_compiler);
  CHECK(run.status == 0);
  CHECK(run.err.empty());
  std::vector<std::string> notes;
  notes.reserve(run.stored.results.size());
  for (const Result& result : run.stored.results) notes.push_back(result.note);
  std::ranges::sort(notes);
  CHECK(notes ==
        std::vector<std::string>{"flip", "flip", "flop", "flop, to compile", "neg", "neg"});
  CHECK(fake_sweep(entries, with_compiler + "--op flip").err.empty());
  CHECK_THAT(fake_sweep("- {ops: [{name: flip, op: neg}], inputs: [[8]], backends: compiler}\n",
                        with_compiler)
                 .err,
             ContainsSubstring("unknown op 'flop'; did you mean 'flip'"));
}

Result compiled(const std::string& id, double ns, const std::string& backend) {
  Result result = samples::timed(id, ns, backend);
  result.pass = Pass::compile;
  if (backend == "jit") result.timing->breakdown.phases = {{"lower", ns / 10}, {"llvm", ns * 0.9}};
  return result;
}

TEST_CASE("the break-even is the compile time over what each call saves") {
  using samples::compared;
  using samples::timed;
  Results results = samples::sweep({
      timed("a/8/f32/cpu/threads=2", 1e5),
      compared("a/8/f32/cpu/threads=2", "jit", 0.25, Verdict::faster),
      compiled("a/8/f32/cpu/compile/threads=2", 100, "eigen"),
      compiled("a/8/f32/cpu/compile/threads=2", 2e6, "jit"),
      timed("b/8/f32/cpu", 1e5),
      compared("b/8/f32/cpu", "jit", 0.999, Verdict::same),
      compiled("b/8/f32/cpu/compile", 2e6, "jit"),
      compiled("c/8/f32/cpu/compile", 2e6, "jit"),
  });
  add_break_evens(results.results);
  const auto written = [&](const char* format) {
    std::ostringstream out;
    format_named(format).write(out, results, {});
    return out.str();
  };
  const Folder folder;
  folder.write("stored.json", written("json"));
  const Results stored = read_results(folder / "stored.json");
  CHECK_FALSE(stored.results.at(2).break_even_calls);
  CHECK(stored.results.at(3).break_even_calls.value() == 27);
  CHECK(stored.results.at(3).timing->breakdown == results.results[3].timing->breakdown);
  CHECK(stored.results.at(6).break_even_calls.value() == INFINITY);
  CHECK_FALSE(stored.results.at(7).break_even_calls);
  CHECK_THAT(squeezed(written("table")),
             ContainsSubstring("compiled by jit eigen jit speed compile break-even lower llvm "
                               "a/8/f32/cpu/threads=2 100.0 µs 25.00 µs 4.00× 2.000 ms 27 calls "
                               "10% 90% b/8/f32/cpu") &&
                 ContainsSubstring("2.000 ms never"));
  CHECK_THAT(written("csv"), ContainsSubstring(",27,\"lower=200000,llvm=1800000\","));
}

}  // namespace
}  // namespace opbench::test
