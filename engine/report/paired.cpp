// The tables of cases that ran on several back ends.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "engine/report/cells.hpp"

namespace opbench::engine {
namespace {

using enum Align;

constexpr std::size_t most_side_by_side = 4;

/// Each flag of a case, with the back ends that have it unless all do.
Span shared_flags_cell(CaseResults results) {
  std::map<std::string, std::vector<std::string>> holders;
  for (const Result& r : results) {
    for (const std::string& word : r.flags) holders[word].push_back(r.backend);
  }
  Span cell;
  for (const auto& [word, backends] : holders) {
    append(cell, {backends.size() == results.size()
                      ? word
                      : fmt::format("{} ({})", word, fmt::join(backends, ", ")),
                  Tone::warning});
  }
  return cell;
}

/// The cases have the same back ends.
Table side_by_side(std::span<const CaseResults> cases, const Variety& variety) {
  Table table{{{"case"}, {"sweep", right}}};
  for (const Result& r : cases.front()) {
    table.columns.insert(table.columns.end(), {{r.backend, right},
                                               {"±", right, 3},
                                               {"host", right, 2},
                                               {"limit", right, 2},
                                               {"scratch", right, 2},
                                               {"allocs", right, 2},
                                               {"error", right, 4},
                                               {"ratio", right},
                                               {"interval", right, 1},
                                               {"verdict"}});
  }
  for (const CaseResults results : cases) {
    Row& row = table.rows.emplace_back(Row{{results[0].id}, variety.sweep_cell(results[0])});
    for (const Result& r : results) {
      row.insert(row.end(),
                 {r.timing ? time_cell(r) : plain_status_cell(r), spread_cell(r), host_cell(r),
                  limit_cell(r), scratch_cell(r), allocations_cell(r), error_cell(r), ratio_cell(r),
                  ratio_interval_cell(r), verdict_cell(r)});
    }
    append(row.back(), shared_flags_cell(results));
  }
  return table;
}

/// A row for each back end, under its case.
Table stacked(std::span<const CaseResults> cases, const Variety& variety) {
  Table table{{{"case and back end"},
               {"sweep", right},
               {"time", right},
               {"±", right, 2},
               {"host", right, 2},
               {"GB/s", right, 3},
               {"GFLOP/s", right, 3},
               {"limit", right, 4},
               {"scratch", right, 3},
               {"allocs", right, 3},
               {"error", right, 5},
               {"ratio", right},
               {"interval", right, 1},
               {"verdict"}}};
  for (const CaseResults results : cases) {
    table.rows.push_back({{results[0].id, Tone::strong}});
    for (const Result& r : results) {
      table.rows.push_back({{"  " + r.backend},
                            variety.sweep_cell(r),
                            time_cell(r),
                            spread_cell(r),
                            host_cell(r),
                            bandwidth_cell(r),
                            arithmetic_cell(r),
                            limit_cell(r),
                            scratch_cell(r),
                            allocations_cell(r),
                            error_cell(r),
                            ratio_cell(r),
                            ratio_interval_cell(r),
                            outcome_cell(r)});
    }
  }
  return table;
}

/// Side by side, a ratio without its interval is worth less than a longer table.
bool fits_with_intervals(Table table, std::size_t width) {
  for (Column& column : table.columns) {
    if (column.expendable == 1) column.expendable = 0;
  }
  return fits(table, width);
}

}  // namespace

void add_paired_tables(Document& document, std::span<const CaseResults> cases,
                       const Variety& variety, std::size_t width) {
  std::vector<std::vector<CaseResults>> groups;
  // Compile times are of another order, and would widen every column.
  std::map<std::pair<std::vector<std::string>, bool>, std::size_t> group_of_backends;
  for (const CaseResults results : cases) {
    std::vector<std::string> backends;
    for (const Result& r : results) backends.push_back(r.backend);
    const auto [place, is_new] = group_of_backends.emplace(
        std::pair(std::move(backends), results[0].pass == Pass::compile), groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].push_back(results);
  }

  std::vector<CaseResults> too_wide;
  for (const auto& group : groups) {
    if (group.front().size() <= most_side_by_side) {
      Table table = side_by_side(group, variety);
      if (fits_with_intervals(table, width)) {
        document.emplace_back(std::move(table));
        continue;
      }
    }
    too_wide.insert(too_wide.end(), group.begin(), group.end());
  }
  if (!too_wide.empty()) document.emplace_back(stacked(too_wide, variety));
}

}  // namespace opbench::engine
