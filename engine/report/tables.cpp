// Which table shows each case, and the table of those that ran on one back end.
#include <algorithm>

#include "engine/report/cells.hpp"

namespace opbench::engine {
namespace {

using enum Align;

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
  Table table{{{"case"},
               {"sweep", right},
               {"back end"},
               {"time", right},
               {"±", right},
               {"host", right, 1},
               {"GB/s", right, 1},
               {"GFLOP/s", right, 1},
               {"limit", right, 3},
               {"scratch", right, 2},
               {"allocs", right, 2},
               {"error", right, 2},
               {"status"}}};
  for (const Result* r : results) {
    table.rows.push_back({{r->id},
                          variety.sweep_cell(*r),
                          {variety.backends ? r->backend : ""},
                          time_cell(*r),
                          spread_cell(*r),
                          host_cell(*r),
                          bandwidth_cell(*r),
                          arithmetic_cell(*r),
                          limit_cell(*r),
                          scratch_cell(*r),
                          allocations_cell(*r),
                          error_cell(*r),
                          outcome_cell(*r)});
  }
  return table;
}

bool is_comparison(CaseResults results) { return std::ranges::count_if(results, ran) > 1; }

}  // namespace

void add_tables(Document& document, const Results& results, std::size_t width) {
  add_kernel_table(document, results);
  std::vector<CaseResults> cases = by_case(results);
  std::erase_if(cases, [&](CaseResults one) { return !results.contexts.at(one[0].context).timed; });
  std::vector<const Result*> singles;
  std::vector<CaseResults> comparisons;
  for (const CaseResults entries : cases) {
    if (is_comparison(entries)) {
      comparisons.push_back(entries);
    } else if (const auto only = std::ranges::find_if(entries, ran); only != entries.end()) {
      singles.push_back(&*only);
    }
  }
  const Variety variety = variety_of(cases);
  if (!singles.empty()) document.emplace_back(alone(singles, variety));
  add_paired_tables(document, comparisons, variety, width);
}

}  // namespace opbench::engine
