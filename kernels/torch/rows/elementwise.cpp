#include "kernels/torch/rows/elementwise.hpp"

#include <ATen/ops/hardsigmoid.h>
#include <ATen/ops/mul.h>

#include "kernels/common/foreach.hpp"
#include "kernels/torch/overload.hpp"

namespace opbench::torch {
namespace {

using Results = std::vector<at::Tensor>;

/// The plain op's attributes, which follow the tensor in its schema and in its `_foreach_` form's.
c10::Stack attributes_for(const c10::FunctionSchema& schema, const Problem& problem) {
  c10::Stack values;
  for (const opbench_value& value : attributes_of(problem)) {
    const auto index = schema.argumentIndexWithName(value.name);
    if (!index) continue;
    values.resize(schema.arguments().size() - 1);
    if (value.kind == OPBENCH_VALUE_NONE) continue;
    values[*index - 1] =
        value_for(as_in_python(value, problem.dtype()), schema.arguments()[*index]).value();
  }
  return values;
}

}  // namespace

Composite compose_foreach(const Problem& problem) {
  const std::string name = plain_op(problem.op());
  const c10::OperatorHandle plain = find_overload(name);
  const c10::Stack attributes = attributes_for(plain.schema(), problem);
  const auto batched = c10::Dispatcher::singleton().findSchema(
      {"aten::_foreach_" + name, attributes.empty() ? "" : "Scalar"});
  if (batched && problem.attribute<bool>("batched")) {
    problem.note(c10::toString(batched->operator_name()));
    return [handle = *batched, attributes](Tensors inputs, Tensors /*outputs*/) {
      c10::Stack stack{at::TensorList(inputs.data(), inputs.size())};
      stack.insert(stack.end(), attributes.begin(), attributes.end());
      handle.callBoxed(stack);
      return stack[0].toTensorVector();
    };
  }
  const c10::OperatorHandle fairest = fairest_overload({name.c_str()}, 1);
  problem.note("a loop over " + c10::toString(fairest.operator_name()));
  return [=, native_out = has_out(fairest)](Tensors inputs, Tensors outputs) {
    const bool out = native_out && !outputs.empty();
    Results results;
    results.reserve(inputs.size());
    c10::Stack stack;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      stack.clear();
      stack.emplace_back(inputs[i]);
      stack.insert(stack.end(), attributes.begin(), attributes.end());
      if (out) stack.emplace_back(outputs[i]);
      (out ? fairest : plain).callBoxed(stack);
      results.push_back(std::move(stack[0]).toTensor());
    }
    return results;
  };
}

Composite compose_weighted_sum(const Problem& /*problem*/) {
  return [](Tensors inputs, Tensors outputs) {
    at::Tensor y = outputs.empty() ? inputs[0].mul(inputs[1]) : outputs[0];
    if (!outputs.empty()) at::mul_out(y, inputs[0], inputs[1]);
    for (std::size_t i = 2; i < inputs.size(); i += 2) y.addcmul_(inputs[i], inputs[i + 1]);
    return Results{y};
  };
}

/// `hardsigmoid_backward` holds 1/6 as an f32 in every dtype, so autograd gets the formula.
Composite compose_f64_hardsigmoid(const Problem& /*problem*/) {
  return [](Tensors inputs, Tensors outputs) {
    if (outputs.empty()) return Results{inputs[0].add(3).clamp(0, 6).div(6)};
    at::Tensor y = outputs[0];
    return Results{at::hardsigmoid_out(y, inputs[0])};
  };
}

}  // namespace opbench::torch
