// What opbench must know of an `aten::` case before it makes the buffers. Schemas say what is
// written; which values are valid is a guess from names, which a spec's `fill` replaces.
#pragma once

#include <opbench/foreign.h>

#include "kernels/torch/results.hpp"
#include "kernels/torch/traits.hpp"

namespace opbench::torch {

/// The number of places that this index tensor may point to, or 0 if that is not known.
inline std::int64_t index_range(const Binding& binding, const Problem& problem, std::size_t input) {
  if (const c10::IValue rows = binding.value_of("num_weights"); rows.isInt()) return rows.toInt();
  std::size_t table = 0;
  const auto is_table = [&](std::size_t i) {
    const std::string& name = binding.argument_of(i).name();
    return name == "self" || name == "input" || name == "weight";
  };
  while (table < problem.forward_input_count() && !is_table(table)) ++table;
  if (table == problem.forward_input_count() || problem.input(table).rank() == 0) return 0;

  const auto shape = problem.input(table).shape();
  const std::string& op = binding.handle().schema().name();
  const c10::Argument& argument = binding.argument_of(input);
  std::int64_t dim = -1;
  if (item_type(argument)) {
    dim = 0;
    for (std::size_t i = 0; i < input; ++i) dim += &binding.argument_of(i) == &argument ? 1 : 0;
  } else if (const c10::IValue given = binding.value_of("dim"); given.isInt()) {
    dim = given.toInt();
  } else if (argument.name() == "target") {
    dim = shape.size() > 1 ? 1 : 0;
  } else if (binding.argument_of(table).name() == "weight") {
    dim = 0;
  } else if (op == "aten::take" || op.starts_with("aten::put")) {
    return problem.input(table).elements();
  } else if (mentions(op, {"pool2d"}) && shape.size() > 1) {
    return shape.back() * shape[shape.size() - 2];
  }
  if (dim < 0) dim += std::ssize(shape);
  return dim >= 0 && dim < std::ssize(shape) ? shape[dim] : 0;
}

inline opbench_input_use use_of(const Binding& binding, const Problem& problem, std::size_t input) {
  // The backward pass works on copies.
  opbench_input_use use{binding.writes(input) && problem.pass() != Pass::backward ? 1 : 0, 0, 0};
  const std::string& name = binding.argument_of(input).name();
  const DType dtype = problem.input(input).dtype();
  if ((dtype == i32 || dtype == i64) && mentions(name, {"index", "indices", "target"})) {
    use.high = static_cast<double>(index_range(binding, problem, input));
  } else if (floats.contains(dtype) &&
             (mentions(name, {"var", "std", "_sq", "steps", "total_weight"}) ||
              mentions(binding.handle().schema().name(),
                       {"sqrt", "log2", "log10", "xlog", "pow"}) ||
              binding.handle().schema().name().ends_with("log") ||
              binding.handle().schema().name().ends_with("log_"))) {
    use.low = 0.1;
    use.high = 1;
  }
  return use;
}

inline opbench_status survey(const opbench_problem* raw, opbench_survey* found) {
  static std::string reason;
  try {
    opbench_message unused{};
    const Problem problem(*raw, &unused);
    const Binding binding = best_binding(problem);
    const c10::OperatorHandle& handle = binding.handle();
    const std::string& op = handle.schema().name();
    if (handle.hasTag(at::Tag::inplace_view) || mentions(op, {"::empty", "::new_empty"})) {
      found->reason = "it touches no element, so there is no work to time";
      return OPBENCH_UNSUPPORTED;
    }
    for (std::size_t i = 0; i < problem.forward_input_count(); ++i) {
      found->inputs[i] = use_of(binding, problem, i);
      if (i < 64 && !may_have_gradient(binding, i)) found->no_grad |= std::uint64_t{1} << i;
    }
    if (problem.device() != cpu && differs_by_device(binding)) {
      found->reason = "what it keeps for the backward pass differs from the CPU's";
    }
    // That is about a second in f64, and a check takes dozens of evaluations.
    if (constexpr double most_products = 0x1p34; products_in(binding, problem) > most_products) {
      found->reason = "its reference would take minutes on the CPU";
    }
    found->elementwise = is_pointwise(binding);
    // opbench finds others by timing them.
    found->data_dependent =
        handle.hasTag(at::Tag::dynamic_output_shape) ||
        mentions(op, {"sort", "topk", "kthvalue", "median", "::mode", "quantile", "unique",
                      "bucketize", "hist", "::cumm", "masked_"});
    return OPBENCH_OK;
  } catch (const std::exception& error) {
    reason = error.what();
    found->reason = reason.c_str();
    return OPBENCH_FAILED;
  }
}

inline const char* all_schemas() {
  static std::string lines;
  lines.clear();
  auto& dispatcher = c10::Dispatcher::singleton();
  for (const c10::OperatorName& name : all_op_names()) {
    const auto handle = dispatcher.findSchema(name);
    if (handle && name.name.starts_with("aten::")) lines += c10::toString(handle->schema()) + '\n';
  }
  return lines.c_str();
}

}  // namespace opbench::torch
