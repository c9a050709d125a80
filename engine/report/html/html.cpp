// What the page is told. Its scripts draw everything, and put text only in text nodes.
#include "engine/report/html/html.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ostream>

#include "engine/core/names.hpp"
#include "engine/core/text.hpp"
#include "engine/report/footnotes.hpp"
#include "engine/report/html/data.hpp"
#include "engine/report/html/packed.hpp"
#include "engine/report/html/past.hpp"
#include "engine/report/html/plots.hpp"
#include "engine/report/sections.hpp"
#include "engine/report/verdict.hpp"
#include "engine/result/json.hpp"

namespace opbench::engine {
namespace {

using namespace page;

/// Users' names are never keys: in a script, `__proto__` is not an ordinary one.
Json pairs_of(const Values& values) {
  return list_of(values, [](const auto& entry) {
    return pair_of(text(entry.first), text(value_text(entry.second)));
  });
}

// ---- Results ----

Json rounds_json(const std::vector<Round>& rounds) {
  Packed calls;
  Packed best;
  Packed turns_only;
  Packed sizes;
  Packed batches;
  for (const Round& round : rounds) {
    calls.add_whole(std::clamp<std::int64_t>(round.iterations, 0, std::int64_t{1} << 50));
    best.add_figure(round.best_ns);
    turns_only.add_whole(round.turns_only ? 1 : 0);
    sizes.add_whole(std::ssize(round.batches_ns));
    for (const float batch : round.batches_ns) batches.add_figure(batch);
  }
  Json json = object_with_room(7);
  json["calls"] = calls.text();
  json["best"] = best.text();
  json["turnsOnly"] = turns_only.text();
  json["sizes"] = sizes.text();
  json["batches"] = batches.text();
  json["span"] = figure(std::round((rounds.back().at_s - rounds.front().at_s) * 1e3) * 1e6);
  if (std::ranges::any_of(rounds, [](const Round& round) { return round.pairing.has_value(); })) {
    json["ratios"] = list_of(rounds, [](const Round& round) {
      return round.pairing ? figure(round.pairing->median_ratio) : Json();
    });
  }
  return json;
}

void put_timing(Json& json, const Timing& timing) {
  put(json, "time", figure(timing.time_ns));
  put(json, "interval", ends_of(timing.interval_ns));
  put(json, "mean", figure(timing.mean_ns));
  put(json, "median", figure(timing.median_ns));
  if (!timing.modes.empty()) put(json, "modes", text(modes_text(timing)));
  if (timing.consecutive_calls > 0) put(json, "consecutive", timing.consecutive_calls);
  put(json, "host", figure(timing.breakdown.host_ns));
  if (timing.breakdown.clock_mhz > 0) json["clock"] = figure(timing.breakdown.clock_mhz);
  put(json, "phases", list_of(timing.breakdown.phases, [](const Phase& phase) {
        return pair_of(text(phase.name), figure(phase.time_ns));
      }));
}

std::string check_text(const Check& check) {
  const std::string elements = counted(static_cast<std::size_t>(check.elements), "element");
  if (check.unit == "valid") return "tested for validity, over " + elements;
  if (check.unit == "derived") return "held to a derived bound, over " + elements;
  return fmt::format("the largest error is {} {} over {}; the bound is {}",
                     with_digits(check.max_error, 2), check.unit, elements,
                     with_digits(check.bound, 2));
}

Json comparison_json(const auto& comparison, std::optional<double> value,
                     std::string_view footnote) {
  Json json{{"to", text(comparison.to)}, {"verdict", name_of(comparison.verdict)}};
  put(json, "value", figure(value));
  put(json, "interval", ends_of(comparison.interval));
  put(json, "footnote", footnote);
  return json;
}

void put_comparisons(Json& json, const Result& r, const Result& first) {
  if (r.ratio) json["ratio"] = comparison_json(*r.ratio, r.ratio->value, paired_footnote(r, first));
  if (r.baseline) {
    Json& change = json["change"] =
        comparison_json(*r.baseline, r.baseline->ratio, baseline_footnote(r));
    put(change, "was", figure(r.baseline->was_ns));
    put(change, "trips", r.baseline->trips);
  }
  if (const auto calls = r.break_even_calls) {
    put(json, "breakEven", std::isfinite(*calls) ? Json(*calls) : Json("never"));
  }
}

Json result_json(const Result& r, const Context& context, const ReportOptions& options) {
  Json json = object_with_room(40);
  json["id"] = text(r.id);
  json["op"] = text(r.op);
  json["backend"] = text(r.backend);
  json["dtype"] = name_of(r.dtype);
  json["device"] = name_of(r.device);
  json["pass"] = name_of(r.pass);
  json["context"] = r.context;
  json["status"] = name_of(r.status);
  put(json, "tags", list_of(r.tags, text));
  put(json, "flags", list_of(r.flags, text));
  put(json, "params", pairs_of(r.params));
  put(json, "source", text(r.source));
  put(json, "reason", text(r.reason));
  put(json, "output", list_of(split_lines(r.output), text));
  put(json, "note", text(r.note));
  put(json, "bytes", figure(r.bytes));
  put(json, "flops", figure(r.flops));
  put(json, "limit", figure(r.fraction_of_limit));
  if (r.calls) put(json, "calls", *r.calls);
  put(json, "kernels", figure(r.kernel_time_ns));
  if (r.scratch_bytes > 0) put(json, "scratch", r.scratch_bytes.value_or(0));
  if (r.allocations > 0) put(json, "allocations", r.allocations.value_or(0));
  if (r.setup_ns > 0) put(json, "setup", figure(r.setup_ns));
  if (r.timing) put_timing(json, *r.timing);
  if (r.check && r.check->elements > 0) put(json, "check", text(check_text(*r.check)));
  if (r.check && r.check->first_bad) put(json, "mismatch", text(mismatch_text(r)));
  if (!r.rounds.empty()) put(json, "rounds", rounds_json(r.rounds));
  if (options.trends != nullptr) {
    const auto found = options.trends->series.find({home_of(r, context), r.id, r.backend});
    if (found != options.trends->series.end()) put(json, "history", trend_json(found->second));
  }
  json["rerun"] = rerun_command(r, context, options);
  return json;
}

// ---- Contexts ----

Json baseline_json(const BaselineSummary& baseline) {
  Json json;
  json["name"] = text(baseline.name);
  json["started"] = text(readable_time(baseline.started));
  json["maxSlowdown"] = figure(baseline.max_slowdown);
  json["shifts"] = list_of(baseline.shifts, [](const Shift& shift) {
    return Json{{"backend", text(shift.backend)},
                {"cases", shift.cases},
                {"median", figure(shift.median)},
                {"pace", figure(shift.pace)},
                {"removed", figure(shift.removed)}};
  });
  json["differences"] = list_of(baseline.differences, [](const Difference& difference) {
    return pair_of(text(difference.what), pair_of(text(difference.was), text(difference.now)));
  });
  return json;
}

Json context_json(const Context& context) {
  Json parts = Json::array();
  const auto add = [&](const std::string& title, const Values& values) {
    if (!values.empty()) parts.push_back(pair_of(text(title), pairs_of(values)));
  };
  add("CPU", context.cpu);
  add("GPU", context.gpu);
  add("Settings", stored_settings(context));
  for (const auto& [name, details] : context.backends) add("Back end " + name, details);
  add("Build", context.build);
  Json json;
  json["machine"] = text(context.machine);
  json["started"] = text(readable_time(context.started));
  json["opbench"] = text(context.opbench);
  json["parts"] = std::move(parts);
  if (context.baseline) json["baseline"] = baseline_json(*context.baseline);
  return json;
}

// ---- Sections that other formats have too ----

Json spans_json(const std::vector<Span>& spans) {
  constexpr std::array tones{"", "strong", "faint", "good", "warning", "bad", "code"};
  return list_of(spans, [&](const Span& span) {
    return pair_of(text(span.text), tones.at(static_cast<std::size_t>(span.tone)));
  });
}

Json block_json(const Block& block) {
  Json json;
  if (const auto* paragraph = std::get_if<Paragraph>(&block)) {
    json["spans"] = spans_json(paragraph->spans);
  } else if (const auto* table = std::get_if<Table>(&block)) {
    json["columns"] = list_of(table->columns, [](const Column& column) {
      return pair_of(text(column.title), column.align == Align::right);
    });
    json["rows"] = list_of(table->rows, spans_json);
    put(json, "footnote", table->footnote);
  } else if (const auto* verbatim = std::get_if<Verbatim>(&block)) {
    json["lines"] = list_of(verbatim->lines, text);
  }
  return json;
}

Json sections_json(const Results& results) {
  const std::vector<CaseResults> cases = by_case(results);
  std::map<std::string, Document> documents;
  add_geometric_means(documents["means"], cases);
  add_best_knobs(documents["knobs"], cases);
  constexpr std::size_t any_width = 1000;  // The page scrolls a wide table.
  add_compile_tables(documents["compile"], results, any_width);
  add_model_totals(documents["model"], results);
  add_flag_notes(documents["flags"], results);
  Json json;
  for (const auto& [name, document] : documents) json[name] = list_of(document, block_json);
  return json;
}

}  // namespace

void write_html(std::ostream& out, const Results& results, const ReportOptions& options) {
  std::set<std::string> flags;
  for (const Result& r : results.results) flags.insert(r.flags.begin(), r.flags.end());
  Json sweep = object_with_room(6);
  sweep["contexts"] = list_of(results.contexts, context_json);
  sweep["runs"] = runs_json(options.trends);
  sweep["meanings"] = meanings_json(flags);
  sweep["sections"] = sections_json(results);
  sweep["plots"] = plots_json(results);
  const PlacedFindings placed(results);
  const auto finding_json = [](const Finding* one) {
    Json json{{"kind", name_of(one->kind)}, {"message", text(one->message)}};
    put(json, "commits", text(one->commits));
    put(json, "bisect", text(one->bisect));
    return json;
  };
  sweep["otherFindings"] = list_of(placed.others(), finding_json);
  out << html_before_data << '[';
  write_data(out, sweep);
  for (const CaseResults entries : by_case(results)) {
    for (const Result& r : entries) {
      Json json = result_json(r, results.contexts.at(r.context), options);
      put_comparisons(json, r, entries[0]);
      put(json, "findings", list_of(placed.of(r), finding_json));
      write_data(out << ",\n", json);
    }
  }
  out << ']' << html_after_data;
}

}  // namespace opbench::engine
