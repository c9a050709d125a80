// Fits a case's tensors and attributes to one schema of an ATen operator.
#pragma once

#include <ATen/core/dispatch/Dispatcher.h>

#include <map>

#include "kernels/torch/table.hpp"
#include "kernels/torch/tensors.hpp"
#include "kernels/torch/values.hpp"

namespace opbench::torch {

/// Why a schema does not take a case.
struct Misfit : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline bool has_out(const c10::OperatorHandle& handle) {
  return std::ranges::any_of(handle.schema().arguments(), &c10::Argument::is_out);
}

inline bool holds_tensors(const c10::Argument& argument) {
  const c10::TypePtr item = item_type(argument);
  return (item ? without_optional(item)->kind() : kind_of(argument)) == c10::TensorType::Kind;
}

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

/// A case's arguments, as one schema takes them.
class Binding {
 public:
  /// What fills the schema's `out` arguments.
  enum class Out : std::uint8_t { inputs, outputs };

  /// Throws Misfit.
  Binding(const c10::OperatorHandle& handle, const Problem& problem,
          std::span<const opbench_value> attributes, Out out)
      : handle_(handle), values_(arguments().size()), given_(arguments().size()) {
    place_inputs(problem);
    if (out == Out::outputs) place_outputs();
    for (const opbench_value& value : attributes) place_value(value);
    for (std::size_t i = 0; i < values_.size(); ++i) {
      const c10::Argument& argument = arguments()[i];
      if (!given_[i] && argument.default_value()) {
        values_[i] = *argument.default_value();
      } else if (!given_[i] && !is_optional(argument.type())) {
        throw Misfit(c10::str("needs '", argument.name(), "'"));
      }
      if (values_[i].isDevice() && problem.output_count() > 0 &&
          values_[i].toDevice().type() != device_of(problem).type()) {
        throw Misfit("would work on another device than the one that is timed");
      }
      // A factory has no tensor to take these from.
      if (problem.forward_input_count() > 0 || (given_[i] && !values_[i].isNone())) continue;
      if (argument.name() == "dtype") values_[i] = scalar_type(problem.dtype());
      if (argument.name() == "device") values_[i] = device_of(problem);
    }
  }

  const c10::OperatorHandle& handle() const { return handle_; }
  std::string name() const { return c10::toString(handle_.operator_name()); }
  /// How many of a call's outputs it passes on.
  std::size_t output_count() const { return outputs_.size(); }
  const std::vector<c10::Argument>& arguments() const { return handle_.schema().arguments(); }
  /// The argument that this input is, or is an item of.
  const c10::Argument& argument_of(std::size_t input) const {
    return arguments()[inputs_[input].position];
  }
  /// None for a tensor, and for an argument that the schema lacks.
  c10::IValue value_of(const std::string& name) const {
    const auto index = handle_.schema().argumentIndexWithName(name);
    return index ? values_[*index] : c10::IValue();
  }

  /// Lets `change(argument, value)` replace each value that is not a tensor.
  template <class Change>
  void revise(const Change& change) {
    for (std::size_t i = 0; i < values_.size(); ++i) {
      if (!holds_tensors(arguments()[i])) change(arguments()[i], values_[i]);
    }
  }

  /// Batch norm's schemas don't admit to updating their statistics.
  bool writes(std::size_t input) const {
    const c10::Argument& argument = argument_of(input);
    const auto* alias = argument.alias_info();
    return (alias != nullptr && alias->isWrite()) || argument.name().starts_with("running_");
  }

  /// Of the schemas that take a case, the least is the one that was meant. A trace gives every
  /// position, and a person gives keyword arguments by name.
  auto rank() const {
    const std::string& overload = handle_.schema().overload_name();
    return std::tuple(loose_lists_, positions_ > 0 && positions_ != values_.size(),
                      keyword_by_position_, has_out(handle_), overload);
  }

  /// An absent input is an undefined tensor. An expression's steps pay for this in the timed call,
  /// so it looks nothing up in the schema.
  c10::Stack bind(Tensors inputs, Tensors outputs) const {
    c10::Stack stack = values_;
    for (const auto& [position, item] : lists_) stack[position] = c10::impl::GenericList(item);
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      c10::IValue& value = stack[inputs_[i].position];
      const at::Tensor& input = inputs[i];
      switch (inputs_[i].role) {
        case Role::argument: value = input; break;
        case Role::item: value.toList().push_back(input); break;
        case Role::null_item: value.toList().push_back(c10::IValue()); break;
        case Role::resized: value = input.clone(); break;
        case Role::unused: break;
      }
    }
    for (std::size_t i = 0; i < outputs_.size(); ++i) stack[outputs_[i]] = outputs[i];
    return stack;
  }

  /// Calls the operator, and returns all that it gives.
  c10::Stack call(Tensors inputs, Tensors outputs) const {
    c10::Stack stack = bind(inputs, outputs);
    handle_.callBoxed(stack);
    return stack;
  }

