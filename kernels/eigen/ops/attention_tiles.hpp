// What the attention kernels share: keys that are packed for products, and the softmax's weights.
#pragma once

#include "kernels/eigen/gemm/registers.hpp"
#include "kernels/eigen/reduce/combine.hpp"
#include "kernels/eigen/simd/special.hpp"

namespace opbench::eigen {

inline constexpr std::int64_t causal_tile = 64;  ///< Keys that are skipped together.

/// One head's keys or values as a right operand, packed in tiles so that unseen keys are skipped.
template <class R>
class KeyTiles {
 public:
  /// `across` makes the keys its columns, and otherwise its rows. A `tile` of 0 packs nothing.
  KeyTiles(std::int64_t keys, std::int64_t features, std::int64_t tile, bool across)
      : keys_(keys), features_(features), tile_(tile), across_(across) {
    for (std::int64_t first = 0; tile > 0 && first < keys; first += tile) {
      tiles_.emplace_back(across ? features : tile, across ? tile : features);
    }
  }

  void take(const GemmMatrix& head) { take(head, keys_); }
  /// Of a head that has only so many keys.
  void take(const GemmMatrix& head, std::int64_t keys) {
    source_ = head;
    for (std::int64_t first = 0; first < keys && !tiles_.empty(); first += tile_) {
      PackedMatrix<R>& tile = tiles_[first / tile_];
      const std::int64_t count = std::min(tile_, keys - first);
      if (across_) {
        tile.pack(features_, count, head.at(first, 0).transposed());
      } else {
        tile.pack(count, features_, head.at(first, 0));
      }
    }
  }

  /// With the first `seen` keys, which end where a tile does.
  void multiply(std::int64_t rows, std::int64_t seen, const GemmMatrix& a, const GemmMatrix& c,
                const GemmUpdate& update) const {
    if (tiles_.empty()) {
      if (across_) return gemm({rows, seen, features_}, a, source_.transposed(), c, update);
      return gemm({rows, features_, seen}, a, source_, c, update);
    }
    for (std::int64_t first = 0; first < seen; first += tile_) {
      const PackedMatrix<R>& tile = tiles_[first / tile_];
      if (across_) {
        tile.multiply(rows, a, c.at(0, first), {update.alpha, update.addend.at(0, first)});
      } else {
        tile.multiply(rows, a.at(0, first), c, {update.alpha, first == 0 ? update.addend : c});
      }
    }
  }

 private:
  std::int64_t keys_;
  std::int64_t features_;
  std::int64_t tile_;
  bool across_;
  GemmMatrix source_;
  std::vector<PackedMatrix<R>> tiles_;
};

/// Of a score that lies so far from the greatest.
template <class P>
[[gnu::always_inline]] inline P weight_of(P gap) {
  const P cutoff = all<P>(is_single<P> ? -80 : -700);  // Denormal weights would slow the product.
  return gap < cutoff ? P{} : exp(gap < cutoff ? cutoff : gap);
}

/// Turns the first `count` scores into exp(score - greatest), and what follows, up to a whole
/// packet past `seen`, into 0. Returns 1 over their sum, or 0 if no key is seen.
template <class R>
R exponentiate(R* row, std::int64_t count, std::int64_t seen) {
  using P = Packet<R>;
  using reducer::Peak;
  constexpr int step = lanes<R>;
  const std::int64_t end = blocked::round_up(count, step);
  if (count < end) {
    R* const last = row + end - step;
    store(last, before<P>(count % step) ? load(last) : all<P>(-infinity<P>));
  }
  P peak = all<P>(std::numeric_limits<R>::lowest());
  P other = peak;
  std::int64_t j = 0;
  for (; j + 2 * step <= end; j += 2 * step) {
    peak = Peak::of(peak, load(row + j));
    other = Peak::of(other, load(row + j + step));
  }
  if (j < end) peak = Peak::of(peak, load(row + j));
  const R greatest = reducer::combine_lanes<Peak>(Peak::of(peak, other));
  P sum{};
#pragma GCC unroll 2
  for (j = 0; j < end; j += step) {
    const P weight = weight_of(load(row + j) - greatest);
    store(row + j, weight);
    sum += weight;
  }
  for (; j < seen; j += step) store(row + j, P{});
  const R total = reducer::combine_lanes<reducer::Sum>(sum);
  return total == 0 ? 0 : 1 / total;
}

}  // namespace opbench::eigen
