// Finds the tolerance that admits a kernel which is only less accurate than its bound.
#include "engine/verify/checker.hpp"
#include "engine/verify/comparator.hpp"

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

/// Each candidate is put through the whole check. One in ulp is best, since it keeps the hard
/// values.
std::optional<Tolerance> Checker::admitting(Caller& caller, Shortfall shortfall,
                                            bool on_hard_values) const {
  constexpr int most_attempts = 6;
  const Tolerance stated = work_->tolerance.value_or(Tolerance());
  Work relaxed = *work_;
  const auto checker_under = [&](const Tolerance& tolerance) {
    relaxed.tolerance = tolerance;
    Checker checker(relaxed, *buffers_, seed_, strict_);
    Check check = checker.before_timing(caller);
    checker.find_races(caller, 2, std::chrono::seconds(5), check);
    return checker;
  };
  Tolerance any_number = stated;
  any_number.ulp = HUGE_VAL;
  const double largest = checker_under(any_number).largest_answer_;

  for (const bool absolute : {false, true}) {
    Tolerance tolerance = stated;
    // An absolute tolerance drops the hard magnitudes, and must not hide what went wrong among
    // them.
    const double slight = gross_share(work_->signature.outputs[0].geometry.dtype) * largest;
    if (absolute && on_hard_values && shortfall.abs > slight) break;
    Shortfall worst = shortfall;
    for (int attempt = 0; attempt < most_attempts && (absolute ? worst.abs : worst.ulp) < INFINITY;
         ++attempt) {
      if (absolute) {
        tolerance.abs = with_margin(worst.abs, 10);
      } else {
        tolerance.ulp = with_margin(worst.ulp, 2);
      }
      try {
        if (checker_under(tolerance).is_weak()) break;
        return tolerance;
      } catch (const Fault& fault) {
        if (fault.status != Status::wrong) throw;
        worst = fault.shortfall.value_or(Shortfall{INFINITY, INFINITY});
        if (on_hard_values) shortfall.abs = std::max(shortfall.abs, worst.abs);
        if (!fault.shortfall) break;
      }
    }
  }
  return {};
}

}  // namespace opbench::engine
