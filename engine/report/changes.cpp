// A sweep against its baseline: the cases, the shift that they share, and what else differs.
#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <ostream>

#include "engine/compare/baseline.hpp"
#include "engine/core/text.hpp"
#include "engine/report/cells.hpp"
#include "engine/report/exports.hpp"
#include "engine/report/footnotes.hpp"
#include "engine/report/sections.hpp"
#include "engine/report/verdict.hpp"
#include "engine/result/json.hpp"

namespace opbench::engine {
namespace {

using Entries = std::vector<const Result*>;

std::string shift_text(double ratio) {
  return std::abs(ratio - 1) < 0.0005 ? "unchanged" : change_text(ratio);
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
    std::vector<std::string> words{name_of(change.verdict) + table.cite(baseline_footnote(*r))};
    words.insert(words.end(), r->flags.begin(), r->flags.end());
    table.rows.push_back({{r->id},
                          {backends.size() > 1 ? r->backend : ""},
                          {machines.size() > 1 ? results.contexts.at(r->context).machine : ""},
                          {change.was_ns ? time_text(*change.was_ns) : ""},
                          {r->timing ? time_text(r->timing->time_ns) : name_of(r->status)},
                          {change.ratio ? factor_text(*change.ratio) : ""},
                          {change.interval ? factors_text(*change.interval) : ""},
                          {joined(words), tone_of(change)}});
  }
  return table;
}

Paragraph shift_note(const Shift& shift, const std::string& where, double max_slowdown) {
  constexpr std::size_t several = 3;
  const double own = shift.median / shift.removed;
  const bool is_shared = shift.cases >= several;
  Paragraph note{{{fmt::format("{}{}: ", shift.backend, where), Tone::strong},
                  {fmt::format("{} {} {}", is_shared ? "the shared shift of" : "the median of",
                               counted(shift.cases, "case"), "is " + shift_text(shift.median))}}};
  if (!shift.pace) {
    note.spans.push_back({". Nothing tells how much of that is the machine's."});
    return note;
  }
  note.spans.push_back({fmt::format(". The machine's clock ran {}", shift_text(*shift.pace))});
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
  std::vector<Paragraph> notes;
  for (std::size_t i = 0; i < results.contexts.size(); ++i) {
    const std::optional<BaselineSummary>& baseline = results.contexts[i].baseline;
    if (!baseline) continue;
    const std::string where = results.contexts.size() > 1 ? fmt::format(" in sweep {}", i + 1) : "";
    for (const Shift& shift : baseline->shifts) {
      notes.push_back(shift_note(shift, where, baseline->max_slowdown));
    }
  }
  add_lines(document, std::move(notes));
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
  add_table(document, std::move(table));
}

Paragraph tally(const Entries& entries, const BaselineSummary& baseline) {
  const auto verdict_in = [](const Result* r) { return r->baseline.value().verdict; };
  Counts counts;
  for (const Verdict verdict :
       {Verdict::broken, Verdict::missing, Verdict::slower, Verdict::inconclusive, Verdict::same,
        Verdict::faster, Verdict::added}) {
    counts.emplace_back(name_of(verdict), std::ranges::count(entries, verdict, verdict_in));
  }
  std::optional<double> paired_limit;
  std::size_t paired = 0;
  std::size_t by_times = 0;
  for (const Result* r : entries) {
    const Change& change = r->baseline.value();
    if (change.paired_limit) paired_limit = change.paired_limit;
    if (change.ratio) ++(change.paired_limit ? paired : by_times);
  }
  std::string limit = fmt::format("The limit is {:g}%.", 100 * baseline.max_slowdown);
  if (paired_limit && by_times == 0) {
    limit = fmt::format("Both builds ran in turns, and the limit is {:g}%.", 100 * *paired_limit);
  } else if (paired_limit) {
    limit = fmt::format(
        "The limit is {:g}% for the {} that ran in turns with the older build, and {:g}% for the "
        "{} compared by time.",
        100 * *paired_limit, paired, 100 * baseline.max_slowdown, by_times);
  }
  return {{{(entries.empty() ? "nothing to compare" : counts_text(counts)) + ". " + limit}}};
}

/// Why entries have no ratio to their older builds.
void add_unpaired(Document& document, const Entries& entries) {
  constexpr std::size_t most = 5;
  std::map<std::pair<std::string, std::string>, Entries> by_reason;
  for (const Result* r : entries) {
    const std::optional<Predecessor>& older = r->predecessor;
    if (!r->timing || !older || older->ratio || older->reason.empty()) continue;
    by_reason[{r->backend,
               older->status == Status::skipped ? older->reason : name_of(older->status)}]
        .push_back(r);
  }
  std::vector<Paragraph> lines;
  for (const auto& [key, own] : by_reason) {
    if (lines.size() == most) break;
    const Predecessor& older = own[0]->predecessor.value();
    lines.push_back(
        {{{fmt::format("The older build of {} has no time for {}{} ({}): {}", key.first, own[0]->id,
                       own.size() > 1 ? fmt::format(" and {} more", own.size() - 1) : "",
                       name_of(older.status), older.reason),
           Tone::warning}}});
  }
  add_lines(document, std::move(lines));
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
    return !in_full && is_quiet &&
           change.ratio.value_or(1) <= 1 + change.paired_limit.value_or(baseline.max_slowdown) &&
           !change.trips;
  });
  add_table(document, table_of(shown, results));
  add_unpaired(document, all);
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
  add_failures(document, results, options);
  add_comparison(document, results, true);
  if (std::ranges::none_of(results.results,
                           [](auto& r) { return r.baseline && r.baseline->paired_limit; }))
    document.emplace_back(
        Paragraph{{{"Two sweeps compare far more coarsely than two back ends in one paired sweep.",
                    Tone::faint}},
                  Joint::next_line});
  add_verdict(document, results);
  write_text(out, document, options.screen);
}

void write_comparison_json(std::ostream& out, const Results& results,
                           const ReportOptions& /*options*/) {
  write_json_list(out << "{\"comparisons\": ", worst_first(results), [&](const Result* r) {
    const Json change = to_json(r->baseline.value());
    return dump({{"id", r->id},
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
  });
  Json baselines = Json::array();
  for (const Context& context : results.contexts) {
    if (context.baseline) baselines.push_back(to_json(*context.baseline));
  }
  out << ",\n\"baselines\": " << dump(baselines) << ",\n";
  write_findings(out, results.findings);
  out << "}\n";
}

}  // namespace opbench::engine
