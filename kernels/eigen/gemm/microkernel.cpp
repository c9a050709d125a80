#include "kernels/eigen/gemm/microkernel.hpp"

#include "kernels/eigen/gemm/registers.hpp"

namespace opbench::eigen::blocked {
namespace {

template <bool pairs, class P>
[[gnu::always_inline]] inline void add_product(P& sum, P a, P b) {
#ifdef OPBENCH_BF16_PAIRS
  if constexpr (pairs) {
    sum = _mm512_dpbf16_ps(sum, (__m512bh)a, (__m512bh)b);
    return;
  }
#endif
  accumulate(sum, a, b);
}

constexpr int unrolled = 4;
constexpr std::int64_t deep = 32;  // Terms that take long enough to hide the fetching of `c`.
constexpr std::size_t line_bytes = 64;

/// Calls `write(value)`, where `value(sum, i, j, count)` is what `c` gets in the first `count`
/// lanes of packet j of the tile's row i.
template <class R, class Write>
[[gnu::always_inline]] inline void with_update(const Tiles<R>& t, std::int64_t row,
                                               std::int64_t column, const Write& write) {
  using P = Packet<R>;
  const P alpha = splat(t.alpha);
  const P beta = splat(t.beta);
  const Listed<const R> addend = t.addend;
  if (addend.data == nullptr) {
    write([&](P sum, int, int, int) __attribute__((always_inline)) { return alpha * sum; });
  } else if (t.addend_repeats) {
    write([&](P sum, int i, int, int) __attribute__((always_inline)) {
      return madd(alpha, sum, beta * splat(addend.data[addend.rows[row + i]]));
    });
  } else {
    write([&](P sum, int i, int j, int count) __attribute__((always_inline)) {
      const R* from = addend.data + addend.rows[row + i] + column + j * lanes<R>;
      return madd(alpha, sum, beta * load_first(from, count));
    });
  }
}

/// Without masks, storing part of a packet takes a call, which would spill the tile's sums.
template <class R>
[[gnu::noinline]] void finish_edge(const Tiles<R>& t, std::int64_t row, std::int64_t column,
                                   const Packet<R>* sums, int rows, int packets, int last) {
  with_update(t, row, column, [&](const auto& value) __attribute__((always_inline)) {
    for (int i = 0; i < rows; ++i) {
      R* to = t.c.data + t.c.rows[row + i] + column;
      for (int j = 0; j < packets; ++j) {
        const int count = j < packets - 1 ? lanes<R> : last;
        store_first(to + j * lanes<R>, value(sums[i * packets + j], i, j, count), count);
      }
    }
  });
}

/// One tile, whose last packet has `last` lanes. If `b` is far, it fetches every `unrolled`th row
/// of a later panel, which starts `ahead` bytes from this one.
template <class R, bool pairs, int rows, int packets>
[[gnu::always_inline]] inline void tile(const Tiles<R>& t, const char* const (&a)[rows],
                                        std::int64_t row, std::int64_t column, const R* b, int last,
                                        std::int64_t ahead) {
  using P = Packet<R>;
  constexpr int step = lanes<R>;
  constexpr int per_line = line_bytes / sizeof(P);
  P sums[rows][packets];
  if (t.size.depth >= deep) {
#pragma GCC unroll 8
    for (int i = 0; i < rows; ++i) {
#pragma GCC unroll 4
      for (int j = 0; j < packets; j += per_line) {
        __builtin_prefetch(t.c.data + t.c.rows[row + i] + column + j * step, 1);
      }
    }
  }
#pragma GCC unroll 32
  for (int i = 0; i < rows * packets; ++i) sums[i / packets][i % packets] = P{};
  const auto add = [&](std::int64_t k, const R* b_row, int count) __attribute__((always_inline)) {
    P right[packets];
#pragma GCC unroll 4
    for (int j = 0; j < packets - 1; ++j) right[j] = load(b_row + j * step);
    right[packets - 1] = load_first(b_row + (packets - 1) * step, count);
#pragma GCC unroll 8
    for (int i = 0; i < rows; ++i) {
      const P left = splat(*reinterpret_cast<const R*>(a[i] + k));
#pragma GCC unroll 4
      for (int j = 0; j < packets; ++j) add_product<pairs>(sums[i][j], left, right[j]);
      asm volatile("");  // If the scheduler loads every row's element first, the sums spill.
    }
  };
  const int readable = has_masks && !t.b_padded ? last : step;
  std::int64_t term = 0;
  const auto add_evenly = [&](std::int64_t b_step, bool fetches) __attribute__((always_inline)) {
    term = t.size.depth - t.size.depth % unrolled;
    const R* b_row = b + t.b_rows[0];
    for (const std::int64_t *k = t.a_columns, *end = k + term; k != end; k += unrolled) {
#pragma GCC unroll 4
      for (int j = 0; j < packets; j += per_line) {
        if (fetches) prefetch(b_row + j * step, ahead);
      }
#pragma GCC unroll 4
      for (int i = 0; i < unrolled; ++i, b_row += b_step) add(k[i], b_row, step);
    }
  };
  if constexpr (packets == most_packets && rows >= 4) {
    if (t.b_step == packets * step && readable == step && ahead == 0) {
      add_evenly(packets * step, false);
    } else if (t.b_step != 0 && readable == step) {
      add_evenly(t.b_step, true);
    }
  }
  for (; term < t.size.depth; ++term) add(t.a_columns[term], b + t.b_rows[term], readable);
  asm volatile("" ::: "memory");  // Finding the rows of `c` again is faster than spilling them.

  if (!has_masks && last < step) {
    P spilled[rows * packets];
#pragma GCC unroll 32
    for (int i = 0; i < rows * packets; ++i) spilled[i] = sums[i / packets][i % packets];
    return finish_edge(t, row, column, spilled, rows, packets, last);
  }
  const Listed<R> c = t.c;
  with_update(t, row, column, [&](const auto& value) __attribute__((always_inline)) {
#pragma GCC unroll 8
    for (int i = 0; i < rows; ++i) {
      R* to = c.data + c.rows[row + i] + column;
#pragma GCC unroll 4
      for (int j = 0; j < packets; ++j) {
        const int count = has_masks && j == packets - 1 ? last : step;
        store_first(to + j * step, value(sums[i][j], i, j, count), count);
      }
    }
  });
}

/// The tiles of some rows, on panels that all have this many packets.
template <class R, bool pairs, int rows, int packets>
void strip(const Tiles<R>& t, std::int64_t row, std::span<const Panel<R>> panels,
           std::int64_t ahead) {
  const char* a[rows];
#pragma GCC unroll 8
  for (int i = 0; i < rows; ++i) a[i] = reinterpret_cast<const char*>(t.a.data + t.a.rows[row + i]);
  for (const Panel<R>& panel : panels) {
    tile<R, pairs, rows, packets>(t, a, row, panel.first, panel.data,
                                  static_cast<int>(panel.columns) - (packets - 1) * lanes<R>,
                                  ahead);
  }
}

/// Tiles come in these heights, which add up to any other.
constexpr std::array heights{0, 1, 2, 3, 4, 5, 6, 6, 8};

template <class R, bool pairs>
constexpr auto tiles_of = []<std::size_t... i>(std::index_sequence<i...>) {
  return std::array{
      &strip<R, pairs, std::min(heights[i % most_rows + 1], tile_rows(i / most_rows + 1)),
             i / most_rows + 1>...};
}(std::make_index_sequence<most_rows * most_packets>());

}  // namespace

template <class R>
void multiply_tiles(const Tiles<R>& tiles) {
  constexpr int step = lanes<R>;
  constexpr bool can_pair = has_pairs && std::is_same_v<R, float>;
  const auto& table = tiles.pairs ? tiles_of<R, can_pair> : tiles_of<R, false>;
  const std::int64_t tallest = tile_rows(tiles.widest_panel / step);
  const std::int64_t rows = tiles.size.rows;
  const std::span<const Panel<R>> panels = tiles.b;
  const auto packets_of = [&](std::size_t p) { return parts_of(panels[p].columns, step); };
  const auto height_at = [&](std::int64_t i) { return heights[next_height(rows - i, tallest)]; };
  const auto multiply = [&](std::int64_t top, std::size_t first, std::size_t end,
                            std::int64_t ahead) {
    table[(packets_of(first) - 1) * most_rows + height_at(top) - 1](
        tiles, top, panels.subspan(first, end - first), ahead);
  };

  // The first few tiles go down each panel in turn, and share the fetching of the next. After the
  // last comes the first of the next block.
  std::int64_t top = 0;
  for (std::size_t p = 0; tiles.b_is_far && p < panels.size(); ++p) {
    const std::int64_t next =
        p + 1 < panels.size() ? panels[p + 1].data - panels[p].data
                              : panels[0].data - panels[p].data + tiles.size.depth * tiles.b_step;
    top = 0;
    for (int pass = 0; pass < unrolled && top < rows; ++pass, top += height_at(top)) {
      multiply(top, p, p + 1, (next + pass * tiles.b_step) * bytes_of<R>);
    }
  }
  // The others go across the panels. Usually all but the last are of one width.
  std::size_t alike = 1;
  while (alike < panels.size() && packets_of(alike) == packets_of(0)) ++alike;
  for (; top < rows; top += height_at(top)) {
    multiply(top, 0, alike, 0);
    for (std::size_t p = alike; p < panels.size(); ++p) multiply(top, p, p + 1, 0);
  }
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

}  // namespace opbench::eigen::blocked
