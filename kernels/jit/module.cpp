// The jit back end: an expression, or a plain elementwise op, as one loop compiled in this process.
#include <llvm/Config/llvm-config.h>

#include <opbench/kernel.hpp>

#include "kernels/fusion/graph.hpp"
#include "kernels/jit/library.hpp"
#include "kernels/jit/runner.hpp"

namespace opbench::jit {
namespace {

Runner prepare(const Problem& problem) {
  // Never destroyed: at exit, LLVM's own globals may go first.
  static auto* const compiler = new Compiler(LLVMCodeGenLevelLess);
  fusion::Loop loop = fusion::lower(problem);
  problem.note("one loop of " + std::to_string(loop.body.size()) + " instructions");
  problem.end_phase("lower");
  Runner runner(std::move(loop), problem.threads(), *compiler);
  problem.end_phase("llvm");
  return runner;
}

}  // namespace
}  // namespace opbench::jit

OPBENCH_BACKEND(jit, backend) {
  using namespace opbench;
  backend.version(OPBENCH_VERSION);
  backend.record("llvm", LLVM_VERSION_STRING);
  backend.record("cpu", jit::host_cpu());
  backend.record("vector_bits", std::to_string(8 * jit::vector_bytes));
  for (const std::string& op : fusion::lowerable_ops()) {
    backend.add(op, cpu, floats, jit::prepare);
  }
}
