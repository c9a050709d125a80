// Tells the operators outside ATen that do work from those that hand it on.
#pragma once

#include "engine/import/trace.hpp"
#include "engine/registry/op.hpp"

namespace opbench::engine::traces {

/// By call: whether it is outside ATen, and is to be seen as the calls within it. It is if those
/// take half of its time or more, unless one of `ops` has its name.
std::vector<bool> wrappers_of(const Trace& trace, const Ops& ops);

}  // namespace opbench::engine::traces
