#include "engine/spec/id.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "engine/core/names.hpp"
#include "engine/core/random.hpp"
#include "engine/data/tensor_file.hpp"
#include "engine/registry/foreign.hpp"
#include "engine/spec/inputs.hpp"
#include "engine/spec/spec.hpp"

namespace opbench::engine {
namespace spec {
namespace {

/// What stands in an id for a part that has no short form.
using Digest = std::string (*)(const std::string& text);

std::string hashed(const std::string& text) {
  return fmt::format("@{:08x}", fixed_hash(text) >> 32);
}

std::string written_out(const std::string& text) {
  return fmt::format("@{}:{}", text.size(), text);
}

/// The C++ standard fixes this form, so no library's version can change it.
std::string shortest(double number) {
  if (std::isnan(number)) return "nan";
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), number).ptr};
}

std::string joined(const Shape& numbers, const char* if_empty) {
  return numbers.empty() ? if_empty : fmt::format("{}", fmt::join(numbers, "x"));
}

/// Blanks matter in an expression only where they keep two words or two operators apart.
std::string without_spacing(const std::string& expression) {
  const auto kind = [](char c) {
    if (std::string_view("<>=!*/&|").find(c) != std::string_view::npos) return 1;
    return std::string_view("+-(),;").find(c) == std::string_view::npos ? 2 : 0;
  };
  std::string tight;
  bool gap = false;
  for (const char c : expression) {
    if (c == ' ' || c == '\t' || c == '\n' || c == '\r') {
      gap = !tight.empty();
      continue;
    }
    if (gap && kind(c) != 0 && kind(c) == kind(tight.back())) tight += ' ';
    tight += c;
    gap = false;
  }
  return tight;
}

std::string value_text(const std::string& name, const Value& value, Digest digest) {
  constexpr std::size_t longest_word = 32;
  switch (kind_of(value)) {
    case Kind::none: return "null";
    case Kind::flag: return std::get<bool>(value) ? "true" : "false";
    case Kind::integer: return std::to_string(std::get<std::int64_t>(value));
    case Kind::real: return shortest(std::get<double>(value));
    case Kind::integer_list: return joined(std::get<Shape>(value), "empty");
    case Kind::text: break;
  }
  const auto& typed = std::get<std::string>(value);
  const std::string text = name == "expr" ? without_spacing(typed) : typed;
  return is_name(text) && text.size() <= longest_word && text != "null" ? text : digest(text);
}

std::string values_text(const Values& values, Digest digest) {
  std::string text;
  for (const auto& [name, value] : values) {
    if (!text.empty()) text += ',';
    text += (is_name(name) ? name : digest(name)) + '=' + value_text(name, value, digest);
  }
  return text;
}

/// "10/3" would add a part to the id.
std::string impossible_size(std::string size) {
  if (size.starts_with("0-")) size.erase(0, size == "0-0" ? 2 : 1);
  return fmt::format("{}", fmt::join(split(size, '/'), "over"));
}

/// The count and the shape. Mixed shapes go to `rest`.
std::string shape_text(const Input& input, std::string& rest) {
  if (!input.unresolved.empty()) {
    std::string text = input.is_list ? impossible_size(input.unresolved[0]) + ':' : "";
    for (std::size_t d = 1; d < input.unresolved.size(); ++d) {
      if (d > 1) text += 'x';
      text += impossible_size(input.unresolved[d]);
    }
    return input.unresolved.size() == 1 ? text + "scalar" : text;
  }
  if (input.shapes.empty()) return "none";
  const std::string count = input.is_list ? std::to_string(input.shapes.size()) + ':' : "";
  if (std::ranges::count(input.shapes, input.shapes[0]) == std::ssize(input.shapes)) {
    return count + joined(input.shapes[0], "scalar");
  }
  rest += "shapes=";
  for (const Shape& shape : input.shapes) rest += joined(shape, "scalar") + ',';
  rest.back() = ';';
  return count + "mixed";
}

