#include "engine/report/cells.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/core/quantity.hpp"
#include "engine/core/text.hpp"
#include "engine/result/json.hpp"

namespace opbench::engine {
namespace {

Span rate_cell(const Result& r, double amount) {
  if (!r.timing || !(r.timing->time_ns > 0) || !(amount > 0)) return {};
  return {with_digits(amount / r.timing->time_ns, 3)};
}

Span kernel_cell(const Result& r) { return {r.kernel_time_ns ? time_text(*r.kernel_time_ns) : ""}; }

Span host_cell(const Result& r) {
  return {r.timing && r.timing->breakdown.host_ns ? time_text(*r.timing->breakdown.host_ns) : ""};
}

/// The interval is lopsided, so this is its longer side.
Span spread_cell(const Result& r) {
  if (!r.timing) return {};
  const auto& interval = r.timing->interval_ns;
  const double time = r.timing->time_ns;
  if (!interval || !(time > 0)) return {"?", Tone::faint};
  const double percent = 100 * std::max(interval->high - time, time - interval->low) / time;
  // Rounding down would claim a precision that was not reached.
  const double shown = std::ceil((percent * 10) - 1e-6) / 10;
  return {fmt::format("{:.{}f}%", std::fabs(shown), shown < 100 ? 1 : 0),
          r.flags.contains(flag::noisy) ? Tone::warning : Tone::plain};
}

Span bandwidth_cell(const Result& r) { return is_arithmetic(r) ? Span{} : rate_cell(r, r.bytes); }
Span arithmetic_cell(const Result& r) { return is_arithmetic(r) ? rate_cell(r, r.flops) : Span{}; }

Span limit_cell(const Result& r) {
  if (!r.timing || !r.fraction_of_limit) return {};
  return {percent_text(*r.fraction_of_limit),
          r.flags.contains(flag::beyond_limit) ? Tone::warning : Tone::plain};
}

Span scratch_cell(const Result& r) {
  const std::int64_t bytes = r.scratch_bytes.value_or(0);
  return {bytes > 0 ? format_bytes(static_cast<double>(bytes)) : ""};
}

Span allocations_cell(const Result& r) {
  return {r.allocations.value_or(0) > 0 ? std::to_string(r.allocations.value_or(0)) : ""};
}

struct Figure {
  const char* title;
  Span (*cell)(const Result&);
  std::array<int, 3> expendable;  ///< By Arrangement.
};

constexpr std::array<Figure, 9> figures{{
    {"±", spread_cell, {0, 3, 2}},
    {"host", host_cell, {1, 2, 2}},
    {"kernels", kernel_cell, {2, 3, 3}},
    {"GB/s", bandwidth_cell, {1, 4, 3}},
    {"GFLOP/s", arithmetic_cell, {1, 1, 1}},
    {"limit", limit_cell, {3, 2, 4}},
    {"scratch", scratch_cell, {2, 2, 3}},
    {"allocs", allocations_cell, {2, 2, 3}},
    {"error", error_cell, {2, 5, 5}},
}};

}  // namespace

void add_figure_columns(Table& table, const std::string& title, Arrangement arrangement) {
  table.columns.push_back({title, Align::right});
  for (const Figure& figure : figures) {
    const int rank = figure.expendable.at(static_cast<std::size_t>(arrangement));
    table.columns.push_back({figure.title, Align::right, rank});
  }
}

void add_figure_cells(Row& row, const Result& r) {
  row.push_back(time_cell(r));
  for (const Figure& figure : figures) row.push_back(figure.cell(r));
}

Span time_cell(const Result& r) { return {r.timing ? time_text(r.timing->time_ns) : ""}; }

Span error_cell(const Result& r) {
  if (!r.check) return {};
  const Check& check = *r.check;
  // A kernel can be wrong with no error in its outputs, and must not read as "exact".
  if (r.status != Status::ok && check.max_error <= check.bound) return {};
  if (check.unit == "valid") return {r.status == Status::ok ? "valid" : ""};
  if (check.max_error == 0) return {"exact"};
  // Such a bound is widened only until it holds the error, so their ratio says nothing.
  if (check.unit == "derived" && r.status == Status::ok) return {"in bound"};
  if (check.unit == "derived") return {with_digits(check.max_error / check.bound, 2) + " × bound"};
  const bool is_slight = check.unit == "ulp" && check.max_error < 1;
  return {fmt::format(
      "{} {}", is_slight ? fmt::format("{:.2f}", check.max_error) : with_digits(check.max_error, 2),
      check.unit)};
}

std::string factor_text(double x) { return with_digits(x, x < 0.9995 ? 3 : 4); }

std::string factors_text(const Interval& interval) {
  return factor_text(interval.low) + "–" + factor_text(interval.high);
}

std::string percent_text(double share) {
  return share < 0.005 ? "<1%" : fmt::format("{:.0f}%", 100 * share);
}

Span ratio_cell(const Result& r) { return {r.ratio ? factor_text(r.ratio->value) : ""}; }

Span ratio_interval_cell(const Result& r) {
  if (!r.ratio) return {};
  if (!r.ratio->interval) return {"?", Tone::faint};
  return {factors_text(*r.ratio->interval)};
}

Span verdict_cell(const Result& r, const std::string& mark) {
  constexpr std::array tones{Tone::plain, Tone::good, Tone::bad, Tone::faint};
  if (!r.ratio) return {};
  return {name_of(r.ratio->verdict) + mark, tones.at(static_cast<std::size_t>(r.ratio->verdict))};
}

Span status_cell(const Result& r) {
  if (!ran(r)) return {name_of(Status::skipped), Tone::faint};
  return {name_of(r.status), is_failure(r) ? Tone::bad : Tone::plain};
}

void append(Span& cell, const Span& more) {
  if (more.text.empty()) return;
  cell.text += (cell.text.empty() ? "" : ", ") + more.text;
  if (cell.tone == Tone::plain) cell.tone = more.tone;
}

Span outcome_cell(const Result& r, const std::string& mark) {
  Span cell = r.ratio ? verdict_cell(r, mark) : status_cell(r);
  append(cell, {joined(r.flags), Tone::warning});
  return cell;
}

}  // namespace opbench::engine
