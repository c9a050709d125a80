#include <fmt/format.h>

#include <climits>
#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/result/json.hpp"
#include "engine/result/json_keys.hpp"

namespace opbench::engine {
namespace {

std::string shortened(const std::string& text, std::size_t length) {
  return text.size() > length ? text.substr(0, length) + "..." : text;
}

/// From `from` to a value within it, as ".rounds[3].best_ns".
std::optional<std::string> path_to(const Json& from, const Json* target) {
  if (&from == target) return "";
  if (!from.is_structured()) return {};
  for (const auto& item : from.items()) {
    if (const auto rest = path_to(item.value(), target)) {
      return (from.is_array() ? "[" + item.key() + "]" : "." + item.key()) + *rest;
    }
  }
  return {};
}

/// It has the path to a value, but not yet the file's name.
struct FieldError : InputError {
  using InputError::InputError;
};

/// A value that can find the path to itself. An absent key reads as null.
class Field {
 public:
  /// `name` is the root's own, and must outlive every field within it.
  explicit Field(const Json& root, std::string_view name = "")
      : root_(&root), name_(name), json_(&root), holder_(&root) {}

  const Json& json() const { return *json_; }
  explicit operator bool() const { return !json_->is_null(); }

  [[noreturn]] void refuse(const std::string& cause) const {
    std::string path = std::string(name_) + path_to(*root_, holder_).value_or("");
    if (holder_ != json_) path.append(".").append(absent_key_);
    if (path.starts_with('.')) path.erase(0, 1);
    throw FieldError(path.empty() ? cause : path + ": " + cause);
  }

  void expect(bool holds, const char* kind) const {
    if (holds) return;
    refuse(fmt::format("expected {}, but found {}", kind,
                       *this ? shortened(dump(*json_), 40) : "nothing"));
  }

  Field operator[](std::string_view key) const {
    static const Json absent;
    expect(json_->is_object(), "an object");
    for (const auto& [name, value] : json_->get_ref<const Json::object_t&>()) {
      if (name == key) return within(value);
    }
    Field missing = *this;
    missing.json_ = &absent;
    missing.absent_key_ = key;
    return missing;
  }

  std::vector<std::string> keys() const {
    std::vector<std::string> all;
    if (!*this) return all;
    expect(json_->is_object(), "an object");
    for (const auto& item : json_->items()) all.push_back(item.key());
    return all;
  }

  std::vector<Field> items() const {
    expect(!*this || json_->is_array(), "a list");
    std::vector<Field> all;
    all.reserve(json_->size());
    for (const Json& item : *json_) all.push_back(within(item));
    return all;
  }

  std::string as_text() const {
    expect(json_->is_string(), "text");
    return json_->get<std::string>();
  }

  bool as_bool() const {
    expect(json_->is_boolean(), "true or false");
    return json_->get<bool>();
  }

  double as_double() const {
    if (json_->is_number()) return json_->get<double>();
    const std::string word = json_->is_string() ? as_text() : "";
    expect(word == "nan" || word == "inf" || word == "-inf", "a number");
    return std::stod(word);
  }

  /// Tools that rewrite JSON turn 128 into 128.0.
  std::int64_t as_int() const {
    if (json_->is_number_float()) {
      const double x = as_double();
      expect(std::fabs(x) <= 0x1p53 && x == std::floor(x), "a whole number");
    } else if (json_->is_number_unsigned()) {
      expect(json_->get<std::uint64_t>() <= INT64_MAX, "a whole number below 2^63");
    } else {
      expect(json_->is_number_integer(), "a whole number");
    }
    return json_->get<std::int64_t>();
  }

 private:
  Field within(const Json& value) const {
    Field part = *this;
    part.json_ = part.holder_ = &value;
    return part;
  }

  const Json* root_;
  std::string_view name_;
  const Json* json_;
  const Json* holder_;           ///< Itself, or the object that lacks it.
  std::string_view absent_key_;  ///< Always a literal.
};

Value value_of(const Field& field) {
  const Json& json = field.json();
  if (json.is_null()) return {};
  if (json.is_boolean()) return field.as_bool();
  if (json.is_number_integer()) return field.as_int();
  if (json.is_number()) return field.as_double();
  if (json.is_string()) return field.as_text();
  if (json.is_object()) return field["real"].as_double();
  std::vector<std::int64_t> list;
  for (const Field& item : field.items()) list.push_back(item.as_int());
  return list;
}

class KeyReader {
 public:
  explicit KeyReader(const Field& object) : object_(object) {}

