// What hard values may cost a right kernel of a plugin's op, whose bound was chosen on mild ones.
#pragma once

#include <span>

#include "engine/registry/op.hpp"

namespace opbench::engine {

/// The error to allow at each index. It is that of a backward stable kernel: the bound, and a long
/// sum's drift, in units of how far the answer moves when the inputs move by an ulp.
std::vector<double> leeway_of(const Work& work, const opbench_problem& call, std::size_t output,
                              std::span<const std::int64_t> indices,
                              std::span<const opbench_expected> expected);

}  // namespace opbench::engine
