// silu(a) * b, on the elementwise loop. The gradient of b is that, with the upstream gradient for
// b.
#include "kernels/common/gated.hpp"
#include "kernels/eigen/elementwise/map.hpp"
#include "kernels/eigen/ops/families.hpp"
#include "kernels/eigen/simd/special.hpp"

namespace opbench::eigen {
namespace {

using gated::Part;
using gated::Slice;

constexpr auto silu_times = [](auto a, auto b) { return a * sigmoid(a) * b; };
constexpr auto slope_times = [](auto a, auto b, auto g) {
  const auto s = sigmoid(a);
  return g * b * s * (1 + (a * (1 - s)));
};

class SwiGlu {
 public:
  explicit SwiGlu(const Problem& problem) {
    const Slice a = gated::input_of(problem, Part::gate);
    const Slice b = gated::input_of(problem, Part::value);
    const Body product = map<2, 4>(problem, Cost::high, silu_times);
    if (problem.pass() != Pass::backward) {
      add_step(problem, product, {}, {a, b});
      return;
    }
    const Slice g{problem.forward_input_count()};
    if (const auto da = gated::gradient_of(problem, Part::gate)) {
      add_step(problem, map<3, 4>(problem, Cost::high, slope_times), *da, {a, b, g});
    }
    if (const auto db = gated::gradient_of(problem, Part::value)) {
      add_step(problem, product, *db, {a, g});
    }
  }

  void operator()(const Call& call) const {
    for (const Step& step : steps_) {
      Loop::Bases bases{step.output.start(call.output_tensor(step.output.tensor))};
      for (std::size_t i = 0; const Slice& input : step.inputs) {
        bases[++i] = input.start(call.input_tensor(input.tensor));
      }
      step.loop(bases);
    }
  }

 private:
  struct Step {
    Loop loop;
    Slice output;
    std::vector<Slice> inputs;
  };

  void add_step(const Problem& problem, const Body& body, Slice output, std::vector<Slice> inputs) {
    const auto shape = result_of(problem).shape();
    std::vector<LoopOperand> operands;
    operands.reserve(1 + inputs.size());
    operands.emplace_back(problem.dtype(), shape, problem.output(output.tensor).strides());
    for (const Slice& input : inputs) {
      operands.emplace_back(problem.dtype(), shape, problem.input(input.tensor).strides());
    }
    steps_.push_back({Loop(body, operands, problem.threads()), output, std::move(inputs)});
  }

  std::vector<Step> steps_;
};

}  // namespace

void add_swiglu(Backend& backend) {
  for (const Pass pass : {Pass::forward, Pass::backward}) {
    backend.add("swiglu", cpu, floats, [](const Problem& p) { return SwiGlu(p); }, pass);
  }
}

}  // namespace opbench::eigen
