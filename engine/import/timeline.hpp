// Puts a trace's events in order, and gives each operator the GPU's time.
#pragma once

#include "engine/import/trace.hpp"

namespace opbench::engine::traces {

/// The host's call that started some work on a GPU. The two share a correlation.
struct Launch {
  std::int64_t at_ns = 0;
  std::uint32_t correlation = 0;
  std::uint16_t thread = 0;
};

struct GpuWork {
  std::int64_t start_ns = 0;
  float ns = 0;
  std::uint32_t correlation = 0;
  std::uint32_t external_id = 0;  ///< Of the innermost operator that was running at its launch.
  std::uint32_t kernel = 0;       ///< A hash of its name.
  std::uint16_t stream = 0;
  bool is_transfer = false;  ///< A copy between the host and the GPU.
};

/// The events that are not operators.
struct Timeline {
  std::deque<Launch> launches;
  std::deque<GpuWork> work;
  std::vector<std::pair<std::int64_t, std::int64_t>> steps;  ///< Start and end.
};

/// Sorts and nests the trace's events, and sets what follows from the timeline. Returns false if
/// they nest past the limit.
bool arrange(Trace& trace, Timeline timeline);

}  // namespace opbench::engine::traces
