// The values that an honest kernel may hold for one element, and how an op maps them.
#pragma once

#include "kernels/fusion/graph.hpp"

namespace opbench::fusion {

/// From the dtype's last value at or below `x` to its first at or above.
Interval enclose(DType dtype, long double x);

/// What a step may give where its reference gives this: any value within the op's bound, or the
/// unrounded one that a fused kernel keeps.
Interval admitted(const Step& step, const opbench_expected& expected);

/// Numbers, stored as the nearest elements of a dtype.
std::vector<std::byte> stored(DType dtype, std::span<const double> numbers);

/// Throws if the step's reference fails on this problem.
void call_reference(const Step& step, Subproblem& problem, std::span<const std::int64_t> indices,
                    std::span<opbench_expected> expected);

/// A pointwise step's results, from as many intervals of each of its inputs.
std::vector<Interval> map_pointwise(const Step& step, const Problem& parent,
                                    std::span<const std::span<const Interval>> inputs);

}  // namespace opbench::fusion
