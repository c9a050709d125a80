// Turns an attribute's value into an argument of an ATen schema.
#pragma once

#include <ATen/core/function_schema.h>
#include <strings.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <opbench/views.hpp>
#include <sstream>

namespace opbench::torch {

inline std::span<const opbench_value> attributes_of(const Problem& problem) {
  return {problem.raw().attributes, problem.raw().attribute_count};
}

inline bool same_word(const std::string& a, const std::string& b) {
  return strcasecmp(a.c_str(), b.c_str()) == 0;
}

inline c10::TypePtr without_optional(const c10::TypePtr& type) {
  const auto optional = type->cast<c10::OptionalType>();
  return optional ? optional->getElementType() : type;
}

inline c10::TypeKind kind_of(const c10::Argument& argument) {
  return without_optional(argument.type())->kind();
}

/// The type of a list's items, or null.
inline c10::TypePtr item_type(const c10::Argument& argument) {
  const auto list = without_optional(argument.type())->cast<c10::ListType>();
  return list ? list->getElementType() : nullptr;
}

inline bool is_optional(const c10::TypePtr& type) {
  return type->kind() == c10::OptionalType::Kind;
}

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

/// An attribute of one of opbench's own ops, as a PyTorch user would have written it.
inline opbench_value as_in_python(opbench_value value, DType dtype) {
  if (value.kind == OPBENCH_VALUE_INTEGERS && value.integer_count == 1) {
    value.kind = OPBENCH_VALUE_INTEGER;
    value.integer = *value.integers;
  }
  // With integer tensors, PyTorch refuses a real Scalar or promotes the result.
  if (value.kind == OPBENCH_VALUE_REAL && !floats.contains(dtype) &&
      value.real == std::trunc(value.real) && std::abs(value.real) < 0x1p63) {
    value.kind = OPBENCH_VALUE_INTEGER;
    value.integer = static_cast<std::int64_t>(value.real);
  }
  return value;
}

}  // namespace opbench::torch
