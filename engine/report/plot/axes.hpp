// Every way in which results can differ. Any of them can be a plot's x axis.
#pragma once

#include "engine/report/plot/entry.hpp"

namespace opbench::engine::plot {

struct Axis {
  enum class Kind : std::uint8_t {
    op,
    param,      ///< One of a spec's axes.
    setting,    ///< The dtype, the threads and the like.
    contender,  ///< The back end, a knob, the machine or the sweep.
    size,       ///< Bytes or operations, which follow from the rest.
    id,
    inputs,  ///< What ids differ in, and no other axis explains.
  };

  struct Level {
    std::string label;   ///< "64"
    std::string phrase;  ///< "M = 64"
    double number = 0;
    bool is_usual = false;  ///< It goes without saying, as the forward pass does.
  };

  static constexpr int absent = -1;

  std::string name;  ///< As `--x` takes it.
  std::string title;
  Kind kind = Kind::param;
  std::string key{};  ///< A param's or a knob's own name, even where `name` must differ.
  bool is_numeric = false;
  std::vector<Level> levels{};  ///< Numbers ascend, and words are in the order of the entries.
  std::vector<int> level_of{};  ///< For each entry.

  /// Null if the entry has no such axis.
  const Level* at(std::size_t entry) const {
    return level_of[entry] == absent ? nullptr : &levels[level_of[entry]];
  }
};

/// In the order in which a legend names them. A param or a knob whose name is taken is
/// `params.NAME` or `knobs.NAME`.
std::vector<Axis> axes_of(std::span<const Entry> entries);

/// Whether its numbers are spaced more like powers than like steps.
bool wants_log(const Axis& axis);

}  // namespace opbench::engine::plot
