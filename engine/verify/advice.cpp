// Finds the tolerance that admits a kernel which is only less accurate than its bound.
#include "engine/verify/checker.hpp"

namespace opbench::engine {
namespace {

/// Twice what was seen, since later calls get other inputs, and then a round number.
double with_margin(double seen, double base) {
  const double power = std::pow(base, std::floor(std::log(2 * seen) / std::log(base)));
  for (const double digit : {1.0, 2.0, 5.0}) {
    if (digit * power >= 2 * seen && digit < base) return digit * power;
  }
  return base * power;
}

}  // namespace

/// Each candidate is put through the whole check. One in ulp is best, since it keeps the hard values.
std::optional<Tolerance> Checker::admitting(Caller& caller, Shortfall shortfall) const {
  constexpr int most_attempts = 6;
  for (const bool absolute : {false, true}) {
    Work relaxed = *work_;
    Tolerance& tolerance = relaxed.tolerance.emplace(work_->tolerance.value_or(Tolerance()));
    Shortfall worst = shortfall;
    for (int attempt = 0; attempt < most_attempts && (absolute || worst.ulp < INFINITY); ++attempt) {
      if (absolute) {
        tolerance.abs = with_margin(worst.abs, 10);
      } else {
        tolerance.ulp = with_margin(worst.ulp, 2);
      }
      try {
        Checker(relaxed, *buffers_, seed_, strict_).before_timing(caller);
        return tolerance;
      } catch (const Fault& fault) {
        if (fault.status != Status::wrong) return {};
        if (!fault.shortfall) break;
        worst = *fault.shortfall;
      }
    }
  }
  return {};
}

}  // namespace opbench::engine