std::string input_text(const Input& input, DType dtype, Digest digest) {
  std::string rest;
  std::string text = shape_text(input, rest);
  if (input.layout == Layout::transposed) text += ".T";
  if (input.layout == Layout::channels_last) text += ".cl";
  if (input.dtype != dtype) text += '.' + name_of(input.dtype);
  if (input.constant) text += ".const";
  if (!input.grad) text += ".nograd";
  if (input.layout == Layout::strided) rest += "strides=" + joined(input.strides, "") + ';';
  if (input.fill && input.fill->file) {
    rest += fmt::format("file={:016x};", input.fill->file->hash());
  } else if (input.fill) {
    rest += fill_names()[static_cast<std::size_t>(input.fill->kind)] + '=';
    for (const double number : input.fill->numbers) rest += shortest(number) + ',';
    rest.back() = ';';
  }
  return rest.empty() ? text : text + digest(rest);
}

std::string compose(const Case& c, Digest digest) {
  const bool named = c.name != c.op->name && !is_foreign(c.op);
  const Values args = changed_args(c);
  std::string id = c.name;
  if (named) id += digest(c.op->name + '/' + values_text(args, written_out));
  for (const Input& input : c.inputs) {
    id += &input == c.inputs.data() ? '/' : ',';
    id += input_text(input, c.dtype, digest);
  }
  if (!named && !args.empty()) id += '/' + values_text(args, digest);
  id += '/' + name_of(c.dtype) + '/' + name_of(c.device);
  if (c.pass != Pass::forward) id += '/' + name_of(c.pass);
  if (c.threads != 1) id += "/threads=" + std::to_string(c.threads);
  if (c.cache != Cache::hot) id += "/" + name_of(c.cache);
  if (c.graph) id += "/graph";
  return id;
}

}  // namespace

std::string id_of(const Case& c) { return compose(c, hashed); }

std::string unhashed_id_of(const Case& c) { return compose(c, written_out); }

namespace {

bool resolve_dimensions(Value& value, const std::vector<Input>& inputs, bool inserted) {
  std::int64_t rank = 0;
  if (!inputs.empty()) {
    const Input& input = inputs[0];
    rank = input.shapes.empty() ? std::ssize(input.unresolved) - 1 : std::ssize(input.shapes[0]);
  }
  rank = std::max<std::int64_t>(rank + (inserted ? 1 : 0),
                                1);  // As in PyTorch, a scalar takes 0 and -1.
  std::span<std::int64_t> dimensions;
  if (auto* one = std::get_if<std::int64_t>(&value)) dimensions = {one, 1};
  if (auto* list = std::get_if<Shape>(&value)) dimensions = *list;
  if (std::ranges::any_of(dimensions, [&](std::int64_t d) { return d < -rank || d >= rank; })) {
    return false;
  }
  for (std::int64_t& dimension : dimensions) dimension = (dimension + rank) % rank;
  return true;
}

}  // namespace

bool make_canonical(Value& value, const Parameter& attribute, const std::vector<Input>& inputs) {
  const auto has = [&](std::uint32_t flag) { return (attribute.flags & flag) != 0; };
  if (attribute.dimension && !resolve_dimensions(value, inputs, has(OPBENCH_PARAMETER_INSERTED))) {
    return false;
  }
  auto* list = std::get_if<Shape>(&value);
  if (list == nullptr || list->empty()) return true;
  if (has(OPBENCH_PARAMETER_UNORDERED)) std::ranges::sort(*list);
  if (has(OPBENCH_PARAMETER_PER_AXIS) &&
      std::ranges::count(*list, list->front()) == std::ssize(*list)) {
    list->resize(1);
  }
  return true;
}

Values changed_args(const Case& c) {
  if (is_foreign(c.op)) return c.args;
  Values changed;
  for (const Parameter& attribute : c.op->attributes) {
    const auto found = c.args.find(attribute.name);
    if (found == c.args.end()) continue;
    Value initial = attribute.initial;
    make_canonical(initial, attribute, c.inputs);
    // As text, -0.0 differs from 0.0, and a default declared as 1 equals 1.0.
    if (value_text(attribute.name, found->second, written_out) !=
        value_text(attribute.name, initial, written_out)) {
      changed.insert(*found);
    }
  }
  return changed;
}

}  // namespace spec

std::string label_of(const BackendChoice& choice) {
  if (choice.knobs.empty()) return choice.name;
  return choice.name + ':' + spec::values_text(choice.knobs, spec::hashed);
}

}  // namespace opbench::engine
