// Storage for the numbers that C++ has no type for. Conversion from float rounds to nearest, with
// ties to even unless the type says otherwise.
#pragma once

#include <bit>
#include <cstdint>

namespace opbench {
namespace detail {

/// The codes of a binary format's finite magnitudes, counted from 0.
template <unsigned FractionBits, unsigned Bias>
struct Magnitudes {
  static constexpr unsigned shift = 23 - FractionBits;
  static constexpr std::uint32_t rebias = (127 - Bias) << 23;
  /// The floats near it are as far apart as the format's denormals.
  static constexpr std::uint32_t anchor = rebias + ((1 + shift) << 23);

  /// Gives `most` for anything larger.
  static constexpr std::uint32_t encode(float value, std::uint32_t most) {
    const std::uint32_t word = std::bit_cast<std::uint32_t>(value) & 0x7fffffffU;
    if (word < rebias + (1U << 23)) {
      const float sum = std::bit_cast<float>(word) + std::bit_cast<float>(anchor);
      return std::bit_cast<std::uint32_t>(sum) - anchor;
    }
    const std::uint32_t half = (1U << (shift - 1)) - 1 + ((word >> shift) & 1);
    const std::uint32_t code = (word - rebias + half) >> shift;
    return code < most ? code : most;
  }

  static constexpr float decode(std::uint32_t code) {
    if (code >> FractionBits != 0) return std::bit_cast<float>((code << shift) + rebias);
    return static_cast<float>(code) * std::bit_cast<float>(anchor - (23U << 23));
  }
};

constexpr bool is_nan(float value) {
  return (std::bit_cast<std::uint32_t>(value) & 0x7fffffffU) > 0x7f800000U;
}

constexpr std::uint32_t sign_of(float value) { return std::bit_cast<std::uint32_t>(value) >> 31; }

inline constexpr float not_a_number = std::bit_cast<float>(0x7fc00000U);

}  // namespace detail

struct Half {
  using Codes = detail::Magnitudes<10, 15>;
  std::uint16_t bits;

  Half() = default;
  constexpr explicit Half(float value)
      : bits(static_cast<std::uint16_t>(
            (detail::sign_of(value) << 15) |
            (detail::is_nan(value) ? 0x7e00 : Codes::encode(value, 0x7c00)))) {}
  constexpr explicit operator float() const {
    const std::uint32_t code = bits & 0x7fffU;
    const float size =
        code < 0x7c00 ? Codes::decode(code) : std::bit_cast<float>((code << 13) | 0x7f800000U);
    return (bits & 0x8000) != 0 ? -size : size;
  }
};

struct BFloat16 {
  std::uint16_t bits;

  BFloat16() = default;
  constexpr explicit BFloat16(float value) {
    const auto word = std::bit_cast<std::uint32_t>(value);
    bits = static_cast<std::uint16_t>(
        detail::is_nan(value) ? 0x7fc0 : (word + 0x7fff + ((word >> 16) & 1)) >> 16);
  }
  constexpr explicit operator float() const {
    return std::bit_cast<float>(std::uint32_t{bits} << 16);
  }
};

/// It has no infinities: whatever is beyond ±448 becomes that.
struct Float8E4M3 {
  using Codes = detail::Magnitudes<3, 7>;
  std::uint8_t bits;

  Float8E4M3() = default;
  constexpr explicit Float8E4M3(float value)
      : bits(static_cast<std::uint8_t>(
            (detail::sign_of(value) << 7) |
            (detail::is_nan(value) ? 0x7f : Codes::encode(value, 0x7e)))) {}
  constexpr explicit operator float() const {
    const std::uint32_t code = bits & 0x7fU;
    const float size = code == 0x7f ? detail::not_a_number : Codes::decode(code);
    return (bits & 0x80) != 0 ? -size : size;
  }
};

/// The upper byte of an f16.
struct Float8E5M2 {
  using Codes = detail::Magnitudes<2, 15>;
  std::uint8_t bits;

  Float8E5M2() = default;
  constexpr explicit Float8E5M2(float value)
      : bits(static_cast<std::uint8_t>(
            (detail::sign_of(value) << 7) |
            (detail::is_nan(value) ? 0x7f : Codes::encode(value, 0x7c)))) {}
  constexpr explicit operator float() const {
    return static_cast<float>(std::bit_cast<Half>(static_cast<std::uint16_t>(bits << 8)));
  }
};

/// A scale of 2^(bits - 127), or NaN for 255. It has no sign and no zero. Ties round up.
struct Float8E8M0 {
  std::uint8_t bits;

  Float8E8M0() = default;
  constexpr explicit Float8E8M0(float value) {
    const std::uint32_t word = std::bit_cast<std::uint32_t>(value) & 0x7fffffffU;
    const std::uint32_t code = word <= 0x400000 ? 0 : (word + 0x400000) >> 23;
    bits = static_cast<std::uint8_t>(code < 255 ? code : 255);
  }
  constexpr explicit operator float() const {
    if (bits == 255) return detail::not_a_number;
    return std::bit_cast<float>(bits == 0 ? 0x400000U : std::uint32_t{bits} << 23);
  }
};

// A byte of `i4x2` or `f4x2` holds two values. The one with the even index is in the low four bits.

/// The four bits of value `index` of such bytes.
constexpr unsigned nibble_at(const std::uint8_t* bytes, std::int64_t index) {
  return (bytes[index / 2] >> (4 * (index % 2))) & 15U;
}

/// Two's complement, -8 to 7.
constexpr int from_i4(unsigned nibble) { return static_cast<int>(nibble ^ 8U) - 8; }

/// E2M1: 0, 0.5, 1, 1.5, 2, 3, 4 or 6, and a sign in the top bit.
constexpr float from_f4(unsigned nibble) {
  const float size = detail::Magnitudes<1, 1>::decode(nibble & 7U);
  return (nibble & 8U) != 0 ? -size : size;
}

/// Whatever is beyond ±6 becomes that, and so does NaN.
constexpr unsigned to_f4(float value) {
  return (detail::sign_of(value) << 3) | detail::Magnitudes<1, 1>::encode(value, 7);
}

}  // namespace opbench
