// Philox4x32-10 (Salmon et al., 2011): random bits as a function of a key and a counter.
#pragma once

#include <cuda_runtime.h>

#include <array>
#include <cstdint>

namespace opbench::gpu {

/// 128 bits for each (`index`, `draw`) under a seed. They are the counter's low and high halves.
__host__ __device__ inline std::array<std::uint32_t, 4> philox(std::uint64_t seed,
                                                               std::uint64_t index,
                                                               std::uint64_t draw) {
  const auto low = [](std::uint64_t word) { return static_cast<std::uint32_t>(word); };
  std::array<std::uint32_t, 4> words{low(index), low(index >> 32), low(draw), low(draw >> 32)};
  std::uint32_t key0 = low(seed);
  std::uint32_t key1 = low(seed >> 32);
#pragma unroll
  for (int round = 0; round < 10; ++round) {
    const std::uint64_t first = std::uint64_t{0xD2511F53} * words[0];
    const std::uint64_t second = std::uint64_t{0xCD9E8D57} * words[2];
    words = {low(second >> 32) ^ words[1] ^ key0, low(second), low(first >> 32) ^ words[3] ^ key1,
             low(first)};
    key0 += 0x9E3779B9;
    key1 += 0xBB67AE85;
  }
  return words;
}

/// Uniform in [0, 1).
__host__ __device__ inline float unit_float(std::uint32_t bits) {
  return static_cast<float>(bits >> 8) * 0x1p-24F;
}
__host__ __device__ inline double unit_double(std::uint32_t high, std::uint32_t low) {
  return static_cast<double>((std::uint64_t{high} << 32 | low) >> 11) * 0x1p-53;
}

}  // namespace opbench::gpu
