#include "engine/report/imported.hpp"

#include <algorithm>
#include <array>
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
                        model.on_gpu ? "GPU" : "operator", scope)},
           {model.operator_share > 0 ? fmt::format(" {} took {} of the wall time.",
                                                   model.on_gpu ? "Kernels" : "Operators",
                                                   share_text(model.operator_share))
                                     : ""}}};
}

Table shares(const Model& model) {
  const double total = model.total_ns();
  Table table{{{""}, {"", Align::right}, {""}}};
  const auto add = [&](const char* title, double ns, const std::string& text, Tone tone) {
    table.rows.push_back({{title, tone}, {share_text(ns, total), tone}, {text}});
  };
  struct Group {
    const char* title;
    const char* fate;
    Tallies tallies{};
    std::size_t cases = 0;
  };
  std::array groups{Group{"own ops", ""}, Group{"aten::", " for the torch back end"},
                    Group{"custom", ", skipped unless a plugin defines them"}};
  double covered = 0;
  for (const Entry& entry : model.entries) {
    Group& group = groups.at(entry.c.op != nullptr                ? 0
                             : entry.c.name.starts_with("aten::") ? 1
                                                                  : 2);
    group.tallies[entry.c.name].ns += entry.tally.ns;
    ++group.cases;
    covered += entry.tally.ns;
  }
  add("covered", covered, counted(model.entries.size(), "case"), Tone::strong);
  for (const auto& [title, fate, tallies, cases] : groups) {
    if (cases == 0) continue;
    add(title, time_of(tallies), counted(cases, "case") + fate + ": " + chief_names(tallies),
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

/// The keys of the spec's `model`.
std::string figures_of(const Model& model) {
  std::string text = fmt::format("weight_bytes: {:.0f}", model.weight_bytes());
  const double total = model.total_ns();
  if (total == 0) return text;
  if (model.on_other_device) {
    double covered = 0;
    for (const Entry& entry : model.entries) covered += entry.tally.ns;
    return text + fmt::format(", covered: {:.3g}", covered / total);
  }
  text += fmt::format(", operator_ns: {:.0f}", total / static_cast<double>(model.divisor()));
  if (model.operator_share == 0) return text;
  return text + fmt::format(", operator_share: {:.3g}", model.operator_share);
}

}  // namespace

Document summary_of(const Model& model, const std::string& trace) {
  Document document;
  document.emplace_back(opening(model, trace));
  document.emplace_back(shares(model));
  Assumptions notes(model.notes.begin(), model.notes.end());
  for (const Entry& entry : model.entries)
    notes.insert(entry.assumptions.begin(), entry.assumptions.end());
  Tallies stand_ins;
  for (const Entry& entry : model.entries) {
    if (const auto name = entry.c.params.find(traced_as);
        name != entry.c.params.end() && entry.c.op != nullptr) {
      stand_ins[std::get<std::string>(name->second)].ns += entry.tally.ns;
    }
    if (entry.lengths) {
      notes.insert("Calls that differ only in a growing length share one case for each doubling.");
    }
  }
  if (!stand_ins.empty()) {
    notes.insert(fmt::format("Our ops stand for {}, whose own kernels no built-in back end runs.",
                             chief_names(stand_ins)));
  }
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
  out << fmt::format("\nmodel: {{{}}}\n\nbenchmarks:\n", figures_of(model));
  const double total = model.total_ns();
  const std::int64_t divisor = model.divisor();
  for (const Entry& entry : model.entries) {
    if (&entry != model.entries.data()) out << '\n';
    const auto& lengths = entry.lengths;
    out << fmt::format(
        "  # {}, {} a call{}\n{}    cache: weights\n    calls: {}\n",
        share_text(entry.tally.ns, total),
        time_text(entry.tally.ns / static_cast<double>(entry.tally.calls)),
        lengths ? fmt::format(", for lengths from {} to {}", lengths->first, lengths->second) : "",
        entry_text(entry.c), entry.tally.calls / divisor);
    if (total > 0 && !model.on_other_device) {
      out << fmt::format("    share: {:.4g}\n", entry.tally.ns / total);
    }
  }
}

}  // namespace opbench::engine::traces
