// Finds the runs of calls that one fused kernel would replace.
#pragma once

#include "engine/import/inputs.hpp"

namespace opbench::engine::traces {

struct LooseOp {
  Reading reading;
  std::vector<Index> events;  ///< Siblings, in order. Others may lie between them.
};

/// The op that starts with this event, among the siblings that start before `end`. A trace has no
/// data flow, so it is known by the order, shapes and dtypes of its calls.
std::optional<LooseOp> loose_op_at(const Trace& trace, Index event, Index end);

}  // namespace opbench::engine::traces
