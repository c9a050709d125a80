// The generator of the random ops: SplitMix64 in every lane.
#pragma once

#include "kernels/eigen/simd/special.hpp"

namespace opbench::eigen {

/// Each word is a hash of its position, so threads share no state. An element may take one word.
class Generator {
 public:
  using Longs = Packet<std::uint64_t>;

  explicit Generator(std::uint64_t position) {
    for (int i = 0; i < lanes<std::uint64_t>; ++i) state_[i] = (position + i) * increment;
  }

  /// For a block whose elements take any number of words. It starts at a random place among 2^64.
  static Generator unbounded(std::uint64_t position) {
    return Generator(Generator(position).next()[0]);
  }

  Longs next() {
    Longs z = state_;
    state_ += increment * lanes<std::uint64_t>;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }

  /// In [0, 1), with as many bits as the significand.
  template <class P>
  P uniform() {
    constexpr int digits = fraction_bits<P> + 1;
    const auto whole = (Signed<P>)(bits_of((P)next()) >> (8 * sizeof(Lane<P>) - digits));
    return __builtin_convertvector(whole, P) * all<P>(step<P>);
  }

  /// In (-1, 1), symmetric, and never 0.
  template <class P>
  P centred() {
    return madd(uniform<P>(), all<P>(2), all<P>(step<P> - 1));
  }

 private:
  static constexpr std::uint64_t increment = 0x9e3779b97f4a7c15;
  template <class P>
  static constexpr double step = std::numeric_limits<Lane<P>>::epsilon() / 2;

  Longs state_{};
};

}  // namespace opbench::eigen
