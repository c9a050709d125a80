// Cases' times over many sweeps, and where they changed.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace opbench::engine {

/// With all of its shards. Commands and exports call it a run.
struct PastSweep {
  std::int64_t number = 0;  ///< As commands name it.
  std::string started;      ///< ISO 8601, UTC
  std::string label;        ///< A commit or any other text. May be empty.
};

struct Point {
  std::uint32_t sweep = 0;  ///< In `Trends::sweeps`.
  float time_ns = 0;        ///< As measured. NaN if the case failed.
  float level_ns = 0;       ///< What the sweeps around it agree on: flat between steps.
};

/// A change point, as a chart marks it.
struct Marker {
  std::uint32_t sweep = 0;  ///< Where it began, in `Trends::sweeps`.
  double ratio = 1;         ///< The level after it over the level before.
  bool drift = false;       ///< It built up over several sweeps.
  bool open = false;        ///< A regression that is neither fixed nor accepted.
};

struct SeriesKey {
  std::string machine;
  std::string id;
  std::string backend;

  auto operator<=>(const SeriesKey&) const = default;
};

/// Oldest first.
struct Trend {
  std::vector<Point> points;
  std::vector<Marker> steps;
  std::optional<std::uint32_t> missing_since{};  ///< Skipped from this sweep on, and not accepted.
};

struct Trends {
  std::vector<PastSweep> sweeps;
  std::map<SeriesKey, Trend> series;
};

}  // namespace opbench::engine
