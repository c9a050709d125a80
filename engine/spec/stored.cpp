#include "engine/spec/stored.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <streambuf>

#include "engine/core/names.hpp"
#include "engine/data/tensor_file.hpp"
#include "engine/registry/foreign.hpp"
#include "engine/result/format.hpp"
#include "engine/spec/id.hpp"
#include "engine/spec/inputs.hpp"
#include "engine/spec/limits.hpp"
#include "engine/spec/spec.hpp"

namespace opbench::engine {
namespace spec {
namespace {

using Json = nlohmann::ordered_json;

/// JSON has no infinity and no NaN, but specs take them as text.
Json number_json(double number) {
  return std::isfinite(number) ? Json(number) : Json(fmt::to_string(number));
}

Json value_json(const Value& value) {
  switch (kind_of(value)) {
    case Kind::flag: return std::get<bool>(value);
    case Kind::integer: return std::get<std::int64_t>(value);
    case Kind::real: return number_json(std::get<double>(value));
    case Kind::integer_list: return std::get<Shape>(value);
    case Kind::text: return std::get<std::string>(value);
    case Kind::none: break;
  }
  return nullptr;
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

/// The text of a file, with the place of the last character taken. nlohmann-json's events carry
/// no place.
struct Source {
  std::string_view head;
  std::streambuf* rest;
  int line = 1;
  int column = 0;
  bool line_ended = false;

  int peek() const {
    if (!head.empty()) return static_cast<unsigned char>(head[0]);
    return rest == nullptr ? EOF : rest->sgetc();
  }

  void take() {
    if (line_ended) std::tie(line, column) = std::pair(line + 1, 0);
    line_ended = peek() == '\n';
    column = std::min(column, INT_MAX - 1) + 1;
    if (head.empty()) {
      rest->sbumpc();
    } else {
      head.remove_prefix(1);
    }
  }
};

struct SourceIterator {
  // NOLINTBEGIN(readability-identifier-naming): the standard's names.
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = char;
  // NOLINTEND(readability-identifier-naming)

  Source* source = nullptr;

  bool ended() const { return source == nullptr || source->peek() == EOF; }
  bool operator==(const SourceIterator& other) const { return ended() == other.ended(); }
  char operator*() const { return static_cast<char>(source->peek()); }
  SourceIterator& operator++() {
    source->take();
    return *this;
  }
};

/// Builds a Document for each `results[i].case`, and passes over the rest.
class CaseFinder : public nlohmann::json_sax<Json> {
 public:
  CaseFinder(const Source& source, const std::string& file,
             const std::function<void(const Node&)>& visit)
      : source_(&source), file_(&file), visit_(&visit) {}

  bool null() override {
    if (entry_) entry_->add_null(place());
    return true;
  }
  bool boolean(bool flag) override { return scalar(flag ? "true" : "false"); }
  bool number_integer(std::int64_t number) override { return scalar(std::to_string(number)); }
  bool number_unsigned(std::uint64_t number) override { return scalar(std::to_string(number)); }
  bool number_float(double /*number*/, const std::string& text) override { return scalar(text); }
  bool string(std::string& text) override { return scalar(text); }
  bool binary(binary_t& /*bytes*/) override { return true; }
  bool key(std::string& text) override {
    if (entry_) return scalar(text);
    keys_.back() = text;
    return true;
  }
  bool start_object(std::size_t /*size*/) override { return open(Node::Type::map); }
  bool start_array(std::size_t /*size*/) override { return open(Node::Type::list); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }
  bool parse_error(std::size_t /*byte*/, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    throw_at(place(),
             source_->peek() == EOF ? cut_short : "this result file is not valid JSON here");
  }

 private:
  Place place() const { return {file_, source_->line, std::max(source_->column, 1)}; }
  bool in_result() const { return keys_.size() == 3 && keys_[0] == "results"; }

  bool scalar(const std::string& text) {
    if (entry_) {
      entry_->add_scalar(place(), text, true);
    } else if (keys_.size() == 1 && keys_[0] == "version") {
      const std::string refusal = version_refusal(text);
      if (!refusal.empty()) throw_at(place(), refusal);
    } else if (in_result() && keys_[2] == "reason") {
      stands_in_ = text == only_in_baseline;
    }
    return true;
  }

  bool open(Node::Type type) {
    if (!entry_ && in_result() && keys_[2] == "case") entry_.emplace(*file_);
    if (entry_) {
      entry_->open(place(), type);
      return true;
    }
    if (keys_.size() == limit::nesting) {
      throw_at(place(), fmt::format("values nest deeper than the limit of {}", limit::nesting));
    }
    keys_.emplace_back();
    return true;
  }

  bool close() {
    if (entry_) {
      entry_->close();
      if (entry_->root() != nullptr) found_ = std::exchange(entry_, std::nullopt);
      return true;
    }
    if (in_result()) end_result();
    keys_.pop_back();
    return true;
  }

  /// What only the baseline had was no part of the sweep, and its op or plugin may be gone.
  void end_result() {
    const std::optional<Document> found = std::exchange(found_, std::nullopt);
    if (std::exchange(stands_in_, false)) return;
    if (!found) throw_at(place(), "the result that ends here has no `case` to run again");
    (*visit_)(*found->root());
  }

  const Source* source_;
  const std::string* file_;
  const std::function<void(const Node&)>* visit_;
  std::vector<std::string> keys_;  ///< The latest key at each open level, outside `entry_`.
  std::optional<Document> entry_;
  std::optional<Document> found_;  ///< The whole `case` of the result that is open.
  bool stands_in_ = false;
};

}  // namespace

void read_stored_cases(std::string_view head, std::streambuf* rest, const std::string& file,
                       const std::function<void(const Node& entry)>& visit) {
  Source source{head, rest};
  CaseFinder finder(source, file, visit);
  Json::sax_parse(SourceIterator{&source}, SourceIterator{}, &finder);
}

}  // namespace spec

std::string spec_entry(const Case& c) {
  using spec::Json;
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
  return entry.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace opbench::engine
