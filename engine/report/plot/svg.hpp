// A figure as an SVG file that stands alone, in the shape of a slide unless it needs more room.
#pragma once

#include "engine/report/plot/figure.hpp"

namespace opbench::engine::plot {

std::string svg_of(const Figure& figure);

}  // namespace opbench::engine::plot
