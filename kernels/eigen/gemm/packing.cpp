#include "kernels/eigen/gemm/packing.hpp"

#include "kernels/eigen/gemm/registers.hpp"

namespace opbench::eigen {

void GemmAxis::list(std::int64_t count, std::int64_t* offsets) const {
  stretches(count, [offsets, step = stride](auto offset, auto done, auto length) {
    for (std::int64_t i = 0; i < length; ++i) offsets[done + i] = offset + i * step;
  });
}

namespace blocked {
namespace {

constexpr std::int64_t most_lines = 512;
using Offsets = std::array<std::int64_t, most_lines>;

/// Neighbours in the operand that are neighbours in the block too, and at most a packet of them.
struct Piece {
  std::int64_t offset;
  std::int64_t position;
  int count;
};

/// No piece crosses a panel's edge. Pieces overlap where that makes them whole, which is faster.
template <int width>
std::span<Piece> cut(const GemmAxis& axis, std::int64_t count, Piece* pieces,
                     std::int64_t first = 0,
                     std::int64_t panel = std::numeric_limits<std::int64_t>::max()) {
  Piece* end = pieces;
  std::int64_t room = panel - first % panel;
  axis.stretches(count, [&](std::int64_t offset, std::int64_t done, std::int64_t length) {
    for (std::int64_t i = 0; i < length;) {
      const std::int64_t part = std::min(length - i, room);
      const std::int64_t size = std::min<std::int64_t>(part, width);
      for (std::int64_t j = 0; j < part; j += width) {
        const std::int64_t at = i + std::min(j, part - size);
        *end++ = {offset + at, done + at, static_cast<int>(size)};
      }
      i += part;
      room = part == room ? panel : room - part;
    }
  });
  return {pieces, end};
}

/// Cycles for each way of moving a matrix.
struct Costs {
  template <class R>
  static Costs of(std::int64_t rows, std::int64_t columns, const GemmMatrix& matrix) {
    constexpr double never = std::numeric_limits<double>::infinity();
    const auto pieces = [](const GemmAxis& axis, std::int64_t count) {
      const auto packets = static_cast<double>(parts_of(count, lanes<R>));
      if (axis.walk == nullptr) return packets;
      const double runs = static_cast<double>(count) / static_cast<double>(axis.run());
      return packets + (axis.run() % lanes<R> == 0 ? 0 : runs);
    };
    const auto height = static_cast<double>(rows);
    const auto squares = static_cast<double>(parts_of(columns, lanes<R>));
    return {matrix.columns.stride == 1 ? 2 * height * pieces(matrix.columns, columns) : never,
            matrix.rows.stride == 1 ? 4 * lanes<R> * squares * pieces(matrix.rows, rows) : never,
            1.5 * height * static_cast<double>(columns)};
  }

  double by_rows;
  double by_squares;
  double by_elements;
};

/// AVX interleaves only within each half of a packet, which Eigen's transpose is written for.
template <class P, std::size_t side>
[[gnu::always_inline]] inline void transpose_square(P (&x)[side]) {
  if constexpr (sizeof(P) == 32) {
    Eigen::internal::PacketBlock<decltype(to_eigen(x[0])), side> square;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < side; ++i) square.packet[i] = to_eigen(x[i]);
    Eigen::internal::ptranspose(square);
#pragma GCC unroll 8
    for (std::size_t i = 0; i < side; ++i) x[i] = (P)square.packet[i];
  } else {
    transpose(x);
  }
}

/// Moves up to `most_lines` rows and columns: into the block if `inward`, else out of it.
template <class T, bool inward>
class Mover {
  using R = Real<T>;
  static constexpr int side = lanes<R>;

 public:
  static void move(std::int64_t rows, std::int64_t columns, const GemmMatrix& matrix,
                   const Block<R>& block, std::int64_t first_column) {
    const Mover mover(rows, columns, matrix, block, first_column);
    const Costs costs = Costs::of<R>(rows, columns, matrix);
    if (costs.by_rows <= std::min(costs.by_squares, costs.by_elements)) return mover.by_rows();
    if (costs.by_squares <= costs.by_elements) return mover.by_squares();
    mover.by_elements();
  }

 private:
  Mover(std::int64_t rows, std::int64_t columns, const GemmMatrix& matrix, const Block<R>& block,
        std::int64_t first_column)
      : rows_(rows), columns_(columns), matrix_(matrix), block_(block), first_(first_column) {
    block.rows.list(rows, block_rows_.data());
  }

  T* outside() const { return static_cast<T*>(matrix_.data); }
  R* inside(std::int64_t column) const { return block_.data + block_.place(first_ + column); }

  [[gnu::always_inline]] static void copy(T* out, R* in, int count) {
    if constexpr (inward) {
      store_first(in, load_first(out, count), count);
    } else {
      store_first(out, load_first(in, count), count);
    }
  }

