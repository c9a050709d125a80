// The progress bar, on standard error when that is a terminal.
#pragma once

#include <string>
#include <string_view>

#include "engine/measure/settings.hpp"

namespace opbench::cli {

/// While one exists, each log message clears it first.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  /// `doing` is a case's id. The time remaining is unknown at first.
  void show(double fraction, std::optional<engine::Seconds> remaining, std::string_view doing);
  /// Call it before anything but a log message is written to the terminal.
  void clear();

 private:
  bool on_terminal_;
  std::string shown_;
};

}  // namespace opbench::cli
