// What a figure says of itself, and why there is none.
#pragma once

#include "engine/report/plot/figure.hpp"
#include "engine/report/plot/layout.hpp"

namespace opbench::engine::plot {

/// The footnote and the warnings: how to read it, its flags, and what is not in it.
void add_remarks(Figure& figure, std::span<const Entry> entries, const Curves& curves,
                 const Readings& readings);

/// These are printable, and end with the remedy.
std::string why_empty(std::span<const Entry> entries, const Axis& x, const Readings& readings);
std::string why_crowded(const Curves& curves, const Layout& layout,
                        std::span<const std::size_t> drawn);

}  // namespace opbench::engine::plot
