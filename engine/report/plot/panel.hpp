// Draws one panel of a figure: its axes, lines and whiskers.
#pragma once

#include "engine/report/plot/canvas.hpp"
#include "engine/report/plot/figure.hpp"
#include "engine/report/plot/styles.hpp"

namespace opbench::engine::plot {

inline constexpr std::string_view faint_ink = "#5f6670";
inline constexpr double y_labels_width = 54;

struct Box {
  double left = 0;
  double top = 0;
  double width = 0;
  double height = 0;
};

/// Words get bars, unless those would have no zero to stand on, or too few colours to differ by.
inline bool has_bars(const Figure& figure) {
  return !figure.x.words.empty() && !figure.y.is_log && figure.legend.size() <= colours.size();
}

/// The height that the x axis's labels take, in a panel so wide.
double x_labels_height(const Figure& figure, double width);

/// The box holds its title and its ticks' labels, but not the axes' titles.
void draw_panel(Canvas& canvas, const Figure& figure, const Panel& panel, const Box& box);

/// A sample of a line for the legend, 28 pixels wide; with no key, of the guide.
void draw_key(Canvas& canvas, const Figure& figure, std::optional<std::size_t> key, Place left);

/// Breaks between words, and within one that is too long for a line.
std::vector<std::string> wrapped(std::string_view text, double font_size, double width);

}  // namespace opbench::engine::plot
