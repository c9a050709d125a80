// Moving a packet's lanes about, and packets that are only partly in memory.
#pragma once

#include "kernels/eigen/simd/packet.hpp"

namespace opbench::eigen {

template <class P>
P broadcast(Lane<P> value) {
  return value - P{};
}

/// Lane i is lane `source(i)` of a and b, end to end.
template <class P, class Source>
P shuffle(P a, P b, Source /*source*/) {
  return [&]<int... i>(std::integer_sequence<int, i...>) {
    return __builtin_shufflevector(a, b, Source{}(i)...);
  }(std::make_integer_sequence<int, lanes<Lane<P>>>());
}

/// Which lanes come before `count`.
template <class P>
Signed<P> before(int count) {
  return [&]<int... i>(std::integer_sequence<int, i...>) {
    return Signed<P>{i...} < count;
  }(std::make_integer_sequence<int, lanes<Lane<P>>>());
}

/// Of a square of packets. Each round of interleaving moves one bit from a lane's row to its
/// column.
template <class P, std::size_t side>
[[gnu::always_inline]] inline void transpose(P (&x)[side]) {
  [&]<std::size_t... i>(std::index_sequence<i...>) __attribute__((always_inline)) {
    constexpr int rounds = std::countr_zero(side);
#pragma GCC unroll 4
    for (int round = 0; round < rounds; ++round) {
      P y[side];
#pragma GCC unroll 8
      for (std::size_t j = 0; j < side / 2; ++j) {
        y[2 * j] = __builtin_shufflevector(x[j], x[j + side / 2], (i / 2 + i % 2 * side)...);
        y[2 * j + 1] =
            __builtin_shufflevector(x[j], x[j + side / 2], (side / 2 + i / 2 + i % 2 * side)...);
      }
      ((x[i] = y[i]), ...);
    }
  }(std::make_index_sequence<side>());
}

// `load_first` gives zero in the other lanes. Neither function touches memory past `count`.

#if defined(EIGEN_VECTORIZE_AVX512) && defined(__AVX512BW__) && defined(__AVX512VL__)

inline constexpr bool has_masks = true;  ///< Part of a packet moves as fast as a whole one.

template <class T>
[[gnu::always_inline]] inline Packet<Real<T>> load_first(const T* from, int count) {
  const unsigned mask = (1U << count) - 1;
  if constexpr (std::is_same_v<T, float>) {
    return _mm512_maskz_loadu_ps(mask, from);
  } else if constexpr (sizeof(T) == 8) {
    return (Packet<T>)_mm512_maskz_loadu_pd(mask, from);
  } else {
    return load(std::bit_cast<std::array<T, 16>>(_mm256_maskz_loadu_epi16(mask, from)).data());
  }
}

template <class T>
[[gnu::always_inline]] inline void store_first(T* to, Packet<Real<T>> x, int count) {
  const unsigned mask = (1U << count) - 1;
  if constexpr (std::is_same_v<T, float>) {
    _mm512_mask_storeu_ps(to, mask, x);
  } else if constexpr (sizeof(T) == 8) {
    _mm512_mask_storeu_pd(to, mask, (__m512d)x);
  } else {
    std::array<T, 16> rounded;
    store(rounded.data(), x);
    _mm256_mask_storeu_epi16(to, mask, load_as<__m256i>(rounded.data()));
  }
}

#else

inline constexpr bool has_masks = false;

template <class T>
Packet<Real<T>> load_first(const T* from, int count) {
  if (count == lanes<Real<T>>) return load(from);
#if defined(EIGEN_VECTORIZE_AVX) && !defined(EIGEN_VECTORIZE_AVX512)
  if constexpr (!std::is_class_v<T>) {
    return (Packet<T>)_mm256_maskload_ps(reinterpret_cast<const float*>(from),
                                         (__m256i)before<Packet<T>>(count));
  }
#endif
  std::array<T, lanes<Real<T>>> held{};
  std::copy_n(from, count, held.data());
  return load(held.data());
}

template <class T>
void store_first(T* to, Packet<Real<T>> x, int count) {
  if (count == lanes<Real<T>>) return store(to, x);
  std::array<T, lanes<Real<T>>> held;
  store(held.data(), x);
  std::copy_n(held.data(), count, to);
}

#endif

}  // namespace opbench::eigen
