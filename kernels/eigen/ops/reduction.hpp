// What the two passes of the reductions share.
#pragma once

#include "kernels/eigen/reduce/reducer.hpp"

namespace opbench::eigen::reducer {

Kernel sum_backward(const Problem& problem, Grouping grouping);
Kernel prod_backward(const Problem& problem, Grouping grouping);
Kernel extreme_backward(const Problem& problem, Grouping grouping);
Kernel var_backward(const Problem& problem, Grouping grouping);
Kernel norm_backward(const Problem& problem, Grouping grouping);
Kernel logsumexp_backward(const Problem& problem, Grouping grouping);
Kernel cumsum_backward(const Problem& problem, Grouping grouping);

/// Not inlined: only unusual norms need it.
template <class P>
[[gnu::noinline]] P power(P size, Lane<P> exponent) {
  return exp(exponent * log(size));
}

}  // namespace opbench::eigen::reducer
