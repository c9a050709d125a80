#include "engine/report/plot/panel.hpp"

#include <cmath>

#include "engine/core/text.hpp"
#include "engine/report/plot/scale.hpp"

namespace opbench::engine::plot {
namespace {

constexpr std::string_view guide_ink = "#7a828c";

double tick_size(const Figure& figure) { return figure.panels.size() > 1 ? 12 : 14; }
std::string_view colour_of(std::size_t key) { return colours.at(key % colours.size()); }
std::string_view marker_of(std::size_t key) { return markers.at(key % markers.size()); }
bool is_dashed(std::size_t key) { return key >= colours.size(); }

double longest_word(const Figure& figure) {
  double longest = 0;
  for (const std::string& word : figure.x.words) {
    longest = std::max(longest, text_width(word, tick_size(figure)));
  }
  return longest;
}

bool words_stand_up(const Figure& figure, double width) {
  return (longest_word(figure) + 6) * static_cast<double>(figure.x.words.size()) >
         width - y_labels_width;
}

std::set<double> x_values_of(const Figure& figure) {
  std::set<double> values;
  for (const Panel& panel : figure.panels) {
    for (const Line& line : panel.lines) {
      for (const Point& point : line.points) values.insert(point.x);
    }
  }
  return values;
}

Range y_range_of(const Figure& figure, std::span<const Panel> panels) {
  Range range{INFINITY, 0};
  const auto include = [&](double y) { range = {std::min(range.low, y), std::max(range.high, y)}; };
  if (figure.guide != Figure::Guide::none) include(1);
  if (figure.guide == Figure::Guide::ideal) include(*x_values_of(figure).rbegin());
  for (const Panel& panel : panels) {
    for (const Line& line : panel.lines) {
      for (const Point& point : line.points) {
        const auto [value, interval] = point.y;
        include(value);
        // One wild interval must not flatten every line, so its whisker leaves the panel.
        if (interval) include(std::max(interval->low, value / 1.5));
        if (interval) include(std::min(interval->high, value * 1.5));
      }
    }
  }
  return range;
}

/// Panels share one, unless that would flatten any of them.
Range shown_range(const Figure& figure, const Panel& panel) {
  const Range all = y_range_of(figure, figure.panels);
  const bool shares = std::ranges::all_of(figure.panels, [&](const Panel& one) {
    const Range own = y_range_of(figure, {&one, 1});
    return figure.y.is_log ? 3 * std::log(own.high / own.low) >= std::log(all.high / all.low)
                           : 4 * own.high >= all.high;
  });
  return shares ? all : y_range_of(figure, {&panel, 1});
}

class Frame {
 public:
  Frame(Canvas& canvas, const Figure& figure, const Panel& panel, const Box& inside)
      : canvas_(canvas),
        figure_(figure),
        inside_(inside),
        x_values_(x_values_of(figure)),
        x_(x_scale_of(figure.x, x_values_, inside.width, tick_size(figure))),
        y_(y_scale_of(figure.y, shown_range(figure, panel), inside.height)) {}

  void draw_axes(bool upright_words) {
    const double size = tick_size(figure_);
    std::string grid;
    for (const Tick& tick : y_.ticks) {
      grid += across(y_at(tick.value));
      canvas_.text({inside_.left - 8, y_at(tick.value) + (size / 3)}, tick.label, {size, "end"});
    }
    canvas_.stroke(grid, "#e3e6ea", 1);
    const double bottom = inside_.top + inside_.height;
    std::string foot = across(bottom);
    for (const Tick& tick : x_.ticks) {
      const double x = x_at(tick.value);
      foot += step_to('M', {x, bottom}) + "v5";
      if (upright_words) {
        canvas_.text({x + (size / 3), bottom + 9}, tick.label,
                     {size, "end", "#222222", false, -90});
      } else {
        canvas_.text({x, bottom + 8 + size}, tick.label, {size, "middle"});
      }
    }
    canvas_.stroke(foot, faint_ink, 1);
  }

  void draw_guide() {
    std::string path = figure_.guide == Figure::Guide::one ? across(y_at(1)) : "";
    if (figure_.guide == Figure::Guide::ideal) {
      for (const double x : x_values_)
        path += step_to(path.empty() ? 'M' : 'L', {x_at(x), y_at(x)});
    }
    canvas_.stroke(path, guide_ink, 1.5, true);
  }

