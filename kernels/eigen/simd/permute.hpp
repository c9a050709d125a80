// Rearranging a vector's lanes in an order that is only known at run time.
#pragma once

#include "kernels/eigen/simd/packet.hpp"

namespace opbench::eigen {

/// Lane i is lane `picks[i]` of x, modulo their number.
template <class P>
P permute(P x, P picks) {
#ifdef __clang__
  constexpr int count = sizeof(P) / sizeof(Lane<P>);
  P picked{};
  for (int i = 0; i < count; ++i) picked[i] = x[picks[i] & (count - 1)];
  return picked;
#else
  return __builtin_shuffle(x, picks);
#endif
}

}  // namespace opbench::eigen
