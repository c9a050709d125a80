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
  /// Passes on a piece of a kernel's output, in whole lines and with control characters spelt out.
  void relay(std::string_view text);
  /// Call it before anything but a log message is written to the terminal.
  void clear();

 private:
  void end_line();

  bool on_terminal_;
  std::string shown_;
  std::string unfinished_line_;
};

}  // namespace opbench::cli
