// Any text is refused at a place within it, or declined, or becomes well-formed steps and a loop.
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <opbench/bad_text.hpp>
#include <opbench/host.hpp>

#include "kernels/fusion/graph.hpp"
#include "kernels/fusion/loop.hpp"

namespace {

using namespace opbench;
using namespace opbench::fusion;

void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "%s\n", what);
  std::abort();
}

void check(const std::string& text) {
  const std::vector<Port> inputs{{0, {f32, {3, 4}, {4, 1}}, 0},
                                 {1, {f32, {4}, {1}}, 1},
                                 {2, {f32, {4, 1}, {2, 1}}, 2},
                                 {3, {i64, {3}, {1}}, 3},
                                 {4, {boolean, {3, 4}, {1, 3}}, 4}};
  opbench_problem parent{};
  parent.dtype = OPBENCH_F32;
  parent.threads = 1;
  Subproblem problem({parent, nullptr}, "fused");
  for (const Port& input : inputs) problem.add_input(input.tensor(cpu));
  problem.set("expr", text);
  const Graph graph(problem.problem());
  for (const Step& step : graph.steps) {
    for (const Port& input : step.inputs) {
      require(input.node < step.outputs[0].node, "a step comes before its input");
    }
  }
  std::vector<Port> outputs;
  outputs.reserve(graph.outputs.size());
  for (const std::size_t node : graph.outputs) {
    problem.add_output(outputs.emplace_back(Port{node, graph.nodes[node].geometry}).tensor(cpu));
  }
  const Loop loop = lower(problem.problem());
  for (std::size_t i = 0; i < loop.body.size(); ++i) {
    for (const std::size_t input : loop.body[i].inputs()) {
      require(input < i, "an instruction comes before its operand");
    }
  }
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  const auto here = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  void* library = dlopen((here / "../../lib/opbench/ops.so").c_str(), RTLD_NOW | RTLD_LOCAL);
  require(library != nullptr, "cannot load ops.so");
  const opbench_module* ops =
      reinterpret_cast<decltype(&opbench_module_entry)>(dlsym(library, "opbench_module_entry"))();
  static const opbench_host host{sizeof host, ops->ops, ops->op_count};
  opbench_module_attach(&host);
  return 0;
}

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  try {
    check({data, size});
  } catch (const BadText& refusal) {
    const std::string message = refusal.what();
    require(std::stoul(message.substr(message.find('@') + 1)) <= size, "a place is past the end");
  } catch (const Unsupported& reason) {
    require(*reason.what() != '\0', "a case was declined with no reason");
  }
  return 0;
}
