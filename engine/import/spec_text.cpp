#include "engine/import/spec_text.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "engine/core/names.hpp"
#include "engine/core/text.hpp"
#include "engine/spec/inputs.hpp"

namespace opbench::engine::traces {
namespace {

std::string list_text(const auto& items) { return fmt::format("[{}]", fmt::join(items, ", ")); }

/// One of the longest lists in a spec is an optimiser's, with a shape for each parameter.
std::string shapes_text(const std::vector<Shape>& shapes) {
  constexpr std::string_view next_line = ",\n          ";
  std::string text = "[";
  std::size_t line_start = 0;
  for (const Shape& shape : shapes) {
    const bool wraps = text.size() - line_start > spec_width - 45;
    if (text.size() > 1) text += wraps ? next_line : ", ";
    if (wraps) line_start = text.size();
    text += list_text(shape);
  }
  return text + ']';
}

std::string input_text(const Input& input, DType dtype) {
  if (input.shapes.empty()) return "null";
  const bool alike = std::ranges::count(input.shapes, input.shapes[0]) == std::ssize(input.shapes);
  std::string more;
  if (input.is_list && alike) more += fmt::format(", count: {}", input.shapes.size());
  if (input.dtype != dtype) more += ", dtype: " + name_of(input.dtype);
  if (input.layout == Layout::strided) {
    more += ", strides: " + list_text(input.strides);
  } else if (input.layout != Layout::contiguous) {
    more += ", layout: " + spec::layout_names()[static_cast<std::size_t>(input.layout)];
  }
  if (input.fill) {
    more += fmt::format(", fill: {{{}: {}}}",
                        spec::fill_names()[static_cast<std::size_t>(input.fill->kind)],
                        list_text(input.fill->numbers));
  }
  if (input.constant) more += ", constant: true";
  if (!input.grad) more += ", grad: false";
  if (!alike) return fmt::format("{{shapes: {}{}}}", shapes_text(input.shapes), more);
  const std::string shape = list_text(input.shapes[0]);
  return more.empty() ? shape : fmt::format("{{shape: {}{}}}", shape, more);
}

std::string inputs_text(const Case& c) {
  std::vector<std::string> inputs;
  inputs.reserve(c.inputs.size());
  for (const Input& input : c.inputs) inputs.push_back(input_text(input, c.dtype));
  std::string line = fmt::format("    inputs: {}\n", list_text(inputs));
  if (line.size() <= spec_width && line.find('\n') + 1 == line.size()) return line;
  return fmt::format("    inputs:\n      - {}\n", fmt::join(inputs, "\n      - "));
}

/// Our ops take one number for a list of one.
std::string args_text(const Case& c) {
  std::vector<std::string> args;
  for (const auto& [name, value] : c.args) {
    const auto* list = std::get_if<Shape>(&value);
    const bool single = c.op != nullptr && list != nullptr && list->size() == 1;
    args.push_back(name + ": " + value_text(single ? Value(list->front()) : value));
  }
  if (c.op == nullptr) {  // arg9 before arg10
    std::ranges::stable_sort(args, {}, [](const std::string& arg) { return arg.find(':'); });
  }
  return fmt::format("    args: {{{}}}\n", fmt::join(args, ", "));
}

}  // namespace

std::string entry_text(const Case& c) {
  std::string text = fmt::format("  - ops: [{0}{1}{0}]\n", c.op != nullptr ? "" : "\"", c.name);
  if (c.pass != Pass::forward) text += fmt::format("    passes: [{}]\n", name_of(c.pass));
  if (!c.inputs.empty()) text += inputs_text(c);
  if (!c.args.empty()) text += args_text(c);
  if (c.dtype != f32) text += fmt::format("    dtypes: [{}]\n", name_of(c.dtype));
  if (c.device != cpu) text += fmt::format("    devices: [{}]\n", name_of(c.device));
  if (const auto name = c.params.find(traced_as); name != c.params.end()) {
    text +=
        fmt::format("    params: {{{}: \"{}\"}}\n", traced_as, std::get<std::string>(name->second));
  }
  return text;
}

}  // namespace opbench::engine::traces
