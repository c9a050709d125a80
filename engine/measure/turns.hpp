// One paired round: kernels take turns, batch by batch, so that noise falls on all of them alike.
#pragma once

#include "engine/core/random.hpp"
#include "engine/measure/timer.hpp"

namespace opbench::engine {

struct Contender {
  Subject* subject = nullptr;
  std::string name;
  std::span<const Round> earlier;  ///< Its rounds of this case so far.
  std::string successor{};  ///< Of an older build, which is compared with that one or with none.
};

/// A round for each contender: a run of its own for its time, as if it were alone, then turns for
/// its ratio to the first. The extra rounds that only a ratio needs are turns alone.
std::vector<Round> take_turns(std::span<const Contender> contenders, const Settings& settings,
                              Random& random);

/// What each contender gets in a round.
Seconds time_in_turns(const Settings& settings);

/// The time of the kernel that made `round` over that of another preparation of it, if they have
/// two speeds in nearly every turn; else 0.
double ratio_to_twin(Subject& own, Subject& twin, const Round& round, Random& random);

}  // namespace opbench::engine
