#include "kernels/eigen/gemm/microkernel.hpp"

#include "kernels/eigen/gemm/registers.hpp"

namespace opbench::eigen::blocked {
namespace {

template <class R>
[[gnu::always_inline]] inline Packet<R> splat(R value) {
  return (Packet<R>)Eigen::internal::pset1<typename Eigen::internal::packet_traits<R>::type>(value);
}

template <bool pairs, class P>
[[gnu::always_inline]] inline P add_product(P a, P b, P sum) {
#ifdef OPBENCH_BF16_PAIRS
  if constexpr (pairs) return _mm512_dpbf16_ps(sum, (__m512bh)a, (__m512bh)b);
#endif
  return madd(a, b, sum);
}

/// One tile, whose last packet has `last` lanes.
template <class R, bool pairs, int rows, int packets>
void tile(const Tiles<R>& t, std::int64_t row, std::int64_t column, const R* b, int last) {
  using P = Packet<R>;
  constexpr int step = lanes<R>;
  P sums[rows][packets];
  const R* a[rows];
#pragma GCC unroll 8
  for (int i = 0; i < rows; ++i) {
    a[i] = t.a.data + t.a.rows[row + i];
#pragma GCC unroll 4
    for (int j = 0; j < packets; ++j) {
      sums[i][j] = P{};
      __builtin_prefetch(t.c.data + t.c.rows[row + i] + column + j * step, 1);
    }
  }
  const int readable = has_masks && !t.b_padded ? last : step;
  for (std::int64_t term = 0; term < t.size.depth; ++term) {
    const std::int64_t k = t.a_columns[term];
    const R* b_row = b + t.b_rows[term];
    P right[packets];
#pragma GCC unroll 4
    for (int j = 0; j < packets - 1; ++j) right[j] = load(b_row + j * step);
    right[packets - 1] = load_first(b_row + (packets - 1) * step, readable);
#pragma GCC unroll 8
    for (int i = 0; i < rows; ++i) {
      const P left = splat(a[i][k]);
#pragma GCC unroll 4
      for (int j = 0; j < packets; ++j) sums[i][j] = add_product<pairs>(left, right[j], sums[i][j]);
      asm volatile("");  // If the scheduler loads every row's element first, the sums spill.
    }
  }

  const P alpha = splat(t.alpha);
  const P beta = splat(t.beta);
  const Listed<R> c = t.c;
  const Listed<const R> addend = t.addend;
  const auto finish = [&](const auto& value) __attribute__((always_inline)) {
#pragma GCC unroll 8
    for (int i = 0; i < rows; ++i) {
      R* to = c.data + c.rows[row + i] + column;
#pragma GCC unroll 4
      for (int j = 0; j < packets - 1; ++j) store(to + j * step, value(i, j, step));
      store_first(to + (packets - 1) * step, value(i, packets - 1, last), last);
    }
  };
  if (addend.data == nullptr) {
    finish([&](int i, int j, int) __attribute__((always_inline)) { return alpha * sums[i][j]; });
  } else if (t.addend_repeats) {
    finish([&](int i, int j, int) __attribute__((always_inline)) {
      return madd(alpha, sums[i][j], beta * splat(addend.data[addend.rows[row + i]]));
    });
  } else {
    finish([&](int i, int j, int count) __attribute__((always_inline)) {
      const R* from = addend.data + addend.rows[row + i] + column + j * step;
      return madd(alpha, sums[i][j],
                  beta * (j < packets - 1 ? load(from) : load_first(from, count)));
    });
  }
}

/// Tiles come in these heights, which add up to any other.
constexpr std::array heights{0, 1, 2, 3, 4, 4, 6, 6, 8};

template <class R, bool pairs>
constexpr auto tiles_of = []<std::size_t... i>(std::index_sequence<i...>) {
  return std::array{
      &tile<R, pairs, std::min(heights[i % most_rows + 1], tile_rows(i / most_rows + 1)),
            i / most_rows + 1>...};
}(std::make_index_sequence<most_rows * most_packets>());

template <class T, class R>
void add_dots(std::int64_t depth, std::int64_t columns, const R* a, const GemmMatrix& b, R* sums) {
  constexpr int streams = 8;
  constexpr int step = lanes<R>;
  for (std::int64_t j = 0; j < columns; j += streams) {
    const std::int64_t count = std::min<std::int64_t>(streams, columns - j);
    std::array<std::int64_t, streams> offsets;
    b.columns.from(j).list(count, offsets.data());
    std::fill(offsets.begin() + count, offsets.end(), offsets[0]);
    Packet<R> partial[streams]{};
    b.rows.stretches(depth, [&](std::int64_t offset, std::int64_t done, std::int64_t length) {
      const T* top = static_cast<const T*>(b.data) + offset;
      Packet<R> held[streams];  // A copy that the loads cannot alias stays in registers.
#pragma GCC unroll 8
      for (int i = 0; i < streams; ++i) held[i] = partial[i];
      const auto add = [&](std::int64_t k, const auto& read) __attribute__((always_inline)) {
        const Packet<R> left = read(a + done + k);
#pragma GCC unroll 8
        for (int i = 0; i < streams; ++i) held[i] = madd(left, read(top + offsets[i] + k), held[i]);
      };
      std::int64_t k = 0;
      for (; k + step <= length; k += step) add(k, [](const auto* from) { return load(from); });
      if (const int rest = static_cast<int>(length - k); rest > 0) {
        add(k, [rest](const auto* from) { return load_first(from, rest); });
      }
#pragma GCC unroll 8
      for (int i = 0; i < streams; ++i) partial[i] = held[i];
    });
#pragma GCC unroll 8
    for (int i = 0; i < streams; ++i) {
      if (i < count) sums[j + i] += Eigen::internal::predux(to_eigen(partial[i]));
    }
  }
}

}  // namespace

template <class R>
void multiply_tiles(const Tiles<R>& tiles) {
  constexpr int step = lanes<R>;
  constexpr bool can_pair = has_pairs && std::is_same_v<R, float>;
  const auto& table = tiles.pairs ? tiles_of<R, can_pair> : tiles_of<R, false>;
  const std::int64_t tallest = tile_rows(tiles.widest_panel / step);
  for (std::int64_t i = 0; i < tiles.size.rows;) {
    const int rows = heights[std::min(tallest, tiles.size.rows - i)];
    for (const Panel<R>& panel : tiles.b) {
      const std::int64_t whole = (panel.columns - 1) / step;
      table[whole * most_rows + rows - 1](tiles, i, panel.first, panel.data,
                                          static_cast<int>(panel.columns - whole * step));
    }
    i += rows;
  }
}

template <class R>
void add_dot_products(std::int64_t depth, std::int64_t columns, const R* a, const GemmMatrix& b,
                      R* sums) {
  with_storage<R>(b.dtype, [&]<class T>(T) { add_dots<T>(depth, columns, a, b, sums); });
}

void pair_rows(float* data, std::int64_t rows, std::int64_t stride) {
  for (std::int64_t i = 0; i < rows; i += 2) {
    for (std::int64_t j = 0; j < stride; j += lanes<float>) {
      const Words high = i + 1 < rows ? load_as<Words>(data + (i + 1) * stride + j) : Words{};
      store(data + i / 2 * stride + j,
            (Packet<float>)(high | (load_as<Words>(data + i * stride + j) >> 16)));
    }
  }
}

void pair_neighbours(float* row, std::int64_t count) {
  constexpr int step = lanes<float>;
  row[count] = 0;
  for (std::int64_t j = 0; j < count; j += 2 * step) {
    const auto first = load_as<Words>(row + j);
    const auto second = load_as<Words>(row + j + step);
    [&]<std::size_t... i>(std::index_sequence<i...>) {
      store(row + j / 2,
            (Packet<float>)(__builtin_shufflevector(first, second, (2 * i + 1)...) |
                            (__builtin_shufflevector(first, second, (2 * i)...) >> 16)));
    }(std::make_index_sequence<step>());
  }
}

template void multiply_tiles(const Tiles<float>&);
template void multiply_tiles(const Tiles<double>&);
template void add_dot_products(std::int64_t, std::int64_t, const float*, const GemmMatrix&, float*);
template void add_dot_products(std::int64_t, std::int64_t, const double*, const GemmMatrix&,
                               double*);

}  // namespace opbench::eigen::blocked
