#include "engine/report/plot/svg.hpp"

#include "engine/report/plot/panel.hpp"
#include "engine/report/plot/scale.hpp"

namespace opbench::engine::plot {
namespace {

constexpr double page_margin = 32;
constexpr double axis_title_size = 15;

std::size_t columns_for(const Figure& figure) {
  const std::size_t panels = figure.panels.size();
  if (figure.x.words.size() > 24) return 1;
  if (panels <= 3) return panels;
  if (panels == 4) return 2;
  return panels <= 9 ? 3 : 4;
}

/// These draw downwards from `top`, and return where they end.
double draw_paragraph(Canvas& canvas, std::string_view text, const Font& font, double top,
                      double width) {
  const double size = font.is_bold ? 1.05 * font.size : font.size;
  for (const std::string& line : wrapped(text, size, width - (2 * page_margin))) {
    canvas.text({page_margin, top + font.size}, line, font);
    top += 1.35 * font.size;
  }
  return top;
}

double draw_legend(Canvas& canvas, const Figure& figure, double top, double width) {
  constexpr double size = 14;
  constexpr double row = 22;
  std::vector<std::pair<std::optional<std::size_t>, std::string>> keys;
  for (std::size_t key = 0; figure.legend.size() > 1 && key < figure.legend.size(); ++key) {
    keys.emplace_back(key, figure.legend[key].empty() ? "others" : figure.legend[key]);
  }
  if (figure.guide != Figure::Guide::none) keys.emplace_back(std::nullopt, figure.guide_name);
  if (keys.empty()) return top;
  Place place{page_margin, top + 18};
  for (const auto& [key, name] : keys) {
    const double length = 35 + text_width(name, size);
    if (place.x > page_margin && place.x + length > width - page_margin) {
      place = {page_margin, place.y + row};
    }
    draw_key(canvas, figure, key, place);
    place.y -= row;
    for (const std::string& line : wrapped(name, size, width - (2 * page_margin) - 35)) {
      place.y += row;
      canvas.text({place.x + 35, place.y + 5}, line, {size});
    }
    place.x += length + 20;
  }
  return place.y + 10;
}

}  // namespace

std::string svg_of(const Figure& figure) {
  constexpr double gap = 16;
  const Font footnote{.size = 12, .colour = faint_ink};
  const std::size_t columns = columns_for(figure);
  const std::size_t rows = (figure.panels.size() + columns - 1) / columns;
  const double least_panel_height = rows > 1 ? 150 : 260;
  const bool is_dense = columns > 3 || (columns == 3 && rows > 1);
  const double width =
      std::max(is_dense ? 1280.0 : 960.0, 160 + (15 * static_cast<double>(figure.x.words.size())));

  Canvas canvas;
  double top = draw_paragraph(canvas, figure.title, {.size = 24, .is_bold = true}, 22, width);
  top = draw_paragraph(canvas, figure.subtitle, {.size = 15, .colour = faint_ink}, top, width);
  top = draw_legend(canvas, figure, top, width) + 10;

  Canvas unseen;
  const double below = draw_paragraph(unseen, figure.footnote, footnote, 0, width) + 48;
  const double left = page_margin + axis_title_size + 4;
  const double column = (width - page_margin - left + gap) / static_cast<double>(columns);
  const double row = std::max(((width * 9 / 16) - top - below) / static_cast<double>(rows),
                              least_panel_height + x_labels_height(figure, column - gap));
  for (std::size_t i = 0; i < figure.panels.size(); ++i) {
    const std::size_t down = i / columns;
    draw_panel(canvas, figure, figure.panels[i],
               {left + (column * static_cast<double>(i % columns)),
                top + (row * static_cast<double>(down)), column - gap, row});
  }
  const double bottom = top + (row * static_cast<double>(rows));
  const double middle = (top + bottom - x_labels_height(figure, column - gap)) / 2;
  canvas.text({page_margin + 12, middle}, figure.y.title,
              {.size = axis_title_size, .anchor = "middle", .angle = -90});
  canvas.text({(left + y_labels_width + width - page_margin) / 2, bottom + 16}, figure.x.title,
              {axis_title_size, "middle"});
  draw_paragraph(canvas, figure.footnote, footnote, bottom + 32, width);
  return canvas.document(width, bottom + below, figure.title);
}

}  // namespace opbench::engine::plot
