#include "engine/import/translate.hpp"

#include <algorithm>

#include "engine/core/names.hpp"
#include "engine/core/text.hpp"
#include "engine/import/respell.hpp"
#include "engine/import/signatures.hpp"
#include "engine/spec/id.hpp"
#include "engine/spec/values.hpp"

namespace opbench::engine::traces {
namespace {

using Is = Argument::Is;

bool has_tensors(const Argument& argument) { return !argument.tensors.empty(); }

bool is_or_none(const Argument& argument, std::string_view text) {
  return argument.is == Is::none || (argument.is == Is::value && argument.text == text);
}

/// The value in the attribute's kind, if it has one.
std::optional<Value> converted(const Argument& argument, const Parameter& attribute) {
  if (argument.is == Is::none) {
    const bool defaults = attribute.kind == Kind::text || attribute.initial == Value(Shape());
    return defaults ? attribute.initial : Value();
  }
  if (argument.is != Is::value) return std::nullopt;
  if (kind_of(argument.value) == attribute.kind) return argument.value;
  const auto* whole = std::get_if<std::int64_t>(&argument.value);
  if (whole != nullptr && attribute.kind == Kind::real) return Value(static_cast<double>(*whole));
  if (whole != nullptr && attribute.kind == Kind::integer_list) return Value(Shape{*whole});
  return std::nullopt;
}

/// Attention's kernels take fewer key heads than query heads without being told.
bool shares_heads(const std::vector<Input>& inputs) {
  const auto heads = [&](std::size_t i) {
    const bool has_them =
        i < inputs.size() && inputs[i].shapes.size() == 1 && inputs[i].shapes[0].size() > 2;
    return has_them ? inputs[i].shapes[0].end()[-3] : 0;
  };
  return heads(1) < heads(0);
}

/// Builds a case of one of our ops. Each step returns false if the argument does not fit.
class Binding {
 public:
  explicit Binding(const Op& op) {
    case_.op = &op;
    case_.name = op.name;
    for (const Parameter& attribute : op.attributes) case_.args[attribute.name] = attribute.initial;
  }

  Binding(const Op& op, Reading reading) : Binding(op) {
    case_.inputs = std::move(reading.inputs);
    for (auto& [name, value] : reading.args) case_.args[name] = std::move(value);
    assumptions_ = std::move(reading.assumptions);
  }

  /// With `in_full`, each attribute that is a number must have its argument.
  bool in_order(const Arguments& arguments, bool numbers_are_inputs, bool in_full) {
    const Op& op = *case_.op;
    const spec::Document defaults = spec::parse_yaml(op.default_inputs, op.name);
    const std::size_t inputs = defaults.root()->children.size();
    auto attribute = op.attributes.begin();
    const auto fits = [&](const Argument& argument) {
      if (case_.inputs.size() < inputs && (argument.is != Is::value || numbers_are_inputs)) {
        return add_input(argument, numbers_are_inputs);
      }
      if (attribute == op.attributes.end()) return is_or_none(argument, "False");
      return set(*attribute++, argument);
    };
    const auto is_flag = [](const Parameter& rest) { return rest.kind == Kind::flag; };
    return std::ranges::all_of(arguments, fits) &&
           (!in_full || std::all_of(attribute, op.attributes.end(), is_flag));
  }

  bool by_form(std::span<const std::string> words, const Arguments& arguments,
               bool numbers_are_inputs) {
    for (; !words.empty() && words.back().starts_with('+'); words = words.first(words.size() - 1)) {
      case_.args[words.back().substr(1)] = true;
    }
    const bool is_open = !words.empty() && words.back() == "...";
    if (is_open) words = words.first(words.size() - 1);
    if (is_open ? words.size() > arguments.size() : words.size() != arguments.size()) return false;
    for (std::size_t i = 0; i < words.size(); ++i) {
      if (!take(words[i], arguments[i], numbers_are_inputs)) return false;
    }
    return true;
  }

