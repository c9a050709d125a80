// Shares curves out among panels, and among the lines of a legend.
#pragma once

#include "engine/report/plot/curves.hpp"

namespace opbench::engine::plot {

/// More could not be told apart.
inline constexpr std::size_t most_lines = 16;
inline constexpr std::size_t most_panels = 16;
inline constexpr std::size_t most_words = 120;  ///< On an x axis that is not numeric.

/// Each axis on which the curves differ is in one of these.
struct Layout {
  std::vector<const Axis*> of_lines;
  std::vector<const Axis*> of_panels;
  std::size_t lines = 0;
  std::size_t panels = 0;

  bool fits() const { return lines <= most_lines && panels <= most_panels; }
};

/// For the entries that are `drawn`. Contenders and the axes named in `by` make lines. With no
/// names, so do others, where there would be only one line, or too many or too bare panels.
Layout layout_of(const Curves& curves, std::span<const std::size_t> drawn,
                 std::span<const std::string> by = {});

}  // namespace opbench::engine::plot
