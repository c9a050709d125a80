#include <fmt/ranges.h>

#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>
#include <ostream>

#include "engine/machine/in_order.hpp"
#include "engine/result/json.hpp"
#include "engine/result/json_keys.hpp"

namespace opbench::engine {
namespace {

using json_keys::Form;

Json figure(double x) {
  if (std::isnan(x)) return "nan";
  if (std::isinf(x)) return x > 0 ? "inf" : "-inf";
  return x;
}

/// Widened plainly, 0.1F would be written as 0.10000000149011612.
Json short_figure(float x) {
  const std::string digits = fmt::format("{}", x);
  double wide = x;
  std::from_chars(std::to_address(digits.begin()), std::to_address(digits.end()), wide);
  return figure(static_cast<float>(wide) == x ? wide : x);
}

Json value_json(std::monostate /*none*/) { return nullptr; }
Json value_json(double x) { return std::isfinite(x) ? Json(x) : Json{{"real", figure(x)}}; }
Json value_json(const auto& plain) { return Json(plain); }

class KeyWriter {
 public:
  template <class T>
  static Json encode(const T& x, [[maybe_unused]] Form form = Form::plain) {
    if constexpr (std::floating_point<T>) {
      if (std::same_as<T, float> || form == Form::brief) return short_figure(static_cast<float>(x));
      const bool whole = form == Form::count && x >= 0 && x < 0x1p53 && x == std::floor(x);
      return whole ? Json(static_cast<std::int64_t>(x)) : figure(x);
    } else if constexpr (std::integral<T>) {
      return x;
    } else if constexpr (std::same_as<T, std::string>) {
      if (form != Form::plain && x.empty()) return nullptr;
      return form == Form::embedded ? Json::parse(x) : Json(x);
    } else if constexpr (std::same_as<T, Value>) {
      return std::visit([](const auto& held) { return value_json(held); }, x);
    } else if constexpr (requires { x.has_value(); }) {
      return x ? encode(*x, form) : Json();
    } else if constexpr (requires { x.low; }) {
      return Json::array({figure(x.low), figure(x.high)});
    } else if constexpr (requires { x.begin()->second; }) {
      Json object = object_with_room(x.size());
      for (const auto& [name, item] : x) object[name] = encode(item);
      return object;
    } else if constexpr (std::ranges::range<T>) {
      Json list = Json::array();
      for (const auto& item : x) list.push_back(encode(item));
      return list;
    } else {
      KeyWriter writer(std::same_as<T, Result> ? 40 : 14);
      if constexpr (std::same_as<T, Finding>) writer.always("kind", name_of(x.kind));
      json_keys::keys(writer, x);
      return std::move(writer.object_);
    }
  }

  void required(const char* key, const auto& member) { always(key, member); }
  void always(const char* key, const auto& member, Form form = Form::plain) {
    object_[key] = encode(member, form);
  }
  void sparse(const char* key, const auto& member, Form form = Form::plain) {
    if constexpr (requires { member.empty(); }) {
      if (!member.empty()) always(key, member, form);
    } else if (static_cast<bool>(member)) {
      always(key, member, form);
    }
  }
  void unless_true(const char* key, bool member) {
    if (!member) always(key, member);
  }
  void word(const char* key, auto member, const auto& /*all*/) { object_[key] = name_of(member); }
  void settings(const Context& context) { always("settings", stored_settings(context)); }
  void timing(const std::optional<Timing>& timing) {
    const Timing none;
    json_keys::keys(*this, timing ? *timing : none);
    if (timing) return;
    for (const char* key : {"time_ns", "mean_ns", "median_ns"}) object_[key] = nullptr;
  }

 private:
  explicit KeyWriter(std::size_t room) : object_(object_with_room(room)) {}

  Json object_;
};

template <class Entry>
void write_entries(std::ostream& out, const char* key, std::span<const Entry> entries) {
  out << '"' << key << "\": [";
  constexpr std::size_t block = 1024;
  const auto text_of_block = [&](std::size_t index) {
    std::string text;
    for (std::size_t i = index * block; i < std::min((index + 1) * block, entries.size()); ++i) {
      text.append(i == 0 ? "\n" : ",\n").append(dump(to_json(entries[i])));
    }
    return text;
  };
  make_in_order((entries.size() + block - 1) / block, text_of_block,
                [&](std::size_t, const std::string& text) { out << text; });
  out << "\n]";
}

}  // namespace

Json object_with_room(std::size_t keys) {
  Json json = Json::object();
  json.get_ref<Json::object_t&>().reserve(keys);
  return json;
}

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Values stored_settings(const Context& context) {
  Values settings = context.settings;
  if (context.paired_limit) settings["max_slowdown"] = *context.paired_limit;
  if (context.narrowed) settings["narrowed"] = true;
  if (!context.shard) return settings;
  const auto& [index, shards, sweep, entries, required, missing] = *context.shard;
  settings["shard"] = fmt::format("{}/{}", index, shards);
  settings["shard_sweep"] = sweep;
  settings["shard_entries"] = entries;
  settings["shard_backends"] = fmt::format("{}", fmt::join(required.backends, ","));
  settings["shard_devices"] = fmt::format("{}", fmt::join(required.devices, ","));
  settings["shard_max_slowdown"] = required.max_slowdown ? Value(*required.max_slowdown) : Value();
  if (!missing.empty()) settings["shards_missing"] = missing;
  return settings;
}

Json to_json(const Value& value) { return KeyWriter::encode(value); }
Json to_json(const Values& values) { return KeyWriter::encode(values); }
Json to_json(const Change& change) { return KeyWriter::encode(change); }
Json to_json(const Result& result) { return KeyWriter::encode(result); }
Json to_json(const BaselineSummary& baseline) { return KeyWriter::encode(baseline); }
Json to_json(const Context& context) { return KeyWriter::encode(context); }
Json to_json(const Finding& finding) { return KeyWriter::encode(finding); }

std::string dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string json_string(const std::string& text) { return dump(Json(text)); }

void write_findings(std::ostream& out, std::span<const Finding> findings) {
  write_entries(out, "findings", findings);
}

void write_results(std::ostream& out, const Results& results) {
  out << fmt::format(R"({{"format": "{}", "version": {})", result_format, result_version);
  write_entries<Context>(out << ",\n", "contexts", results.contexts);
  write_entries<Result>(out << ",\n", "results", results.results);
  write_findings(out << ",\n", results.findings);
  out << "}\n";
}

}  // namespace opbench::engine
