// Eager, compiled and compile time side by side, with the break-even and the phases.
#include <algorithm>
#include <cmath>

#include "engine/core/text.hpp"
#include "engine/report/cells.hpp"
#include "engine/report/sections.hpp"
#include "engine/result/break_even.hpp"

namespace opbench::engine {
namespace {

Span time_if_any(const Result* r) { return r == nullptr ? Span{} : time_cell(*r); }

Span speed_cell(const Payoff& payoff) {
  if (payoff.own == nullptr || payoff.first == nullptr) return {};
  const double speed = payoff.first->timing->time_ns / payoff.own->timing->time_ns;
  return {with_digits(speed, speed < 1 ? 2 : 3) + "×"};
}

Span break_even_cell(const Payoff& payoff, Table& table) {
  const std::optional<double> calls = payoff.break_even_calls();
  if (!calls) return {};
  if (!std::isfinite(*calls)) {
    const bool seems_faster = payoff.own->timing->time_ns < payoff.first->timing->time_ns;
    const char* why = "It is no faster in turns taken side by side, which say more than the times.";
    return {"never" + table.cite(seems_faster ? why : ""), Tone::faint};
  }
  if (*calls == 1) return {"1 call"};
  return {(*calls < 1000 ? fmt::format("{:.0f}", *calls) : with_digits(*calls, 3)) + " calls"};
}

/// As a share, which takes less room than a time.
Span phase_cell(const Result& compile, const std::string& name) {
  const std::vector<Phase>& phases = compile.timing->breakdown.phases;
  const auto phase = std::ranges::find(phases, name, &Phase::name);
  if (phase == phases.end()) return {};
  const double share = phase->time_ns / compile.timing->time_ns;
  return {name == other_phase && share < 0.01 ? "" : percent_text(share)};
}

/// In the order in which they ran.
std::vector<std::string> phase_names(std::span<const Payoff> payoffs) {
  std::vector<std::string> names;
  for (const Payoff& payoff : payoffs) {
    for (const Phase& phase : payoff.compile->timing->breakdown.phases) {
      if (std::ranges::find(names, phase.name) == names.end()) names.push_back(phase.name);
    }
  }
  return names;
}

/// The table has a row for each payoff. Its last column is the flag's.
Table with_phases(Table table, std::span<const Payoff> payoffs,
                  std::span<const std::string> names) {
  for (const std::string& name : names) table.columns.push_back({name, Align::right});
  table.columns.push_back({""});
  for (std::size_t i = 0; i < payoffs.size(); ++i) {
    const Result& compile = *payoffs[i].compile;
    for (const std::string& name : names) table.rows[i].push_back(phase_cell(compile, name));
    table.rows[i].push_back(
        {compile.flags.contains(flag::unchecked) ? flag::unchecked : "", Tone::warning});
  }
  return table;
}

void add_group(Document& document, const std::string& backend, const std::string& first,
               std::span<const Payoff> payoffs, std::size_t width) {
  using enum Align;
  Table times{{{"compiled by " + backend},
               {first, right},
               {backend, right},
               {"speed", right, 1},
               {"compile", right},
               {"break-even", right}}};
  Table cases{{{"phases of " + backend}}};
  for (const Payoff& payoff : payoffs) {
    times.rows.push_back({{payoff.forward_id},
                          time_if_any(first.empty() ? nullptr : payoff.first),
                          time_if_any(payoff.own),
                          speed_cell(payoff),
                          time_if_any(payoff.compile),
                          break_even_cell(payoff, times)});
    cases.rows.push_back({{payoff.forward_id}});
  }
  const std::vector<std::string> names = phase_names(payoffs);
  if (Table whole = with_phases(times, payoffs, names); fits(whole, width)) {
    document.emplace_back(std::move(whole));
    return;
  }
  document.emplace_back(with_phases(std::move(times), payoffs, {}));
  for (std::span rest(names); !rest.empty();) {
    std::size_t count = rest.size();
    while (count > 1 && !fits(with_phases(cases, payoffs, rest.first(count)), width)) count /= 2;
    document.emplace_back(with_phases(cases, payoffs, rest.first(count)));
    rest = rest.subspan(count);
  }
}

}  // namespace

void add_compile_tables(Document& document, const Results& results, std::size_t width) {
  std::map<std::pair<std::string, std::string>, std::vector<Payoff>> groups;
  bool explains = false;
  for (const Payoff& payoff : payoffs_of(results.results, results.contexts)) {
    const bool compared = payoff.break_even_calls().has_value();
    if (!compared && payoff.compile->timing->breakdown.phases.empty()) continue;
    explains = explains || compared;
    groups[{payoff.compile->backend, compared ? payoff.first->backend : ""}].push_back(payoff);
  }
  for (const auto& [backends, payoffs] : groups) {
    add_group(document, backends.first, backends.second, payoffs, width);
  }
  if (!explains) return;
  document.emplace_back(Paragraph{
      {{"The break-even is the compile time over the time that each call saves.", Tone::faint}}});
}

}  // namespace opbench::engine
