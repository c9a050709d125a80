#include "engine/spec/stored.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "engine/core/names.hpp"
#include "engine/data/tensor_file.hpp"
#include "engine/registry/foreign.hpp"
#include "engine/spec/id.hpp"
#include "engine/spec/inputs.hpp"
#include "engine/spec/spec.hpp"

namespace opbench::engine {
namespace spec {
namespace {

/// JSON has no infinity and no NaN, but specs take them as text.
Json number_json(double number) {
  return std::isfinite(number) ? Json(number) : Json(fmt::to_string(number));
}

Json value_json(const Value& value) {
  const double* real = std::get_if<double>(&value);
  return real != nullptr ? number_json(*real) : to_json(value);
}

Json values_json(const Values& values) {
  Json map = Json::object();
  for (const auto& [name, value] : values) map[name] = value_json(value);
  return map;
}

Json input_json(const Input& input, DType dtype) {
  Json map;
  if (!input.unresolved.empty()) {
    map["shape"] = std::vector(input.unresolved.begin() + 1, input.unresolved.end());
    if (input.is_list) map["count"] = input.unresolved[0];
  } else if (input.shapes.empty()) {
    return nullptr;
  } else if (std::ranges::count(input.shapes, input.shapes[0]) == std::ssize(input.shapes)) {
    map["shape"] = input.shapes[0];
    if (input.is_list) map["count"] = input.shapes.size();
  } else {
    map["shapes"] = input.shapes;
  }
  if (input.dtype != dtype) map["dtype"] = name_of(input.dtype);
  if (input.layout == Layout::strided) {
    map["strides"] = input.strides;
  } else if (input.layout != Layout::contiguous) {
    map["layout"] = layout_names()[static_cast<std::size_t>(input.layout)];
  }
  if (input.fill && input.fill->file) {
    const TensorFile& file = *input.fill->file;
    map["fill"]["file"] = file.path().string();
    if (!file.name().empty()) map["fill"]["name"] = file.name();
  } else if (input.fill) {
    Json& numbers = map["fill"][fill_names()[static_cast<std::size_t>(input.fill->kind)]];
    for (const double number : input.fill->numbers) numbers.push_back(number_json(number));
  }
  if (!input.grad) map["grad"] = false;
  if (input.constant) map["constant"] = true;
  return map.size() == 1 && map.contains("shape") ? map["shape"] : map;
}

Json backend_json(const BackendChoice& choice) {
  if (choice.knobs.empty()) return choice.name;
  Json map;
  map["name"] = choice.name;
  for (const auto& [name, value] : choice.knobs) map["grid"][name].push_back(value_json(value));
  return map;
}

/// Adds the value, and drops from `tokens` the positions that it and its parts take.
void add_value(Document& document, const Json& value, std::span<const Position>& tokens) {
  const auto next_place = [&] {
    if (tokens.empty()) return document.place(0, 0);
    const auto [line, column] = tokens.front();
    tokens = tokens.subspan(1);
    return document.place(line, column);
  };
  const Place place = next_place();
  if (value.is_null()) {
    document.add_null(place);
  } else if (!value.is_structured()) {
    document.add_scalar(place, value.is_string() ? value.get<std::string>() : value.dump(), true);
  } else {
    document.open(place, value.is_object() ? Node::Type::map : Node::Type::list);
    for (auto part = value.begin(); part != value.end(); ++part) {
      if (value.is_object()) document.add_scalar(next_place(), part.key(), true);
      add_value(document, *part, tokens);
    }
    document.close();
  }
}

}  // namespace

Document document_of(const std::string& file, const Json& value, std::span<const Position> tokens) {
  Document document(file);
  add_value(document, value, tokens);
  return document;
}

}  // namespace spec

std::string spec_entry(const Case& c) {
  Json entry;
  if (c.name == c.op->name || is_foreign(c.op)) {
    entry["ops"].push_back(c.name);
  } else {
    entry["ops"].push_back(Json::object({{"name", c.name}, {"op", c.op->name}}));
  }
  for (const Input& input : c.inputs) entry["inputs"].push_back(spec::input_json(input, c.dtype));
  const Values args = spec::changed_args(c);
  if (!args.empty()) entry["args"] = spec::values_json(args);
  entry["dtypes"].push_back(name_of(c.dtype));
  entry["devices"].push_back(name_of(c.device));
  entry["passes"].push_back(name_of(c.pass));
  if (c.threads != 1) entry["threads"].push_back(c.threads);
  if (c.cache != Cache::hot) entry["cache"].push_back(name_of(c.cache));
  if (c.graph) entry["graph"] = true;
  if (!c.params.empty()) entry["params"] = spec::values_json(c.params);
  if (!c.tags.empty()) entry["tags"] = c.tags;
  if (c.calls) entry["calls"] = *c.calls;
  if (c.traced) {
    entry["share"] = c.traced->share;
    entry["model"] = Json::object({{"weight_bytes", c.traced->weight_bytes},
                                   {"operator_share", c.traced->operator_share},
                                   {"operator_ns", c.traced->operator_ns},
                                   {"covered", c.traced->covered}});
  }
  if (c.tolerance) {
    entry["tolerance"] = Json::object(
        {{"abs", c.tolerance->abs}, {"rel", c.tolerance->rel}, {"ulp", c.tolerance->ulp}});
    if (const auto& domain = c.tolerance->domain) {
      entry["tolerance"]["domain"] = {spec::number_json(domain->low),
                                      spec::number_json(domain->high)};
    }
  }
  for (const BackendChoice& choice : c.backends) {
    entry["backends"].push_back(spec::backend_json(choice));
  }
  return dump(entry);
}

}  // namespace opbench::engine
