// Options that stand for parts of a spec. Each becomes a Document named after the option, and is
// then read as a spec is.
#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>

#include "engine/core/names.hpp"
#include "engine/spec/options.hpp"

namespace opbench::engine::spec {
namespace {

void add_word(Document& document, const std::string& word) {
  document.add_scalar(document.place(0, 0), word, true);
}

void add_field(Document& document, const std::string& key, const std::string& word) {
  add_word(document, key);
  add_word(document, word);
}

void add_list(Document& document, const std::vector<std::string>& words) {
  document.open(document.place(0, 0), Node::Type::list);
  for (const std::string& word : words) add_word(document, word);
  document.close();
}

Document list_option(const std::string& option, const std::vector<std::string>& lists) {
  Document document(option);
  add_list(document, split_all(lists));
  return document;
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
void add_value(Document& document, const std::string& text) {
  const std::vector<std::string> sizes = split(lower(text), 'x');
  const auto is_whole = [](const std::string& size) { return parse_whole(size).has_value(); };
  if (text.empty()) throw_at(document.place(0, 0), "a value is missing; write AXIS=VALUE");
  if (text == "null") {
    document.add_null(document.place(0, 0));
  } else if (text.starts_with('[') && text.ends_with(']')) {
    add_list(document, text == "[]" ? std::vector<std::string>()
                                    : split(text.substr(1, text.size() - 2), ','));
  } else if (sizes.size() > 1 && std::ranges::all_of(sizes, is_whole)) {
    add_list(document, sizes);
  } else {
    add_word(document, text);
  }
}

void add_mark(Document& document, const std::string& mark) {
  if (mark == "t" || mark == "cl") {
    add_field(document, "layout", mark == "t" ? "transposed" : "channels_last");
  } else if (mark == "const") {
    add_field(document, "constant", "true");
  } else if (mark == "nograd") {
    add_field(document, "grad", "false");
  } else if (parse_dtype(mark)) {
    add_field(document, "dtype", mark);
  } else {
    throw_at(document.place(0, 0),
             fmt::format("--inputs: '.{}' is not a mark; sizes are whole numbers, and the marks "
                         "are .T, .cl, .const, .nograd and a dtype",
                         mark));
  }
}

/// `[COUNT:]SHAPE[.MARK]...`
void add_input(Document& document, const std::string& text) {
  const Place place = document.place(0, 0);
  const std::vector<std::string> marks = split(lower(text), '.');
  const std::vector<std::string> stem = split(marks[0], ':');
  const std::vector<std::string> sizes = split(stem.back(), 'x');
  const bool is_shape = std::ranges::all_of(
      sizes, [](const std::string& size) { return parse_real(size).has_value(); });
  if (stem.size() > 2 || (!is_shape && stem.back() != "scalar" && stem.back() != "none")) {
    throw_at(place, fmt::format("--inputs: cannot read '{}'; write shapes as in an id, such as "
                                "64x256,256x128 (strides and fills need a spec)",
                                text));
  }
  document.open(place, Node::Type::map);
  add_word(document, "shape");
  if (stem.back() == "none") {
    document.add_null(place);
  } else {
    add_list(document, is_shape ? sizes : std::vector<std::string>());
  }
  if (stem.size() == 2) add_field(document, "count", stem[0]);
  for (const std::string& mark : std::span(marks).subspan(1)) add_mark(document, mark);
  document.close();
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
  Document document("--tolerance");
  const Place place = document.place(0, 0);
  document.open(place, Node::Type::map);
  for (const std::string& word : split_all(lists)) {
    std::vector<std::string> parts = split(lower(word), '=');
    if (parts.size() == 1 && parts[0].ends_with("ulp")) {
      parts = {"ulp", split(parts[0].substr(0, parts[0].size() - 3), ',')[0]};
    }
    const std::vector<std::string> ends = split(parts.back(), ':');
    if (parts.size() != 2 || (parts[0] == "domain" && ends.size() != 2)) {
      throw_at(place,
               fmt::format("cannot read '{}'; write 32ulp, abs=1e-3, rel=1e-2 or domain=-100:100",
                           word));
    }
    add_word(document, parts[0]);
    parts[0] == "domain" ? add_list(document, ends) : add_word(document, parts[1]);
  }
  document.close();
  return document;
}

}  // namespace

Overrides::Overrides(const SpecContext& context) {
  if (!context.tolerance.empty())
    tolerance = read_tolerance(*tolerance_option(context.tolerance).root());
  if (!context.threads.empty()) {
    threads = read_threads(*list_option("--threads", context.threads).root(), context.usable_cpus);
  }
  if (!context.cache.empty()) cache = read_cache(*list_option("--cache", context.cache).root());
  for (const std::string& setting : context.set) {
    Document& document = documents.emplace_back("--set " + setting);
    const Place place = document.place(0, 0);
    const std::string name = split(setting, '=')[0];
    if (setting.find('=') == std::string::npos || !is_name(name)) {
      throw_at(place, "write AXIS=VALUE, as in --set M=64");
    }
    document.open(place, Node::Type::map);
    add_word(document, name);
    document.open(place, Node::Type::list);
    for (const std::string& value : split_values(setting.substr(setting.find('=') + 1))) {
      if (value.size() == 3 && value[0] == '0' && parse_whole(value) &&
          setting.find(',' + value) != std::string::npos) {
        throw_at(place, "a comma separates values here; write thousands as 1_000");
      }
      add_value(document, value);
    }
    document.close();
    const Node& map = document.close();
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
  Document document("command line");
  const auto add_words = [&](const std::string& key, const std::vector<std::string>& words) {
    if (words.empty()) return;
    add_word(document, key);
    add_list(document, words);
  };
  if (request.ops.empty()) throw_at(document.place(0, 0), "name a spec, or an op with --op");
  document.open(document.place(0, 0), Node::Type::map);
  add_words("ops", matching_ops(request.ops, ops));
  add_words("dtypes", split_all(request.dtypes));
  add_words("devices", split_all(request.devices));
  add_words("passes", split_all(request.passes));
  if (!request.inputs.empty()) {
    add_word(document, "inputs");
    document.open(document.place(0, 0), Node::Type::list);
    for (const std::string& input : split_values(request.inputs)) add_input(document, input);
    document.close();
  }
  document.close();
  return document;
}

}  // namespace opbench::engine::spec

namespace opbench::engine {

BackendChoice choice_of(const std::string& label, const SpecContext& context) {
  using namespace spec;
  const std::size_t colon = label.find(':');
  if (colon == std::string::npos) return {context.find_backend(label).name};
  Document document("--backend " + label);
  const Place place = document.place(0, 0);
  document.open(place, Node::Type::map);
  add_field(document, "name", label.substr(0, colon));
  add_word(document, "grid");
  document.open(place, Node::Type::map);
  for (const std::string& knob : split_values(label.substr(colon + 1))) {
    const std::vector<std::string> parts = split(knob, '=');
    if (parts.size() != 2 || parts[1].empty()) throw_at(place, "write a knob as in mine:tile=64");
    add_word(document, parts[0]);
    document.open(place, Node::Type::list);
    add_value(document, parts[1]);
    document.close();
  }
  document.close();
  return read_backends(document.close(), context).at(0);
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