  template <class T>
  static T decode(const Field& field) {
    T x{};
    if constexpr (std::same_as<T, bool>) {
      x = field.as_bool();
    } else if constexpr (std::floating_point<T>) {
      x = static_cast<T>(field.as_double());
    } else if constexpr (std::integral<T>) {
      const bool takes_all = std::unsigned_integral<T> && field.json().is_number_unsigned();
      x = takes_all ? field.json().get<T>() : static_cast<T>(field.as_int());
    } else if constexpr (std::same_as<T, std::string>) {
      x = field.as_text();
    } else if constexpr (std::same_as<T, Value>) {
      x = value_of(field);
    } else if constexpr (requires { x.has_value(); }) {
      x = decode<typename T::value_type>(field);
    } else if constexpr (requires { x.low; }) {
      const std::vector<Field> ends = field.items();
      field.expect(ends.size() == 2, "a list of two numbers");
      x = {ends[0].as_double(), ends[1].as_double()};
    } else if constexpr (requires { x.begin()->second; }) {
      using Item = T::value_type::second_type;
      for (const std::string& name : field.keys())
        x.insert(x.end(), std::pair(name, decode<Item>(field[name])));
    } else if constexpr (std::ranges::range<T>) {
      if constexpr (requires { x.capacity(); }) x.reserve(field.json().size());
      for (const Field& item : field.items())
        x.insert(x.end(), decode<typename T::value_type>(item));
    } else {
      KeyReader reader(field);
      json_keys::keys(reader, x);
    }
    return x;
  }

  template <class T>
  void required(const char* key, T& member) const {
    member = decode<T>(object_[key]);
  }
  template <class T>
  void always(const char* key, T& member, [[maybe_unused]] json_keys::Form form = {}) const {
    const Field field = object_[key];
    if constexpr (std::same_as<T, std::string>) {
      if (field && form == json_keys::Form::embedded) {
        field.expect(field.json().is_object(), "an object");
        member = dump(field.json());
        return;
      }
    }
    if (field) member = decode<T>(field);
  }
  void sparse(const char* key, auto& member, json_keys::Form /*form*/ = {}) const {
    always(key, member);
  }
  void unless_true(const char* key, bool& member) const { always(key, member); }
  void word(const char* key, auto& member, const auto& all) const {
    const std::string typed = lower(object_[key].as_text());
    std::vector<std::string> names;
    for (const auto value : all) {
      member = value;
      if (names.emplace_back(name_of(value)) == typed) return;
    }
    object_[key].refuse(unknown(key, typed, names));
  }
  void timing(std::optional<Timing>& timing) const {
    if (object_["time_ns"]) json_keys::keys(*this, timing.emplace());
  }

  /// The reverse of `stored_settings`.
  void settings(Context& context) const {
    if (!object_["settings"]) return;
    const KeyReader marks(object_["settings"]);
    marks.always("max_slowdown", context.paired_limit);
    marks.always("narrowed", context.narrowed);
    if (marks.object_["shard"]) marks.shard(context.shard.emplace());
    const Values typed = stored_settings(context);
    always("settings", context.settings);
    for (const auto& [key, value] : typed) context.settings.erase(key);
  }

 private:
  void shard(ShardRecord& shard) const {
    shard.count = 0;
    std::istringstream part(object_["shard"].as_text());
    (part >> shard.index).ignore() >> shard.count;
    object_["shard"].expect(shard.index >= 1 && shard.index <= shard.count,
                            "I/N, with I from 1 to N");
    required("shard_sweep", shard.sweep);
    required("shard_entries", shard.entries);
    names("shard_backends", shard.required.backends);
    names("shard_devices", shard.required.devices);
    always("shard_max_slowdown", shard.required.max_slowdown);
    always("shards_missing", shard.missing);
  }

  void names(const char* key, std::vector<std::string>& all) const {
    std::istringstream list(object_[key] ? object_[key].as_text() : "");
    for (std::string name; std::getline(list, name, ',');) all.push_back(name);
  }

  Field object_;
};

bool marks_baseline_only(const Field& entry) {
  const Field change = entry["baseline"];
  if (change && change["baseline_only"]) return change["baseline_only"].as_bool();
  return entry["reason"].json() == only_in_baseline;
}

Result result_of(const Field& entry) {
  auto result = KeyReader::decode<Result>(entry);
  if (result.baseline) result.baseline->baseline_only = marks_baseline_only(entry);
  return result;
}

/// A file's text. It shows its start before the parser takes it, since a pipe cannot be read twice,
/// and it knows where the parser is, which the library's events don't say.
class FileText : public std::streambuf {
 public:
  FileText(std::string head, std::streambuf* rest) : chunk_(std::move(head)), rest_(rest) {
    offer_chunk();
  }

