// The ways in which a reduction combines packets, and the lanes of one. Integers wrap.
#pragma once

#include "kernels/eigen/simd/lanes.hpp"

namespace opbench::eigen::reducer {

template <class P>
inline constexpr int width = lanes<Lane<P>>;

struct Sum {
  template <class R>
  static constexpr R identity = 0;
  template <class P>
  static P of(P a, P b) {
    if constexpr (std::is_integral_v<Lane<P>>) return (P)(bits_of(a) + bits_of(b));
    return a + b;
  }
};

struct Product {
  template <class R>
  static constexpr R identity = 1;
  template <class P>
  static P of(P a, P b) {
    if constexpr (std::is_integral_v<Lane<P>>) return (P)(bits_of(a) * bits_of(b));
    return a * b;
  }
};

/// NaN wins, unless `keeps_nan` is off because a later step will meet it anyway.
template <bool greatest, bool keeps_nan = true>
struct Extreme {
  template <class R>
  static constexpr R identity = [] {
    using Limits = std::numeric_limits<R>;
    if (Limits::has_infinity) return greatest ? -Limits::infinity() : Limits::infinity();
    return greatest ? Limits::min() : Limits::max();
  }();
  template <class P>
  static P of(P a, P b) {
    if constexpr (std::is_integral_v<Lane<P>>) {
      return (greatest ? b > a : b < a) ? b : a;
    } else {
      // Like std::max, these keep a NaN in their first argument. g++ finds no such instruction
      // for a conditional.
      const auto best = (P)(greatest ? Eigen::internal::pmax(to_eigen(a), to_eigen(b))
                                     : Eigen::internal::pmin(to_eigen(a), to_eigen(b)));
      if constexpr (!keeps_nan) return best;
#if defined(EIGEN_VECTORIZE_AVX512)
      if constexpr (is_single<P>) {  // A mask spares the instruction that chooses.
        const __mmask16 numbers = _mm512_cmp_ps_mask(b, b, _CMP_ORD_Q);
        return greatest ? _mm512_mask_max_ps(b, numbers, b, a)
                        : _mm512_mask_min_ps(b, numbers, b, a);
      }
#endif
      return b <= infinity<P> ? best : b;
    }
  }
};
using Greatest = Extreme<true>;
using Least = Extreme<false>;
using Peak = Extreme<true, false>;

template <class Combine, class P, int half = width<P> / 2>
Lane<P> combine_lanes(P x) {
  if constexpr (half == 0) {
    return x[0];
  } else {
    return combine_lanes<Combine, P, half / 2>(
        Combine::of(x, shuffle(x, x, [](int i) { return i ^ half; })));
  }
}

}  // namespace opbench::eigen::reducer