  /// On an axis of words, each of a panel's `count` lines has its own `slot` beside the word.
  void draw_line(const Line& line, std::size_t slot, std::size_t count) {
    const double room = figure_.x.words.empty() ? 0 : 0.76 * (x_at(1) - x_at(0));
    const bool bars = has_bars(figure_);
    const double pitch = std::min(room / static_cast<double>(count), bars ? 90.0 : 16.0);
    const double shift = pitch * (static_cast<double>(slot) - (static_cast<double>(count - 1) / 2));
    const double cap = bars ? std::min(4.0, pitch / 4) : 4;
    std::string path;
    std::string whiskers;
    for (const Point& point : line.points) {
      const Place place{x_at(point.x) + shift, y_at(point.y.value)};
      path += step_to(point.continues ? 'L' : 'M', place);
      if (point.y.interval) whiskers += whisker(place.x, *point.y.interval, cap);
    }
    if (path.find('L') != std::string::npos) {
      canvas_.stroke(path, colour_of(line.key), 2.2, is_dashed(line.key));
    }
    if (!bars) canvas_.stroke(whiskers, colour_of(line.key), 1.2);
    for (const Point& point : line.points) {
      const Place place{x_at(point.x) + shift, y_at(point.y.value)};
      canvas_.fill(
          bars ? bar(place, 0.92 * pitch) : step_to('M', place).append(marker_of(line.key)),
          colour_of(line.key), point.description);
    }
    if (bars) canvas_.stroke(whiskers, "#444444", 1.2);
  }

 private:
  double x_at(double x) const { return inside_.left + (inside_.width * x_.share(x)); }
  double y_at(double y) const { return inside_.top + (inside_.height * (1 - y_.share(y))); }

  std::string across(double y) const {
    return step_to('M', {inside_.left, y}) + fmt::format("h{:.1f}", inside_.width);
  }

  std::string bar(Place top, double width) const {
    return step_to('M', {top.x - (width / 2), top.y}) +
           fmt::format("h{:.1f}V{:.1f}h{:.1f}z", width, y_at(0), -width);
  }

  /// An end that lies outside the panel has no cap.
  std::string whisker(double x, Interval interval, double cap) const {
    const auto end = [&](double y) { return Place{x, y_at(std::clamp(y, y_.low, y_.high))}; };
    std::string path = step_to('M', end(interval.low)) + step_to('L', end(interval.high));
    for (const double y : {interval.low, interval.high}) {
      if (y < y_.low || y > y_.high) continue;
      path += step_to('M', {x - cap, y_at(y)}) + fmt::format("h{:.1f}", 2 * cap);
    }
    return path;
  }

  Canvas& canvas_;
  const Figure& figure_;
  Box inside_;
  std::set<double> x_values_;
  Scale x_;
  Scale y_;
};

}  // namespace

std::vector<std::string> wrapped(std::string_view text, double font_size, double width) {
  std::vector<std::string> lines;
  const std::string safe = printable(text);
  for (std::string_view rest = safe; !rest.empty();) {
    std::size_t end = 0;
    for (double used = 0; end < rest.size();) {
      std::size_t next = end + 1;
      while (next < rest.size() && (static_cast<unsigned char>(rest[next]) & 0xC0U) == 0x80) ++next;
      used += text_width(rest.substr(end, next - end), font_size);
      if (used > width && end > 0) break;
      end = next;
    }
    const std::size_t blank = end < rest.size() ? rest.rfind(' ', end) : std::string_view::npos;
    lines.emplace_back(rest.substr(0, std::min(end, blank)));
    rest.remove_prefix(blank == std::string_view::npos ? end : blank + 1);
  }
  return lines;
}

double x_labels_height(const Figure& figure, double width) {
  return (figure.panels.size() > 3 ? 22 : 14) +
         (words_stand_up(figure, width) ? longest_word(figure) : tick_size(figure));
}

void draw_panel(Canvas& canvas, const Figure& figure, const Panel& panel, const Box& box) {
  constexpr double title_size = 13;
  Box inside{box.left + y_labels_width, box.top + 6, box.width - y_labels_width, 0};
  const auto lines_of = [&](const Panel& one) {
    return wrapped(one.title, 1.05 * title_size, inside.width);
  };
  for (double y = box.top; const std::string& line : lines_of(panel)) {
    canvas.text({inside.left, y += title_size + 3}, line, {.size = title_size, .is_bold = true});
  }
  std::size_t title_lines = 0;  // The most of any panel, so that all are of one height.
  for (const Panel& one : figure.panels) title_lines = std::max(title_lines, lines_of(one).size());
  if (title_lines > 0) inside.top += 6 + (static_cast<double>(title_lines) * (title_size + 3));
  inside.height =
      std::max(40.0, box.top + box.height - inside.top - x_labels_height(figure, box.width));
  Frame frame(canvas, figure, panel, inside);
  frame.draw_axes(words_stand_up(figure, box.width));
  frame.draw_guide();
  for (std::size_t slot = 0; slot < panel.lines.size(); ++slot) {
    frame.draw_line(panel.lines[slot], slot, panel.lines.size());
  }
}

void draw_key(Canvas& canvas, const Figure& figure, std::optional<std::size_t> key, Place left) {
  const std::string sample = step_to('M', left) + "h28";
  if (!key) {
    canvas.stroke(sample, guide_ink, 1.5, true);
  } else if (has_bars(figure)) {
    canvas.fill(step_to('M', left) + "m14-7h14v14h-14z", colour_of(*key));
  } else {
    if (figure.x.words.empty()) canvas.stroke(sample, colour_of(*key), 2.2, is_dashed(*key));
    canvas.fill(step_to('M', {left.x + 14, left.y}).append(marker_of(*key)), colour_of(*key));
  }
}

}  // namespace opbench::engine::plot
