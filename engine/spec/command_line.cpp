// Options that stand for parts of a spec. Each becomes a Document named after the option, and is
// then read as a spec is.
#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "engine/core/names.hpp"
#include "engine/spec/options.hpp"
#include "engine/spec/stored.hpp"

namespace opbench::engine::spec {
namespace {

/// Unlike `[]`, it keeps a repeated key, for the Document to refuse.
void add_field(Json& map, const std::string& key, Json value) {
  map.get_ref<Json::object_t&>().emplace_back(key, std::move(value));
}

/// Splits at the commas that are outside brackets, so that `[0, 1]` and `min(x, y)` stay whole.
std::vector<std::string> split_values(std::string text) {
  int depth = 0;
  for (char& c : text) {
    if (c == '(' || c == '[') ++depth;
    if (c == ')' || c == ']') --depth;
    if (c == ',' && depth == 0) c = '\0';
  }
  return split(text, '\0');
}

/// A list may be written as in a spec, `[8, 8]`, or as in an id, `8x8`.
Json typed_value(const std::string& text, const Place& option) {
  const std::vector<std::string> sizes = split(lower(text), 'x');
  const auto is_whole = [](const std::string& size) { return parse_whole(size).has_value(); };
  if (text.empty()) throw_at(option, "a value is missing; write AXIS=VALUE");
  if (text == "null") return nullptr;
  if (text == "[]") return Json::array();
  if (text.starts_with('[') && text.ends_with(']'))
    return split(text.substr(1, text.size() - 2), ',');
  return sizes.size() > 1 && std::ranges::all_of(sizes, is_whole) ? Json(sizes) : Json(text);
}

std::pair<std::string, std::string> field_for(const std::string& mark, const Place& option) {
  if (mark == "t") return {"layout", "transposed"};
  if (mark == "cl") return {"layout", "channels_last"};
  if (mark == "const") return {"constant", "true"};
  if (mark == "nograd") return {"grad", "false"};
  if (parse_dtype(mark)) return {"dtype", mark};
  throw_at(option,
           fmt::format("--inputs: '.{}' is not a mark; sizes are whole numbers, and the marks "
                       "are .T, .cl, .const, .nograd and a dtype",
                       mark));
}

/// `[COUNT:]SHAPE[.MARK]...`
Json typed_input(const std::string& text, const Place& option) {
  const std::vector<std::string> marks = split(lower(text), '.');
  const std::vector<std::string> stem = split(marks[0], ':');
  const std::vector<std::string> sizes = split(stem.back(), 'x');
  const bool is_shape = std::ranges::all_of(
      sizes, [](const std::string& size) { return parse_real(size).has_value(); });
  if (stem.size() > 2 || (!is_shape && stem.back() != "scalar" && stem.back() != "none")) {
    throw_at(option, fmt::format("--inputs: cannot read '{}'; write shapes as in an id, such as "
                                 "64x256,256x128 (strides and fills need a spec)",
                                 text));
  }
  Json input;
  input["shape"] = is_shape ? Json(sizes) : stem.back() == "none" ? Json() : Json::array();
  if (stem.size() == 2) input["count"] = stem[0];
  for (const std::string& mark : std::span(marks).subspan(1)) {
    const auto [key, value] = field_for(mark, option);
    add_field(input, key, value);
  }
  return input;
}

/// A pattern that matches nothing is kept, to be refused as an unknown op.
std::vector<std::string> matching_ops(const std::vector<std::string>& patterns, const Ops& ops) {
  std::vector<std::string> names;
  for (const std::string& pattern : split_all(patterns)) {
    const std::size_t before = names.size();
    for (const auto& [name, op] : ops) {
      if (fnmatch(lower(pattern).c_str(), name.c_str(), 0) == 0) names.push_back(name);
    }
    if (names.size() == before) names.push_back(pattern);
  }
  return names;
}

/// `32ulp`, `abs=1e-3`, `rel=1e-2` or `domain=-100:100`.
Document tolerance_option(const std::vector<std::string>& lists) {
  const std::string option = "--tolerance";
  Json map = Json::object();
  for (const std::string& word : split_all(lists)) {
    std::vector<std::string> parts = split(lower(word), '=');
    if (parts.size() == 1 && parts[0].ends_with("ulp")) {
      parts = {"ulp", split(parts[0].substr(0, parts[0].size() - 3), ',')[0]};
    }
    const std::vector<std::string> ends = split(parts.back(), ':');
    if (parts.size() != 2 || (parts[0] == "domain" && ends.size() != 2)) {
      throw_at({&option},
               fmt::format("cannot read '{}'; write 32ulp, abs=1e-3, rel=1e-2 or domain=-100:100",
                           word));
    }
    add_field(map, parts[0], parts[0] == "domain" ? Json(ends) : Json(parts[1]));
  }
  return document_of(option, map);
}

}  // namespace

Overrides::Overrides(const SpecContext& context) {
  if (!context.tolerance.empty())
    tolerance = read_tolerance(*tolerance_option(context.tolerance).root());
  if (!context.threads.empty()) {
    threads = read_threads(*document_of("--threads", split_all(context.threads)).root(),
                           context.usable_cpus);
  }
  if (!context.cache.empty())
    cache = read_cache(*document_of("--cache", split_all(context.cache)).root());
  for (const std::string& setting : context.set) {
    const std::string option = "--set " + setting;
    const Place place{&option};
    const std::string name = split(setting, '=')[0];
    if (setting.find('=') == std::string::npos || !is_name(name)) {
      throw_at(place, "write AXIS=VALUE, as in --set M=64");
    }
    Json grid;
    for (const std::string& value : split_values(setting.substr(setting.find('=') + 1))) {
      if (value.size() == 3 && value[0] == '0' && parse_whole(value) &&
          setting.find(',' + value) != std::string::npos) {
        throw_at(place, "a comma separates values here; write thousands as 1_000");
      }
      grid[name].push_back(typed_value(value, place));
    }
    const Node& map = *documents.emplace_back(document_of(option, grid)).root();
    Axis axis = read_axis(*map.children[0], *map.children[1]);
    const auto earlier = std::ranges::find(axes, name, &Axis::name);
    if (earlier == axes.end()) {
      axes.push_back(std::move(axis));
    } else {
      earlier->listed.insert(earlier->listed.end(), axis.listed.begin(), axis.listed.end());
      earlier->size = earlier->listed.size();
    }
  }
}

const Axis* Overrides::find(std::string_view name) const {
  const auto found = std::ranges::find(axes, name, &Axis::name);
  return found == axes.end() ? nullptr : &*found;
}

Document ad_hoc_entry(const AdHoc& request, const Ops& ops) {
  const std::string origin = "command line";
  if (request.ops.empty()) throw_at({&origin}, "name a spec, or an op with --op");
  Json entry;
  entry["ops"] = matching_ops(request.ops, ops);
  if (!request.dtypes.empty()) entry["dtypes"] = split_all(request.dtypes);
  if (!request.devices.empty()) entry["devices"] = split_all(request.devices);
  if (!request.passes.empty()) entry["passes"] = split_all(request.passes);
  if (!request.inputs.empty()) {
    for (const std::string& input : split_values(request.inputs))
      entry["inputs"].push_back(typed_input(input, {&origin}));
  }
  return document_of(origin, entry);
}

}  // namespace opbench::engine::spec

