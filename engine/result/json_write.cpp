#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>
#include <ostream>

#include "engine/core/names.hpp"
#include "engine/machine/in_order.hpp"
#include "engine/result/json.hpp"

namespace opbench::engine {
namespace {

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

Json count(double x) {
  return x >= 0 && x < 0x1p53 && x == std::floor(x) ? Json(static_cast<std::int64_t>(x))
                                                    : figure(x);
}

Json interval_json(const std::optional<Interval>& interval) {
  return interval ? Json::array({figure(interval->low), figure(interval->high)}) : Json();
}

Json value_json(std::monostate /*none*/) { return nullptr; }
Json value_json(double x) { return std::isfinite(x) ? Json(x) : Json{{"real", figure(x)}}; }
Json value_json(const auto& plain) { return Json(plain); }

Json ratio_json(const Ratio& ratio) {
  return {{"to", ratio.to},
          {"value", figure(ratio.value)},
          {"interval", interval_json(ratio.interval)},
          {"verdict", name_of(ratio.verdict)}};
}

Json figure_or_null(std::optional<double> x) { return x ? figure(*x) : Json(); }

/// Only what is known, so that other entries stay as they were.
void add_breakdown(Json& json, const Breakdown& breakdown) {
  if (breakdown.host_ns) json["host_time_ns"] = figure(*breakdown.host_ns);
  if (breakdown.unheld) json["unheld"] = true;
  for (const Phase& phase : breakdown.phases) {
    json["phases"].push_back(Json{{"name", phase.name}, {"time_ns", figure(phase.time_ns)}});
  }
}

void add_timing(Json& json, const std::optional<Timing>& timing) {
  json["time_ns"] = timing ? figure(timing->time_ns) : Json();
  json["interval_ns"] = timing ? interval_json(timing->interval_ns) : Json();
  json["significant"] = timing && timing->significant;
  json["mean_ns"] = timing ? figure(timing->mean_ns) : Json();
  json["median_ns"] = timing ? figure(timing->median_ns) : Json();
  if (!timing) return;
  add_breakdown(json, timing->breakdown);
  if (timing->consecutive_calls > 0) json["consecutive_calls"] = timing->consecutive_calls;
  for (const Mode& mode : timing->modes) {
    json["modes"].push_back(Json{{"time_ns", figure(mode.time_ns)}, {"share", figure(mode.share)}});
  }
}

template <class Entry>
void write_entries(std::ostream& out, const char* key, const std::vector<Entry>& entries) {
  out << ",\n\"" << key << "\": [";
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

std::string name_of(Status status) {
  constexpr std::array names{"ok", "wrong", "failed", "crashed", "timeout", "skipped"};
  return names.at(static_cast<std::size_t>(status));
}

std::string name_of(Verdict verdict) {
  constexpr std::array names{"same",    "faster", "slower", "inconclusive",
                             "missing", "new",    "broken"};
  return names.at(static_cast<std::size_t>(verdict));
}

Json to_json(const Values& values) {
  Json json = object_with_room(values.size());
  for (const auto& [name, value] : values) {
    json[name] = std::visit([](const auto& held) { return value_json(held); }, value);
  }
  return json;
}

Json to_json(const Round& round) {
  Json json = object_with_room(14);
  json["iterations"] = round.iterations;
  json["elapsed_ns"] = figure(round.elapsed_ns);
  json["best_ns"] = figure(round.best_ns);
  json["median_ns"] = figure(round.median_ns);
  json["spike_share"] = figure(round.spike_share);
  json["at_s"] = figure(round.at_s);
  if (round.pace_ns > 0) json["pace_ns"] = short_figure(static_cast<float>(round.pace_ns));
  if (round.crowding > 0) json["crowding"] = short_figure(static_cast<float>(round.crowding));
  if (round.cycle_ns > 0) json["cycle_ns"] = figure(round.cycle_ns);
  if (round.twin_ratio > 0) json["twin_ratio"] = figure(round.twin_ratio);
  if (round.turns_only) json["turns_only"] = true;
  add_breakdown(json, round.breakdown);
  if (round.pairing) {
    json["pairing"] = {{"to", round.pairing->to},
                       {"median_ratio", figure(round.pairing->median_ratio)},
                       {"summed_ratio", figure(round.pairing->summed_ratio)}};
    if (round.pairing->same_worker) json["pairing"]["same_worker"] = true;
  }
  Json& batches = json["batches_ns"] = Json::array();
  for (const float batch : round.batches_ns) batches.push_back(short_figure(batch));
  return json;
}

Json to_json(const Check& check) {
  Json json{{"max_error", figure(check.max_error)},
            {"bound", figure(check.bound)},
            {"unit", check.unit},
            {"elements", check.elements},
            {"seed", check.seed}};
  if (const auto& bad = check.first_bad) {
    json["first_bad"] = {{"tensor", bad->tensor},
                         {"index", bad->index},
                         {"expected", figure(bad->expected)},
                         {"actual", figure(bad->actual)}};
    for (const auto& [name, value] : bad->inputs) json["first_bad"]["inputs"][name] = figure(value);
  }
  if (!check.pattern.empty()) json["pattern"] = check.pattern;
  if (!check.admitted_by.empty()) json["admitted_by"] = check.admitted_by;
  if (!check.dump.empty()) json["dump"] = check.dump;
  if (check.patterns > 0) json["patterns"] = check.patterns;
  if (check.repeats > 0) json["repeats"] = check.repeats;
  if (!check.caveats.empty()) json["caveats"] = check.caveats;
  if (check.range) json["range"] = interval_json(Interval{check.range->low, check.range->high});
  return json;
}

Json to_json(const Change& change) {
  return {{"to", change.to},
          {"value", figure_or_null(change.ratio)},
          {"interval", interval_json(change.interval)},
          {"verdict", name_of(change.verdict)},
          {"time_ns", figure_or_null(change.was_ns)},
          {"trips", change.trips}};
}

Json to_json(const Result& result) {
  Json json = object_with_room(40);
  json["id"] = result.id;
  json["op"] = result.op;
  json["backend"] = result.backend;
  json["dtype"] = name_of(result.dtype);
  json["device"] = name_of(result.device);
  json["pass"] = name_of(result.pass);
  json["params"] = to_json(result.params);
  json["tags"] = result.tags;
  json["calls"] = result.calls ? Json(*result.calls) : Json();
  json["context"] = result.context;
  json["case"] = result.spec_entry.empty() ? Json() : Json::parse(result.spec_entry);
  json["source"] = result.source;
  json["status"] = name_of(result.status);
  json["reason"] = text_or_null(result.reason);
  json["output"] = text_or_null(result.output);
  json["note"] = text_or_null(result.note);
  json["flags"] = result.flags;
  add_timing(json, result.timing);
  json["setup_ns"] = figure(result.setup_ns);
  if (result.scratch_bytes) json["scratch_bytes"] = *result.scratch_bytes;
  if (result.allocations) json["allocations"] = *result.allocations;
  json["bytes"] = count(result.bytes);
  json["flops"] = count(result.flops);
  json["fraction_of_limit"] = figure_or_null(result.fraction_of_limit);
  json["check"] = result.check ? to_json(*result.check) : Json();
  json["ratio"] = result.ratio ? ratio_json(*result.ratio) : Json();
  if (result.baseline) json["baseline"] = to_json(*result.baseline);
  if (result.break_even_calls) json["break_even_calls"] = count(*result.break_even_calls);
  Json& rounds = json["rounds"] = Json::array();
  for (const Round& round : result.rounds) rounds.push_back(to_json(round));
  return json;
}

Json to_json(const BaselineSummary& baseline) {
  Json shifts = Json::array();
  for (const Shift& shift : baseline.shifts) {
    shifts.push_back({{"backend", shift.backend},
                      {"cases", shift.cases},
                      {"median", figure(shift.median)},
                      {"pace", figure_or_null(shift.pace)},
                      {"removed", figure(shift.removed)}});
  }
  Json differences = Json::array();
  for (const auto& [what, was, now] : baseline.differences) {
    differences.push_back({{"what", what}, {"was", was}, {"now", now}});
  }
  return {{"name", baseline.name},
          {"started", baseline.started},
          {"max_slowdown", figure(baseline.max_slowdown)},
          {"shifts", std::move(shifts)},
          {"differences", std::move(differences)}};
}

Json to_json(const Context& context) {
  Json backends = Json::object();
  for (const auto& [name, details] : context.backends) backends[name] = to_json(details);
  Json json{{"machine", context.machine},      {"started", context.started},
            {"opbench", context.opbench},      {"cpu", to_json(context.cpu)},
            {"gpu", to_json(context.gpu)},     {"build", to_json(context.build)},
            {"backends", std::move(backends)}, {"settings", to_json(context.settings)}};
  if (context.baseline) json["baseline"] = to_json(*context.baseline);
  if (!context.timed) json["timed"] = false;
  if (context.scope) json["scope"] = *context.scope;
  return json;
}

Json to_json(const Finding& finding) {
  Json json{{"kind", finding.kind},
            {"id", text_or_null(finding.id)},
            {"backend", text_or_null(finding.backend)},
            {"message", finding.message}};
  if (!finding.machine.empty()) json["machine"] = finding.machine;
  return json;
}

std::string dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string json_string(const std::string& text) { return dump(Json(text)); }

void write_results(std::ostream& out, const Results& results) {
  out << fmt::format(R"({{"format": "{}", "version": {})", result_format, result_version);
  write_entries(out, "contexts", results.contexts);
  write_entries(out, "results", results.results);
  write_entries(out, "findings", results.findings);
  out << "}\n";
}

}  // namespace opbench::engine
