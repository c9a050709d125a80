// What changed in a machine's history, and which regressions are open.
#pragma once

#include <span>

#include "engine/history/history.hpp"

namespace opbench::engine {

/// A case's present time is the median of its latest sweeps, up to this many.
inline constexpr std::size_t recent_sweeps = 5;

/// A change in one case's level. Its sweeps are in `History::sweeps`.
struct ChangePoint {
  enum class State : std::uint8_t { faster, fixed, accepted, open };

  std::uint32_t began = 0;
  std::uint32_t ended = 0;  ///< Later than `began` in a drift.
  double ratio = 1;
  double from_ns = 0;
  bool shared = false;  ///< Many of the back end's cases made it.
  State state = State::open;

  bool is_drift() const { return ended > began; }
};

struct Regression {
  enum class Kind : std::uint8_t { step, drift, broken, missing };

  Kind kind = Kind::step;
  std::uint32_t began = 0;
  double ratio = 0;  ///< 0 for a case that has no time now.
  double from_ns = 0;
  bool shared = false;
  Acceptance to_accept{};  ///< What would close this one and no other.
};

/// One record, analysed.
struct Series {
  std::vector<float> levels_ns{};    ///< One for each measurement; NaN before the first time.
  std::vector<float> adjusted_ns{};  ///< Without what the clock explains; NaN if none.
  double noise = 0;                  ///< From sweep to sweep, as a share of the time.
  std::vector<ChangePoint> changes{};
  std::vector<Regression> open{};
  std::optional<Acceptance> unproven{};  ///< For a latest sweep off the level, with nothing open.
};

struct Analysis {
  History history;
  std::vector<Series> series{};  ///< One for each record.
};

inline bool is_timed(const Measurement& m) {
  return m.status == Status::ok && m.time_ns > 0 && m.time_ns < 1e30F;
}

/// A slowdown beyond `max_slowdown`, in one step or several, is a regression.
Analysis analyse(History history, double max_slowdown);

/// Some of one machine's cases, in an Analysis that must outlive it.
struct SelectedSeries {
  struct Case {
    const Record& record;
    const Series& series;
  };

  const History& history;
  std::vector<Case> cases{};
};

}  // namespace opbench::engine
