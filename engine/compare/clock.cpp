#include "engine/compare/clock.hpp"

#include <algorithm>
#include <cmath>

#include "engine/measure/statistics.hpp"

namespace opbench::engine {
namespace {

Shift shift_of(const std::string& backend, std::span<const Reading> readings) {
  std::vector<double> quotients;
  std::vector<double> clocks;
  for (const auto& [quotient, clock] : readings) {
    quotients.push_back(quotient);
    if (clock) clocks.push_back(*clock);
  }
  Shift shift{backend, readings.size(), std::exp(quantile(quotients, 0.5))};
  if (!clocks.empty()) shift.pace = std::exp(quantile(clocks, 0.5));
  return shift;
}

/// One back end that shows all of the clock's change proves that it is real, even if another's
/// cases have all slowed meanwhile.
double unfollowed_of(std::span<const Shift> shifts) {
  std::vector<double> parts;
  for (const Shift& shift : shifts) {
    if (!shift.pace) continue;
    const double clock = std::log(*shift.pace);
    parts.push_back(clock -
                    std::clamp(std::log(shift.median), std::min(clock, 0.0), std::max(clock, 0.0)));
  }
  return parts.empty() ? 0 : std::ranges::min(parts, {}, [](double x) { return std::abs(x); });
}

}  // namespace

ClockCorrection correct_for_clock(const std::map<std::string, std::vector<Reading>>& by_backend) {
  ClockCorrection correction;
  for (const auto& [backend, readings] : by_backend) {
    correction.shifts.push_back(shift_of(backend, readings));
  }
  correction.unfollowed = unfollowed_of(correction.shifts);
  for (Shift& shift : correction.shifts) {
    if (shift.pace) shift.removed = *shift.pace / std::exp(correction.unfollowed);
  }
  return correction;
}

}  // namespace opbench::engine
