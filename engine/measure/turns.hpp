// One paired round: kernels take turns, batch by batch, so that noise falls on all of them alike.
#pragma once

#include "engine/core/random.hpp"
#include "engine/measure/timer.hpp"

namespace opbench::engine {

struct Contender {
  Subject* subject = nullptr;
  std::string name;
  const Round* earlier = nullptr;  ///< Its last round of this case, if it has had one.
};

/// A round for each contender: a run of its own for its time, as if it were alone, then turns for
/// its ratio to the first.
std::vector<Round> take_turns(std::span<const Contender> contenders, const Settings& settings,
                              Random& random);

}  // namespace opbench::engine
