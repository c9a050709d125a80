#include "engine/report/imported.hpp"

#include <algorithm>
#include <sstream>

#include "engine/core/text.hpp"
#include "engine/import/spec_text.hpp"

namespace opbench::engine::traces {
namespace {

using Tallies = std::map<std::string, Tally>;

double time_of(const Tallies& tallies) {
  double ns = 0;
  for (const auto& [name, tally] : tallies) ns += tally.ns;
  return ns;
}

/// The names that took the most time.
std::string chief_names(const Tallies& tallies) {
  constexpr std::size_t most = 3;
  std::multimap<double, std::string_view, std::greater<>> ranked;
  for (const auto& [name, tally] : tallies) {
    if (!name.empty() && tally.ns > 0) ranked.emplace(tally.ns, name);
  }
  std::vector<std::string_view> names;
  for (auto next = ranked.begin(); next != ranked.end() && names.size() < most; ++next) {
    names.push_back(next->second);
  }
  const std::size_t rest = ranked.size() - names.size();
  return fmt::format("{}{}", fmt::join(names, ", "),
                     rest == 0 ? "" : fmt::format(" and {} more", rest));
}

Paragraph opening(const Model& model, const std::string& trace) {
  const std::int64_t divisor = model.divisor();
  const char* scope = ".";
  if (model.steps > 1) {
    scope = divisor > 1 ? " a step. `calls` are those of one step."
                        : ". The steps differ, so `calls` are those of them all.";
  }
  return {{{trace, Tone::strong},
           {fmt::format(" has {}{} of {} time{}",
                        model.steps > 1 ? counted(model.steps, "step") + ", with " : "",
                        time_text(model.total_ns() / static_cast<double>(divisor)),
                        model.on_gpu ? "GPU" : "operator", scope)}}};
}

Table shares(const Model& model) {
  const double total = model.total_ns();
  Table table{{{""}, {"", Align::right}, {""}}};
  const auto add = [&](const char* title, double ns, const std::string& text, Tone tone) {
    table.rows.push_back({{title, tone}, {share_text(ns, total), tone}, {text}});
  };
  Tallies ours;
  Tallies foreign;
  for (const Entry& entry : model.entries)
    (entry.ours ? ours : foreign)[entry.op].ns += entry.tally.ns;
  const auto own_cases =
      static_cast<std::size_t>(std::ranges::count(model.entries, true, &Entry::ours));
  add("covered", time_of(ours) + time_of(foreign), counted(model.entries.size(), "case"),
      Tone::strong);
  if (!ours.empty()) {
    add("own ops", time_of(ours), counted(own_cases, "case") + ": " + chief_names(ours),
        Tone::plain);
  }
  if (!foreign.empty()) {
    add("aten::", time_of(foreign),
        counted(model.entries.size() - own_cases, "case") +
            " for the torch back end: " + chief_names(foreign),
        Tone::plain);
  }
  std::multimap<double, std::string, std::greater<>> reasons;
  for (const auto& [reason, calls] : model.left_out) {
    const std::string names = chief_names(calls);
    if (time_of(calls) > 0)
      reasons.emplace(time_of(calls), reason + (names.empty() ? "" : ": " + names));
  }
  // A reason may quote the trace, so there is no end of them.
  constexpr std::size_t most_reasons = 20;
  std::size_t shown = 0;
  double rest = 0;
  for (const auto& [ns, text] : reasons) {
    if (++shown > most_reasons) {
      rest += ns;
    } else {
      add("left out", ns, text, ns > 0.01 * total ? Tone::warning : Tone::plain);
    }
  }
  if (rest > 0) add("left out", rest, "for other reasons", Tone::plain);
  return table;
}

}  // namespace

Document summary_of(const Model& model, const std::string& trace) {
  Document document;
  document.emplace_back(opening(model, trace));
  document.emplace_back(shares(model));
  Assumptions notes(model.notes.begin(), model.notes.end());
  for (const Entry& entry : model.entries)
    notes.insert(entry.assumptions.begin(), entry.assumptions.end());
  std::vector<Paragraph> lines;
  for (const std::string& note : notes) lines.push_back({{{note}}});
  add_lines(document, std::move(lines));
  return document;
}

void write_spec(std::ostream& out, const Model& model, const std::string& trace) {
  std::stringstream summary;
  write_text(summary, summary_of(model, trace), {.width = spec_width - 2});
  for (const std::string& line : split_lines(summary.view())) {
    out << (line.empty() ? "#" : "# ") << line << '\n';
  }
  out << "\nbenchmarks:\n";
  const double total = model.total_ns();
  const std::int64_t divisor = model.divisor();
  for (const Entry& entry : model.entries) {
    if (&entry != model.entries.data()) out << '\n';
    out << fmt::format("  # {}, {} a call\n{}    calls: {}\n", share_text(entry.tally.ns, total),
                       time_text(entry.tally.ns / static_cast<double>(entry.tally.calls)),
                       entry.text, entry.tally.calls / divisor);
  }
}

}  // namespace opbench::engine::traces
