#include "engine/report/plot/canvas.hpp"

#include "engine/core/text.hpp"

namespace opbench::engine::plot {
namespace {

/// Printable text holds nothing that XML forbids.
std::string as_content(std::string_view raw) {
  std::string safe;
  for (const char c : printable(raw)) {
    switch (c) {
      case '&': safe += "&amp;"; break;
      case '<': safe += "&lt;"; break;
      case '>': safe += "&gt;"; break;
      default: safe += c;
    }
  }
  return safe;
}

}  // namespace

void Canvas::text(Place baseline, std::string_view raw, const Font& font) {
  if (raw.empty()) return;
  const auto [x, y] = baseline;
  body_ += fmt::format(R"(<text x="{:.1f}" y="{:.1f}" font-size="{:.3g}" fill="{}")", x, y,
                       font.size, font.colour);
  if (font.anchor != "start") body_ += fmt::format(R"( text-anchor="{}")", font.anchor);
  if (font.is_bold) body_ += R"( font-weight="bold")";
  if (font.angle != 0) {
    body_ += fmt::format(" transform=\"rotate({} {:.1f} {:.1f})\"", font.angle, x, y);
  }
  body_ += '>' + as_content(raw) + "</text>\n";
}

void Canvas::stroke(const std::string& path, std::string_view colour, double width, bool dashed) {
  if (path.empty()) return;
  body_ += fmt::format(R"(<path d="{}" fill="none" stroke="{}" stroke-width="{}"{}/>)", path,
                       colour, width, dashed ? R"( stroke-dasharray="6 5")" : "");
  body_ += '\n';
}

void Canvas::fill(const std::string& path, std::string_view colour, std::string_view description) {
  body_ += fmt::format(R"(<path d="{}" fill="{}")", path, colour);
  body_ +=
      description.empty() ? "/>\n" : "><title>" + as_content(description) + "</title></path>\n";
}

std::string Canvas::document(double width, double height, std::string_view title) const {
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" width="{0:.0f}" height="{1:.0f}" viewBox="0 0 {0:.0f} {1:.0f}" role="img" font-family="Arial, Helvetica, sans-serif" stroke-linejoin="round">
<title>{2}</title>
<rect width="{0:.0f}" height="{1:.0f}" fill="#ffffff"/>
{3}</svg>
)",
                     width, height, as_content(title), body_);
}

}  // namespace opbench::engine::plot
