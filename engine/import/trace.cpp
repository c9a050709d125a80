#include "engine/import/trace.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "engine/spec/limits.hpp"
#include "engine/spec/values.hpp"

namespace opbench::engine::traces {
namespace {

using Is = Argument::Is;

/// Removes and returns what comes before the next `end`.
std::string_view take(std::string_view& text, char end) {
  const std::string_view part = text.substr(0, text.find(end));
  text.remove_prefix(std::min(text.size(), part.size() + 1));
  return part;
}

/// "1,2," or "True, False"
std::optional<Shape> whole_numbers(std::string_view text) {
  Shape numbers;
  while (!text.empty()) {
    std::string_view word = take(text, ',');
    if (word.starts_with(' ')) word.remove_prefix(1);
    const auto number = word == "True" ? 1 : word == "False" ? 0 : spec::parse_whole(word);
    if (!number) return std::nullopt;
    numbers.push_back(*number);
  }
  return numbers;
}

std::optional<Value> value_of(std::string_view text) {
  if (text == "True" || text == "False") return Value(text == "True");
  if (text.starts_with('[') && text.ends_with(']')) {
    const std::string_view items = text.substr(1, text.size() - 2);
    if (const auto list = whole_numbers(items)) return Value(*list);
    std::vector<double> reals;
    for (const std::string& item : spec::split(items, ',')) {
      const auto real = spec::parse_real(item);
      if (!real || !std::isfinite(*real)) return std::nullopt;
      reals.push_back(*real);
    }
    return Value(fmt::format("[{}]", fmt::join(reals, ", ")));
  } else if (const auto whole = spec::parse_whole(text);
             whole && text.find_first_of(".e") == text.npos) {
    return Value(*whole);
  } else if (const auto real = spec::parse_real(text); real && !std::isnan(*real)) {
    return Value(*real);
  }
  return std::nullopt;
}

std::optional<Geometry> tensor_of(DType dtype, std::string_view sizes, std::string_view steps) {
  const auto shape = whole_numbers(sizes);
  const auto strides = whole_numbers(steps);
  if (!shape || !strides || shape->size() > spec::limit::rank) return std::nullopt;
  const bool strided = strides->size() == shape->size();
  double elements = 1;
  double span = 0;
  for (std::size_t d = 0; d < shape->size(); ++d) {
    const double size = std::max(1.0, static_cast<double>((*shape)[d]));
    const double stride = strided ? static_cast<double>((*strides)[d]) : 0;
    if ((*shape)[d] < 0 || stride < 0) return std::nullopt;
    elements *= size;
    span += size * stride;
  }
  if (std::max(elements, span) > spec::limit::elements) return std::nullopt;
  return Geometry{dtype, *shape, strided ? *strides : strides_for(*shape, Layout::contiguous)};
}

/// A trace has C++'s names, and i64's depends on the compiler.
std::optional<DType> dtype_named(std::string_view name) {
  static const std::map<std::string_view, DType> dtypes{{"c10::Half", f16},
                                                        {"c10::BFloat16", bf16},
                                                        {"float", f32},
                                                        {"double", f64},
                                                        {"signed char", i8},
                                                        {"unsigned char", u8},
                                                        {"int", i32},
                                                        {"long int", i64},
                                                        {"long", i64},
                                                        {"long long", i64},
                                                        {"__int64", i64},
                                                        {"bool", boolean},
                                                        {"c10::Float8_e4m3fn", f8e4m3},
                                                        {"c10::Float8_e5m2", f8e5m2},
                                                        {"c10::Float8_e8m0fnu", f8e8m0},
                                                        {"c10::Float4_e2m1fn_x2", f4x2}};
  const auto found = dtypes.find(name);
  return found == dtypes.end() ? std::nullopt : std::optional(found->second);
}

Argument argument_of(std::string_view shapes, std::string_view strides, std::string_view type,
                     std::string_view text) {
  if (type.empty()) return {};
  if (type == "Scalar" || type == "ScalarList") {
    if (const auto value = value_of(text)) return {Is::value, std::string(text), *value};
    return {Is::foreign, "a value that no spec can hold"};
  }
  const bool list = type == "TensorList";
  const auto dtype = list ? f32 : dtype_named(type);
  if (!dtype) return {Is::foreign, "an argument of type " + std::string(type)};
  Argument argument{list ? Is::list : Is::tensor};
  while (list ? !shapes.empty() : argument.tensors.empty()) {
    const auto tensor = tensor_of(*dtype, take(shapes, '|'), take(strides, '|'));
    if (!tensor) return {Is::foreign, "a tensor past a spec's limits"};
    argument.tensors.push_back(*tensor);
  }
  return argument;
}

}  // namespace

std::string_view Call::aten_name() const {
  constexpr std::string_view prefix = "aten::";
  return name_.starts_with(prefix) ? name_.substr(prefix.size()) : std::string_view();
}

bool Call::same_shapes(const Call& other) const {
  return other.rest_.starts_with(rest_.substr(0, rest_.find('\n') + 1));
}

Arguments Call::arguments() const {
  std::string_view values = rest_;
  std::string_view shapes = take(values, '\n');
  std::string_view strides = take(values, '\n');
  std::string_view types = take(values, '\n');
  Arguments all;
  while (!types.empty()) {
    all.push_back(
        argument_of(take(shapes, ';'), take(strides, ';'), take(types, ';'), take(values, ';')));
  }
  return all;
}

std::int64_t Trace::prompts_of(Index event) const {
  const std::int64_t at = events[event].start_ns;
  const auto next = std::ranges::upper_bound(prefills, at, {}, &Prefill::start_ns);
  return next != prefills.begin() && at <= next[-1].end_ns ? next[-1].prompts : 0;
}

std::vector<Index> Trace::children_of(Index event) const {
  std::vector<Index> children;
  for (Index i = event + 1; i < events[event].after; i = events[i].after) children.push_back(i);
  return children;
}

}  // namespace opbench::engine::traces
