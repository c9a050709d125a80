// A sweep against its baseline: the cases, the shift that they share, and what else differs.
#include "engine/report/changes.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <ostream>

#include "engine/compare/baseline.hpp"
#include "engine/core/text.hpp"
#include "engine/report/cells.hpp"
#include "engine/report/model.hpp"
#include "engine/report/sections.hpp"
#include "engine/report/verdict.hpp"
#include "engine/result/json.hpp"

namespace opbench::engine {
namespace {

using Entries = std::vector<const Result*>;

/// "3.2% slower"
std::string change_text(double ratio) {
  const double percent = 100 * (ratio - 1);
  if (std::abs(percent) < 0.05) return "unchanged";
  return fmt::format("{:.1f}% {}", std::abs(percent), percent > 0 ? "slower" : "faster");
}

Tone tone_of(const Change& change) {
  if (change.trips) return Tone::bad;
  if (change.verdict == Verdict::slower) return Tone::warning;
  if (change.verdict == Verdict::faster) return Tone::good;
  return change.verdict == Verdict::inconclusive ? Tone::faint : Tone::plain;
}

Table table_of(const Entries& entries, const Results& results) {
  std::set<std::string_view> backends;
  std::set<std::string_view> machines;
  for (const Result& r : results.results) {
    backends.insert(r.backend);
    machines.insert(results.contexts.at(r.context).machine);
  }
  Table table{{{"case"},
               {"back end"},
               {"machine", Align::left, 3},
               {"was", Align::right, 1},
               {"now", Align::right, 1},
               {"ratio", Align::right},
               {"interval", Align::right, 2},
               {"verdict"}}};
  for (const Result* r : entries) {
    const Change& change = r->baseline.value();
    std::vector<std::string> words{name_of(change.verdict)};
    words.insert(words.end(), r->flags.begin(), r->flags.end());
    table.rows.push_back({{r->id},
                          {backends.size() > 1 ? r->backend : ""},
                          {machines.size() > 1 ? results.contexts.at(r->context).machine : ""},
                          {change.was_ns ? time_text(*change.was_ns) : ""},
                          {r->timing ? time_text(r->timing->time_ns) : name_of(r->status)},
                          {change.ratio ? factor_text(*change.ratio) : ""},
                          {change.interval ? factors_text(*change.interval) : ""},
                          {fmt::format("{}", fmt::join(words, ", ")), tone_of(change)}});
  }
  return table;
}

Paragraph shift_note(const Shift& shift, const std::string& where, double max_slowdown) {
  constexpr std::size_t several = 3;
  const double own = shift.median / shift.removed;
  const bool is_shared = shift.cases >= several;
  Paragraph note{{{fmt::format("{}{}: ", shift.backend, where), Tone::strong},
                  {fmt::format("{} {} {}", is_shared ? "the shared shift of" : "the median of",
                               counted(shift.cases, "case"), "is " + change_text(shift.median))}},
                 Joint::next_line};
  if (!shift.pace) {
    note.spans.push_back({". Nothing tells how much of that is the machine's."});
    return note;
  }
  note.spans.push_back({fmt::format(". The machine's clock ran {}", change_text(*shift.pace))});
  note.spans.push_back(
      {fmt::format(", and the ratios leave out {:.1f}%", 100 * std::abs(shift.removed - 1))});
  if (is_shared && std::abs(own - 1) > std::max(max_slowdown / 2, 0.015)) {
    note.spans.push_back({fmt::format(": the rest, {}, is not the clock's", change_text(own)),
                          own > 1 ? Tone::warning : Tone::good});
  }
  note.spans.push_back({"."});
  return note;
}

void add_shifts(Document& document, const Results& results) {
  const std::size_t first = document.size();
  for (std::size_t i = 0; i < results.contexts.size(); ++i) {
    const std::optional<BaselineSummary>& baseline = results.contexts[i].baseline;
    if (!baseline) continue;
    const std::string where = results.contexts.size() > 1 ? fmt::format(" in sweep {}", i + 1) : "";
    for (const Shift& shift : baseline->shifts) {
      Paragraph note = shift_note(shift, where, baseline->max_slowdown);
      if (document.size() == first) note.joint = Joint::apart;
      document.emplace_back(std::move(note));
    }
  }
}

void add_differences(Document& document, const Results& results) {
  Table table{{{"what differs"}, {"was and is"}}};
  std::set<std::array<std::string, 3>> seen;
  const auto or_none = [](const std::string& text) { return text.empty() ? "none" : text; };
  for (const Context& context : results.contexts) {
    if (!context.baseline) continue;
    for (const auto& [what, was, now] : context.baseline->differences) {
      if (!seen.insert({what, was, now}).second) continue;
      table.rows.push_back({{what}, {or_none(was) + " → " + or_none(now)}});
    }
  }
  if (!table.rows.empty()) document.emplace_back(std::move(table));
}

Paragraph tally(const Entries& entries, const BaselineSummary& baseline) {
  std::map<Verdict, std::size_t> counts;
  for (const Result* r : entries) ++counts[r->baseline.value().verdict];
  std::vector<std::string> parts;
  for (const Verdict verdict :
       {Verdict::broken, Verdict::missing, Verdict::slower, Verdict::inconclusive, Verdict::same,
        Verdict::faster, Verdict::added}) {
    if (counts[verdict] > 0)
      parts.push_back(fmt::format("{} {}", counts[verdict], name_of(verdict)));
  }
  if (parts.empty()) parts.emplace_back("nothing to compare");
  return {{{fmt::format("{}. The limit is {:g}%.", fmt::join(parts, ", "),
                        100 * baseline.max_slowdown)}}};
}

void add_comparison(Document& document, const Results& results, bool in_full) {
  const auto context = std::ranges::find_if(
      results.contexts, [](const Context& c) { return c.baseline.has_value(); });
  if (context == results.contexts.end()) return;
  const BaselineSummary& baseline = context->baseline.value();
  document.emplace_back(
      Paragraph{{{"Against " + baseline.name, Tone::strong},
                 {baseline.started.empty() ? "" : ", of " + readable_time(baseline.started)}}});
  const Entries all = worst_first(results);
  Entries shown = all;
  std::erase_if(shown, [&](const Result* r) {
    const Change& change = r->baseline.value();
    const bool is_quiet =
        change.verdict == Verdict::same || change.verdict == Verdict::inconclusive;
    return !in_full && is_quiet && change.ratio.value_or(1) <= 1 + baseline.max_slowdown;
  });
  if (!shown.empty()) document.emplace_back(table_of(shown, results));
  add_shifts(document, results);
  add_differences(document, results);
  if (in_full) add_model_changes(document, results);
  document.emplace_back(tally(all, baseline));
}

}  // namespace

void add_changes(Document& document, const Results& results) {
  add_comparison(document, results, false);
}

void write_comparison_text(std::ostream& out, const Results& results,
                           const ReportOptions& options) {
  Document document;
  add_heading(document, results);
  add_failures(document, results, options.origins);
  add_comparison(document, results, true);
  document.emplace_back(Paragraph{
      {{"Two sweeps compare far more coarsely than two back ends in one paired run.", Tone::faint}},
      Joint::next_line});
  add_verdict(document, results);
  write_text(out, document, options.screen);
}

void write_comparison_json(std::ostream& out, const Results& results,
                           const ReportOptions& /*options*/) {
  out << "{\"comparisons\": [";
  const char* separator = "\n";
  for (const Result* r : worst_first(results)) {
    const Json change = to_json(r->baseline.value());
    out << std::exchange(separator, ",\n")
        << dump({{"id", r->id},
                 {"backend", r->backend},
                 {"machine", results.contexts.at(r->context).machine},
                 {"ratio", change["value"]},
                 {"interval", change["interval"]},
                 {"verdict", change["verdict"]},
                 {"trips", change["trips"]},
                 {"baseline_time_ns", change["time_ns"]},
                 {"time_ns", r->timing ? Json(r->timing->time_ns) : Json()},
                 {"flags", r->flags},
                 {"reason", text_or_null(r->reason)}});
  }
  Json baselines = Json::array();
  for (const Context& context : results.contexts) {
    if (context.baseline) baselines.push_back(to_json(*context.baseline));
  }
  out << "\n],\n\"baselines\": " << dump(baselines) << ",\n";
  write_findings(out, results.findings);
  out << "}\n";
}

}  // namespace opbench::engine
