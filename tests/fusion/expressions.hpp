// Cases of the fused op: written, and drawn at random.
#pragma once

#include "engine/core/case.hpp"
#include "kernels/fusion/loop.hpp"

namespace opbench::test {

/// `keys` are more keys of the spec entry, as in a flow map.
engine::Case fused(const std::string& expression, const std::string& inputs,
                   const std::string& keys = "dtypes: f32");

/// Seeded expressions over the catalogue's pointwise ops, on inputs that broadcast and have gaps.
/// The floating dtypes take turns.
std::vector<engine::Case> random_expressions(std::size_t count, std::uint64_t seed);

/// By the copy of the fusion library that is linked into the test.
fusion::Loop lowered(const engine::Case& c);

/// The checker must accept the module's kernel.
void check_kernel(const engine::Case& c, const opbench_module& module, bool thorough = false);

}  // namespace opbench::test
