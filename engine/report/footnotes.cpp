#include "engine/report/footnotes.hpp"

#include <cmath>

#include "engine/compare/limit.hpp"

namespace opbench::engine {
namespace {

constexpr std::string_view from_turns =
    "Go by the ratio, though the times suggest another. Each time is a back end's best "
    "stretch, whenever that fell; the ratio is from turns taken side by side.";

}  // namespace

bool is_at_odds(const Ratio& ratio, double quotient) {
  constexpr double last_digit = 0.001;  // Nearer times may be printed alike.
  const double gap = std::fabs(std::log(quotient / ratio.value));
  if (ratio.verdict == Verdict::faster) return quotient > 1 - last_digit || gap > 0.1;
  if (ratio.verdict == Verdict::slower) return quotient < 1 + last_digit || gap > 0.1;
  const bool is_allowed =
      ratio.interval && quotient >= ratio.interval->low && quotient <= ratio.interval->high;
  return !is_allowed && gap > 0.02;
}

std::string_view paired_footnote(const Result& r, const Result& first) {
  if (!r.ratio || !r.timing || !first.timing || r.ratio->to != first.backend) return "";
  if (!is_at_odds(*r.ratio, r.timing->time_ns / first.timing->time_ns)) return "";
  return from_turns;
}

std::string_view baseline_footnote(const Result& r) {
  if (!r.baseline || !r.baseline->ratio || !r.baseline->was_ns || !r.timing) return "";
  if (!is_at_odds(ratio_in(*r.baseline), r.timing->time_ns / *r.baseline->was_ns)) return "";
  if (r.baseline->paired_limit) return from_turns;
  return "Go by the ratio, though the times suggest another. It leaves out the change in the "
         "machine's own speed.";
}

}  // namespace opbench::engine
