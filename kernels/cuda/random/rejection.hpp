// Poisson, gamma and negative binomial numbers, by rejection. A thread takes one element at a time.
#pragma once

#include "kernels/cuda/random/sampler.hpp"

namespace opbench::gpu {

template <class W>
__device__ bool is_parameter(W x) {
  return x >= 0 && x < std::numeric_limits<W>::infinity();
}

/// Marsaglia and Tsang's method. A shape below 1 is raised by 1, and the result scaled back.
template <class W>
__device__ W draw_gamma(Generator& generator, W shape) {
  if (!is_parameter(shape)) return std::numeric_limits<W>::quiet_NaN();
  const W scale = shape < 1 ? std::exp(std::log(generator.positive<W>()) / shape) : 1;
  const W d = shape + (shape < 1 ? W(2.0 / 3) : W(-1.0 / 3));
  const W c = rsqrt(d) / 3;
  while (true) {
    const W t = c * generator.normal<W>();
    if (t <= -1) continue;
    // The test is log(u) < 3 d (log(1 + t) - t + t^2 / 2 - t^3 / 3), which cancels for small t.
    const bool small = std::abs(t) < W(0.0625);
    const W rest =
        small ? (t * t) * (t * t) * (W(-0.25) + t * (W(0.2) + t * (W(-1.0 / 6) + t * W(1.0 / 7))))
              : std::log(1 + t) - t * (1 + t * (W(-0.5) + t * W(1.0 / 3)));
    if (std::log(generator.positive<W>()) >= 3 * (d * rest)) continue;
    return scale * (small ? d + d * (t * (3 + t * (3 + t))) : d * (1 + t) * (1 + t) * (1 + t));
  }
}

/// Walks up the distribution function. For rates below 10.
template <class W>
__device__ W small_poisson(Generator& generator, W rate) {
  W u = generator.uniform<W>();
  W k = 0;
  // Rounding may leave the terms' sum below u, so the walk also ends where they vanish.
  for (W term = std::exp(-rate); u >= term && term > std::numeric_limits<W>::epsilon() / 16;) {
    u -= term;
    k += 1;
    term *= rate / k;
  }
  return k;
}

/// log(P(k) sqrt(2 pi k)) for k = rate + excess >= 1, in a form that doesn't cancel.
template <class W>
__device__ W scaled_log_probability(W k, W excess, W rate) {
  const W s = (excess / 2) / (k / 2 + rate / 2);
  const W z = s * s;
  const W deviance = std::abs(s) < W(0.03125)
                         ? excess * s + k * (s * z) * (W(2.0 / 3) + z * (W(0.4) + z * W(2.0 / 7)))
                         : k * std::log(k / rate) - excess;
  // What Stirling's formula lacks. Its series is too rough for 1 and 2.
  if (k <= 2) return -deviance - (k == 1 ? W(0.08106146679532726) : W(0.04134069595540929));
  const W inverse = 1 / k;
  const W square = inverse * inverse;
  return -deviance - inverse * (W(1.0 / 12) + square * (W(-1.0 / 360) + square * W(1.0 / 1260)));
}

/// Hörmann's transformed rejection, for rates of 10 and more.
template <class W>
__device__ W large_poisson(Generator& generator, W rate) {
  const W b = W(0.931) + W(2.53) * std::sqrt(rate);
  const W a = W(-0.059) + W(0.02483) * b;
  const W height = W(1.1239) + W(1.1328) / (b - W(3.4));
  const W whole = std::floor(rate);
  const W fraction = rate - whole;
  while (true) {
    const W u = generator.centred<W>() / 2;
    const W inverse = 1 / (W(0.5) - std::abs(u));
    const W step = std::floor((2 * a * inverse + b) * u + fraction + W(0.43));
    const W k = whole + step;
    if (k < 0) continue;
    const W hat = generator.positive<W>() * height / (a * inverse * inverse + b);
    const W scale = k > 0 ? std::sqrt(k) * W(2.5066282746310002) : 1;
    if (std::log(hat * scale) <=
        (k > 0 ? scaled_log_probability(k, step - fraction, rate) : -rate)) {
      return k;
    }
  }
}

struct Poisson {
  template <class W>
  __device__ W operator()(Generator& generator, W rate) const {
    if (!is_parameter(rate)) return rate < 0 ? std::numeric_limits<W>::quiet_NaN() : rate;
    return rate < 10 ? small_poisson(generator, rate) : large_poisson(generator, rate);
  }
};

/// As in PyTorch, no value is below the dtype's least normal number.
template <class T>
struct Gamma {
  __device__ Wide<T> operator()(Generator& generator, Wide<T> shape) const {
    constexpr Wide<T> least =
        std::is_same_v<T, Half> ? 0x1p-14F : std::numeric_limits<Wide<T>>::min();
    const Wide<T> y = draw_gamma(generator, shape);
    return y < least ? least : y;
  }
};

struct NegativeBinomial {
  template <class W>
  __device__ W operator()(Generator& generator, W count, W p) const {
    return Poisson()(generator, draw_gamma(generator, count) * (p / (1 - p)));
  }
};

}  // namespace opbench::gpu
