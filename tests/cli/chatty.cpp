// A plugin that prints half a line: its relu is right, and its neg is wrong in the last element.
#include <cstdio>
#include <opbench/kernel.hpp>

namespace {

void chat() { [[maybe_unused]] static const int once = std::printf("chatter \x1b[31m"); }

}  // namespace

OPBENCH_BACKEND(chatty, backend) {
  backend.add("relu", opbench::cpu, opbench::f32, [](const opbench::Call& call) {
    chat();
    const auto x = call.input<float>(0);
    const auto y = call.output<float>(0);
    for (std::size_t i = 0; i < x.size(); ++i) y[i] = x[i] > 0 ? x[i] : 0;
  });
  backend.add("neg", opbench::cpu, opbench::f32, [](const opbench::Call& call) {
    chat();
    const auto x = call.input<float>(0);
    const auto y = call.output<float>(0);
    for (std::size_t i = 0; i < x.size(); ++i) y[i] = -x[i];
    y.back() = 1e6;
  });
}
