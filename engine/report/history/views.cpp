// A history's tables.
#include "engine/report/history/views.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include "engine/core/text.hpp"
#include "engine/measure/statistics.hpp"
#include "engine/report/history/commits.hpp"
#include "engine/report/sections.hpp"
#include "engine/result/json.hpp"

namespace opbench::engine {
namespace {

using State = ChangePoint::State;

std::string percent(double ratio) {
  return ratio >= 3 ? with_digits(ratio, 3) + "×" : fmt::format("{:+.1f}%", 100 * (ratio - 1));
}

std::string time_or_nothing(double ns) { return std::isfinite(ns) ? time_text(ns) : ""; }

Tone tone_of(State state) {
  if (state == State::open) return Tone::bad;
  return state == State::accepted ? Tone::warning : Tone::good;
}

void add_machine(Document& document, const SelectedSeries& chosen) {
  const History& history = chosen.history;
  std::set<std::string_view> ids;
  for (const auto& one : chosen.cases) ids.insert(one.record.id);
  document.emplace_back(Paragraph{
      {{history.machine, Tone::strong},
       {fmt::format(": {} in {}, up to {}", counted(ids.size(), "case"),
                    counted(history.sweeps.size(), "run"), sweep_text(history.sweeps.back()))}}});
}

/// Its height is at least 10% of the time, so that a quiet case looks quiet.
std::string sparkline(std::span<const Measurement> measurements, std::span<const float> times) {
  constexpr std::array bars{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const std::size_t width = std::min<std::size_t>(times.size(), 16);
  std::vector<double> cells;
  std::vector<bool> failed;
  double low = INFINITY;
  double high = -low;
  for (std::size_t cell = 0; cell < width; ++cell) {
    std::vector<double> logs;
    failed.push_back(false);
    for (auto i = cell * times.size() / width; i < (cell + 1) * times.size() / width; ++i) {
      if (std::isfinite(times[i])) logs.push_back(std::log(times[i]));
      if (measurements[i].status != Status::ok && measurements[i].status != Status::skipped) {
        failed.back() = true;
      }
    }
    cells.push_back(logs.empty() ? NAN : quantile(logs, 0.5));
    low = std::fmin(low, cells.back());
    high = std::fmax(high, cells.back());
  }
  std::string line;
  for (std::size_t cell = 0; cell < width; ++cell) {
    const double height = (cells[cell] - low) / std::max(high - low, 0.1);
    if (failed[cell] || !std::isfinite(height)) {
      line += failed[cell] ? "×" : "·";
    } else {
      line += bars.at(std::lround(7 * height));
    }
  }
  return line;
}

std::size_t place_of(const Record& record, std::uint32_t sweep) {
  return std::ranges::lower_bound(record.measurements, sweep, {}, &Measurement::sweep) -
         record.measurements.begin();
}

Row trend_row(const History& history, const Record& record, const Series& series,
              std::size_t first) {
  const Measurement& latest = record.measurements.back();
  const auto levels = std::span(series.levels_ns).subspan(first);
  const auto earliest = std::ranges::find_if(levels, [](float x) { return std::isfinite(x); });
  const double change = earliest == levels.end() ? 1 : levels.back() / *earliest;
  std::vector<std::string> notes;
  if (!series.open.empty()) notes.emplace_back("open");
  if (latest.flags != 0) notes.push_back(history.texts[latest.flags]);
  return {
      {record.id},
      {record.backend},
      {std::to_string(levels.size())},
      latest.status == Status::ok ? Span{time_text(latest.time_ns)}
                                  : Span{name_of(latest.status), Tone::bad},
      {series.noise > 0 ? fmt::format("{:.1f}%", 100 * series.noise) : "", Tone::faint},
      {sparkline(std::span(record.measurements).subspan(first),
                 std::span(series.adjusted_ns).subspan(first))},
      {std::abs(change - 1) < 0.0005 ? "" : percent(change)},
      {fmt::format("{}", fmt::join(notes, "; ")), series.open.empty() ? Tone::warning : Tone::bad}};
}

Table sweeps_table(const History& history, const Record& record, const Series& series,
                   std::size_t first) {
  Table table{{{"run"},
               {"started (UTC)"},
               {"commit"},
               {"label"},
               {"time", Align::right},
               {"adjusted", Align::right, 2},
               {"level", Align::right, 3},
               {"notes"}}};
  for (std::size_t i = first; i < record.measurements.size(); ++i) {
    const Measurement& m = record.measurements[i];
    const PastSweep& sweep = history.sweeps[m.sweep];
    std::vector<std::string> notes;
    Tone tone = Tone::warning;
    for (const ChangePoint& change : series.changes) {
      if (place_of(record, change.began) != i) continue;
      notes.push_back(fmt::format("{} {} ({})", change.is_drift() ? "drift" : "step",
                                  percent(change.ratio), name_of(change.state)));
      tone = tone_of(change.state);
    }
    for (const std::uint32_t text : {m.flags, m.reason}) {
      if (text != 0) notes.push_back(history.texts[text]);
    }
    const std::string started = readable_time(sweep.started);
    table.rows.push_back(
        {{std::to_string(sweep.number)},
         {started.substr(0, started.rfind(" UTC"))},
         {commit_text(sweep)},
         {label_text(sweep)},
         m.status == Status::ok ? Span{time_text(m.time_ns)} : Span{name_of(m.status), Tone::bad},
         {time_or_nothing(series.adjusted_ns[i])},
         {is_timed(m) ? time_or_nothing(series.levels_ns[i]) : "", Tone::faint},
         {fmt::format("{}", fmt::join(notes, "; ")), tone}});
  }
  return table;
}

void add_differences(Document& document, std::span<const Difference> differences) {
  constexpr std::size_t most_shown = 5;
  for (const auto& [what, was, now] : differences.first(std::min(differences.size(), most_shown))) {
    document.emplace_back(
        Paragraph{.spans = {{fmt::format("{} changed: {} → {}", what, was.empty() ? "none" : was,
                                         now.empty() ? "none" : now),
                             Tone::faint}},
                  .joint = Joint::indented});
  }
  if (differences.size() <= most_shown) return;
  document.emplace_back(Paragraph{
      .spans = {{fmt::format("and {} more", differences.size() - most_shown), Tone::faint}},
      .joint = Joint::indented});
}

/// Rows stand under the sweep where they began, which leaves them room in a narrow terminal.
class BySweep {
 public:
  explicit BySweep(const History& history) : history_(history) {}

  void add(std::uint32_t began, const Record& record, Span change, double from_ns, double to_ns,
           const std::string& note) {
    std::vector<std::string> notes{note, history_.texts[record.measurements.back().flags]};
    std::erase(notes, "");
    rows_[began].push_back({{record.id},
                            {record.backend},
                            std::move(change),
                            {time_or_nothing(from_ns)},
                            {time_or_nothing(to_ns)},
                            {fmt::format("{}", fmt::join(notes, "; ")), Tone::warning}});
  }

  void say(std::uint32_t began, std::string remark) { remarks_[began] += " " + std::move(remark); }

  void write(Document& document) {
    constexpr std::size_t most_rows = 20;
    for (auto& [began, rows] : rows_) {
      const std::size_t more = rows.size() - std::min(rows.size(), most_rows);
      rows.resize(rows.size() - more);
      document.emplace_back(
          Paragraph{{{fmt::format("Since {}.", sweep_text(history_.sweeps[began])), Tone::strong},
                     {remarks_[began]}}});
      add_differences(document, history_.differences.at(began));
      document.emplace_back(Table{{{"case"},
                                   {"back end"},
                                   {"change", Align::right},
                                   {"from", Align::right, 2},
                                   {"to", Align::right, 2},
                                   {"notes"}},
                                  std::move(rows)});
      if (more == 0) continue;
      document.emplace_back(Paragraph{.spans = {{fmt::format("and {} more, which ", more)},
                                                {"history check --format csv", Tone::code},
                                                {" lists"}},
                                      .joint = Joint::next_line});
    }
  }

 private:
  const History& history_;
  std::map<std::uint32_t, std::vector<Row>, std::greater<>> rows_;
  std::map<std::uint32_t, std::string> remarks_;
};

void add_regression(BySweep& table, const History& history, const OpenRegression& one) {
  const auto& [record, found] = one;
  const Measurement& latest = record->measurements.back();
  if (found->ratio == 0) {
    table.add(
        found->began, *record, {name_of(found->kind), Tone::bad}, found->from_ns, NAN,
        name_of(latest.status) + (latest.reason == 0 ? "" : ": ") + history.texts[latest.reason]);
    return;
  }
  std::vector<std::string> notes;
  if (found->shared) notes.emplace_back("shared");
  if (found->kind == Regression::Kind::drift) notes.emplace_back("drift");
  if (latest.sweep + 1 < history.sweeps.size()) {
    notes.push_back(fmt::format("last in run {}", history.sweeps[latest.sweep].number));
  }
  table.add(found->began, *record, {percent(found->ratio), Tone::bad}, found->from_ns,
            found->from_ns * found->ratio, fmt::format("{}", fmt::join(notes, "; ")));
}

/// The latest few, with one row for what many cases share.
void add_closed_changes(Document& document, const SelectedSeries& chosen) {
  constexpr std::size_t most_shown = 10;
  const History& history = chosen.history;
  std::map<std::tuple<std::uint32_t, State, std::string, std::string>,
           std::vector<std::pair<double, const Record*>>, std::greater<>>
      groups;
  for (const auto& [record, series] : chosen.cases) {
    for (const ChangePoint& change : series.changes) {
      if (change.state == State::open) continue;
      groups[{change.began, change.state, change.shared ? "" : record.id, record.backend}]
          .emplace_back(change.ratio, &record);
    }
  }
  if (groups.empty()) return;
  Table table{
      {{"case"}, {"back end", Align::left, 2}, {"change", Align::right}, {"state"}, {"began"}}};
  for (auto& [key, members] : groups) {
    if (table.rows.size() == most_shown) break;
    std::ranges::sort(members);
    const auto [ratio, record] = members[members.size() / 2];
    const std::string& flags = history.texts[record->measurements.back().flags];
    const bool is_one = members.size() == 1;
    table.rows.push_back({{is_one ? record->id : counted(members.size(), "case") + ", shared"},
                          {record->backend},
                          {percent(ratio)},
                          {name_of(std::get<1>(key)), tone_of(std::get<1>(key))},
                          {sweep_text(history.sweeps[std::get<0>(key)]) +
                           (is_one && !flags.empty() ? "; " + flags : "")}});
  }
  document.emplace_back(Paragraph{
      {{groups.size() > most_shown ? fmt::format("The latest {} of {} changes that are not open:",
                                                 most_shown, groups.size())
                                   : "Changes that are not open:"}}});
  document.emplace_back(std::move(table));
}

}  // namespace

std::string name_of(State state) {
  return std::array{"faster", "fixed", "accepted", "open"}.at(static_cast<std::size_t>(state));
}

std::string sweep_text(const PastSweep& sweep) {
  std::vector<std::string> names{commit_text(sweep), label_text(sweep),
                                 readable_time(sweep.started)};
  std::erase(names, "");
  return fmt::format("run {} ({})", sweep.number, joined(names));
}

std::uint32_t first_of_last(const History& history, std::size_t sweeps) {
  return sweeps == 0 || sweeps > history.sweeps.size() ? 0 : history.sweeps.size() - sweeps;
}

void add_trends(Document& document, const SelectedSeries& chosen, std::size_t last_sweeps) {
  const History& history = chosen.history;
  add_machine(document, chosen);
  Table table{{{"case"},
               {"back end"},
               {"runs", Align::right, 3},
               {"latest", Align::right},
               {"noise", Align::right, 2},
               {"trend"},
               {"change", Align::right},
               {"notes"}}};
  Document details;
  const bool is_one_case = std::ranges::all_of(
      chosen.cases, [&](const auto& one) { return one.record.id == chosen.cases[0].record.id; });
  for (const auto& [record, series] : chosen.cases) {
    const std::size_t first = place_of(record, first_of_last(history, last_sweeps));
    if (first == record.measurements.size()) continue;
    table.rows.push_back(trend_row(history, record, series, first));
    if (!is_one_case) continue;
    if (chosen.cases.size() > 1) details.emplace_back(Paragraph{{{"On " + record.backend + ":"}}});
    details.emplace_back(sweeps_table(history, record, series, first));
  }
  if (!table.rows.empty()) document.emplace_back(std::move(table));
  document.insert(document.end(), details.begin(), details.end());
}

void add_open(Document& document, const History& history, std::span<const OpenRegression> open) {
  constexpr std::size_t examples = 3;
  BySweep table(history);
  for (const OpenRegression& one : open) {
    if (!one.regression->shared) add_regression(table, history, one);
  }
  for (const std::vector<OpenRegression>& step : shared_steps(open)) {
    const auto& [record, typical] = step[step.size() / 2];
    if (step.size() > 1) {
      table.say(typical->began, fmt::format("One {} is shared by {} on {}: {} in the median.{}",
                                            name_of(typical->kind), counted(step.size(), "case"),
                                            record->backend, percent(typical->ratio),
                                            step.size() > examples ? " The worst are shown." : ""));
    }
    for (const OpenRegression& one : std::span(step).first(std::min(step.size(), examples))) {
      add_regression(table, history, one);
    }
  }
  table.write(document);
}

void add_check(Document& document, const SelectedSeries& chosen, double max_slowdown) {
  const History& history = chosen.history;
  const std::vector<OpenRegression> open = open_in(chosen);
  add_machine(document, chosen);
  add_open(document, history, open);
  if (open.empty()) {
    document.emplace_back(Paragraph{
        {{fmt::format("No regression beyond {:g}% is open.", 100 * max_slowdown), Tone::good},
         {history.sweeps.size() < 5 ? " So few runs can show only large changes." : ""}}});
  }
  add_closed_changes(document, chosen);
}

}  // namespace opbench::engine
