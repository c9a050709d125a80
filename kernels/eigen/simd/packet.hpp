// Eigen's widest packets as compiler vectors, so that kernels can use operators and ?: on them.
#pragma once

// g++ 12 warns about its own AVX-512 header.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <Eigen/Core>
#pragma GCC diagnostic pop

#include <array>
#include <bit>
#include <concepts>
#include <cstring>
#include <limits>
#include <opbench/dtype.hpp>

namespace opbench::eigen {

inline constexpr int packet_bytes = sizeof(Eigen::internal::packet_traits<float>::type);
static_assert(packet_bytes >= 16, "the eigen back end needs SSE2, AVX2, AVX-512 or NEON");

template <class T>
inline constexpr int lanes = packet_bytes / sizeof(T);

template <class T, int count>
struct VectorOf {
  using Type [[gnu::vector_size(count * sizeof(T))]] = T;
};
template <class T, int count = lanes<T>>
using Packet = typename VectorOf<T, count>::Type;

template <class P>
using Lane = std::remove_cvref_t<decltype(std::declval<P>()[0])>;

/// The signed integers of a packet's width. Comparisons give these: -1 for true.
template <class P>
using Signed = decltype(std::declval<P>() < std::declval<P>());

/// The type that arithmetic on T happens in.
template <class T>
using Real = std::conditional_t<std::is_class_v<T>, float, T>;

template <class P>
inline constexpr bool is_single = std::is_same_v<Lane<P>, float>;

template <class P>
inline constexpr Lane<P> infinity = std::numeric_limits<Lane<P>>::infinity();
template <class P>
inline constexpr Lane<P> not_a_number = std::numeric_limits<Lane<P>>::quiet_NaN();

template <class P>
P all(double value) {
  return static_cast<Lane<P>>(value) - P{};  // Adding 0 would lose the sign of -0.
}

/// Unsigned, since arithmetic on the bits of special values may wrap.
template <class P>
auto bits_of(P x) {
  return (Packet<std::make_unsigned_t<Lane<Signed<P>>>>)x;
}

template <class P>
auto to_eigen(P x) {
  return (typename Eigen::internal::packet_traits<Lane<P>>::type)x;
}

#if defined(__FMA__) || defined(__aarch64__)
inline constexpr bool madd_is_fused = true;
#else
inline constexpr bool madd_is_fused = false;
#endif

/// a * b + c, fused where the machine can.
template <class P>
P madd(P a, P b, P c) {
  return (P)Eigen::internal::pmadd(to_eigen(a), to_eigen(b), to_eigen(c));
}
template <class P>
P sqrt(P x) {
  return (P)Eigen::internal::psqrt(to_eigen(x));
}
template <class P>
P floor(P x) {
  return (P)Eigen::internal::pfloor(to_eigen(x));
}
template <class P>
P ceil(P x) {
  return (P)Eigen::internal::pceil(to_eigen(x));
}
template <class P>
P rint(P x) {
  return (P)Eigen::internal::print(to_eigen(x));
}
template <class P>
P abs(P x) {
  return (P)(bits_of(x) & ~bits_of(all<P>(-0.0)));
}
/// `size` must not be negative.
template <class P>
P with_sign_of(P x, P size) {
  return (P)(bits_of(size) | (bits_of(x) & bits_of(all<P>(-0.0))));
}
template <class P>
P trunc(P x) {
  return with_sign_of(x, floor(abs(x)));
}
/// Keeps NaN.
template <class P>
P clamp(P x, P low, P high) {
  x = low > x ? low : x;
  return high < x ? high : x;
}

template <class Mask>
bool any(Mask mask) {
#if defined(EIGEN_VECTORIZE_AVX512)
  return _mm512_test_epi32_mask((__m512i)mask, (__m512i)mask) != 0;
#else
  return Eigen::internal::predux_any(to_eigen((Packet<float>)mask));
#endif
}

// ---- Memory. f16 and bf16 become f32 as they load. ----

template <class P>
P load_as(const void* from) {
  P x;
  std::memcpy(&x, from, sizeof x);
  return x;
}

template <class T>
  requires std::is_arithmetic_v<T>
auto load(const T* from) {
  return load_as<Packet<T>>(from);
}
template <class T, class P>
  requires std::is_arithmetic_v<T>
void store(T* to, P x) {
  static_assert(std::is_same_v<T, Lane<P>>);
  std::memcpy(to, &x, sizeof x);
}

using Shorts = Packet<std::uint16_t, lanes<float>>;
using Words = Packet<std::uint32_t>;

inline Packet<float> load(const Half* from) {
#if defined(EIGEN_VECTORIZE_AVX512)
  return _mm512_cvtph_ps(load_as<__m256i>(from));
#elif defined(EIGEN_VECTORIZE_AVX) && defined(__F16C__)
  return _mm256_cvtph_ps(load_as<__m128i>(from));
#elif defined(__aarch64__)
  return (Packet<float>)vcvt_f32_f16(load_as<float16x4_t>(from));
#else
  Packet<float> x{};
  for (int i = 0; i < lanes<float>; ++i) x[i] = static_cast<float>(from[i]);
  return x;
#endif
}

inline void store(Half* to, Packet<float> x) {
#if defined(EIGEN_VECTORIZE_AVX512)
  const auto halves = _mm512_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT);
#elif defined(EIGEN_VECTORIZE_AVX) && defined(__F16C__)
  const auto halves = _mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT);
