// Fits a case of `aten::NAME` to one of that operator's schemas.
#pragma once

#include <strings.h>

#include <charconv>
#include <sstream>

#include "kernels/torch/overload.hpp"

namespace opbench::torch {

/// Why a schema does not take a case.
struct Misfit : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline bool same_word(const std::string& a, const std::string& b) {
  return strcasecmp(a.c_str(), b.c_str()) == 0;
}

/// The type of a list's items, or null.
inline c10::TypePtr item_type(const c10::Argument& argument) {
  const auto list = without_optional(argument.type())->cast<c10::ListType>();
  return list ? list->getElementType() : nullptr;
}

inline bool is_optional(const c10::TypePtr& type) {
  return type->kind() == c10::OptionalType::Kind;
}

// ---- Values ----

inline std::optional<double> real_in(const std::string& text) {
  double real = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), real);
  if (error != std::errc() || stop != text.data() + text.size()) return {};
  return real;
}

/// A dtype, a layout or a memory format, which are all integers to the dispatcher. Null if the
/// type is none of those.
inline const std::vector<std::vector<const char*>>* enum_words(c10::TypeKind kind) {
  using Words = std::vector<std::vector<const char*>>;
  static const Words dtypes{{"u8", "uint8"},
                            {"i8", "int8"},
                            {"i16", "int16", "short"},
                            {"i32", "int32", "int"},
                            {"i64", "int64", "long"},
                            {"f16", "float16", "half"},
                            {"f32", "float32", "float"},
                            {"f64", "float64", "double"},
                            {"complex32"},
                            {"complex64"},
                            {"complex128"},
                            {"bool"},
                            {},
                            {},
                            {},
                            {"bf16", "bfloat16"}};
  static const Words layouts{{"strided"}};
  static const Words formats{{"contiguous", "contiguous_format"},
                             {"preserve", "preserve_format"},
                             {"channels_last"},
                             {"channels_last_3d"}};
  if (kind == c10::TypeKind::ScalarTypeType) return &dtypes;
  if (kind == c10::TypeKind::LayoutType) return &layouts;
  return kind == c10::TypeKind::MemoryFormatType ? &formats : nullptr;
}

inline std::optional<c10::IValue> list_value(const opbench_value& value,
                                             const c10::Argument& argument) {
  std::vector<std::int64_t> wholes(value.integers, value.integers + value.integer_count);
  // As in Python, one value stands for all of an `int[2]`.
  if (value.kind == OPBENCH_VALUE_INTEGER) wholes.assign(argument.N().value_or(1), value.integer);
  std::vector<double> reals(wholes.begin(), wholes.end());
  if (value.kind == OPBENCH_VALUE_REAL) reals.assign(argument.N().value_or(1), value.real);
  if (value.kind == OPBENCH_VALUE_BOOL) return {};
  if (value.kind == OPBENCH_VALUE_TEXT) {  // opbench spells a list with fractions "[0.5,2]".
    std::istringstream items(value.text);
    if (items.get() != '[') return {};
    for (std::string item; std::getline(items, item, ',');) {
      const auto real = real_in(item.substr(0, item.find(']')));
      if (!real) return {};
      reals.push_back(*real);
    }
  }
  const bool whole = wholes.size() == reals.size();
  const c10::TypeKind kind = item_type(argument)->kind();
  if (kind == c10::FloatType::Kind) return c10::IValue(reals);
  if (kind == c10::IntType::Kind && whole) return c10::IValue(wholes);
  if (kind == c10::NumberType::Kind) {
    c10::impl::GenericList numbers(c10::NumberType::get());
    for (std::size_t i = 0; i < reals.size(); ++i) {
      numbers.push_back(whole ? c10::IValue(wholes[i]) : c10::IValue(reals[i]));
    }
    return c10::IValue(numbers);
  }
  if (kind != c10::BoolType::Kind || !whole) return {};
  c10::List<bool> flags;
  for (const std::int64_t flag : wholes) flags.push_back(flag != 0);
  return c10::IValue(flags);
}

/// Nothing if the argument takes no such value.
inline std::optional<c10::IValue> value_for(const opbench_value& value,
                                            const c10::Argument& argument) {
  // A trace loses strings, so null also stands for the default.
  if (value.kind == OPBENCH_VALUE_NONE) {
    return is_optional(argument.type()) ? std::optional(c10::IValue()) : argument.default_value();
  }
  if (item_type(argument)) return list_value(value, argument);
  const bool is_whole = value.kind == OPBENCH_VALUE_INTEGER;
  const bool is_flag = value.kind == OPBENCH_VALUE_BOOL;
  const bool is_text = value.kind == OPBENCH_VALUE_TEXT;
  const std::string text = is_text ? value.text : "";
  if (const auto* words = enum_words(without_optional(argument.real_type())->kind())) {
    const std::string word = text.starts_with("torch.") ? text.substr(6) : text;
    for (std::int64_t code = 0; code < std::ssize(*words); ++code) {
      const auto& spellings = (*words)[code];
      const auto is_it = [&](const char* spelling) { return same_word(spelling, word); };
      if (is_whole ? code == value.integer : std::ranges::any_of(spellings, is_it)) {
        return c10::IValue(code);
      }
    }
    return {};
  }
  const std::optional<double> real = value.kind == OPBENCH_VALUE_REAL ? value.real : real_in(text);
  const c10::TypeKind kind = kind_of(argument);
  const bool any_number = kind == c10::NumberType::Kind;
  if (is_flag && (any_number || kind == c10::BoolType::Kind))
    return c10::IValue(value.integer != 0);
  if (is_whole && (any_number || kind == c10::IntType::Kind)) return c10::IValue(value.integer);
  if (is_whole && kind == c10::FloatType::Kind)
    return c10::IValue(static_cast<double>(value.integer));
  if (real && (any_number || kind == c10::FloatType::Kind)) return c10::IValue(*real);
  if (is_text && kind == c10::StringType::Kind) return c10::IValue(text);
  if (kind == c10::DeviceObjType::Kind && (text == "cpu" || text == "cuda")) {
    return c10::IValue(c10::Device(text));
  }
  return {};
}

