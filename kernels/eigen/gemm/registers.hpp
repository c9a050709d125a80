// What in the product depends on the machine's packets and registers.
#pragma once

#include "kernels/eigen/gemm/packing.hpp"
#include "kernels/eigen/simd/lanes.hpp"

namespace opbench::eigen::blocked {

#if defined(EIGEN_VECTORIZE_AVX512) || defined(__aarch64__)
inline constexpr int registers = 32;
#else
inline constexpr int registers = 16;
#endif

#if defined(EIGEN_VECTORIZE_AVX512) && defined(__AVX512BF16__)
#define OPBENCH_BF16_PAIRS
inline constexpr bool has_pairs = true;  ///< One instruction adds two bf16 products to each lane.
#else
inline constexpr bool has_pairs = false;
#endif

/// A tile's sums fill up to three quarters of the registers. The rest hold its operands.
inline constexpr int most_packets = registers / 8;
inline constexpr int most_rows = 8;
constexpr int tile_rows(std::int64_t packets) { return packets == most_packets ? 6 : most_rows; }

/// For rows of whole packets: an odd number of them spreads a column over the cache's sets.
template <class R>
constexpr std::int64_t odd_stride(std::int64_t columns) {
  return (parts_of(columns, lanes<R>) | 1) * lanes<R>;
}

/// Calls `f` with a zero of the type that stores `dtype`, which must be one that sums in R.
template <class R, class F>
void with_storage(DType dtype, const F& f) {
  if constexpr (std::is_same_v<R, float>) {
    if (dtype == f16) return f(Half{});
    if (dtype == bf16) return f(BFloat16{});
  }
  f(R{});
}

}  // namespace opbench::eigen::blocked
