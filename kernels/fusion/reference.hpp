// What an expression's outputs should be, from the references of its ops.
#pragma once

#include "kernels/fusion/probe.hpp"

namespace opbench::fusion {

/// In ulp, at the scale that `reference` gives each element. It is 0 if nothing is ever rounded.
double bound_of(const Graph& graph);

void reference(const Graph& graph, const Problem& problem, std::size_t output, Indices indices,
               std::span<opbench_expected> expected);

/// For each input, values that keep the expression's steps finite; nothing for the default.
std::vector<std::optional<Fill>> fills_for(const Graph& graph, const Problem& problem);

}  // namespace opbench::fusion
