// Combining rows element by element, for pooling and for sums of picked rows.
#pragma once

#include "kernels/eigen/simd/lanes.hpp"

namespace opbench::eigen::fold {

struct Sum {
  static constexpr double start = 0;
  template <class P>
  static P step(P sum, P x) {
    return sum + x;
  }
  template <class P>
  static P step(P sum, P x, Lane<P> weight) {
    return madd(x, weight - P{}, sum);
  }
};

/// Keeps NaN.
struct Largest {
  static constexpr double start = -std::numeric_limits<double>::infinity();
  template <class P>
  static P step(P largest, P x) {
    return x <= infinity<P> ? (x > largest ? x : largest) : x;
  }
};

inline constexpr auto unchanged = [](auto x, std::int64_t /*column*/) { return x; };

/// Writes `finish(packet, column)` of the rows that `rows(use)` passes to `use(row[, weight])`.
/// The running values stay in registers, so `rows` is called once for every few packets.
template <class Op, class T, class Rows, class Finish = decltype(unchanged)>
[[gnu::always_inline]] inline void rows_into(T* to, std::int64_t width, const Rows& rows,
                                             const Finish& finish = unchanged) {
  using P = Packet<Real<T>>;
  constexpr int n = lanes<Real<T>>;
  const P start = all<P>(Op::start);
  std::int64_t i = 0;
  for (; i + 4 * n <= width; i += 4 * n) {
    P held[] = {start, start, start, start};
    rows([&](const auto* row, auto... weight) {
#pragma GCC unroll 4
      for (int k = 0; k < 4; ++k) held[k] = Op::step(held[k], load(row + i + k * n), weight...);
    });
#pragma GCC unroll 4
    for (int k = 0; k < 4; ++k) store(to + i + k * n, finish(held[k], i + k * n));
  }
  for (; i < width; i += n) {
    const std::int64_t count = std::min<std::int64_t>(n, width - i);
    P held = start;
    rows([&](const auto* row, auto... weight) {
      held = Op::step(held, load_first(row + i, count), weight...);
    });
    store_first(to + i, finish(held, i), count);
  }
}

/// For `rows_into`: `count` rows, `stride` elements apart.
template <class T>
auto spaced(const T* first, std::int64_t count, std::int64_t stride) {
  return [=](const auto& use) {
    for (std::int64_t k = 0; k < count; ++k) use(first + k * stride);
  };
}

/// Rounds sums to their dtype.
template <class T>
void round_into(T* to, const Real<T>* from, std::int64_t count) {
  rows_into<Sum>(to, count, [from](const auto& use) { use(from); });
}

}  // namespace opbench::eigen::fold
