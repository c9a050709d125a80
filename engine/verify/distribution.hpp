// Judges a random op. Each test rejects an honest generator at most about once in 10^9.
#pragma once

#include <functional>
#include <span>

#include "engine/registry/op.hpp"
#include "engine/result/result.hpp"

namespace opbench::engine {

/// Calls the kernel, on a poisoned output if asked, and returns that call.
using Sampler = std::function<const opbench_problem&(bool poison)>;

/// Throws Fault.
Check check_distribution(const Work& work, const Sampler& draw);

/// Throws Fault unless these elements were written, with values that the op can give.
void check_support(const Work& work, const opbench_problem& call,
                   std::span<const std::int64_t> indices);

}  // namespace opbench::engine
