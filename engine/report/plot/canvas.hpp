// SVG's plainest elements. Slide programs ignore style sheets, clips and baselines, so none is
// used.
#pragma once

#include <fmt/format.h>

#include <string>

namespace opbench::engine::plot {

struct Place {
  double x = 0;
  double y = 0;
};

/// "M12.5 40", for a path.
inline std::string step_to(char command, Place place) {
  return fmt::format("{}{:.1f} {:.1f}", command, place.x, place.y);
}

struct Font {
  double size = 14;
  std::string_view anchor = "start";
  std::string_view colour = "#222222";
  bool is_bold = false;
  int angle = 0;
};

/// It escapes all the text that it is given.
class Canvas {
 public:
  void text(Place baseline, std::string_view raw, const Font& font);
  void stroke(const std::string& path, std::string_view colour, double width, bool dashed = false);
  /// A viewer shows the description under the pointer.
  void fill(const std::string& path, std::string_view colour, std::string_view description = "");

  /// On white, so that it can be read on any slide.
  std::string document(double width, double height, std::string_view title) const;

 private:
  std::string body_;
};

}  // namespace opbench::engine::plot
