// One case's time against its time in another sweep. docs/nightly.md gives the method.
#pragma once

#include "engine/compare/clock.hpp"

namespace opbench::engine {

/// What two entries of one case say by themselves.
struct Contrast {
  Reading reading;
  /// Where the rounds put the truth, from the quotient, as logarithms.
  std::optional<Interval> error{};
};

/// Both must be timed.
Contrast contrast_of(const Result& was, const Result& now);

/// What all of the cases say of the two sweeps. These are logarithms.
struct Conditions {
  double unfollowed = 0;   ///< The part of the clock's change that the cases did not show.
  double unexplained = 0;  ///< A shared shift that may be the machine's, with no pace to tell.
  double scatter = 0;      ///< How far unchanged cases stray, beyond what their rounds show.
};

/// Its ratio, interval and verdict, and whether it trips.
Change change_of(const Contrast& contrast, const Conditions& conditions, double max_slowdown);

}  // namespace opbench::engine
