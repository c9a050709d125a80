// Two packets of floats at a time, which make one whole packet of f16 or bf16. That spares most of
// the shuffles that narrowing takes.
#pragma once

#include "kernels/eigen/simd/packet.hpp"

namespace opbench::eigen {

/// The nearest bf16 is in the upper half, unless `x` is a NaN with bits in the lower one.
inline Words rounded_to_upper_half(Packet<float> x) {
  return (Words)x + 0x7fff + (((Words)x >> 16) & 1);
}

template <class T>
[[gnu::always_inline]] inline void store_pair(T* to, Packet<float> first, Packet<float> second) {
#if defined(EIGEN_VECTORIZE_AVX2) && !defined(EIGEN_VECTORIZE_AVX512)
  if constexpr (std::is_same_v<T, BFloat16>) {
    if (_mm256_movemask_ps(_mm256_cmp_ps(first, second, _CMP_UNORD_Q)) == 0) [[likely]] {
      const auto mixed = _mm256_packus_epi32((__m256i)(rounded_to_upper_half(first) >> 16),
                                             (__m256i)(rounded_to_upper_half(second) >> 16));
      return _mm256_storeu_si256(reinterpret_cast<__m256i*>(to),
                                 _mm256_permute4x64_epi64(mixed, 0xd8));
    }
  }
#ifdef __F16C__
  if constexpr (std::is_same_v<T, Half>) {
    const auto halves = [](__m256 x) { return _mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT); };
    return _mm256_storeu_si256(reinterpret_cast<__m256i*>(to),
                               _mm256_set_m128i(halves(second), halves(first)));
  }
#endif
#endif
  store(to, first);
  store(to + lanes<float>, second);
}

// For elementwise arithmetic on bf16, where the order of the lanes does not matter: one packet has
// the even elements, and one the odd. Its NaNs are those of bf16, or the machine's own.

template <class T>
std::array<Packet<Real<T>>, 2> load_unordered(const T* from) {
  if constexpr (std::is_same_v<T, BFloat16>) {
    const auto both = load_as<Words>(from);
    return {(Packet<float>)(both << 16), (Packet<float>)(both & 0xffff0000)};
  } else {
    return {load(from), load(from + lanes<Real<T>>)};
  }
}

template <class T>
void store_unordered(T* to, Packet<Real<T>> first, Packet<Real<T>> second) {
  if constexpr (std::is_same_v<T, BFloat16>) {
    const Words both =
        (rounded_to_upper_half(first) >> 16) | (rounded_to_upper_half(second) & 0xffff0000);
    std::memcpy(static_cast<void*>(to), &both, sizeof both);
  } else {
    store(to, first);
    store(to + lanes<Real<T>>, second);
  }
}

}  // namespace opbench::eigen
