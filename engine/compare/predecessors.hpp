// What the entries of older builds, which a sweep ran beside its own, say of those.
#pragma once

#include "engine/result/result.hpp"

namespace opbench::engine {

/// Tells each entry's `predecessor` how its older build has done so far.
void note_predecessors(Results& sweep);

/// The same, and takes the older builds' entries out. They get the names of their successors.
std::vector<Result> take_predecessors(Results& sweep);

/// The same ratio, from the other side.
Ratio inverse_of(const Ratio& ratio, std::string to);

}  // namespace opbench::engine