  std::string_view head() {
    sgetc();
    return chunk_;
  }

  /// Whether more was asked for than the file holds.
  bool ran_out() const { return chunk_.empty(); }

  /// Of the last character taken.
  Position position() {
    const auto taken = static_cast<std::size_t>(gptr() - eback());
    if (taken > counted_) count_up_to(taken - 1);
    return position_;
  }

 protected:
  int_type underflow() override {
    count_up_to(chunk_.size());
    chunk_.resize(std::size_t{64} << 10);
    chunk_.resize(rest_ == nullptr ? 0 : rest_->sgetn(chunk_.data(), std::ssize(chunk_)));
    offer_chunk();
    return ran_out() ? traits_type::eof() : traits_type::to_int_type(chunk_[0]);
  }

 private:
  void offer_chunk() {
    setg(chunk_.data(), chunk_.data(), std::to_address(chunk_.end()));
    counted_ = 0;
  }

  void count_up_to(std::size_t end) {
    std::string_view text = std::string_view(chunk_).substr(counted_, end - counted_);
    for (std::size_t at = text.find('\n'); at != text.npos; at = text.find('\n')) {
      position_ = {position_.line + 1, 1};
      text.remove_prefix(at + 1);
    }
    position_.column =
        static_cast<int>(std::min<std::size_t>(position_.column + text.size(), INT_MAX));
    counted_ = end;
  }

  std::string chunk_;
  std::streambuf* rest_;
  std::size_t counted_ = 0;
  Position position_;  ///< Of `chunk_[counted_]`.
};

std::string not_results(std::string_view head) {
  if (std::string refusal = foreign_refusal(head); !refusal.empty()) return refusal;
  if (head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff")) {
    return "this file is in UTF-16; save it as UTF-8";
  }
  const auto has = [&](std::string_view part) { return head.find(part) != std::string_view::npos; };
  if (!is_result_file(head) &&
      (has("benchmarks:") || (has(R"("benchmarks")") && has(R"("ops")")))) {
    return "this is a spec; `opbench run SPEC -o FILE.json` makes a result file of it";
  }
  return "";
}

[[noreturn]] void refuse_file(const std::string& place, const std::string& cause) {
  throw InputError(printable(place + ": " + cause));
}

[[noreturn]] void refuse_with_advice(const std::string& file, const std::string& cause) {
  refuse_file(
      file, cause + ". Give a result file, in UTF-8, as `opbench run SPEC -o FILE.json` writes it");
}

/// Hands over each entry as the parser finishes it: a whole file's tree is many times its size.
class FileReader {
 public:
  enum class Keep : std::uint8_t { all, cases };
  using Take = std::function<void(const Field&)>;

  FileReader(std::string name, std::string head, std::streambuf* rest, Keep keep)
      : name_(std::move(name)), text_(std::move(head), rest), keep_(keep) {}

  /// `take_rest` comes last, and gets the file without its entries.
  void read(Take take_entry, const Take& take_rest) {
    take_entry_ = std::move(take_entry);
    bool began_well = false;
    try {
      if (const std::string cause = not_results(text_.head()); !cause.empty())
        refuse_file(name_, cause);
      began_well = is_result_file(text_.head());
      std::istream in(&text_);
      const Json rest = Json::parse(in, std::bind_front(&FileReader::keeps, this));
      const Field file(rest);
      require_our_format(file);
      if (fault_) std::rethrow_exception(fault_);
      file["results"].expect(file["results"].json().is_array(), "a list");
      take_rest(file);
    } catch (const Json::exception& error) {
      if (began_well && text_.ran_out()) {
        refuse_here("this result file is cut short; copy it again, or rerun its sweep");
      }
      const std::string what = error.what();  // It starts "[json.exception.parse_error.101] ".
      refuse_with_advice(name_,
                         "not valid JSON: " + shortened(what.substr(what.find("] ") + 2), 200));
    } catch (const FieldError& error) {
      refuse_with_advice(name_, error.what());
    } catch (const std::ios::failure& error) {
      refuse_with_advice(name_, error.code().message());
    }
  }

  /// With `Keep::cases`, those of the entry that is being taken.
  std::span<const Position> case_tokens() const { return case_tokens_; }

  [[noreturn]] void refuse_here(const std::string& cause) {
    const auto [line, column] = text_.position();
    refuse_file(fmt::format("{}:{}:{}", name_, line, column), cause);
  }

 private:
  using Event = Json::parse_event_t;
  enum class Member : std::uint8_t { kept, located, skipped };

