// `--max-slowdown` in a paired run.
#pragma once

#include <span>

#include "engine/result/result.hpp"

namespace opbench::engine {

/// A message for each of one case's entries that is `slower` than the first by more than the limit,
/// or has no time although the first has.
std::vector<std::string> gate_failures(std::span<const Result> entries, double max_slowdown);

}  // namespace opbench::engine
