#include "kernels/eigen/linalg/factor.hpp"

#include "kernels/eigen/gemm/registers.hpp"
#include "kernels/eigen/runtime/parallel.hpp"
#include "kernels/eigen/simd/permute.hpp"

namespace opbench::eigen::linalg {
namespace {

using blocked::round_up;

constexpr std::int64_t step = 16;   // Blocks start at its multiples, which are whole packets.
constexpr std::int64_t small = 32;  // The largest order for plain loops.
constexpr double grain = 1 << 20;   // Products that repay moving a block to another core.

std::int64_t first_half(std::int64_t n) { return round_up(n / 2, step); }

double products_in(const GemmSize& size) {
  return static_cast<double>(size.rows) * static_cast<double>(size.columns) *
         static_cast<double>(size.depth);
}

template <class R>
Signed<Packet<R>> places_from(std::int64_t first) {
  Signed<Packet<R>> places{};
  for (int i = 0; i < lanes<R>; ++i) places[i] = i;
  return places + static_cast<Lane<decltype(places)>>(first);
}

/// Substitution for `height` rows of a strip of x, which take the rows that are done in one sweep.
template <int height, int packets, class R>
[[gnu::always_inline]] inline void substitute(const R* t, std::int64_t down, std::int64_t across,
                                              const R* inverses, R* x, std::int64_t stride,
                                              std::int64_t i) {
  using P = Packet<R>;
  P sums[height][packets];
#pragma GCC unroll 4
  for (int r = 0; r < height; ++r) {
#pragma GCC unroll 4
    for (int p = 0; p < packets; ++p) sums[r][p] = load(x + ((i + r) * stride) + (p * lanes<R>));
  }
  const auto subtract = [&](int r, std::int64_t j, const P* done) __attribute__((always_inline)) {
    const P factor = broadcast<P>(t[((i + r) * down) + (j * across)]);
#pragma GCC unroll 4
    for (int p = 0; p < packets; ++p) sums[r][p] = madd(-factor, done[p], sums[r][p]);
  };
#pragma GCC unroll 1
  for (std::int64_t j = 0; j < i; ++j) {
    P done[packets];
#pragma GCC unroll 4
    for (int p = 0; p < packets; ++p) done[p] = load(x + (j * stride) + (p * lanes<R>));
#pragma GCC unroll 4
    for (int r = 0; r < height; ++r) subtract(r, j, done);
  }
#pragma GCC unroll 4
  for (int r = 0; r < height; ++r) {
#pragma GCC unroll 4
    for (int p = 0; p < packets; ++p) {
      sums[r][p] *= inverses[i + r];
      store(x + ((i + r) * stride) + (p * lanes<R>), sums[r][p]);
    }
#pragma GCC unroll 4
    for (int below = r + 1; below < height; ++below) subtract(below, i + r, sums[r]);
  }
}

/// An upper triangle is a lower one when it is read from its far corner.
template <class R>
void solve_small(const Triangle<R>& t, std::int64_t n, Rows<R> x, std::int64_t columns) {
  const std::int64_t start = t.lower ? 0 : n - 1;
  const std::int64_t way = t.lower ? 1 : -1;
  const std::int64_t down = way * t.elements.row_stride;
  const std::int64_t across = way * t.elements.column_stride;
  const R* corner = &t.at(start, start);
  R inverses[small];
  for (std::int64_t i = 0; i < n; ++i) inverses[i] = t.unit ? 1 : 1 / corner[i * (down + across)];
  const auto strip = [&]<int packets>(R* first) __attribute__((always_inline)) {
    std::int64_t i = 0;
    for (; i + 4 <= n; i += 4) {
      substitute<4, packets>(corner, down, across, inverses, first, way * x.stride, i);
    }
    for (; i < n; ++i) {
      substitute<1, packets>(corner, down, across, inverses, first, way * x.stride, i);
    }
  };
  std::int64_t j = 0;
  for (; j + lanes<R> < columns; j += 2 * lanes<R>) strip.template operator()<2>(x[start] + j);
  if (j < columns) strip.template operator()<1>(x[start] + j);
}

/// Each row, once it is scaled, is taken from those below it.
template <class R>
void cholesky_small(Rows<R> a, std::int64_t n) {
  using P = Packet<R>;
  for (std::int64_t i = 0; i < n; ++i) {
    const R inverse = 1 / std::sqrt(a[i][i]);
    for (std::int64_t j = i - (i % lanes<R>); j < n; j += lanes<R>) {
      const P scaled = load(a[i] + j) * inverse;
      const P u = places_from<R>(j) >= static_cast<int>(i) ? scaled : P{};
      store(a[i] + j, u);
      const std::int64_t end = std::min(n, j + lanes<R>);
#pragma GCC unroll 1
      for (std::int64_t r = i + 1; r < end; ++r) {
        store(a[r] + j, madd(broadcast<P>(a[i][r]), -u, load(a[r] + j)));
      }
    }
  }
}

/// The place of the largest element from `first` on.
template <class R>
std::int64_t pivot_in(const R* row, std::int64_t first, std::int64_t end) {
  using P = Packet<R>;
  if (end - first <= 8) {
    std::int64_t pivot = first;
    R peak = 0;
    for (std::int64_t j = first; j < end; ++j) {
      const R size = std::abs(row[j]);
      pivot +=
          (j - pivot) & -static_cast<std::int64_t>(size > peak);  // No branch can be predicted.
      peak = std::max(peak, size);
    }
    return pivot;
  }
  const std::int64_t start = first - (first % lanes<R>);
  const auto sizes_at = [&](std::int64_t j) { return abs(load(row + j)); };
  const P head = places_from<R>(start) >= static_cast<int>(first) ? sizes_at(start) : P{} - 1;
  P peaks = head;
  for (std::int64_t j = start + lanes<R>; j < end; j += lanes<R>) {
    const P sizes = sizes_at(j);
    peaks = sizes > peaks ? sizes : peaks;
  }
  const R peak = Eigen::internal::predux_max(to_eigen(peaks));
  for (std::int64_t j = start; j < end; j += lanes<R>) {
    const auto found = (j == start ? head : sizes_at(j)) == peak;
    if (!any(found)) continue;
    const P places = __builtin_convertvector(places_from<R>(0), P);
    const R lane = Eigen::internal::predux_min(to_eigen(found ? places : P{} + lanes<R>));
    return std::min(j + static_cast<std::int64_t>(lane), end - 1);
  }
  return first;
}

/// Of rows `first` to `end`, among themselves.
template <class R>
void lu_small(Rows<R> a, std::int64_t first, std::int64_t end, std::int64_t n,
              std::int64_t* swaps) {
  using P = Packet<R>;
  for (std::int64_t i = first; i < end; ++i) {
    const std::int64_t pivot = swaps[i] = pivot_in(a[i], i, n);
    R factors[small];
    if (const std::int64_t j = i - (i % lanes<R>); pivot < j + lanes<R>) {
      // The packet is loaded again at once, which would wait for stores of single elements.
      using Picks = Signed<P>;
      const Picks own = places_from<R>(0);
      const auto first_lane = static_cast<Lane<Picks>>(i - j);
      const auto second_lane = static_cast<Lane<Picks>>(pivot - j);
      const Picks picks = ((own == first_lane) | (own == second_lane)) != 0
                              ? (first_lane + second_lane) - own
                              : own;
      for (std::int64_t r = first; r < end; ++r) {
        factors[r - first] = a[r][pivot];
        store(a[r] + j, (P)permute(load_as<Picks>(a[r] + j), picks));
      }
    } else {
      for (std::int64_t r = first; r < end; ++r) {
        factors[r - first] = a[r][pivot];
        a[r][pivot] = a[r][i];
        a[r][i] = factors[r - first];
      }
    }
    const R inverse = 1 / factors[i - first];
    for (std::int64_t j = i - (i % lanes<R>); j < n; j += lanes<R>) {
      const auto right = places_from<R>(j) > static_cast<int>(i);
      const P old = load(a[i] + j);
      const P u = right ? old * inverse : P{};
      store(a[i] + j, right ? u : old);
#pragma GCC unroll 2
      for (std::int64_t r = i + 1; r < end; ++r) {
        store(a[r] + j, madd(broadcast<P>(factors[r - first]), -u, load(a[r] + j)));
      }
    }
  }
}

/// Takes less time than `gemm` needs to plan.
template <class R>
void multiply_tiny(const GemmSize& size, const GemmMatrix& a, const GemmMatrix& b,
                   const GemmMatrix& c, R alpha) {
  const auto at = [](const GemmMatrix& m, std::int64_t i, std::int64_t j) -> R& {
    return static_cast<R*>(
        m.data)[((m.rows.first + i) * m.rows.stride) + ((m.columns.first + j) * m.columns.stride)];
  };
  for (std::int64_t i = 0; i < size.rows; ++i) {
    for (std::int64_t j = 0; j < size.columns; ++j) {
      R sum = 0;
      for (std::int64_t k = 0; k < size.depth; ++k) {
        sum += at(a, i, k) * at(b, k, j);
        asm volatile("");  // There are too few to vectorise.
      }
      at(c, i, j) = alpha * sum;
    }
  }
}

template <class R>
void swap_columns(Rows<R> a, std::int64_t rows, const std::int64_t* swaps, std::int64_t first,
                  std::int64_t end) {
  for (std::int64_t r = 0; r < rows; ++r) {
    R* row = a[r];
#pragma GCC unroll 4
    for (std::int64_t i = first; i < end; ++i) std::swap(row[i], row[swaps[i]]);
  }
}

}  // namespace

template <class R>
Factoriser<R>::Factoriser(std::int64_t order, int threads)
    : n_(order),
      threads_(threads),
      scratch_(first_half(order) * stride_for(first_half(order) + step)) {}

template <class R>
std::int64_t Factoriser<R>::stride_for(std::int64_t columns) {
  return blocked::odd_stride<R>(columns);
}

template <class R>
void Factoriser<R>::load(Rows<R> to, Matrix<const R> from, std::int64_t columns) const {
  const std::int64_t whole = columns - (columns % lanes<R>);
  if (from.column_stride == 1) {
    for (std::int64_t i = 0; i < n_; ++i) {
      const R* row = from.data + (i * from.row_stride);
      for (std::int64_t j = 0; j < columns; j += lanes<R>) {
        store(to[i] + j, load_first(row + j, std::min<std::int64_t>(lanes<R>, columns - j)));
      }
    }
    return;
  }
  for (std::int64_t i = 0; i < n_ && whole < columns; ++i) store(to[i] + whole, Packet<R>{});
  blocked::gather(n_, columns, from, blocked::Block<R>{to.data, to.stride});
}

template <class R>
void Factoriser<R>::save(Matrix<R> to, Rows<R> from, std::int64_t columns) const {
  if (columns >= 2 * lanes<R>) {
    return blocked::scatter(n_, columns, blocked::Block<R>{from.data, from.stride}, to);
  }
  for (std::int64_t j = 0; j < columns; ++j) {
    for (std::int64_t i = 0; i < n_; ++i) {
      to.data[(i * to.row_stride) + (j * to.column_stride)] = from[i][j];
      asm volatile("");  // There are too few to vectorise.
    }
  }
}

template <class R>
void Factoriser<R>::multiply(const GemmSize& size, const GemmMatrix& a, const GemmMatrix& b,
                             const GemmMatrix& c, double alpha, bool adds) const {
  if (products_in(size) <= 128 && !adds) return multiply_tiny(size, a, b, c, static_cast<R>(alpha));
  const bool by_rows = size.rows > size.columns;
  const int threads = threads_for(products_in(size), grain, threads_);
  parallel_for(
      by_rows ? size.rows : size.columns, step, threads,
      [&](std::int64_t begin, std::int64_t end, int) {
        const std::int64_t i = by_rows ? begin : 0;
        const std::int64_t j = by_rows ? 0 : begin;
        gemm({by_rows ? end - begin : size.rows, by_rows ? size.columns : end - begin, size.depth},
             a.at(i, 0), b.at(0, j), c.at(i, j), {alpha, adds ? c.at(i, j) : GemmMatrix()});
      });
}

template <class R>
void Factoriser<R>::solve_part(const Triangle<R>& t, std::int64_t n, Rows<R> x,
                               std::int64_t columns) const {
  const int threads = threads_for(products_in({n, columns, n / 2}), grain, threads_);
  parallel_for(columns, step, columns <= step ? 1 : threads,
               [&](std::int64_t begin, std::int64_t end, int) {
                 solve_alone(t, n, x.at(0, begin), end - begin);
               });
}

template <class R>
void Factoriser<R>::solve_alone(const Triangle<R>& t, std::int64_t n, Rows<R> x,
                                std::int64_t columns) {
  if (n <= small) return solve_small(t, n, x, columns);
  const std::int64_t half = first_half(n);
  const auto [early, late] =
      t.lower ? std::pair(std::int64_t{0}, half) : std::pair(half, std::int64_t{0});
  const std::int64_t done = t.lower ? half : n - half;
  const Matrix<R> rest = x.at(late, 0).matrix();
  solve_alone(t.from(early), done, x.at(early, 0), columns);
  gemm({n - done, columns, done}, GemmMatrix(t.elements).at(late, early), x.at(early, 0).matrix(),
       rest, {-1, rest});
  solve_alone(t.from(late), n - done, x.at(late, 0), columns);
}

template <class R>
void Factoriser<R>::solve(const Triangle<R>& t, Rows<R> x, std::int64_t columns,
                          bool triangular) const {
  if (!triangular) return solve_part(t, n_, x, columns);
  const std::int64_t width = std::max(small * threads_, round_up(n_ / 4, step));
  for (std::int64_t j = 0; j < n_; j += width) {
    solve_part(t.from(j), n_ - j, x.at(j, j), std::min(width, n_ - j));
  }
}

/// c -= a^T a, in blocks that cover the upper triangle.
template <class R>
void Factoriser<R>::subtract_square(Rows<R> c, Rows<R> a, std::int64_t n,
                                    std::int64_t depth) const {
  const int threads = threads_for(products_in({n, n, depth}) / 2, grain, threads_);
  const std::int64_t width = std::clamp<std::int64_t>(round_up(n / 6, 3 * step), 3 * step, 96);
  // Where a thread's columns start, for equal areas.
  const auto border = [&](std::int64_t thread) {
    const double share = std::sqrt(static_cast<double>(thread) / threads);
    return std::min(n, round_up(static_cast<std::int64_t>(share * static_cast<double>(n)), step));
  };
  parallel_for(threads, 1, threads, [&](std::int64_t begin, std::int64_t end, int) {
    for (std::int64_t j = border(begin); j < border(end); j += width) {
      const std::int64_t stop = std::min(border(end), j + width);
      const Matrix<R> block = c.at(0, j).matrix();
      gemm({stop, stop - j, depth}, a.matrix().transposed(), a.at(0, j).matrix(), block,
           {-1, block});
    }
  });
}

template <class R>
void Factoriser<R>::cholesky(Rows<R> a, std::int64_t n) const {
  if (n <= small) return cholesky_small(a, n);
  const std::int64_t half = first_half(n);
  cholesky(a, half);
  solve_part({a.matrix().transposed(), true, false}, half, a.at(0, half), n - half);
  subtract_square(a.at(half, half), a.at(0, half), n - half, half);
  cholesky(a.at(half, half), n - half);
}

template <class R>
void Factoriser<R>::cholesky(Rows<R> a) const {
  cholesky(a, n_);
  for (std::int64_t i = lanes<R>; i < n_; ++i) std::fill_n(a[i], i - (i % lanes<R>), R{0});
}

template <class R>
void Factoriser<R>::lu(Rows<R> a, std::int64_t first, std::int64_t end, std::int64_t* swaps) const {
  if (end - first <= step || n_ - first <= small) return lu_small(a, first, end, n_, swaps);
  const std::int64_t top = first_half(end - first);
  const std::int64_t middle = first + top;
  const std::int64_t bottom = end - middle;
  lu(a, first, middle, swaps);
  swap_columns(a.at(middle, 0), bottom, swaps, first, middle);
  // L21 = A21 U11^-1 is solved as its transpose, whose rows are what substitution runs along.
  const Matrix<R> left = a.at(middle, first).matrix();
  const Rows<R> turned{scratch_.data(), stride_for(bottom)};
  const blocked::Block<R> block{turned.data, turned.stride};
  for (std::int64_t i = 0; i < top; ++i)
    store(turned[i] + round_up(bottom, lanes<R>) - lanes<R>, Packet<R>{});
  blocked::gather(top, bottom, left.transposed(), block);
  solve_part({a.at(first, first).matrix().transposed(), true, true}, top, turned, bottom);
  blocked::scatter(top, bottom, block, left.transposed());
  multiply({bottom, n_ - middle, top}, left, a.at(first, middle).matrix(),
           a.at(middle, middle).matrix(), -1, true);
  lu(a, middle, end, swaps);
  swap_columns(a.at(first, 0), top, swaps, middle, end);
}

template <class R>
void Factoriser<R>::lu(Rows<R> a, std::int64_t* swaps) const {
  lu(a, 0, n_, swaps);
}

template class Factoriser<float>;
template class Factoriser<double>;

}  // namespace opbench::eigen::linalg
