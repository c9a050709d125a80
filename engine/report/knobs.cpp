// The best point of each case's knobs.
#include <algorithm>
#include <cmath>

#include "engine/core/text.hpp"
#include "engine/report/cells.hpp"
#include "engine/report/sections.hpp"

namespace opbench::engine {
namespace {

using enum Align;

/// The knob points of each back end. Its bare name is the point of its defaults.
std::map<std::string, std::vector<const Result*>> knob_points(CaseResults results) {
  std::map<std::string, std::vector<const Result*>> points;
  for (const Result& r : results) points[without_knobs(r.backend)].push_back(&r);
  return points;
}

struct Score {
  double value;
  Interval range;
};

/// Paired ratios resolve far smaller differences than times do, so they rank wherever they exist.
Score score_of(const Result& r, bool paired) {
  constexpr Interval unknown{0, INFINITY};
  if (!paired) return {r.timing->time_ns, r.timing->interval_ns.value_or(unknown)};
  return r.ratio ? Score{r.ratio->value, r.ratio->interval.value_or(unknown)} : Score{1, {1, 1}};
}

Row best_row(CaseResults results, const std::vector<const Result*>& points) {
  constexpr std::size_t most_named = 3;
  const bool paired =
      std::ranges::all_of(points, [&](const Result* r) { return r->ratio || r == results.data(); });
  const Result& best = **std::ranges::min_element(
      points, {}, [&](const Result* r) { return score_of(*r, paired).value; });
  std::vector<std::string> rivals;
  for (const Result* r : points) {
    if (r != &best && score_of(*r, paired).range.low <= score_of(best, paired).range.high) {
      rivals.push_back(r->backend.substr(r->backend.find(':') + 1));
    }
  }
  return {{best.id},
          {best.backend, Tone::good},
          time_cell(best),
          ratio_cell(best),
          {rivals.size() > most_named ? counted(rivals.size(), "other") : joined(rivals, "; ")}};
}

}  // namespace

void add_best_knobs(Document& document, std::span<const CaseResults> cases) {
  Table table{
      {{"case"}, {"best knobs"}, {"time", right}, {"ratio", right}, {"too close to tell from"}}};
  for (const CaseResults results : cases) {
    for (auto& [name, points] : knob_points(results)) {
      const bool is_choice = points.size() > 1;
      std::erase_if(points, [](const Result* r) { return !r->timing; });
      if (is_choice && !points.empty()) table.rows.push_back(best_row(results, points));
    }
  }
  add_table(document, std::move(table));
}

}  // namespace opbench::engine
