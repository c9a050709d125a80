#include "engine/report/cells.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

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

bool is_arithmetic(const Result& r) { return r.flops > r.bytes; }

Span flags_cell(const std::set<std::string>& flags) {
  return {fmt::format("{}", fmt::join(flags, ", ")), Tone::warning};
}

}  // namespace

Span time_cell(const Result& r) { return {r.timing ? time_text(r.timing->time_ns) : ""}; }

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
  const double percent = 100 * *r.fraction_of_limit;
  return {percent < 0.5 ? "<1%" : fmt::format("{:.0f}%", percent),
          r.flags.contains(flag::beyond_limit) ? Tone::warning : Tone::plain};
}

Span scratch_cell(const Result& r) {
  const std::int64_t bytes = r.scratch_bytes.value_or(0);
  return {bytes > 0 ? format_bytes(static_cast<double>(bytes)) : ""};
}

Span allocations_cell(const Result& r) {
  return {r.allocations.value_or(0) > 0 ? std::to_string(r.allocations.value_or(0)) : ""};
}

Span error_cell(const Result& r) {
  if (!r.check) return {};
  const Check& check = *r.check;
  // A kernel can be wrong with no error in its outputs, and must not read as "exact".
  if (r.status != Status::ok && check.max_error <= check.bound) return {};
  if (check.unit == "valid") return {r.status == Status::ok ? "valid" : ""};
  if (check.max_error == 0) return {"exact"};
  const bool is_slight = check.unit == "ulp" && check.max_error < 1;
  return {fmt::format(
      "{} {}", is_slight ? fmt::format("{:.2f}", check.max_error) : with_digits(check.max_error, 2),
      check.unit)};
}

std::string factor_text(double x) { return with_digits(x, x < 0.9995 ? 3 : 4); }

std::string factors_text(const Interval& interval) {
  return factor_text(interval.low) + "–" + factor_text(interval.high);
}

Span ratio_cell(const Result& r) { return {r.ratio ? factor_text(r.ratio->value) : ""}; }

Span ratio_interval_cell(const Result& r) {
  if (!r.ratio) return {};
  if (!r.ratio->interval) return {"?", Tone::faint};
  return {factors_text(*r.ratio->interval)};
}

Span verdict_cell(const Result& r) {
  constexpr std::array tones{Tone::plain, Tone::good, Tone::bad, Tone::faint};
  if (!r.ratio) return {};
  return {name_of(r.ratio->verdict), tones.at(static_cast<std::size_t>(r.ratio->verdict))};
}

Span plain_status_cell(const Result& r) {
  if (!ran(r)) return {name_of(Status::skipped), Tone::faint};
  return {name_of(r.status), is_failure(r) ? Tone::bad : Tone::plain};
}

void append(Span& cell, const Span& more) {
  if (more.text.empty()) return;
  cell.text += (cell.text.empty() ? "" : ", ") + more.text;
  if (cell.tone == Tone::plain) cell.tone = more.tone;
}

Span outcome_cell(const Result& r) {
  Span cell = r.ratio ? verdict_cell(r) : plain_status_cell(r);
  append(cell, flags_cell(r.flags));
  return cell;
}

}  // namespace opbench::engine
