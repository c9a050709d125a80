// The progress bar, on standard error when that is a terminal.
#pragma once

#include <string_view>

#include "engine/measure/settings.hpp"

namespace opbench::cli {

class ProgressBar {
 public:
  ~ProgressBar() { clear(); }

  /// `doing` is a case's id. The time remaining is unknown at first.
  void show(double fraction, std::optional<engine::Seconds> remaining, std::string_view doing);
  /// Call it before anything else is written to the terminal.
  void clear();
};

}  // namespace opbench::cli
