// Packets of floats to and from values of eight bits or four. Four packets fill a packet of bytes,
// so they move together.
#pragma once

#include "kernels/common/code_range.hpp"
#include "kernels/eigen/simd/lanes.hpp"
#include "kernels/eigen/simd/pairs.hpp"

namespace opbench::eigen::codes {

using Floats = Packet<float>;
using Ints = Packet<std::int32_t>;
using Bytes = Packet<std::uint8_t>;
using Quad = std::array<Floats, 4>;

inline constexpr int width = lanes<float>;
inline constexpr int step = 4 * width;  ///< The values in a `Quad`.

template <class F>
[[gnu::always_inline]] inline auto each_of_four(const F& f) {
  return std::array{f(0), f(1), f(2), f(3)};
}

template <class T>
[[gnu::always_inline]] inline void store_quad(T* to, const Quad& x) {
  store_pair(to, x[0], x[1]);
  store_pair(to + (2 * width), x[2], x[3]);
}

// g++ 12 converts integer vectors piece by piece, hence the intrinsics.

inline Ints signed_ints(const std::uint8_t* from) {
#if defined(EIGEN_VECTORIZE_AVX512)
  return (Ints)_mm512_cvtepi8_epi32(load_as<__m128i>(from));
#elif defined(EIGEN_VECTORIZE_AVX2)
  return (Ints)_mm256_cvtepi8_epi32(_mm_loadu_si64(from));
#else
  return __builtin_convertvector(load_as<Packet<std::int8_t, width>>(from), Ints);
#endif
}

inline Shorts signed_shorts(const std::uint8_t* from) {
#if defined(EIGEN_VECTORIZE_AVX512)
  return (Shorts)_mm256_cvtepi8_epi16(load_as<__m128i>(from));
#elif defined(EIGEN_VECTORIZE_AVX2)
  return (Shorts)_mm_cvtepi8_epi16(_mm_loadu_si64(from));
#else
  return __builtin_convertvector(load_as<Packet<std::int8_t, width>>(from), Shorts);
#endif
}

/// Of lanes that an i8 holds. On AVX2 any others saturate.
inline Bytes narrowed(const std::array<Ints, 4>& x) {
#if defined(EIGEN_VECTORIZE_AVX2) && !defined(EIGEN_VECTORIZE_AVX512)
  const auto pair = [&](int k) { return _mm256_packs_epi32((__m256i)x[k], (__m256i)x[k + 1]); };
  return (Bytes)_mm256_permutevar8x32_epi32(_mm256_packs_epi16(pair(0), pair(2)),
                                            _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
#else
  return std::bit_cast<Bytes>(each_of_four([&](int k) {
#if defined(EIGEN_VECTORIZE_AVX512)
    return (Packet<std::uint8_t, width>)_mm512_cvtepi32_epi8((__m512i)x[k]);
#else
    return __builtin_convertvector(x[k], Packet<std::uint8_t, width>);
#endif
  }));
#endif
}

/// The nearest whole numbers, within a range of i8's, for `narrowed`.
inline Ints nearest_within(Floats x, CodeRange range) {
#if defined(EIGEN_VECTORIZE_AVX2) && !defined(EIGEN_VECTORIZE_AVX512)
  if (range.low > -128) x = _mm256_max_ps(x, all<Floats>(range.low));
  return (Ints)_mm256_cvtps_epi32(_mm256_min_ps(x, all<Floats>(range.high)));
#else
  constexpr float whole_in_low_bits = 0x1.8p23F;
  const Floats sum = clamp(x, all<Floats>(range.low), all<Floats>(range.high)) + whole_in_low_bits;
  return (Ints)((Words)sum - std::bit_cast<std::uint32_t>(whole_in_low_bits));
#endif
}

inline Floats from_halves(Shorts bits) {
  return load(std::bit_cast<std::array<Half, width>>(bits).data());
}

/// The code of the nearest magnitude up to `top`. Adding a power of two whose ulp is the format's
/// rounds a magnitude, and leaves its significand in the sum's low bits.
template <class Format>
Ints magnitude_code(Floats x, float top) {
  const Ints highest = Ints{} + std::bit_cast<std::int32_t>(top);
  const Ints least_normal = Ints{} + static_cast<std::int32_t>(Format::rebias + (1U << 23));
  Ints size = (Ints)abs(x);
  size = size < highest ? size : highest;
  const Words power =
      (Words)((size > least_normal ? size : least_normal) & 0x7f800000) + (Format::shift << 23);
  return (Ints)((Words)((Floats)size + (Floats)power) - power +
                ((power - Format::anchor) >> Format::shift));
}

/// All ones above the magnitude's bits, if `x` is negative.
template <int bits>
Ints sign_above(Floats x) {
  return ((Ints)x >> 31) & -(1 << bits);
}

template <class Format>
Ints fp8_code(Floats x, float top) {
  return magnitude_code<Format>(x, top) | (((Ints)abs(x) > 0x7f800000) & 0x7f) | sign_above<7>(x);
}

/// `step` values.
template <DType dtype>
[[gnu::always_inline]] inline Quad load_codes(const std::uint8_t* from) {
  if constexpr (nibble_pairs.contains(dtype)) {
    using Pairs = Packet<std::uint16_t>;
    const auto pairs =
        __builtin_convertvector(load_as<Packet<std::uint8_t, step / 2>>(from), Pairs);
    const Pairs apart = (pairs | (pairs << 4)) & 0x0f0f;
    std::uint8_t bytes[step];
    if constexpr (dtype == i4x2) {
      store(bytes, ((Bytes)apart ^ 8) - 8);
      return load_codes<i8>(bytes);
    } else {
      // E2M1's bits, in the low end of E5M2's exponent.
      store(bytes, (Bytes)(((apart & 0x0707) << 1) | ((apart & 0x0808) << 4)));
      const Quad small = load_codes<f8e5m2>(bytes);
      return each_of_four([&](int k) { return small[k] * 0x1p14F; });
    }
  } else {
    return each_of_four([&](int k) {
      const std::uint8_t* bytes = from + (k * width);
      if constexpr (dtype == f8e5m2) {
        return from_halves(signed_shorts(bytes) << 8);
      } else if constexpr (dtype == f8e4m3) {
        const Shorts bits = (signed_shorts(bytes) << 7) & 0xbfff;
        return from_halves(bits | (Shorts)((bits & 0x3f80) == 0x3f80)) * 0x1p8F;
      } else {
        const Ints whole = signed_ints(bytes);
        return __builtin_convertvector(dtype == u8 ? whole & 255 : whole, Floats);
      }
    });
  }
}

/// Rounds to the nearest code. An 8-bit or 4-bit float stops at `top`.
template <DType dtype>
[[gnu::always_inline]] inline void store_codes(std::uint8_t* to, const Quad& x,
                                               float top = code_range(dtype).high) {
  const Bytes bytes = narrowed(each_of_four([&](int k) {
    if constexpr (dtype == f8e4m3) {
      return fp8_code<Float8E4M3::Codes>(x[k], top);
    } else if constexpr (dtype == f8e5m2) {
      return fp8_code<Float8E5M2::Codes>(x[k], top);
    } else if constexpr (dtype == f4x2) {
      return magnitude_code<opbench::detail::Magnitudes<1, 1>>(x[k], top) | sign_above<3>(x[k]);
    } else {
      return nearest_within(x[k], code_range(dtype));
    }
  }));
  if constexpr (nibble_pairs.contains(dtype)) {
    const auto pairs = (Packet<std::uint16_t>)bytes & 0x0f0f;
    const auto packed =
        __builtin_convertvector(pairs | (pairs >> 4), Packet<std::uint8_t, step / 2>);
    std::memcpy(to, &packed, sizeof packed);
  } else {
    store(to, bytes);
  }
}

}  // namespace opbench::eigen::codes