#elif defined(__aarch64__)
  const auto halves = vcvt_f16_f32(to_eigen(x));
#else
  Shorts halves{};
  for (int i = 0; i < lanes<float>; ++i) halves[i] = Half(x[i]).bits;
#endif
  std::memcpy(static_cast<void*>(to), &halves, sizeof halves);
}

// g++ 12 converts wide integer vectors half at a time, hence the intrinsics.
inline Packet<float> load(const BFloat16* from) {
#if defined(EIGEN_VECTORIZE_AVX512)
  const auto words = (Words)_mm512_cvtepu16_epi32(load_as<__m256i>(from));
#elif defined(EIGEN_VECTORIZE_AVX2)
  const auto words = (Words)_mm256_cvtepu16_epi32(load_as<__m128i>(from));
#else
  const auto words = __builtin_convertvector(load_as<Shorts>(from), Words);
#endif
  return (Packet<float>)(words << 16);
}

inline void store(BFloat16* to, Packet<float> x) {
#if defined(EIGEN_VECTORIZE_AVX512) && defined(__AVX512BF16__)
  constexpr int denormal = 0x20;  // The instruction would flush these to zero.
  if (_mm512_fpclass_ps_mask(x, denormal) == 0) [[likely]] {
    const auto converted = _mm512_cvtneps_pbh(x);
    std::memcpy(static_cast<void*>(to), &converted, sizeof converted);
    return;
  }
#endif
  const auto exact = (Words)x;
  const auto is_number = x <= infinity<Packet<float>>;
  const Words words = (is_number ? exact + 0x7fff + ((exact >> 16) & 1) : exact | 0x400000) >> 16;
#if defined(EIGEN_VECTORIZE_AVX512)
  const auto shorts = _mm512_cvtepi32_epi16((__m512i)words);
#elif defined(EIGEN_VECTORIZE_AVX2)
  const auto shorts = _mm_packus_epi32(_mm256_castsi256_si128((__m256i)words),
                                       _mm256_extracti128_si256((__m256i)words, 1));
#else
  const auto shorts = __builtin_convertvector(words, Shorts);
#endif
  std::memcpy(static_cast<void*>(to), &shorts, sizeof shorts);
}

/// Two packets of doubles as one of floats.
inline Packet<float> to_floats(Packet<double> first, Packet<double> second) {
  using Halved = Packet<float, lanes<double>>;
  const auto low = __builtin_convertvector(first, Halved);
  const auto high = __builtin_convertvector(second, Halved);
  return [&]<std::size_t... i>(std::index_sequence<i...>) {
    return __builtin_shufflevector(low, high, i...);
  }(std::make_index_sequence<lanes<float>>());
}

}  // namespace opbench::eigen