  /// The same, for its tensors.
  std::vector<at::Tensor> operator()(Tensors inputs, Tensors outputs) const {
    return tensors_in(call(inputs, outputs));
  }

  /// With a copy of each input that the call writes, since autograd lets nothing write to a leaf.
  std::vector<at::Tensor> with_copies(Tensors inputs) const {
    std::vector<at::Tensor> operands(inputs.begin(), inputs.end());
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (operands[i].defined() && writes(i)) operands[i] = operands[i].clone();
    }
    return operands;
  }

 private:
  enum class Role : std::uint8_t {
    argument,
    item,  ///< Of a list.
    null_item,
    resized,  ///< An empty `out`. PyTorch will resize it, which our memory cannot be.
    unused
  };

  struct Place {
    std::size_t position;  ///< In the stack.
    Role role;
  };

  static Role role_of(const Tensor& input, const c10::Argument& argument) {
    const c10::TypePtr item = item_type(argument);
    if (input.absent()) return item && is_optional(item) ? Role::null_item : Role::unused;
    if (item) return Role::item;
    return argument.is_out() && input.elements() == 0 ? Role::resized : Role::argument;
  }

  /// Inputs beyond the schema's number go to its first list, so that one can hold nulls.
  void place_inputs(const Problem& problem) {
    std::vector<std::size_t> slots;
    for (std::size_t i = 0; i < values_.size(); ++i) {
      if (holds_tensors(arguments()[i])) slots.push_back(i);
    }
    const std::size_t count = problem.forward_input_count();
    const std::size_t stated = count == 0 ? 0 : problem.input(count - 1).argument() + 1;
    if (stated > slots.size()) {
      const auto list = std::ranges::find_if(
          slots, [&](std::size_t slot) { return item_type(arguments()[slot]) != nullptr; });
      if (list == slots.end()) throw Misfit(c10::str("takes fewer than ", stated, " inputs"));
      slots.insert(list, stated - slots.size(), std::size_t{*list});
    }
    for (std::size_t i = 0; i < count; ++i) {
      const Tensor input = problem.input(i);
      const std::size_t place = slots[input.argument()];
      const c10::Argument& argument = arguments()[place];
      const bool is_list = item_type(argument) != nullptr;
      if (!is_list && (input.in_list() || (input.absent() && !is_optional(argument.type())))) {
        throw Misfit(c10::str("needs one tensor for '", argument.name(), "'"));
      }
      loose_lists_ = loose_lists_ || (is_list && !input.in_list());
      const Role role = role_of(input, argument);
      if (is_list && (role != Role::unused || !is_optional(argument.type()))) {
        lists_.try_emplace(place, item_type(argument));
      }
      inputs_.push_back({place, role});
      given_[place] = true;
    }
  }

  void place_outputs() {
    for (std::size_t i = 0; i < values_.size(); ++i) {
      if (!arguments()[i].is_out()) continue;
      outputs_.push_back(i);
      given_[i] = true;
    }
  }

  void place_value(const opbench_value& value) {
    const std::string name = value.name;
    const auto named = handle_.schema().argumentIndexWithName(name);
    std::size_t place = named ? static_cast<std::size_t>(*named) : values_.size();
    if (!named && name.starts_with("arg") &&
        name.find_first_not_of("0123456789", 3) == std::string::npos) {
      std::from_chars(name.data() + 3, name.data() + name.size(), place);
    }
    if (place >= values_.size()) throw Misfit("has no argument '" + name + "'");
    const c10::Argument& argument = arguments()[place];
    if (!named) {
      positions_ =
          std::max({positions_, place + 1, inputs_.empty() ? 0 : inputs_.back().position + 1});
      keyword_by_position_ = keyword_by_position_ || argument.kwarg_only();
    }
    if (holds_tensors(argument)) {
      if (value.kind == OPBENCH_VALUE_NONE) return;
      throw Misfit(c10::str("takes '", argument.name(), "' among its inputs"));
    }
    if (given_[place]) throw Misfit(c10::str("is given '", argument.name(), "' twice"));
    const auto converted = value_for(value, argument);
    if (!converted) throw Misfit(c10::str("takes no such value for '", argument.name(), "'"));
    values_[place] = *converted;
    given_[place] = true;
  }

  c10::OperatorHandle handle_;
  c10::Stack values_;  // But for the tensors.
  std::vector<bool> given_;
  std::vector<Place> inputs_;
  std::vector<std::size_t> outputs_;           // Their positions.
  std::map<std::size_t, c10::TypePtr> lists_;  // The type of each tensor list's items, by position.
  std::size_t positions_ = 0;  // How many arguments the case implies, if it counts them.
  bool keyword_by_position_ = false;
  bool loose_lists_ = false;  // A list is given tensor by tensor.
};

}  // namespace opbench::torch
