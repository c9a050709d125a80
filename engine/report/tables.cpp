// The tables of times: which one shows each case, and its columns.
#include <algorithm>

#include "engine/core/text.hpp"
#include "engine/report/cells.hpp"
#include "engine/report/footnotes.hpp"
#include "engine/report/sections.hpp"

namespace opbench::engine {
namespace {

using enum Align;

constexpr std::size_t most_side_by_side = 4;

/// What tells rows apart, besides their ids.
struct Variety {
  bool backends = false;
  bool sweeps = false;

  Span sweep_cell(const Result& r) const { return {sweeps ? std::to_string(r.context + 1) : ""}; }
};

Variety variety_of(std::span<const CaseResults> cases) {
  Variety variety;
  const Result* first = nullptr;
  for (const CaseResults results : cases) {
    for (const Result& r : results) {
      if (!ran(r)) continue;
      if (first == nullptr) first = &r;
      variety.backends = variety.backends || r.backend != first->backend;
      variety.sweeps = variety.sweeps || r.context != first->context;
    }
  }
  return variety;
}

Table alone(std::span<const Result* const> results, const Variety& variety) {
  Table table{{{"case"}, {"sweep", right}, {"back end"}}};
  add_figure_columns(table, "time", Arrangement::alone);
  table.columns.push_back({"status"});
  for (const Result* r : results) {
    Row& row = table.rows.emplace_back(
        Row{{r->id}, variety.sweep_cell(*r), {variety.backends ? r->backend : ""}});
    add_figure_cells(row, *r);
    row.push_back(outcome_cell(*r));
  }
  return table;
}

/// Each flag of a case, with the back ends that have it unless all do.
Span shared_flags_cell(CaseResults results) {
  std::map<std::string, std::vector<std::string>> holders;
  for (const Result& r : results) {
    for (const std::string& word : r.flags) holders[word].push_back(r.backend);
  }
  Span cell;
  for (const auto& [word, backends] : holders) {
    append(
        cell,
        {backends.size() == results.size() ? word : fmt::format("{} ({})", word, joined(backends)),
         Tone::warning});
  }
  return cell;
}

void add_ratio_columns(Table& table) {
  table.columns.insert(table.columns.end(),
                       {{"ratio", right}, {"interval", right, 1}, {"verdict"}});
}

/// The cases have the same back ends.
Table side_by_side(std::span<const CaseResults> cases, const Variety& variety) {
  Table table{{{"case"}, {"sweep", right}}};
  for (const Result& r : cases.front()) {
    add_figure_columns(table, r.backend, Arrangement::side_by_side);
    add_ratio_columns(table);
  }
  for (const CaseResults results : cases) {
    Row& row = table.rows.emplace_back(Row{{results[0].id}, variety.sweep_cell(results[0])});
    for (const Result& r : results) {
      const std::size_t time_column = row.size();
      add_figure_cells(row, r);
      if (!r.timing) row[time_column] = status_cell(r);
      const std::string mark = table.cite(paired_footnote(r, results[0]));
      row.insert(row.end(), {ratio_cell(r), ratio_interval_cell(r), verdict_cell(r, mark)});
    }
    append(row.back(), shared_flags_cell(results));
  }
  return table;
}

Table stacked(std::span<const CaseResults> cases, const Variety& variety) {
  Table table{{{"case and back end"}, {"sweep", right}}};
  add_figure_columns(table, "time", Arrangement::stacked);
  add_ratio_columns(table);
  for (const CaseResults results : cases) {
    table.rows.push_back({{results[0].id, Tone::strong}});
    for (const Result& r : results) {
      Row& row = table.rows.emplace_back(Row{{"  " + r.backend}, variety.sweep_cell(r)});
      add_figure_cells(row, r);
      const std::string mark = table.cite(paired_footnote(r, results[0]));
      row.insert(row.end(), {ratio_cell(r), ratio_interval_cell(r), outcome_cell(r, mark)});
    }
  }
  return table;
}

/// A longer table is better than one that lacks its intervals or its GFLOP/s.
bool keeps_essentials(Table table, std::size_t width) {
  for (Column& column : table.columns) {
    if (column.expendable == 1) column.expendable = 0;
  }
  return fits(table, width);
}

/// Cases that may share a table side by side, in order of appearance. Compile times are of another
/// order, and GFLOP/s take columns of their own: either would widen the other cases' rows.
std::vector<std::vector<CaseResults>> groups_of(std::span<const CaseResults> cases) {
  std::vector<std::vector<CaseResults>> groups;
  std::map<std::tuple<std::vector<std::string>, bool, bool>, std::size_t> places;
  for (const CaseResults results : cases) {
    std::vector<std::string> backends;
    for (const Result& r : results) backends.push_back(r.backend);
    const auto [place, is_new] = places.try_emplace(
        {backends, results[0].pass == Pass::compile, std::ranges::any_of(results, is_arithmetic)},
        groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].push_back(results);
  }
  return groups;
}

}  // namespace

void add_tables(Document& document, const Results& results, std::size_t width) {
  add_kernel_table(document, results);
  std::vector<CaseResults> cases = by_case(results);
  std::erase_if(cases, [&](CaseResults one) { return !results.contexts.at(one[0].context).timed; });
  std::vector<const Result*> singles;
  std::vector<CaseResults> comparisons;
  for (const CaseResults entries : cases) {
    if (std::ranges::count_if(entries, ran) > 1) {
      comparisons.push_back(entries);
    } else if (const auto only = std::ranges::find_if(entries, ran); only != entries.end()) {
      singles.push_back(&*only);
    }
  }
  const Variety variety = variety_of(cases);
  add_table(document, alone(singles, variety));
  std::vector<CaseResults> too_wide;
  for (const auto& group : groups_of(comparisons)) {
    Table table = group[0].size() <= most_side_by_side ? side_by_side(group, variety) : Table{};
    if (!table.rows.empty() && keeps_essentials(table, width)) {
      add_table(document, std::move(table));
    } else {
      too_wide.insert(too_wide.end(), group.begin(), group.end());
    }
  }
  add_table(document, stacked(too_wide, variety));
}

}  // namespace opbench::engine
