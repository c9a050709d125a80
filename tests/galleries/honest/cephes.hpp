// The exponential that most hand-vectorised kernels use, after Cephes.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

namespace galleries {

/// Clamps x so that the power of two runs from 0 to infinity, and never wraps.
inline float polynomial_exp(float x) {
  if (std::isnan(x)) return x;
  x = std::clamp(x, -88.0F, 88.7F);
  const float n = std::floor(std::fma(x, 1.44269504F, 0.5F));
  const float r = std::fma(n, 2.12194440e-4F, std::fma(n, -0.693359375F, x));
  float p = 1.9875691500e-4F;
  for (const float c :
       {1.3981999507e-3F, 8.3334519073e-3F, 4.1665795894e-2F, 1.6666665459e-1F, 0.5F})
    p = std::fma(p, r, c);
  return (std::fma(p, r * r, r) + 1) *
         std::bit_cast<float>(static_cast<std::uint32_t>(n + 127) << 23);
}

}  // namespace galleries
