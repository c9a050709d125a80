#include <fmt/format.h>

#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>

#include "engine/core/error.hpp"
#include "engine/core/names.hpp"
#include "engine/core/text.hpp"
#include "engine/result/json.hpp"

namespace opbench::engine {
namespace {

constexpr int deepest = 64;  // The library copies and prints values recursively.
constexpr std::array all_statuses{Status::ok,      Status::wrong,   Status::failed,
                                  Status::crashed, Status::timeout, Status::skipped};
constexpr std::array paired_verdicts{Verdict::same, Verdict::faster, Verdict::slower,
                                     Verdict::inconclusive};
constexpr std::array all_verdicts{Verdict::same,         Verdict::faster,  Verdict::slower,
                                  Verdict::inconclusive, Verdict::missing, Verdict::added,
                                  Verdict::broken};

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
    throw InputError(path.empty() ? cause : path + ": " + cause);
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

  std::string text() const {
    expect(json_->is_string(), "text");
    return json_->get<std::string>();
  }

  bool as_bool() const {
    expect(json_->is_boolean(), "true or false");
    return json_->get<bool>();
  }

  double as_double() const {
    if (json_->is_number()) return json_->get<double>();
    const std::string word = json_->is_string() ? text() : "";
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

  std::string text_or_empty() const { return *this ? text() : ""; }
  double figure_or_zero() const { return *this ? as_double() : 0; }
  std::optional<double> figure_if_any() const {
    return *this ? std::optional(as_double()) : std::nullopt;
  }
  std::int64_t whole_or_zero() const { return *this ? as_int() : 0; }

  template <class Enum, std::size_t N>
  Enum one_of(const char* what, const std::array<Enum, N>& all) const {
    const std::string word = lower(text());
    std::vector<std::string> names;
    for (const Enum value : all) {
      if (names.emplace_back(name_of(value)) == word) return value;
    }
    refuse(unknown(what, word, names));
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
  if (json.is_string()) return field.text();
  if (json.is_object()) return field["real"].as_double();
  std::vector<std::int64_t> list;
  for (const Field& item : field.items()) list.push_back(item.as_int());
  return list;
}

Values values_of(const Field& field) {
  Values values;
  for (const std::string& key : field.keys()) values[key] = value_of(field[key]);
  return values;
}

std::optional<Interval> interval_of(const Field& field) {
  if (!field) return std::nullopt;
  const std::vector<Field> ends = field.items();
  field.expect(ends.size() == 2, "a list of two numbers");
  return Interval{.low = ends[0].as_double(), .high = ends[1].as_double()};
}

Breakdown breakdown_of(const Field& field) {
  Breakdown breakdown{.unheld = field["unheld"] && field["unheld"].as_bool()};
  breakdown.host_ns = field["host_time_ns"].figure_if_any();
  for (const Field& phase : field["phases"].items()) {
    breakdown.phases.push_back({phase["name"].text(), phase["time_ns"].as_double()});
  }
  return breakdown;
}

Round round_of(const Field& field) {
  Round round{.iterations = field["iterations"].as_int(),
              .elapsed_ns = field["elapsed_ns"].as_double(),
              .best_ns = field["best_ns"].figure_or_zero(),
              .median_ns = field["median_ns"].figure_or_zero(),
              .spike_share = field["spike_share"].figure_or_zero(),
              .at_s = field["at_s"].figure_or_zero(),
              .pace_ns = field["pace_ns"].figure_or_zero(),
              .crowding = field["crowding"].figure_or_zero()};
  round.turns_only = field["turns_only"] && field["turns_only"].as_bool();
  round.breakdown = breakdown_of(field);
  round.cycle_ns = field["cycle_ns"].figure_or_zero();
  round.twin_ratio = field["twin_ratio"].figure_or_zero();
  const std::vector<Field> batches = field["batches_ns"].items();
  round.batches_ns.reserve(batches.size());
  for (const Field& batch : batches)
    round.batches_ns.push_back(static_cast<float>(batch.as_double()));
  if (const Field pairing = field["pairing"]) {
    round.pairing =
        Pairing{.to = pairing["to"].text(),
                .median_ratio = pairing["median_ratio"].as_double(),
                .summed_ratio = pairing["summed_ratio"].as_double(),
                .same_worker = pairing["same_worker"] && pairing["same_worker"].as_bool()};
  }
  return round;
}

Check check_of(const Field& field) {
  Check check{.max_error = field["max_error"].as_double(),
              .bound = field["bound"].as_double(),
              .unit = field["unit"].text(),
              .elements = field["elements"].whole_or_zero()};
  const Field seed = field["seed"];
  check.seed = seed.json().is_number_unsigned() ? seed.json().get<std::uint64_t>()
                                                : static_cast<std::uint64_t>(seed.whole_or_zero());
  if (const Field bad = field["first_bad"]) {
    check.first_bad = BadElement{.tensor = bad["tensor"].text(),
                                 .index = bad["index"].as_int(),
                                 .expected = bad["expected"].as_double(),
                                 .actual = bad["actual"].as_double()};
    for (const std::string& name : bad["inputs"].keys()) {
      check.first_bad->inputs.emplace_back(name, bad["inputs"][name].as_double());
    }
  }
  check.pattern = field["pattern"].text_or_empty();
  check.admitted_by = field["admitted_by"].text_or_empty();
  check.dump = field["dump"].text_or_empty();
  check.patterns = field["patterns"].whole_or_zero();
  check.repeats = field["repeats"].whole_or_zero();
  for (const std::string& word : field["caveats"].keys()) {
    check.caveats[word] = field["caveats"][word].text();
  }
  if (const auto range = interval_of(field["range"])) check.range = {range->low, range->high};
  return check;
}

Timing timing_of(const Field& entry) {
  std::vector<Mode> modes;
  for (const Field& mode : entry["modes"].items()) {
    modes.push_back({mode["time_ns"].as_double(), mode["share"].as_double()});
  }
  return {.time_ns = entry["time_ns"].as_double(),
          .interval_ns = interval_of(entry["interval_ns"]),
          .significant = entry["significant"] && entry["significant"].as_bool(),
          .mean_ns = entry["mean_ns"].figure_or_zero(),
          .median_ns = entry["median_ns"].figure_or_zero(),
          .breakdown = breakdown_of(entry),
          .modes = std::move(modes),
          .consecutive_calls = entry["consecutive_calls"].whole_or_zero()};
}

Ratio ratio_of(const Field& field) {
  return {.to = field["to"].text(),
          .value = field["value"].as_double(),
          .interval = interval_of(field["interval"]),
          .verdict = field["verdict"].one_of("verdict", paired_verdicts)};
}

Change change_of(const Field& field) {
  return {.to = field["to"].text(),
          .verdict = field["verdict"].one_of("verdict", all_verdicts),
          .ratio = field["value"].figure_if_any(),
          .interval = interval_of(field["interval"]),
          .was_ns = field["time_ns"].figure_if_any(),
          .trips = field["trips"] && field["trips"].as_bool()};
}

BaselineSummary baseline_of(const Field& field) {
  BaselineSummary baseline{.name = field["name"].text(),
                           .started = field["started"].text_or_empty(),
                           .max_slowdown = field["max_slowdown"].as_double()};
  for (const Field& shift : field["shifts"].items()) {
    baseline.shifts.push_back({.backend = shift["backend"].text(),
                               .cases = static_cast<std::size_t>(shift["cases"].as_int()),
                               .median = shift["median"].as_double(),
                               .pace = shift["pace"].figure_if_any(),
                               .removed = shift["removed"].as_double()});
  }
  for (const Field& item : field["differences"].items()) {
    baseline.differences.push_back({item["what"].text(), item["was"].text(), item["now"].text()});
  }
  return baseline;
}

Result result_of(const Field& entry) {
  Result result;
  result.id = entry["id"].text();
  result.op = entry["op"].text();
  result.backend = entry["backend"].text();
  result.dtype = entry["dtype"].one_of("dtype", all_dtypes);
  result.device = entry["device"].one_of("device", all_devices);
  result.pass = entry["pass"].one_of("pass", all_passes);
  result.params = values_of(entry["params"]);
  for (const Field& tag : entry["tags"].items()) result.tags.push_back(tag.text());
  if (const Field calls = entry["calls"]) result.calls = calls.as_int();
  result.context = static_cast<std::size_t>(entry["context"].whole_or_zero());
  if (const Field spec = entry["case"]) {
    spec.expect(spec.json().is_object(), "an object");
    result.spec_entry = dump(spec.json());
  }
  result.source = entry["source"].text_or_empty();
  result.status = entry["status"].one_of("status", all_statuses);
  result.reason = entry["reason"].text_or_empty();
  result.output = entry["output"].text_or_empty();
  result.note = entry["note"].text_or_empty();
  for (const Field& word : entry["flags"].items()) result.flags.insert(word.text());
  if (entry["time_ns"]) result.timing = timing_of(entry);
  result.setup_ns = entry["setup_ns"].figure_or_zero();
  for (const Field& round : entry["rounds"].items()) result.rounds.push_back(round_of(round));
  if (const Field bytes = entry["scratch_bytes"]) result.scratch_bytes = bytes.as_int();
  if (const Field count = entry["allocations"]) result.allocations = count.as_int();
  result.bytes = entry["bytes"].figure_or_zero();
  result.flops = entry["flops"].figure_or_zero();
  result.fraction_of_limit = entry["fraction_of_limit"].figure_if_any();
  if (const Field check = entry["check"]) result.check = check_of(check);
  if (const Field ratio = entry["ratio"]) result.ratio = ratio_of(ratio);
  if (const Field change = entry["baseline"]) result.baseline = change_of(change);
  result.break_even_calls = entry["break_even_calls"].figure_if_any();
  return result;
}

Context context_of(const Field& field) {
  Context context;
  context.machine = field["machine"].text();
  context.started = field["started"].text_or_empty();
  context.opbench = field["opbench"].text_or_empty();
  context.cpu = values_of(field["cpu"]);
  context.gpu = values_of(field["gpu"]);
  context.build = values_of(field["build"]);
  const Field backends = field["backends"];
  for (const std::string& name : backends.keys())
    context.backends[name] = values_of(backends[name]);
  context.settings = values_of(field["settings"]);
  if (const Field baseline = field["baseline"]) context.baseline = baseline_of(baseline);
  context.timed = !field["timed"] || field["timed"].as_bool();
  if (const Field scope = field["scope"]) {
    context.scope.emplace();
    for (const std::string& option : scope.keys()) {
      for (const Field& word : scope[option].items())
        (*context.scope)[option].push_back(word.text());
    }
  }
  return context;
}

/// Converts each entry as the parser finishes it: a whole file's tree is many times its size.
class FileReader {
 public:
  Results read(std::istream& in) {
    const Json rest = Json::parse(
        in, [this](int depth, Event event, const Json& json) { return keep(depth, event, json); });
    const Field file(rest);
    if (!rest.is_object() || file["format"].json() != result_format) {
      file.refuse(fmt::format(R"(it lacks "format": "{}")", result_format));
    }
    refusal_ = version_refusal(dump(file["version"].json()));
    if (!refusal_.empty()) return {};
    if (!fault_.empty()) file.refuse(fault_);
    file["results"].expect(file["results"].json().is_array(), "a list");
    for (const Field& item : file["contexts"].items())
      results_.contexts.push_back(context_of(item));
    for (const Field& item : file["findings"].items()) {
      results_.findings.push_back({item["kind"].text(), item["id"].text_or_empty(),
                                   item["backend"].text_or_empty(), item["message"].text(),
                                   item["machine"].text_or_empty()});
    }
    for (std::size_t i = 0; i < results_.results.size(); ++i) {
      const Result& result = results_.results[i];
      if (result.context >= results_.contexts.size()) {
        file.refuse(fmt::format("results[{}].context: there is no such entry in contexts", i));
      }
      if (result.status == Status::ok && !result.timing &&
          results_.contexts[result.context].timed) {
        file.refuse(fmt::format("results[{}].time_ns: expected a number, but found nothing", i));
      }
    }
    return std::move(results_);
  }

  /// Why its version kept the file from being read, or "".
  const std::string& refusal() const { return refusal_; }

 private:
  using Event = Json::parse_event_t;

  bool keep(int depth, Event event, const Json& json) {
    if (depth > deepest) throw InputError(fmt::format("it is nested over {} deep", deepest));
    if (depth == 1 && event == Event::key) in_results_ = json == "results";
    const bool finished =
        event == Event::object_end || event == Event::array_end || event == Event::value;
    if (!in_results_ || depth != 2 || !finished) return true;
    if (fault_.empty()) add(Field(json, fmt::format("results[{}]", results_.results.size())));
    return false;
  }

  /// A fault waits for the version, which may come last and would explain it.
  void add(const Field& entry) {
    try {
      const Result& result = results_.results.emplace_back(result_of(entry));
      entry["time_ns"].expect(result.status == Status::ok || !result.timing,
                              "null, as the status is not ok");
    } catch (const InputError& error) {
      fault_ = error.what();
    }
  }

  Results results_;
  std::string refusal_;
  bool in_results_ = false;
  std::string fault_;
};

/// Shows the start of a file before the parser takes it. A pipe cannot be read twice.
class Preview : public std::streambuf {
 public:
  explicit Preview(std::streambuf& source) : source_(&source) {}

  std::string_view head() {
    sgetc();
    return {gptr(), egptr()};
  }

  /// Whether more was asked for than the file holds.
  bool ran_out() const { return ran_out_; }

 protected:
  int_type underflow() override {
    char* start = chunk_.data();
    const std::streamsize size = source_->sgetn(start, std::ssize(chunk_));
    setg(start, start, std::next(start, size));
    ran_out_ = size == 0;
    return ran_out_ ? traits_type::eof() : traits_type::to_int_type(*start);
  }

 private:
  std::streambuf* source_;
  std::string chunk_ = std::string(std::size_t{64} << 10, '\0');
  bool ran_out_ = false;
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

/// Drops the library's "[json.exception.parse_error.101] ".
std::string cause_of(const Json::exception& error) {
  const std::string what = error.what();
  return shortened(what.substr(what.find("] ") + 2), 200);
}

}  // namespace

Values read_values(const Json& json) { return values_of(Field(json)); }
Round read_round(const Json& json) { return round_of(Field(json)); }
Check read_check(const Json& json) { return check_of(Field(json)); }
Result read_result(const Json& json) { return result_of(Field(json)); }
Context read_context(const Json& json) { return context_of(Field(json)); }

Results read_results(const std::filesystem::path& file) {
  const auto advised = [](const std::string& cause) {
    return cause + ". Give a result file, in UTF-8, as `opbench run SPEC -o FILE.json` writes it";
  };
  std::filebuf source;
  Preview preview(source);
  std::string refusal;
  bool began_well = false;
  try {
    if (source.open(file, std::ios::in | std::ios::binary) == nullptr) {
      throw InputError(std::generic_category().message(errno));
    }
    began_well = is_result_file(preview.head());
    refusal = not_results(preview.head());
    if (refusal.empty()) {
      std::istream in(&preview);
      FileReader reader;
      Results results = reader.read(in);
      refusal = reader.refusal();
      if (refusal.empty()) return results;
    }
  } catch (const Json::exception& error) {
    refusal =
        began_well && preview.ran_out() ? cut_short : advised("not valid JSON: " + cause_of(error));
  } catch (const InputError& error) {
    refusal = advised(error.what());
  } catch (const std::ios::failure& error) {
    refusal = advised(error.code().message());
  }
  throw InputError(printable(file.string() + ": " + refusal));
}

}  // namespace opbench::engine
