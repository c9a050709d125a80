// Chooses an operator's overload, and fills in its arguments from its schema.
#pragma once

#include <ATen/core/dispatch/Dispatcher.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "kernels/torch/tensors.hpp"

namespace opbench::torch {

inline bool has_out(const c10::OperatorHandle& handle) {
  return std::ranges::any_of(handle.schema().arguments(), &c10::Argument::is_out);
}

/// Whether `other` takes the arguments of `ordinary`, and then its outputs.
inline bool is_out_form(const c10::OperatorHandle& other, const c10::OperatorHandle& ordinary) {
  const auto& longer = other.schema().arguments();
  const auto& shorter = ordinary.schema().arguments();
  const auto same = [](const c10::Argument& a, const c10::Argument& b) {
    return a.name() == b.name() && *a.type() == *b.type();
  };
  return has_out(other) &&
         std::equal(longer.begin(), std::ranges::find_if(longer, &c10::Argument::is_out),
                    shorter.begin(), shorter.end(), same);
}

/// The `out=` form where it is native. A generated one is the ordinary call plus a copy.
inline c10::OperatorHandle fairest_overload(const std::string& overload) {
  auto& dispatcher = c10::Dispatcher::singleton();
  const std::size_t dot = overload.find('.');
  const std::string name = "aten::" + overload.substr(0, dot);
  const auto ordinary =
      dispatcher.findSchema({name, dot == std::string::npos ? "" : overload.substr(dot + 1)});
  if (!ordinary) throw Unsupported("this PyTorch has no aten::" + overload);
  for (const c10::OperatorName& candidate : dispatcher.getAllOpNames()) {
    if (candidate.name != name) continue;
    const auto other = dispatcher.findSchema(candidate);
    if (other && is_out_form(*other, *ordinary) && !other->hasTag(at::Tag::generated)) {
      return *other;
    }
  }
  return *ordinary;
}

inline c10::TypeKind kind_of(const c10::Argument& argument) {
  const auto optional = argument.type()->cast<c10::OptionalType>();
  return (optional ? optional->getElementType() : argument.type())->kind();
}

inline c10::IValue to_ivalue(const opbench_value& value, const c10::Argument& argument,
                             DType dtype) {
  switch (value.kind) {
    case OPBENCH_VALUE_BOOL: return value.integer != 0;
    case OPBENCH_VALUE_INTEGER: return value.integer;
    case OPBENCH_VALUE_INTEGERS: return at::IntArrayRef(value.integers, value.integer_count);
    case OPBENCH_VALUE_TEXT: return std::string(value.text);
    default: break;
  }
  // With integer tensors, PyTorch refuses a real Scalar or promotes the result.
  if (kind_of(argument) == c10::NumberType::Kind && !floats.contains(dtype) &&
      value.real == std::trunc(value.real) && std::abs(value.real) < 0x1p63) {
    return static_cast<std::int64_t>(value.real);
  }
  return value.real;
}

/// One call's arguments. Tensors come in the schema's order, and attributes by their names.
class Arguments {
 public:
  Arguments(const c10::FunctionSchema& schema, const Problem& problem) {
    const std::span attributes(problem.raw().attributes, problem.raw().attribute_count);
    for (const c10::Argument& argument : schema.arguments()) {
      if (kind_of(argument) == c10::TensorType::Kind) {
        (argument.is_out() ? outputs_ : inputs_).push_back(constants_.size());
      }
      // A cast's dtype is that of its output.
      constants_.push_back(argument.name() == "dtype"
                               ? c10::IValue(scalar_type(problem.output(0).dtype()))
                               : argument.default_value().value_or(c10::IValue()));
    }
    for (const opbench_value& value : attributes) {
      if (value.kind == OPBENCH_VALUE_NONE) continue;
      const auto index = schema.argumentIndexWithName(value.name);
      if (!index) throw Unsupported(c10::str(schema, " has no argument '", value.name, "'"));
      constants_[*index] = to_ivalue(value, schema.arguments()[*index], problem.dtype());
    }
  }

  c10::Stack bind(const Call& call) const {
    c10::Stack stack = constants_;
    for (std::size_t i = 0; i < call.input_count(); ++i) {
      if (!call.input_tensor(i).absent()) stack[inputs_.at(i)] = wrap(call.input_tensor(i));
    }
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      stack[outputs_[i]] = wrap(call.output_tensor(i));
    }
    return stack;
  }

 private:
  c10::Stack constants_;
  std::vector<std::size_t> inputs_;  // Positions in the stack.
  std::vector<std::size_t> outputs_;
};

}  // namespace opbench::torch