  Translation finish() && {
    while (!case_.inputs.empty() && case_.inputs.back().shapes.empty()) case_.inputs.pop_back();
    case_.dtype = dtype_of_work(case_.inputs);
    for (Input& input : case_.inputs) {
      // Python's numbers come as tensors of f64 or i64, and take the other tensor's dtype.
      const bool number =
          case_.op->has(OPBENCH_OP_ELEMENTWISE) && input.shapes == std::vector<Shape>(1) &&
          (input.dtype == i64 || (input.dtype == f64 && floats.contains(case_.dtype)));
      if (number || input.shapes.empty()) input.dtype = case_.dtype;
    }
    for (const Parameter& attribute : case_.op->attributes) {
      if (!spec::make_canonical(case_.args[attribute.name], attribute, case_.inputs)) return {};
    }
    if (case_.args.contains("enable_gqa") && shares_heads(case_.inputs)) {
      case_.args["enable_gqa"] = true;
    }
    if (!plan_of(case_)) {
      // A product of integers, or a copy to them, has their dtype whatever its other inputs have.
      if (case_.inputs.empty()) return {};
      case_.dtype = case_.inputs[0].dtype;
      for (Input& input : case_.inputs) {
        if (input.shapes.empty()) input.dtype = case_.dtype;
      }
      if (!plan_of(case_)) return {};
    }
    case_.args = spec::changed_args(case_);
    return {std::move(case_), {}, std::move(assumptions_)};
  }

 private:
  bool take(const std::string& word, Argument argument, bool numbers_are_inputs) {
    if (word == "-") return true;
    if (word == "x") return argument.is != Is::list && add_input(argument, numbers_are_inputs);
    if (word == "xs") {
      return argument.is == Is::list && std::ranges::all_of(argument.tensors, [&](auto& tensor) {
               return add_input({.is = Is::tensor, .tensors = {tensor}}, false);
             });
    }
    if (word.starts_with('=')) return argument.text == word.substr(1);
    if (word.starts_with('?')) return is_or_none(argument, word.substr(1));
    const std::size_t mark = std::min(word.find_first_of("?:!"), word.size());
    const std::string_view rest = std::string_view(word).substr(mark);
    const auto attribute =
        std::ranges::find(case_.op->attributes, word.substr(0, mark), &Parameter::name);
    if (attribute == case_.op->attributes.end()) return false;
    if (rest.starts_with('?') && is_or_none(argument, rest.substr(1))) return true;
    const auto* list = std::get_if<Shape>(&argument.value);
    if (rest == "!" && list != nullptr && list->size() == 1) return true;
    if (rest.starts_with(':')) {
      const Words choices = spec::split(rest.substr(1), ',');
      const auto* choice = std::get_if<std::int64_t>(&argument.value);
      if (choice == nullptr || *choice < 0 || *choice >= std::ssize(choices)) return false;
      argument.value = choices[static_cast<std::size_t>(*choice)];
    }
    const auto* flag = std::get_if<bool>(&argument.value);
    if (flag != nullptr && attribute->kind == Kind::real) argument.value = *flag ? 1.0 : 0.0;
    return set(*attribute, argument);
  }

  bool add_input(const Argument& argument, bool numbers_are_inputs) {
    if (argument.is == Is::value) {
      const Kind kind = kind_of(argument.value);
      case_.inputs.push_back({.shapes = {Shape()}, .dtype = kind == Kind::real ? f64 : i64});
      return numbers_are_inputs && kind != Kind::integer_list;
    }
    case_.inputs.push_back(input_of(argument, assumptions_));
    return true;
  }

  bool set(const Parameter& attribute, const Argument& argument) {
    const std::optional<Value> value = converted(argument, attribute);
    if (value) case_.args[attribute.name] = *value;
    return value.has_value();
  }

