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

template <class T>
inline constexpr std::int64_t bytes_of = sizeof(T);

/// For rows of whole packets: an odd number of them spreads a column over the cache's sets.
template <class R>
constexpr std::int64_t odd_stride(std::int64_t columns) {
  return (parts_of(columns, lanes<R>) | 1) * lanes<R>;
}

template <class R>
[[gnu::always_inline]] inline Packet<R> splat(R value) {
  return (Packet<R>)Eigen::internal::pset1<typename Eigen::internal::packet_traits<R>::type>(value);
}

/// sum += a * b. Left to itself in an unrolled loop, g++ moves sums between registers and loads a
/// factor again for each use, and these loops are bound by their count of instructions.
template <class P>
[[gnu::always_inline]] inline void accumulate(P& sum, P a, P b) {
#if defined(__FMA__) && defined(__x86_64__)
  P held = sum;
  if constexpr (is_single<P>) {  // NOLINT(bugprone-branch-clone): the instructions differ.
    asm volatile("vfmadd231ps %2, %1, %0" : "+v"(held) : "v"(a), "v"(b));
  } else {
    asm volatile("vfmadd231pd %2, %1, %0" : "+v"(held) : "v"(a), "v"(b));
  }
  sum = held;
#else
  sum = madd(a, b, sum);
#endif
}

/// The address may lie outside the tensor, so it is not formed as a pointer into it.
[[gnu::always_inline]] inline void prefetch(const void* base, std::int64_t bytes) {
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::intptr_t>(base) + bytes));
}

/// The rows that the next pass takes. The last two passes share what is left, since a low one has
/// too few sums to fill the pipelines.
constexpr std::int64_t next_height(std::int64_t left, std::int64_t tallest) {
  return left <= tallest ? left : left < 2 * tallest ? (left + 1) / 2 : tallest;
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
