// The one correction for the machine, which a baseline and a history share. docs/nightly.md gives
// the method.
#pragma once

#include <span>

#include "engine/result/result.hpp"

namespace opbench::engine {

/// One case against its own past, as logarithms of ratios.
struct Reading {
  double quotient = 0;            ///< Of the times.
  std::optional<double> clock{};  ///< Of the paces.

  /// `unfollowed` is what `correct_for_clock` returned.
  double machines_part(double unfollowed) const { return clock ? *clock - unfollowed : 0; }
};

struct ClockCorrection {
  std::vector<Shift> shifts{};  ///< One for each back end.
  double unfollowed = 0;        ///< The part of the clock's change that no back end's cases show.
};

/// A change is the machine's only as far as the clock and the cases both show it.
ClockCorrection correct_for_clock(const std::map<std::string, std::vector<Reading>>& by_backend);

}  // namespace opbench::engine