namespace opbench::engine {

BackendChoice choice_of(const std::string& label, const SpecContext& context) {
  using namespace spec;
  const std::size_t colon = label.find(':');
  if (colon == std::string::npos) return {context.find_backend(label).name};
  const std::string option = "--backend " + label;
  Json backend{{"name", label.substr(0, colon)}, {"grid", Json::object()}};
  for (const std::string& knob : split_values(label.substr(colon + 1))) {
    const std::vector<std::string> parts = split(knob, '=');
    if (parts.size() != 2 || parts[1].empty())
      throw_at({&option}, "write a knob as in mine:tile=64");
    Json values = Json::array();
    values.push_back(typed_value(parts[1], {&option}));
    add_field(backend["grid"], parts[0], std::move(values));
  }
  return read_backends(*document_of(option, backend).root(), context).at(0);
}

std::string tolerance_argument(const Tolerance& tolerance) {
  std::vector<std::string> parts;
  if (tolerance.ulp > 0) parts.push_back(fmt::format("{}ulp", tolerance.ulp));
  if (tolerance.abs > 0) parts.push_back(fmt::format("abs={:g}", tolerance.abs));
  if (tolerance.rel > 0) parts.push_back(fmt::format("rel={:g}", tolerance.rel));
  if (const auto& domain = tolerance.domain) {
    parts.push_back(fmt::format("domain={}:{}", domain->low, domain->high));
  }
  return fmt::format("{}", fmt::join(parts, ","));
}

}  // namespace opbench::engine
