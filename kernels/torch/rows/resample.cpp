#include "kernels/torch/overload.hpp"

namespace opbench::torch {
namespace {

/// The operator that `torch.nn.functional.interpolate` chooses, in its `out=` form if it may write.
Composite compose_interpolate(const Problem& problem) {
  const auto mode = problem.attribute<std::string>("mode");
  const Tensor y = problem.output(0);
  const std::vector<std::int64_t> size(y.shape().begin() + 2, y.shape().end());
  const std::string name =
      (mode == "nearest-exact" ? "_upsample_nearest_exact" : "upsample_" + mode) +
      std::to_string(size.size()) + "d";
  c10::Stack arguments{c10::IValue(), size};
  if (!mode.starts_with("nearest"))
    arguments.emplace_back(problem.attribute<bool>("align_corners"));
  arguments.insert(arguments.end(), size.size(),
                   c10::IValue(problem.optional_attribute<double>("scale_factor")));
  return [arguments, ordinary = find_overload(name), writing = find_overload(name + ".out")](
             Tensors inputs, Tensors outputs) {
    c10::Stack stack = arguments;
    stack[0] = inputs[0];
    if (!outputs.empty()) stack.emplace_back(outputs[0]);
    (outputs.empty() ? ordinary : writing).callBoxed(stack);
    return tensors_in(stack);
  };
}

}  // namespace

Rows interpolate_rows() { return {{.op = "interpolate", .compose = compose_interpolate}}; }

Rows pad_rows() { return {{.op = "pad", .dtypes = floats | integers | boolean}}; }

}  // namespace opbench::torch
