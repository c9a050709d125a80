// How lines are told apart, with or without colour.
#pragma once

#include <array>
#include <string_view>

namespace opbench::engine::plot {

/// Okabe and Ito's, which colour-blind readers can tell apart, with grey for their faint yellow.
inline constexpr std::array<std::string_view, 8> colours{
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#8c8c8c"};

/// SVG paths, relative to the point. One fewer than the colours, so that no pair soon recurs.
inline constexpr std::array<std::string_view, 7> markers{
    "m-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0z",
    "m-4-4h8v8h-8z",
    "m0-5.6 5.2 9.2h-10.4z",
    "m0-5.6 5.6 5.6-5.6 5.6-5.6-5.6z",
    "m0 5.6 5.2-9.2h-10.4z",
    "m-1.8-5.2h3.6v3.4h3.4v3.6h-3.4v3.4h-3.6v-3.4h-3.4v-3.6h3.4z",
    "m5.6 0-9.2 5.2v-10.4z"};

}  // namespace opbench::engine::plot
