#include "engine/report/plot/layout.hpp"

namespace opbench::engine::plot {

Layout layout_of(const Curves& curves, std::span<const std::size_t> drawn,
                 std::span<const std::string> by) {
  constexpr std::size_t easy_lines = 8;  // Each has a colour of its own.
  constexpr std::size_t easy_panels = 6;
  const std::vector<const Axis*> axes = varying(curves.fixed, drawn);
  std::set<const Axis*> chosen;
  for (const Axis* axis : axes) {
    if (axis->kind == Axis::Kind::contender || std::ranges::count(by, axis->name) > 0) {
      chosen.insert(axis);
    }
  }
  const auto arrange = [&] {
    Layout layout;
    for (const Axis* axis : axes) {
      (chosen.contains(axis) ? layout.of_lines : layout.of_panels).push_back(axis);
    }
    layout.lines = grouped(drawn, layout.of_lines).size();
    layout.panels = grouped(drawn, layout.of_panels).size();
    return layout;
  };
  Layout best = arrange();
  if (!by.empty()) return best;
  // An op comes first among the axes, and is the last to lose its panels.
  for (std::size_t place = axes.size(); place-- > 0;) {
    const bool is_sparse = drawn.size() < 3 * best.panels;
    if (best.lines > 1 && best.panels <= easy_panels && !is_sparse) break;
    if (!chosen.insert(axes[place]).second) continue;
    Layout tried = arrange();
    const bool helps = tried.panels < best.panels;
    if (helps && tried.lines <= (best.panels > most_panels ? most_lines : easy_lines)) {
      best = std::move(tried);
    } else {
      chosen.erase(axes[place]);
    }
  }
  return best;
}

}  // namespace opbench::engine::plot
