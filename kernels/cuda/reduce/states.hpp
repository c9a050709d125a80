// The states that several reduction programs fold into. Each takes one pass over the members.
#pragma once

#include <cmath>

#include "kernels/cuda/reduce/reducer.hpp"

namespace opbench::gpu::reducer {

template <class R>
struct Pair {
  __device__ Pair operator+(const Pair& other) const {
    return {first + other.first, second + other.second};
  }
  R first;
  R second;
};

/// Integers wrap.
template <class R, class State = R>
struct Summing : Program<R, State> {
  __device__ State identity() const { return {}; }
  __device__ State operator()(const State& a, const State& b) const {
    if constexpr (std::is_integral_v<R>) {
      return static_cast<R>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
    } else {
      return a + b;
    }
  }
};

template <class R>
struct Moments {
  R count;
  R mean;
  R squares;  ///< About the mean.
};

/// Two passes over a piece in registers, and then Chan's rule for merging.
template <class R>
struct Centring : Program<R, Moments<R>> {
  __device__ Moments<R> identity() const { return {}; }
  __device__ __forceinline__ Moments<R> moments(const Site<R>& site, bool centred = true) const {
    const Piece<R> x = site.load(x_slot);
    const auto count = static_cast<R>(site.count());
    const R mean = centred ? site.fold(Plus(), [&](int k) { return x[k]; }) / count : 0;
    return {count, mean, site.fold(Plus(), [&](int k) { return (x[k] - mean) * (x[k] - mean); })};
  }
  __device__ Moments<R> operator()(const Moments<R>& a, const Moments<R>& b) const {
    const R count = a.count + b.count;
    const R share = b.count == 0 ? 0 : b.count / count;
    const R gap = b.mean - a.mean;
    return {count, a.mean + (gap * share), a.squares + b.squares + (a.count * share * gap * gap)};
  }
};

template <class R>
struct Exponentials {
  /// `sum` is of exp(x - peak), or of exp(x) if the peak is infinite.
  __device__ __forceinline__ static Exponentials of(const Site<R>& site, const Piece<R>& x) {
    const R top = site.fold([](R a, R b) { return std::fmax(a, b); }, [&](int k) { return x[k]; });
    const R base = std::isinf(top) ? 0 : top;
    return {top, site.fold(Plus(), [&](int k) { return std::exp(x[k] - base); })};
  }
  __device__ static Exponentials none() { return {-std::numeric_limits<R>::infinity(), 0}; }

  __device__ Exponentials operator+(const Exponentials& other) const {
    const R factor = peak == other.peak ? 1 : std::exp(-std::abs(peak - other.peak));
    if (peak > other.peak) return {peak, sum + (other.sum * factor)};
    return {other.peak, (sum * factor) + other.sum};
  }
  /// NaN if the peak is infinite, as softmax then is.
  __device__ R divisor() const {
    return std::isinf(peak) ? std::numeric_limits<R>::quiet_NaN() : sum;
  }

  R peak;
  R sum;
};

template <class R>
struct Exponentiating : Summing<R, Exponentials<R>> {
  __device__ Exponentials<R> identity() const { return Exponentials<R>::none(); }
  __device__ __forceinline__ Exponentials<R> fold(const Site<R>& site) const {
    return Exponentials<R>::of(site, site.load(x_slot));
  }
};

}  // namespace opbench::gpu::reducer