// ---- One schema ----

/// A case's arguments, as one schema takes them.
class Binding {
 public:
  /// Throws Misfit.
  Binding(const c10::OperatorHandle& handle, const Problem& problem)
      : handle_(handle), values_(arguments().size()), given_(arguments().size()) {
    place_tensors(problem);
    for (const opbench_value& value :
         std::span(problem.raw().attributes, problem.raw().attribute_count)) {
      place_value(value);
    }
    for (std::size_t i = 0; i < values_.size(); ++i) {
      const c10::Argument& argument = arguments()[i];
      if (!given_[i] && argument.default_value()) {
        values_[i] = *argument.default_value();
      } else if (!given_[i] && !is_optional(argument.type())) {
        throw Misfit(c10::str("needs '", argument.name(), "'"));
      }
      if (values_[i].isDevice() &&
          values_[i].toDevice().type() != device_of(problem.output(0)).type()) {
        throw Misfit("would work on another device than the one that is timed");
      }
      // A factory has no tensor to take these from.
      if (problem.input_count() > 0 || (given_[i] && !values_[i].isNone())) continue;
      if (argument.name() == "dtype") values_[i] = scalar_type(problem.dtype());
      if (argument.name() == "device") values_[i] = device_of(problem.output(0));
    }
  }

  const c10::OperatorHandle& handle() const { return handle_; }
  const std::vector<c10::Argument>& arguments() const { return handle_.schema().arguments(); }
  /// The argument that this input is, or is an item of.
  const c10::Argument& argument_of(std::size_t input) const { return arguments()[places_[input]]; }
  /// None for a tensor, and for an argument that the schema lacks.
  c10::IValue value_of(const std::string& name) const {
    const auto index = handle_.schema().argumentIndexWithName(name);
    return index ? values_[*index] : c10::IValue();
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

  /// An absent input is an undefined tensor.
  c10::Stack bind(Tensors inputs) const {
    c10::Stack stack = values_;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      c10::IValue& value = stack[places_[i]];
      const c10::IValue tensor = inputs[i].defined() ? c10::IValue(inputs[i]) : c10::IValue();
      if (const c10::TypePtr item = item_type(argument_of(i))) {
        if (tensor.isNone() && !is_optional(item)) continue;
        if (value.isNone()) value = c10::impl::GenericList(item);
        value.toList().push_back(tensor);
      } else if (argument_of(i).is_out() && inputs[i].defined() && inputs[i].numel() == 0) {
        value = inputs[i].clone();  // PyTorch will resize it, which our memory cannot be.
      } else {
        value = tensor;
      }
    }
    for (std::size_t i = 0; i < stack.size(); ++i) {
      const c10::Argument& argument = arguments()[i];
      if (stack[i].isNone() && item_type(argument) && !is_optional(argument.type())) {
        stack[i] = c10::impl::GenericList(item_type(argument));
      }
    }
    return stack;
  }

 private:
  static bool holds_tensors(const c10::Argument& argument) {
    const c10::TypePtr item = item_type(argument);
    return (item ? without_optional(item)->kind() : kind_of(argument)) == c10::TensorType::Kind;
  }

  /// Inputs beyond the schema's number go to its first list, so that one can hold nulls.
  void place_tensors(const Problem& problem) {
    std::vector<std::size_t> slots;
    for (std::size_t i = 0; i < values_.size(); ++i) {
      if (holds_tensors(arguments()[i])) slots.push_back(i);
    }
    const std::size_t count = problem.input_count();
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
      places_.push_back(place);
      given_[place] = true;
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
      positions_ = std::max({positions_, place + 1, places_.empty() ? 0 : places_.back() + 1});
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
  std::vector<std::size_t> places_;  // Of each input, in the stack.
  std::size_t positions_ = 0;        // How many arguments the case implies, if it counts them.
  bool keyword_by_position_ = false;
  bool loose_lists_ = false;  // A list is given tensor by tensor.
};

/// Throws with each schema, and why it does not take the case.
inline Binding best_binding(const Problem& problem) {
  const std::string name = problem.raw().name;
  const std::string base = name.substr(0, name.find('.'));
  auto& dispatcher = c10::Dispatcher::singleton();
  std::optional<Binding> best;
  std::vector<std::string> misfits;
  for (const c10::OperatorName& candidate : all_op_names()) {
    if (!same_word(candidate.name, base)) continue;
    const std::string overload =
        candidate.overload_name.empty() ? "default" : candidate.overload_name;
    const auto handle = dispatcher.findSchema(candidate);
    if (!handle || (name != base && !same_word(name, base + '.' + overload))) continue;
    try {
      Binding binding(*handle, problem);
      if (!best || binding.rank() < best->rank()) best = std::move(binding);
    } catch (const Misfit& misfit) {
      const std::string schema = c10::toString(handle->schema());
      misfits.push_back(schema.substr(0, schema.rfind(" -> ")) + ' ' + misfit.what());
    }
  }
  if (best) return *std::move(best);
  std::ranges::sort(misfits);
  std::string reason = "no schema takes these arguments";
  for (const std::string& misfit : misfits) reason += "; " + misfit;
  throw std::runtime_error(reason);
}

}  // namespace opbench::torch
