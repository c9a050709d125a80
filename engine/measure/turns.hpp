// One paired round: kernels take turns, batch by batch, so that noise falls on all of them alike.
#pragma once

#include "engine/core/random.hpp"
#include "engine/measure/timer.hpp"

namespace opbench::engine {

struct Contender {
  Subject* subject = nullptr;
  std::string name;
  std::span<const Round> earlier;  ///< Its rounds of this case so far.
};

/// A round for each contender: a run of its own for its time, as if it were alone, then turns for
/// its ratio to the first. The extra rounds that only a ratio needs are turns alone.
std::vector<Round> take_turns(std::span<const Contender> contenders, const Settings& settings,
                              Random& random);

}  // namespace opbench::engine