  void require_our_format(const Field& file) const {
    if (!file.json().is_object() || file["format"].json() != result_format) {
      file.refuse(fmt::format(R"(it lacks "format": "{}")", result_format));
    }
    const std::int64_t version = file["version"].as_int();
    file["version"].expect(version >= 1, "a whole number from 1");
    if (version <= result_version) return;
    refuse_file(name_, fmt::format("this result file has version {}, and this opbench reads up to "
                                   "version {}. Update opbench",
                                   version, result_version));
  }

  bool keeps(int depth, Event event, const Json& json) {
    constexpr int deepest = 64;  // The library copies and prints values recursively.
    if (depth > deepest) throw FieldError(fmt::format("it is nested over {} deep", deepest));
    if (depth == 1 && event == Event::key) in_results_ = json == "results";
    if (!in_results_ || depth < 2) return true;
    if (depth > 2) return keep_ == Keep::all || keeps_for_case(depth == 3, event, json);
    if (event == Event::key || event == Event::object_start || event == Event::array_start)
      return true;
    try {
      if (!fault_) take_entry_(Field(json, fmt::format("results[{}]", entries_++)));
    } catch (const InputError&) {
      fault_ = std::current_exception();
    }
    case_tokens_.clear();
    return false;
  }

  bool keeps_for_case(bool in_entry_itself, Event event, const Json& json) {
    if (in_entry_itself && event == Event::key) {
      const auto& key = json.get_ref<const std::string&>();
      member_ = key == "reason" || key == "baseline" ? Member::kept : Member::skipped;
      if (key == "case") member_ = Member::located;
    } else if (member_ == Member::located && event != Event::object_end &&
               event != Event::array_end) {
      case_tokens_.push_back(text_.position());
    }
    return member_ != Member::skipped;
  }

  std::string name_;
  FileText text_;
  Keep keep_;
  Take take_entry_;
  bool in_results_ = false;
  std::size_t entries_ = 0;
  Member member_ = Member::kept;
  std::vector<Position> case_tokens_;
  /// It waits for the version, which may come last and would explain it.
  std::exception_ptr fault_;
};

/// Adds what follows the entries, and checks them against it.
void complete(Results& results, const Field& file) {
  KeyReader(file).always("contexts", results.contexts);
  for (const Field& item : file["findings"].items()) {
    // Commands work most findings out again, so one of a later release's kinds can be left out.
    const auto kind = parse_finding_kind(item["kind"].as_text());
    if (!kind) continue;
    Finding& finding = results.findings.emplace_back(Finding{.kind = *kind});
    const KeyReader reader(item);
    json_keys::keys(reader, finding);
  }
  for (std::size_t i = 0; i < results.results.size(); ++i) {
    const Result& result = results.results[i];
    if (result.context >= results.contexts.size()) {
      file.refuse(fmt::format("results[{}].context: there is no such entry in contexts", i));
    }
    if (timed_status(result) == Status::ok && !result.timing &&
        results.contexts[result.context].timed) {
      file.refuse(fmt::format("results[{}].time_ns: expected a number, but found nothing", i));
    }
  }
}

}  // namespace

Result read_result(const Json& json) { return result_of(Field(json)); }
Context read_context(const Json& json) { return KeyReader::decode<Context>(Field(json)); }

Results read_results(const std::filesystem::path& file) {
  std::filebuf text;
  if (text.open(file, std::ios::in | std::ios::binary) == nullptr) {
    refuse_with_advice(file.string(), std::generic_category().message(errno));
  }
  Results results;
  const auto take_entry = [&](const Field& entry) {
    const Result& result = results.results.emplace_back(result_of(entry));
    entry["time_ns"].expect(result.status == Status::ok || !result.timing,
                            "null, as the status is not ok");
  };
  FileReader(file.string(), "", &text, FileReader::Keep::all)
      .read(take_entry, [&](const Field& rest) { complete(results, rest); });
  return results;
}

Results read_timed(const std::filesystem::path& file) {
  Results results = read_results(file);
  if (std::ranges::all_of(results.contexts, &Context::timed)) return results;
  refuse_file(
      file.string(),
      "this is from `opbench check`, and holds no times; give a result file of `opbench run`");
}

void read_cases(const std::string& file, std::string head, std::streambuf* rest,
                const CaseVisitor& visit) {
  FileReader reader(file, std::move(head), rest, FileReader::Keep::cases);
  const auto take_entry = [&](const Field& entry) {
    if (marks_baseline_only(entry)) return;  // Its op or plugin may be gone.
    const Json& stored = entry["case"].json();
    if (!stored.is_structured())
      reader.refuse_here("the result that ends here has no `case` to run again");
    visit(stored, reader.case_tokens());
  };
  reader.read(take_entry, [](const Field&) {});
}

}  // namespace opbench::engine
