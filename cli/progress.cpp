#include "cli/progress.hpp"

#include <spdlog/sinks/base_sink.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <iostream>

#include "cli/output.hpp"
#include "engine/core/text.hpp"

namespace opbench::cli {
namespace {

class ClearingSink : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
 public:
  explicit ClearingSink(ProgressBar& bar) : bar_(bar) {}

 private:
  void sink_it_(const spdlog::details::log_msg& /*message*/) override { bar_.clear(); }
  void flush_() override {}

  ProgressBar& bar_;
};

std::string remaining_text(std::optional<engine::Seconds> remaining) {
  if (!remaining || !std::isfinite(remaining->count())) return "";
  const long seconds = std::lround(std::ceil(std::max(remaining->count(), 0.0)));
  if (seconds < 60) return fmt::format("{}s left", seconds);
  if (seconds < 3600) return fmt::format("{}m {:02}s left", seconds / 60, seconds % 60);
  return fmt::format("{}h {:02}m left", seconds / 3600, seconds / 60 % 60);
}

/// A line that reaches the last column wraps, and `\r` no longer finds its start.
std::size_t usable_width() { return screen_of(STDERR_FILENO).width - 1; }

}  // namespace

ProgressBar::ProgressBar() : on_terminal_(isatty(STDERR_FILENO) != 0) {
  auto& sinks = spdlog::default_logger()->sinks();
  sinks.insert(sinks.begin(), std::make_shared<ClearingSink>(*this));
}

ProgressBar::~ProgressBar() {
  if (!unfinished_line_.empty()) end_line();
  clear();
  auto& sinks = spdlog::default_logger()->sinks();
  sinks.erase(sinks.begin());
}

void ProgressBar::show(double fraction, std::optional<engine::Seconds> remaining,
                       std::string_view doing) {
  if (!unfinished_line_.empty()) end_line();
  if (!on_terminal_) return;
  const std::size_t width = usable_width();
  const std::size_t cells = std::min<std::size_t>(width / 4, 24);
  const double done = fraction > 0 ? std::min(fraction, 1.0) : 0;
  const auto filled = static_cast<std::size_t>(done * static_cast<double>(cells));
  std::string bar;
  for (std::size_t cell = 0; cell < cells; ++cell) bar += cell < filled ? "█" : "░";
  if (wants_colour(STDERR_FILENO)) bar = "\x1b[36m" + bar + "\x1b[0m";
  const std::string words = fmt::format(" {:3.0f}%  {:12}  {}", std::floor(100 * done),
                                        remaining_text(remaining), engine::printable(doing));
  std::string line = fmt::format("\r{0}{1:{2}.{2}}", bar, words, width - cells);
  if (line == shown_) return;
  shown_ = std::move(line);
  std::cerr << shown_;
}

void ProgressBar::relay(std::string_view text) {
  for (const char c : text) {
    if (c == '\n') {
      end_line();
    } else {
      unfinished_line_ += c == '\t' ? ' ' : c;
    }
  }
}

void ProgressBar::end_line() {
  clear();
  if (unfinished_line_.ends_with('\r')) unfinished_line_.pop_back();
  std::cerr << engine::printable(unfinished_line_) + '\n';
  unfinished_line_.clear();
}

void ProgressBar::clear() {
  if (shown_.empty()) return;
  shown_.clear();
  std::cerr << fmt::format("\r{:{}}\r", "", usable_width());
}

}  // namespace opbench::cli
