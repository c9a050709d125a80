// Inputs whose elements depend on each other, such as a block table or a group's offsets.
#pragma once

#include "engine/registry/op.hpp"

namespace opbench::engine {

/// Has the op generate these inputs. A spec's own fill is drawn once and for all, so that what the
/// op accepts is what kernels get: `problem` points to its elements, which are returned.
std::vector<std::vector<std::byte>> take_structure(const Case& c,
                                                   std::span<const std::size_t> inputs, Work& work,
                                                   AbiProblem& problem);

}  // namespace opbench::engine
