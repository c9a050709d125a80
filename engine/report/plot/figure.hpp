// What a plot shows, apart from how it is drawn. All text in it is raw.
#pragma once

#include "engine/report/plot/measures.hpp"

namespace opbench::engine::plot {

/// As typed. Whatever is empty is chosen to suit the results.
struct Request {
  std::string x{};
  std::string y{};
  std::vector<std::string> by{};
  std::string title{};
  std::optional<bool> log_x{};
  std::optional<bool> log_y{};
};

struct Point {
  double x = 0;  ///< On an axis of words, the word's place.
  Reading y{};
  bool continues = false;  ///< A line joins it to the point before.
  std::string description{};
};

struct Line {
  std::size_t key = 0;  ///< In `Figure::legend`.
  std::vector<Point> points{};
};

struct Panel {
  std::string title;
  std::vector<Line> lines{};
};

struct FigureAxis {
  enum class Unit : std::uint8_t { plain, bytes, operations };

  std::string title;
  bool is_log = false;
  Unit unit = Unit::plain;
  std::vector<std::string> words{};  ///< If it is not numeric.
};

struct Figure {
  enum class Guide : std::uint8_t { none, one, ideal };

  std::string title;
  std::string subtitle{};  ///< What all of its points share.
  FigureAxis x{};
  FigureAxis y{};
  std::vector<std::string> legend{};
  std::vector<Panel> panels{};
  Guide guide = Guide::none;
  std::string guide_name{};
  std::string footnote{};
  std::vector<std::string> warnings{};  ///< What is left out or not joined, for whoever asked.
};

/// Throws InputError, with the remedy, if there is nothing to draw or too much.
Figure figure_of(std::span<const Entry> entries, const Request& request);

}  // namespace opbench::engine::plot