  Case case_;
  Assumptions assumptions_;
};

const Op* op_named(const std::string& name, const Ops& ops) {
  const auto found = ops.find(name);
  return found == ops.end() ? nullptr : &found->second;
}

std::string our_name(std::string_view name) {
  const std::size_t stem = name.find('_', 1) + 1;  // 0 if there is none.
  const std::vector<Words>& prefixes = rows_of(name.substr(0, stem), Fact::prefix);
  return prefixes.empty() ? std::string(name) : prefixes[0][0] + std::string(name.substr(stem));
}

Translation as_ours(std::string_view name, const Arguments& arguments, const Ops& ops,
                    bool in_full) {
  const auto attempt = [&](const std::string& op_name, const auto& bind) -> Translation {
    const Op* op = op_named(op_name, ops);
    if (op == nullptr) return {};
    Binding binding(*op);
    const bool numbers = op->has(OPBENCH_OP_ELEMENTWISE) && !is(name, Fact::tensors_only);
    return bind(binding, numbers) ? std::move(binding).finish() : Translation();
  };
  const std::vector<Words>& forms = rows_of(name, Fact::form);
  for (const Words& form : forms) {
    Translation found = attempt(form[0], [&](Binding& binding, bool numbers) {
      return binding.by_form(std::span(form).subspan(1), arguments, numbers);
    });
    if (found.as_case) return found;
  }
  if (!forms.empty() || name.find("::") != name.npos) return {};
  return attempt(our_name(name), [&](Binding& binding, bool numbers) {
    return binding.in_order(arguments, numbers, in_full);
  });
}

/// A trace names `mm.out` as it does `mm`. The last tensor is an `out` if the call is whole without
/// it, and it is like the result or is empty, to be resized.
Translation without_out(std::string_view name, Arguments arguments, const Ops& ops) {
  if (name.ends_with('_') || arguments.size() < 2 || arguments.back().is != Is::tensor) return {};
  const Geometry out = arguments.back().tensors[0];
  arguments.pop_back();
  Translation found = as_ours(name, arguments, ops, true);
  if (!found.as_case) return {};
  const Geometry result = plan_of(*found.as_case).value().signature.outputs.at(0).geometry;
  const bool fits = out.dtype == result.dtype && (out.shape == result.shape || out.elements() == 0);
  return fits ? std::move(found) : Translation();
}

bool is_idle(std::string_view name, const Arguments& arguments) {
  const auto is_empty = [](const Argument& a) {
    return a.is == Is::tensor && a.tensors[0].elements() == 0;
  };
  if (!arguments.empty() && is_empty(arguments[0])) return true;
  return std::ranges::any_of(rows_of(name, Fact::idle), [&](const Words& words) {
    return std::ranges::equal(words, arguments,
                              [](std::string_view word, const Argument& argument) {
                                return !word.starts_with('=') || argument.text == word.substr(1);
                              });
  });
}

/// What the indices of a call must lie below, or 0 if that is not known.
std::int64_t index_limit(const Words& words, const Arguments& arguments) {
  Shape shape;
  std::int64_t dim = 0;
  for (std::size_t i = 0; i < std::min(words.size(), arguments.size()); ++i) {
    const auto* number = std::get_if<std::int64_t>(&arguments[i].value);
    if (words[i] == "count" && number != nullptr) return *number;
    if (words[i] == "dim" && number != nullptr) dim = *number;
    if ((words[i] == "source" || words[i] == "scores") && has_tensors(arguments[i])) {
      shape = arguments[i].tensors[0].shape;
      if (words[i] == "scores" && shape.size() > 1) dim = 1;
    }
  }
  if (dim < 0) dim += std::ssize(shape);
  return dim >= 0 && dim < std::ssize(shape) ? shape[static_cast<std::size_t>(dim)] : 0;
}

/// No op of ours chooses the values of an `aten::` case. Whole numbers beside floating ones are
/// most likely indices, for which 0 is always valid; among themselves they may be divisors.
std::optional<Fill> fill_of(std::string_view name, const Arguments& arguments, std::size_t i,
                            DType work) {
  const Geometry& tensor = arguments[i].tensors[0];
  for (const Words& words : rows_of(name, Fact::range)) {
    if (i >= words.size()) continue;
    if (words[i] == "chance" && floats.contains(tensor.dtype)) {
      return Fill{Fill::Kind::uniform, {0.1, 0.9}};
    }
    if (words[i] == "index" && integers.contains(tensor.dtype)) {
      const std::int64_t limit = std::max<std::int64_t>(index_limit(words, arguments), 1);
      return Fill{Fill::Kind::randint, {0, static_cast<double>(limit)}};
    }
  }
  if (!integers.contains(tensor.dtype)) return std::nullopt;
  return Fill{Fill::Kind::values, {floats.contains(work) && !tensor.shape.empty() ? 0.0 : 1.0}};
}

/// A trace shows an absent tensor as it shows any other None. It matters only before another
/// tensor, and there it is taken for one if it follows a tensor too.
Translation as_foreign(const Call& call, const Arguments& arguments) {
  const std::string_view name = call.listed_name();
  const bool is_aten = !call.aten_name().empty();
  Translation result;
  Case& c = result.as_case.emplace();
  c.name = is_aten ? std::string(call.name()) : custom_name(call);
  const auto last = std::ranges::find_if(arguments.rbegin(), arguments.rend(), has_tensors);
  const auto tensors_end = static_cast<std::size_t>(arguments.rend() - last);
  std::vector<std::size_t> positions;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Argument& argument = arguments[i];
    const bool follows = !positions.empty() && positions.back() + 1 == i;
    if (has_tensors(argument) || (argument.is == Is::none && follows && i < tensors_end)) {
      c.inputs.push_back(input_of(argument, result.assumptions));
      positions.push_back(i);
    } else if (argument.is == Is::value || (is_aten && i + 1 == arguments.size())) {
      // The last argument picks the overload.
      const bool flags = argument.text.starts_with("[T") || argument.text.starts_with("[F");
      c.args[fmt::format("arg{}", i)] = flags ? Value(lower(argument.text)) : argument.value;
    }
  }
  c.dtype = dtype_of_work(c.inputs);
  for (std::size_t i = 0; i < positions.size(); ++i) {
    if (c.inputs[i].shapes.empty()) continue;
    c.inputs[i].fill = fill_of(name, arguments, positions[i], c.dtype);
  }
  return result;
}

/// The row for the text that this call was given, if it was.
const Words* lost_text(std::string_view name, const Arguments& arguments) {
  for (const Words& words : rows_of(name, Fact::text)) {
    const std::size_t position = std::stoul(words[0]);
    if (position < arguments.size() && arguments[position].is == Is::none) return &words;
  }
  return nullptr;
}

std::string obstacle_to(std::string_view name, const Arguments& arguments) {
  if (is(name, Fact::lost)) return joined(rows_of(name, Fact::lost)[0], " ");
  for (const Argument& argument : arguments) {
    if (argument.is == Is::foreign) return "it has " + argument.text;
    if (argument.is == Is::list && argument.tensors.empty()) {
      return "the trace has no shapes for a list of over 30 tensors";
    }
  }
  return "";
}

}  // namespace

