#include "kernels/eigen/gemm/few_rows.hpp"

#include "kernels/eigen/gemm/registers.hpp"

namespace opbench::eigen::blocked {
namespace {

/// Where a loop fetches for a later one, from some base, and how far that moves on at each step.
struct Lookahead {
  std::int64_t bytes;
  std::int64_t pace;
};

constexpr int dot_rows = 4;
constexpr int dot_columns(std::int64_t rows) { return rows == 1 ? 8 : 3 * registers / 16; }

/// `rows` rows from `top`, with the columns of `b` at `offsets`, of which `count` are wanted.
template <class T, class R, int rows>
void dot_tile(const FewRows<R>& p, std::int64_t top, const std::int64_t* offsets,
              std::int64_t column, std::int64_t count, Lookahead ahead) {
  constexpr int columns = dot_columns(rows);
  constexpr int step = lanes<R>;
  Packet<R> partial[rows * columns]{};
  p.b.rows.stretches(p.size.depth, [&](std::int64_t offset, std::int64_t done,
                                       std::int64_t length) __attribute__((always_inline)) {
    const R* a[rows];
    const T* b[columns];
    Packet<R> held[rows * columns];  // A copy that the loads cannot alias stays in registers.
#pragma GCC unroll 4
    for (int i = 0; i < rows; ++i) a[i] = p.a + (top + i) * p.a_stride + done;
#pragma GCC unroll 8
    for (int j = 0; j < columns; ++j) b[j] = static_cast<const T*>(p.b.data) + offset + offsets[j];
#pragma GCC unroll 32
    for (int i = 0; i < rows * columns; ++i) held[i] = partial[i];
    const auto add = [&](std::int64_t k, const auto& read) __attribute__((always_inline)) {
      Packet<R> right[columns];
#pragma GCC unroll 8
      for (int j = 0; j < columns; ++j) right[j] = read(b[j] + k);
#pragma GCC unroll 4
      for (int i = 0; i < rows; ++i) {
        const Packet<R> left = read(a[i] + k);
#pragma GCC unroll 8
        for (int j = 0; j < columns; ++j) {
          Packet<R>& sum = held[i * columns + j];
          if constexpr (rows == 1) {
            sum = madd(left, right[j], sum);
          } else {
            accumulate(sum, left, right[j]);
          }
        }
        if constexpr (rows > 1) asm volatile("");  // Loading every row first would spill the sums.
      }
    };
    std::int64_t k = 0;
    for (Lookahead next = ahead; k + step <= length; k += step, next.bytes += next.pace) {
      if constexpr (rows > 1) {  // One row waits for memory anyway, and is slower with these.
#pragma GCC unroll 8
        for (int j = 0; j < columns; ++j) prefetch(b[j], next.bytes);
      }
      add(k, [](const auto* from) { return load(from); });
    }
    if (const int rest = static_cast<int>(length - k); rest > 0) {
      add(k, [rest](const auto* from) { return load_first(from, rest); });
    }
#pragma GCC unroll 32
    for (int i = 0; i < rows * columns; ++i) partial[i] = held[i];
  });
  for (int i = 0; i < rows; ++i) {
    R* sums = p.sums + (top + i) * p.sums_stride + column;
    for (std::int64_t j = 0; j < count; ++j) {
      sums[j] += Eigen::internal::predux(to_eigen(partial[i * columns + j]));
    }
  }
}

template <class T, class R>
void add_dots(const FewRows<R>& p) {
  constexpr std::array tiles{&dot_tile<T, R, 1>, &dot_tile<T, R, 2>, &dot_tile<T, R, 3>,
                             &dot_tile<T, R, dot_rows>};
  const std::int64_t width = dot_columns(p.size.rows);
  // The passes over some columns share the fetching of the next.
  const std::int64_t pace = parts_of(lanes<R> * bytes_of<T>, parts_of(p.size.rows, dot_rows));
  const std::int64_t distance = width * p.b.columns.stride * bytes_of<T>;
  for (std::int64_t j = 0; j < p.size.columns; j += width) {
    const std::int64_t count = std::min(width, p.size.columns - j);
    std::array<std::int64_t, dot_columns(1)> offsets;
    p.b.columns.from(j).list(count, offsets.data());
    std::fill(offsets.begin() + count, offsets.end(), offsets[0]);
    Lookahead ahead{distance, pace};
    for (std::int64_t i = 0; i < p.size.rows; ahead.bytes += p.size.depth / lanes<R> * pace) {
      const std::int64_t rows = next_height(p.size.rows - i, dot_rows);
      tiles[rows - 1](p, i, offsets.data(), j, count, ahead);
      i += rows;
    }
  }
}

/// Keeps the compiler from loading a packet again for each of its uses.
template <class P>
[[gnu::always_inline]] inline P in_register(P x) {
#ifdef __x86_64__
  asm("" : "+v"(x));
#endif
  return x;
}

constexpr int scaled_rows = 3;
constexpr int scaled_terms = registers / 4;

/// Adds `scaled_terms` rows of `b` to each of `rows` rows of sums, with the factors in registers.
/// `columns` is an even number of packets.
template <int rows, class T, class R>
[[gnu::always_inline]] inline void scale_and_add(const R* a, std::int64_t a_stride, const T* b,
                                                 std::int64_t b_stride, R* sums,
                                                 std::int64_t sums_stride, std::int64_t columns,
                                                 Lookahead& ahead) {
  constexpr int step = lanes<R>;
  Packet<R> factors[rows][scaled_terms];
#pragma GCC unroll 3
  for (int i = 0; i < rows; ++i) {
#pragma GCC unroll 8
    for (int k = 0; k < scaled_terms; ++k) factors[i][k] = splat(a[i * a_stride + k]);
  }
  for (std::int64_t pair = 0; pair < columns; pair += 2 * step, ahead.bytes += ahead.pace) {
#pragma GCC unroll 8
    for (int k = 0; k < scaled_terms; ++k) prefetch(b + k * b_stride, ahead.bytes);
#pragma GCC unroll 2
    for (int half = 0; half < 2; ++half) {
      const std::int64_t j = pair + half * step;
      Packet<R> held[rows];
#pragma GCC unroll 3
      for (int i = 0; i < rows; ++i) held[i] = load(sums + i * sums_stride + j);
#pragma GCC unroll 8
      for (int k = 0; k < scaled_terms; ++k) {
        const Packet<R> right = in_register(load(b + k * b_stride + j));
#pragma GCC unroll 3
        for (int i = 0; i < rows; ++i) held[i] = madd(factors[i][k], right, held[i]);
        asm volatile("");  // Loading every term first would spill the factors.
      }
#pragma GCC unroll 3
      for (int i = 0; i < rows; ++i) store(sums + i * sums_stride + j, held[i]);
      asm volatile("");
    }
  }
}

/// Any size, slowly.
template <class T, class R>
void add_scaled_edge(const FewRows<R>& p, const T* b, std::int64_t first_term,
                     std::int64_t first_column, std::int64_t end_column) {
  for (std::int64_t k = first_term; k < p.size.depth; ++k) {
    for (std::int64_t j = first_column; j < end_column; j += lanes<R>) {
      const int count = static_cast<int>(std::min<std::int64_t>(lanes<R>, end_column - j));
      const Packet<R> right = load_first(b + k * p.b.rows.stride + j, count);
      for (std::int64_t i = 0; i < p.size.rows; ++i) {
        R* sum = p.sums + i * p.sums_stride + j;
        store(sum, madd(splat(p.a[i * p.a_stride + k]), right, load(sum)));
      }
    }
  }
}

template <class T, class R>
void add_scaled(const FewRows<R>& p) {
  constexpr std::int64_t pair = 2 * lanes<R>;
  constexpr std::int64_t held = (24 << 10) / sizeof(R);  // Sums that stay in L1.
  const auto [rows, columns, depth] = p.size;
  const T* b = static_cast<const T*>(p.b.data) + p.b.rows.start() + p.b.columns.start();
  const std::int64_t b_stride = p.b.rows.stride;
  const std::int64_t a_stride = p.a_stride;
  const std::int64_t whole_columns = columns - columns % pair;
  const std::int64_t whole_depth = depth - depth % scaled_terms;
  const std::int64_t widest = even_part(whole_columns, held / rows / pair * pair, pair);
  const std::int64_t stride = widest + pair;
  const std::int64_t pace = parts_of(pair * bytes_of<T>, parts_of(rows, scaled_rows));
  const std::int64_t distance = scaled_terms * b_stride * bytes_of<T>;
  alignas(64) R sums[held + most_streamed_rows * pair];
  for (std::int64_t first = 0; first < whole_columns; first += widest) {
    const std::int64_t width = std::min(widest, whole_columns - first);
    std::fill_n(sums, rows * stride, R{0});
    for (std::int64_t k = 0; k < whole_depth; k += scaled_terms) {
      Lookahead ahead{distance, pace};
      for (std::int64_t i = 0; i < rows;) {
        const auto pass = [&]<int height>() __attribute__((always_inline)) {
          scale_and_add<height>(p.a + i * a_stride + k, a_stride, b + k * b_stride + first,
                                b_stride, sums + i * stride, stride, width, ahead);
          i += height;
        };
        switch (next_height(rows - i, scaled_rows)) {
          case 1: pass.template operator()<1>(); break;
          case 2: pass.template operator()<2>(); break;
          default: pass.template operator()<scaled_rows>();
        }
      }
    }
    for (std::int64_t i = 0; i < rows; ++i) {
      R* to = p.sums + i * p.sums_stride + first;
      for (std::int64_t j = 0; j < width; j += lanes<R>) {
        store(to + j, load(to + j) + load(sums + i * stride + j));
      }
    }
  }
  add_scaled_edge(p, b, whole_depth, 0, whole_columns);
  if (whole_columns < columns) add_scaled_edge(p, b, 0, whole_columns, columns);
}

}  // namespace

template <class R>
void add_dot_products(const FewRows<R>& product) {
  with_storage<R>(product.b.dtype, [&]<class T>(T) { add_dots<T>(product); });
}

template <class R>
void add_scaled_rows(const FewRows<R>& product) {
  with_storage<R>(product.b.dtype, [&]<class T>(T) { add_scaled<T>(product); });
}

template void add_dot_products(const FewRows<float>&);
template void add_dot_products(const FewRows<double>&);
template void add_scaled_rows(const FewRows<float>&);
template void add_scaled_rows(const FewRows<double>&);

}  // namespace opbench::eigen::blocked
