// silu(a) * b, as a map of the reduction kernel, which can write both gradients in one pass.
#include "kernels/common/gated.hpp"
#include "kernels/cuda/ops/families.hpp"
#include "kernels/cuda/reduce/reducer.hpp"

namespace opbench::gpu {
namespace reducer {
namespace {

using gated::Part;

/// The gate a has `x_slot`, and its gradient `dx_slot`.
enum : int { b_slot = dx_slot + 1, db_slot };

template <class R>
struct Gate : Program<R> {
  __device__ __forceinline__ void map(const Site<R>& site, R /*state*/) const {
    const Piece<R> a = site.load(x_slot);
    const Piece<R> b = site.load(b_slot);
    const Piece<R> g = site.load(dy_slot);
    Piece<R> s;
#pragma unroll
    for (int k = 0; k < piece<R>; ++k) s[k] = 1 / (1 + std::exp(-a[k]));
    if (site.has(y_slot)) site.store(y_slot, [&](int k) { return a[k] * s[k] * b[k]; });
    if (site.has(db_slot)) site.store(db_slot, [&](int k) { return a[k] * s[k] * g[k]; });
    if (!site.has(dx_slot)) return;
    site.store(dx_slot, [&](int k) { return g[k] * b[k] * s[k] * (1 + (a[k] * (1 - s[k]))); });
  }
};

Runner prepare_swiglu(const Problem& problem) {
  using Wires = std::vector<std::pair<int, gated::Slice>>;
  Wires inputs{{x_slot, gated::input_of(problem, Part::gate)},
               {b_slot, gated::input_of(problem, Part::value)}};
  Wires outputs;
  if (problem.pass() == Pass::backward) {
    inputs.emplace_back(dy_slot, gated::Slice{problem.forward_input_count()});
    if (const auto da = gated::gradient_of(problem, Part::gate)) outputs.emplace_back(dx_slot, *da);
    if (const auto db = gated::gradient_of(problem, Part::value))
      outputs.emplace_back(db_slot, *db);
  } else {
    outputs.emplace_back(y_slot, gated::Slice{});
  }
  std::vector<Operand> operands(db_slot + 1, Operand{problem.dtype()});
  for (const auto& [slot, slice] : inputs) operands[slot] = spread(problem.input(slice.tensor));
  for (const auto& [slot, slice] : outputs) operands[slot] = spread(problem.output(slice.tensor));
  const Kernel kernel =
      float_kernel<Gate>(problem, Grouping(result_of(problem).shape(), ~Dims{}, operands));
  return [=](const Call& call) {
    Pointers pointers{};
    for (const auto& [slot, slice] : inputs) {
      pointers[slot] = slice.start(call.input_tensor(slice.tensor));
    }
    for (const auto& [slot, slice] : outputs) {
      pointers[slot] = slice.start(call.output_tensor(slice.tensor));
    }
    kernel(call, pointers);
  };
}

}  // namespace
}  // namespace reducer

void add_swiglu(Backend& backend) {
  for (const Pass pass : {Pass::forward, Pass::backward}) {
    backend.add(
        "swiglu", device, floats, [](const Problem& p) { return reducer::prepare_swiglu(p); },
        pass);
  }
}

}  // namespace opbench::gpu