std::optional<Work> plan_of(Case c) {
  for (const Parameter& attribute : c.op->attributes) {
    Value& value = c.args.emplace(attribute.name, attribute.initial).first->second;
    if (!spec::make_canonical(value, attribute, c.inputs)) return std::nullopt;
  }
  try {
    return c.op->plan(c);
  } catch (const Unsupported&) {
    return std::nullopt;
  }
}

std::string custom_name(const Call& call) {
  const std::string name = lower(call.name());
  const std::size_t colons = name.find("::");
  if (colons == name.npos) return spec::is_name(name) ? "custom::" + name : "";
  const std::string library = name.substr(0, colons);
  return library != "aten" && spec::is_name(library) && spec::is_name(name.substr(colons + 2))
             ? name
             : "";
}

Translation case_of(Reading reading, const Ops& ops) {
  const Op* op = op_named(reading.op, ops);
  return op == nullptr ? Translation() : Binding(*op, std::move(reading)).finish();
}

Translation translate(const Call& call, const Arguments& arguments, std::int64_t prompts,
                      const Ops& ops) {
  const std::string_view name = call.listed_name();
  const bool is_aten = spec::is_name(call.aten_name());
  if (is(name, Fact::view) || is_idle(name, arguments)) return {};
  if (!is_aten && (custom_name(call).empty() || std::ranges::none_of(arguments, has_tensors))) {
    return {{}, not_an_operator};
  }
  if (std::string why = obstacle_to(name, arguments); !why.empty()) return {{}, std::move(why)};
  const Words* text = lost_text(name, arguments);
  if (text != nullptr && text->size() < 3) return {{}, "the trace loses its text argument"};

  Translation result;
  if (is_aten || name.find("::") != name.npos) result = as_ours(name, arguments, ops, false);
  if (!result.as_case && is_aten) result = without_out(name, arguments, ops);
  if (auto reading = result.as_case ? std::nullopt : respell(name, arguments, prompts)) {
    result = case_of(*std::move(reading), ops);
  }
  if (!result.as_case) {
    // Only an `out` can follow text that has a default.
    const auto kept = text != nullptr ? std::stol((*text)[0]) + 1 : std::ssize(arguments);
    result = as_foreign(call, Arguments(arguments.begin(), arguments.begin() + kept));
  }
  if (!is_aten) result.as_case->params[traced_as] = std::string(call.name());
  if (text != nullptr) {
    result.assumptions.insert(fmt::format("A trace loses text, so {} is assumed to have `{}: {}`.",
                                          name, (*text)[1], (*text)[2]));
  }
  return result;
}

}  // namespace opbench::engine::traces