  void by_rows() const {
    constexpr int streams = 4;
    Offsets offsets;
    matrix_.rows.list(rows_, offsets.data());
    std::array<Piece, most_lines> room;
    const auto pieces =
        cut<side>(matrix_.columns, columns_, room.data(), first_, block_.panel_width);
    for (Piece& piece : pieces) piece.position = block_.place(first_ + piece.position);
    constexpr int ahead = 2 * streams;
    for (std::int64_t top = 0; top < rows_; top += streams) {
      T* out[streams];
      R* in[streams];
#pragma GCC unroll 4
      for (int i = 0; i < streams; ++i) {
        out[i] = outside() + offsets[std::min(top + i, rows_ - 1)];
        in[i] = block_.data + block_rows_[std::min(top + i, rows_ - 1)];
      }
      const std::int64_t later = offsets[std::min(top + ahead, rows_ - 1)] - offsets[top];
      for (const Piece piece : pieces) {
        if (piece.count == side) {
#pragma GCC unroll 4
          for (int i = 0; i < streams; ++i) {
            prefetch(out[i], (piece.offset + later) * bytes_of<T>);
            copy(out[i] + piece.offset, in[i] + piece.position, side);
          }
          continue;
        }
        const std::int64_t bottom = std::min(rows_, top + streams);
#pragma GCC unroll 1
        for (std::int64_t i = top; i < bottom; ++i) {
          copy(outside() + offsets[i] + piece.offset, block_.data + block_rows_[i] + piece.position,
               piece.count);
        }
      }
    }
  }

  /// Transposes `lines` lines of `length` elements.
  template <class From, class To>
  [[gnu::always_inline]] static void turn(const From* from, const std::int64_t* from_lines,
                                          int lines, To* to, const std::int64_t* to_lines,
                                          int length) {
    Packet<R> x[side];
#pragma GCC unroll 16
    for (int i = 0; i < side; ++i) {
      x[i] = load_first(from + from_lines[std::min(i, lines - 1)], length);
    }
    transpose_square(x);
#pragma GCC unroll 16
    for (int i = 0; i < side; ++i) {
      if (i < length) store_first(to + to_lines[i], x[i], lines);
    }
  }

  void by_squares() const {
    Offsets offsets;
    matrix_.columns.list(columns_, offsets.data());
    std::array<Piece, most_lines> room;
    const auto pieces = cut<side>(matrix_.rows, rows_, room.data());
    for (std::int64_t j = 0; j < columns_; j += side) {
      const int width = static_cast<int>(std::min<std::int64_t>(side, columns_ - j));
      R* in = inside(j);
      const std::int64_t later =
          (offsets[std::min(j + side, columns_ - 1)] - offsets[j]) * bytes_of<T>;
      for (const Piece piece : pieces) {
        T* out = outside() + piece.offset;
        const auto move = [&](int lines, int length) __attribute__((always_inline)) {
          if constexpr (inward) {
            turn(out, &offsets[j], lines, in, &block_rows_[piece.position], length);
          } else {
            turn(in, &block_rows_[piece.position], length, out, &offsets[j], lines);
          }
        };
        if (width < side || piece.count < side) {
          move(width, piece.count);
          continue;
        }
        // The hardware's prefetcher is slow to start on so many short streams.
#pragma GCC unroll 16
        for (int i = 0; i < side; ++i) prefetch(out + offsets[j + i], later);
        move(side, side);
      }
    }
  }

  void by_elements() const {
    Offsets down;
    Offsets across;
    matrix_.rows.list(rows_, down.data());
    matrix_.columns.list(columns_, across.data());
    for (std::int64_t j = 0; j < columns_; j += side) {
      const std::int64_t width = std::min<std::int64_t>(side, columns_ - j);
      R* top = inside(j);
      for (std::int64_t i = 0; i < rows_; ++i) {
        T* out = outside() + down[i];
        R* in = top + block_rows_[i];
        for (std::int64_t lane = 0; lane < width; ++lane) {
          if constexpr (inward) {
            in[lane] = static_cast<R>(out[across[j + lane]]);
          } else {
            out[across[j + lane]] = T(in[lane]);
          }
          asm volatile("");  // Vectorising this takes the compiler long, and gains nothing.
        }
      }
    }
  }

  std::int64_t rows_;
  std::int64_t columns_;
  GemmMatrix matrix_;
  Block<R> block_;
  std::int64_t first_;
  Offsets block_rows_;
};

template <bool inward, class R>
void move(std::int64_t rows, std::int64_t columns, const GemmMatrix& matrix, Block<R> block) {
  for (std::int64_t i = 0; i < rows; i += most_lines, block.rows.first += most_lines) {
    for (std::int64_t j = 0; j < columns; j += most_lines) {
      with_storage<R>(matrix.dtype, [&]<class T>(T) {
        Mover<T, inward>::move(std::min(most_lines, rows - i), std::min(most_lines, columns - j),
                               matrix.at(i, j), block, j);
      });
    }
  }
}

}  // namespace

template <class R>
void gather(std::int64_t rows, std::int64_t columns, const GemmMatrix& from, const Block<R>& to) {
  move<true>(rows, columns, from, to);
}

template <class R>
void scatter(std::int64_t rows, std::int64_t columns, const Block<R>& from, const GemmMatrix& to) {
  move<false>(rows, columns, to, from);
}

template <class R>
double cost_of_moving(std::int64_t rows, std::int64_t columns, const GemmMatrix& matrix) {
  const Costs costs = Costs::of<R>(rows, columns, matrix);
  return std::min({costs.by_rows, costs.by_squares, costs.by_elements});
}

template void gather(std::int64_t, std::int64_t, const GemmMatrix&, const Block<float>&);
template void gather(std::int64_t, std::int64_t, const GemmMatrix&, const Block<double>&);
template void scatter(std::int64_t, std::int64_t, const Block<float>&, const GemmMatrix&);
template void scatter(std::int64_t, std::int64_t, const Block<double>&, const GemmMatrix&);
template double cost_of_moving<float>(std::int64_t, std::int64_t, const GemmMatrix&);
template double cost_of_moving<double>(std::int64_t, std::int64_t, const GemmMatrix&);

}  // namespace blocked
}  // namespace opbench::eigen
