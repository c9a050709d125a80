// From values to places along an axis, and the ticks that label it.
#pragma once

#include "engine/report/plot/figure.hpp"

namespace opbench::engine::plot {

struct Tick {
  double value = 0;
  std::string label;
};

struct Scale {
  double low = 0;
  double high = 1;
  bool is_log = false;
  std::vector<Tick> ticks{};

  /// 0 at `low`, and 1 at `high`.
  double share(double value) const;
};

/// Roughly, since the font is the reader's.
double text_width(std::string_view text, double font_size);

/// Ticks stand at the values themselves, if their labels fit in `length` pixels.
Scale x_scale_of(const FigureAxis& axis, const std::set<double>& values, double length,
                 double font_size);

/// A linear one starts at 0.
Scale y_scale_of(const FigureAxis& axis, Range range, double length);

}  // namespace opbench::engine::plot
