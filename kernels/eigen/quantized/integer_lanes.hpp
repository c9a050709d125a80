// The integer instructions under quantised products, and what stands in for them elsewhere.
#pragma once

#include "kernels/eigen/simd/lanes.hpp"

#if defined(EIGEN_VECTORIZE_AVX512) && defined(__AVX512BW__)
#define OPBENCH_X86(name, a, b) _mm512_##name((__m512i)(a), (__m512i)(b))
#elif defined(EIGEN_VECTORIZE_AVX2) && !defined(EIGEN_VECTORIZE_AVX512)
#define OPBENCH_X86(name, a, b) _mm256_##name((__m256i)(a), (__m256i)(b))
#endif

namespace opbench::eigen::quantized {

using Floats = Packet<float>;
using Ints = Packet<std::int32_t>;
using Int16s = Packet<std::int16_t>;
using UInt16s = Packet<std::uint16_t>;
using Bytes = Packet<std::uint8_t>;

/// Each 16 bits get the sum of two products of an unsigned byte and a signed one. x86 saturates it,
/// so the unsigned bytes must be small.
inline Int16s byte_products(Words small, Words signed_bytes) {
#ifdef OPBENCH_X86
  return (Int16s)OPBENCH_X86(maddubs_epi16, small, signed_bytes);
#else
  const auto u = (UInt16s)small;
  const auto low = (Int16s)((UInt16s)signed_bytes << 8) >> 8;
  return ((Int16s)(u & 0xff) * low) + ((Int16s)(u >> 8) * ((Int16s)signed_bytes >> 8));
#endif
}

/// Each 32 bits get the sum of two products of 16.
inline Ints pair_products(Words a, Words b) {
#ifdef OPBENCH_X86
  return (Ints)OPBENCH_X86(madd_epi16, a, b);
#elif defined(EIGEN_VECTORIZE_SSE2) && !defined(EIGEN_VECTORIZE_AVX)
  return (Ints)_mm_madd_epi16((__m128i)a, (__m128i)b);
#else
  return (((Ints)(a << 16) >> 16) * ((Ints)(b << 16) >> 16)) + (((Ints)a >> 16) * ((Ints)b >> 16));
#endif
}

/// Each byte, which is below 16, picks one of the table's. The table repeats every 16 bytes.
inline Words look_up(Bytes table, Words indices) {
#ifdef OPBENCH_X86
  return (Words)OPBENCH_X86(shuffle_epi8, table, indices);
#elif defined(__aarch64__)
  return (Words)vqtbl1q_u8((uint8x16_t)table, (uint8x16_t)indices);
#else
  Bytes found{};
  for (int i = 0; i < packet_bytes; ++i) found[i] = table[((Bytes)indices)[i]];
  return (Words)found;
#endif
}

/// Stops the compiler from rearranging the arithmetic on either side of this value.
template <class P>
[[gnu::always_inline]] inline void hide([[maybe_unused]] P& x) {
#ifdef __x86_64__
  asm("" : "+v"(x));
#endif
}

/// Stops its scheduler from doing every load first, for which there are too few registers.
[[gnu::always_inline]] inline void keep_order() { asm volatile(""); }

inline Floats as_floats(Ints x) { return __builtin_convertvector(x, Floats); }

}  // namespace opbench::eigen::quantized

#undef OPBENCH_X86
