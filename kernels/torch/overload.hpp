// Chooses an operator's overload, and fills in its arguments from its schema.
#pragma once

#include <ATen/core/dispatch/Dispatcher.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "kernels/torch/table.hpp"
#include "kernels/torch/tensors.hpp"

namespace opbench::torch {

inline constexpr std::string_view tf32_attribute = "allow_tf32";

/// Listed once, as the module loads: the list would otherwise count as each kernel's scratch
/// memory.
inline const std::vector<c10::OperatorName>& all_op_names() {
  static const std::vector names = c10::Dispatcher::singleton().getAllOpNames();
  return names;
}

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

/// Takes "name" or "name.overload".
inline c10::OperatorHandle find_overload(const std::string& overload) {
  const std::size_t dot = overload.find('.');
  const std::string name = "aten::" + overload.substr(0, dot);
  const auto ordinary = c10::Dispatcher::singleton().findSchema(
      {name, dot == std::string::npos ? "" : overload.substr(dot + 1)});
  if (!ordinary) throw Unsupported("this PyTorch has no aten::" + overload);
  return *ordinary;
}

/// The `out=` form where it is native, and writes that many outputs. A generated one is the
/// ordinary call plus a copy.
inline c10::OperatorHandle fairest_overload(const Counterpart& row, std::size_t outputs) {
  auto& dispatcher = c10::Dispatcher::singleton();
  c10::OperatorHandle ordinary = find_overload(row.overload);
  if (!row.out) return ordinary;
  for (const c10::OperatorName& candidate : all_op_names()) {
    if (candidate.name != ordinary.operator_name().name) continue;
    const auto other = dispatcher.findSchema(candidate);
    if (other && is_out_form(*other, ordinary) && !other->hasTag(at::Tag::generated) &&
        other->schema().returns().size() == outputs) {
      return *other;
    }
  }
  return ordinary;
}

inline c10::TypePtr without_optional(const c10::TypePtr& type) {
  const auto optional = type->cast<c10::OptionalType>();
  return optional ? optional->getElementType() : type;
}

inline c10::TypeKind kind_of(const c10::Argument& argument) {
  return without_optional(argument.type())->kind();
}

inline bool takes_tensors(const c10::Argument& argument) {
  const auto list = argument.type()->cast<c10::ListType>();
  return list ? list->getElementType()->kind() == c10::TensorType::Kind
              : kind_of(argument) == c10::TensorType::Kind;
}

inline c10::IValue to_ivalue(const opbench_value& value, const c10::Argument& argument,
                             DType dtype) {
  const bool wants_list = kind_of(argument) == c10::ListType::Kind;
  switch (value.kind) {
    case OPBENCH_VALUE_BOOL: return value.integer != 0;
    case OPBENCH_VALUE_INTEGER:
      if (wants_list) return std::vector(argument.N().value_or(1), value.integer);
      return value.integer;
    case OPBENCH_VALUE_INTEGERS:
      // As in Python, one value stands for all of an `int[2]`.
      if (value.integer_count == 1) return std::vector(argument.N().value_or(1), *value.integers);
      return at::IntArrayRef(value.integers, value.integer_count);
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

/// One call's arguments. Tensors and lists of them come in the schema's order, and attributes by
/// their names.
class Arguments {
 public:
  Arguments(const c10::FunctionSchema& schema, const Problem& problem) {
    std::vector<std::size_t> places;
    for (const c10::Argument& argument : schema.arguments()) {
      if (takes_tensors(argument))
        (argument.is_out() ? outputs_ : places).push_back(constants_.size());
      // A cast's dtype is that of its output.
      constants_.push_back(argument.name() == "dtype"
                               ? c10::IValue(scalar_type(problem.output(0).dtype()))
                               : argument.default_value().value_or(c10::IValue()));
    }
    for (std::size_t i = 0; i < problem.input_count(); ++i) {
      const Tensor input = problem.input(i);
      if (input.argument() >= places.size()) {
        throw Unsupported(c10::str(schema, " takes fewer tensors"));
      }
      inputs_.push_back({places[input.argument()], input.in_list()});
    }
    for (const opbench_value& value :
         std::span(problem.raw().attributes, problem.raw().attribute_count)) {
      // PyTorch has a global setting for TF32, and no argument.
      if (value.kind == OPBENCH_VALUE_NONE || value.name == tf32_attribute) continue;
      const auto index = schema.argumentIndexWithName(value.name);
      if (!index) throw Unsupported(c10::str(schema, " has no argument '", value.name, "'"));
      constants_[*index] = to_ivalue(value, schema.arguments()[*index], problem.dtype());
    }
  }

  /// An absent input is an undefined tensor.
  c10::Stack bind(Tensors inputs, Tensors outputs) const {
    c10::Stack stack = constants_;
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      c10::IValue& value = stack[inputs_[i].position];
      if (inputs_[i].in_list) {
        if (value.isNone()) value = c10::List<at::Tensor>();
        value.toTensorList().push_back(inputs[i]);
      } else if (inputs[i].defined()) {
        value = inputs[i];
      }
    }
    for (std::size_t i = 0; i < outputs_.size(); ++i) stack[outputs_[i]] = outputs[i];
    return stack;
  }

 private:
  struct Place {
    std::size_t position;  // In the stack.
    bool in_list;
  };

  c10::Stack constants_;
  std::vector<Place> inputs_;
  std::vector<std::size_t> outputs_;
};

/// The tensors among a call's results, with lists flattened.
inline std::vector<at::Tensor> tensors_in(const c10::Stack& results) {
  std::vector<at::Tensor> tensors;
  for (const c10::IValue& result : results) {
    if (result.isTensor()) tensors.push_back(result.toTensor());
    if (!result.isTensorList()) continue;
    for (at::Tensor& tensor : result.toTensorVector()) tensors.push_back(std::move(tensor));
  }
  return tensors;
}

}  // namespace opbench::torch
