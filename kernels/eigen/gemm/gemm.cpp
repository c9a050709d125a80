// Cuts a product into blocks that fit the caches. A block of `b` is packed and stays in L2, while
// rows of `a` pass it, where they lie if they can.
#include "kernels/eigen/gemm/gemm.hpp"

#include <utility>

#include "kernels/eigen/gemm/microkernel.hpp"
#include "kernels/eigen/gemm/packing.hpp"
#include "kernels/eigen/gemm/registers.hpp"

namespace opbench::eigen {
namespace blocked {
namespace {

constexpr std::int64_t block_rows = 96;  // Whole tiles of any height, and whole packets.
constexpr std::int64_t block_depth = 384;
constexpr std::int64_t block_columns = 1024;
constexpr std::int64_t block_bytes = 384 << 10;
constexpr std::int64_t staged_stride = block_depth + 48;  // Room for `pair_neighbours`.
constexpr std::int64_t most_sums = 256 << 10;
constexpr std::int64_t few_rows = 16;  // Packing `b` for no more than these costs too much.

template <class R>
struct Workspace {
  static Workspace& mine() {
    static thread_local const auto workspace = std::make_unique<Workspace>();
    return *workspace;
  }

  alignas(64) R a[block_rows * staged_stride];
  alignas(64) R b[block_bytes / sizeof(R)];
  alignas(64) R sums[most_sums];
  alignas(64) R addend[block_columns];
  std::int64_t a_rows[block_rows];
  std::int64_t a_columns[block_depth];
  std::int64_t b_rows[block_depth];
  Panel<R> panels[block_columns];
  std::int64_t c_rows[block_rows];
  std::int64_t addend_rows[block_rows];
};

/// The size of equal parts of at most `most`, which is a multiple of `step`.
std::int64_t even_part(std::int64_t size, std::int64_t most, std::int64_t step) {
  return size <= most ? size : round_up(parts_of(size, parts_of(size, most)), step);
}

template <class R>
std::int64_t panel_width(std::int64_t columns, int packets = most_packets) {
  return std::clamp<std::int64_t>(parts_of(columns, lanes<R>), 1, packets) * lanes<R>;
}

template <class R>
void pack_panels(std::int64_t depth, std::int64_t columns, const GemmMatrix& b, std::int64_t width,
                 R* to) {
  const Block<R> panels{to, width, width, depth * width};
  if (const std::int64_t rest = columns % lanes<R>; rest != 0) {
    // The spare lanes are multiplied too, and stale denormals there would be slow.
    R* edge = to + panels.place(columns - rest);
    for (std::int64_t k = 0; k < depth; ++k) store(edge + k * width, Packet<R>{});
  }
  gather(depth, columns, b, panels);
}

template <class R>
bool is_direct(const GemmMatrix& m, std::int64_t columns) {
  return m.dtype == dtype_of<R> && m.columns.contiguous(columns);
}

/// Whether to copy blocks of `a`: to widen them, or since each term would be on a new cache line,
/// and those lines would fall in few of the cache's sets.
template <class R>
bool needs_staging(const GemmSize& size, const GemmMatrix& a) {
  return a.dtype != dtype_of<R> || (a.rows.run() >= lanes<R> && size.rows >= lanes<R> &&
                                    a.columns.stride >= 8 * lanes<R> && size.columns > lanes<R>);
}

/// Whether to read `b` where it lies, since too few rows would use a packed copy.
template <class R>
bool reads_in_place(const GemmSize& size, const GemmMatrix& b) {
  return size.rows <= few_rows && b.dtype == dtype_of<R> && b.columns.run() >= 2 * lanes<R> &&
         (has_masks || (b.columns.contiguous(size.columns) && size.columns % lanes<R> == 0));
}

template <class R>
class Product {
 public:
  /// `packed`, if given, holds all of `b` in panels.
  Product(const GemmSize& size, const GemmMatrix& a, const GemmMatrix& b, const R* packed,
          const GemmMatrix& c, const GemmUpdate& update)
      : size_(size), a_(a), b_(b), packed_(packed), c_(c), update_(update) {
    const bool skinny = packed == nullptr && size.rows <= few_rows;
    const bool one_tall_tile = skinny && size.rows == most_rows;
    tiles_.widest_panel = panel_width<R>(size.columns, most_packets - (one_tall_tile ? 1 : 0));
    tiles_.pairs = has_pairs && !skinny && a.dtype == bf16 && b.dtype == bf16;
    tiles_.alpha = static_cast<R>(update.alpha);
    std::int64_t most_depth = block_depth;
    if (skinny && b.columns.stride == 1 && b.rows.walk == nullptr) {
      // Reading `b` is all the work, so go along a few of its rows, which the prefetcher follows.
      most_depth = std::clamp<std::int64_t>(1024 / size.columns * 16, 16, block_depth);
    }
    depth_step_ = even_part(size.depth, most_depth, 16);
    const auto room = static_cast<std::int64_t>(block_bytes / sizeof(R));
    const std::int64_t fits =
        std::min(block_columns, room / std::max<std::int64_t>(depth_step_, 1));
    column_step_ = even_part(size.columns, fits - fits % tiles_.widest_panel, tiles_.widest_panel);
  }

  void run() {
    for (std::int64_t j = 0; j < size_.columns; j += column_step_) {
      tiles_.size.columns = std::min(column_step_, size_.columns - j);
      // Sums that cannot grow in `c` wait in the workspace, which holds only so many rows.
      const bool direct = is_direct<R>(c_.at(0, j), tiles_.size.columns);
      const bool waiting = !direct && size_.depth > depth_step_;
      const std::int64_t fits = waiting ? most_sums / sums_stride() : 0;
      const std::int64_t band =
          waiting ? even_part(size_.rows, fits - fits % block_rows, block_rows) : size_.rows;
      for (std::int64_t top = 0; top < size_.rows; top += band) {
        const std::int64_t bottom = std::min(size_.rows, top + band);
        std::int64_t k = 0;
        do {
          const std::int64_t depth = std::min(depth_step_, size_.depth - k);
          take_right(k, j, depth);
          for (std::int64_t i = top; i < bottom; i += block_rows) {
            tiles_.size.rows = std::min(block_rows, bottom - i);
            take_left(i, k, depth);
            const GemmMatrix c = c_.at(i, j);
            const Block<R> sums =
                direct ? Block<R>{static_cast<R*>(c.data) + c.columns.start(), c.rows}
                       : Block<R>{work_.sums, GemmAxis(sums_stride()).from(waiting ? i - top : 0)};
            take_sums(sums, i, j, k == 0);
            multiply_tiles(tiles_);
            if (!direct && k + depth == size_.depth) {
              scatter(tiles_.size.rows, tiles_.size.columns, sums, c);
            }
          }
          k += depth;
        } while (k < size_.depth);
      }
    }
  }

 private:
  std::int64_t sums_stride() const { return odd_stride<R>(tiles_.size.columns); }

  void take_right(std::int64_t k, std::int64_t j, std::int64_t depth) {
    const std::int64_t width = tiles_.widest_panel;
    const std::int64_t columns = tiles_.size.columns;
    const GemmMatrix b = b_.at(k, j);
    tiles_.size.depth = tiles_.pairs ? parts_of(depth, 2) : depth;
    tiles_.b_rows = work_.b_rows;
    tiles_.b_padded = packed_ != nullptr || depth == 0 || !reads_in_place<R>(size_, b_);
    (tiles_.b_padded ? GemmAxis(width) : b.rows).list(depth, work_.b_rows);
    Panel<R>* end = work_.panels;
    const auto cut = [&](const R* data, std::int64_t first, std::int64_t count,
                         std::int64_t spread) {
      for (std::int64_t i = 0; i < count; i += width) {
        *end++ = {data + i * spread, first + i, std::min(width, count - i)};
      }
    };
    if (packed_ != nullptr) {
      cut(packed_ + j * size_.depth + k * width, 0, columns, size_.depth);
    } else if (!tiles_.b_padded) {
      b.columns.stretches(columns,
                          [&](std::int64_t offset, std::int64_t done, std::int64_t length) {
                            cut(static_cast<const R*>(b.data) + offset, done, length, 1);
                          });
    } else {
      pack_panels(depth, columns, b, width, work_.b);
      cut(work_.b, 0, columns, depth);
      if constexpr (std::is_same_v<R, float>) {
        for (std::int64_t first = 0; tiles_.pairs && first < columns; first += width) {
          pair_rows(work_.b + first * depth, depth, width);
        }
      }
    }
    tiles_.b = {work_.panels, end};
    listed_ = false;
  }

  void take_left(std::int64_t i, std::int64_t k, std::int64_t depth) {
    const std::int64_t rows = tiles_.size.rows;
    GemmMatrix a = a_.at(i, k);
    if (needs_staging<R>(size_, a_) || depth == 0) {
      const bool by_columns = a.rows.run() > a.columns.run();
      if (by_columns) {
        gather(depth, rows, a.transposed(), Block<R>{work_.a, block_rows});
        a = Matrix<R>{work_.a, 1, block_rows};
      } else {
        gather(rows, depth, a, Block<R>{work_.a, staged_stride});
        a = Matrix<R>{work_.a, staged_stride, 1};
      }
      if constexpr (std::is_same_v<R, float>) {
        if (tiles_.pairs && by_columns) pair_rows(work_.a, depth, block_rows);
        for (std::int64_t row = 0; tiles_.pairs && !by_columns && row < rows; ++row) {
          pair_neighbours(work_.a + row * staged_stride, depth);
        }
      }
    }
    a.rows.list(rows, work_.a_rows);
    if (!std::exchange(listed_, true)) a.columns.list(depth, work_.a_columns);
    tiles_.a = {static_cast<const R*>(a.data), work_.a_rows};
    tiles_.a_columns = work_.a_columns;
  }

  void take_sums(const Block<R>& sums, std::int64_t i, std::int64_t j, bool first) {
    const std::int64_t rows = tiles_.size.rows;
    const std::int64_t columns = tiles_.size.columns;
    sums.rows.list(rows, work_.c_rows);
    tiles_.c = {sums.data, work_.c_rows};
    tiles_.addend = {sums.data, work_.c_rows};
    tiles_.addend_repeats = false;
    tiles_.beta = first ? static_cast<R>(update_.beta) : 1;
    if (!first) return;

    const GemmMatrix addend = update_.addend.at(i, j);
    if (addend.data == nullptr || update_.beta == 0) {
      tiles_.addend = {};
    } else if (is_direct<R>(addend, columns)) {
      addend.rows.list(rows, work_.addend_rows);
      tiles_.addend = {static_cast<R*>(addend.data) + addend.columns.start(), work_.addend_rows};
    } else if (addend.columns.repeats() || addend.rows.repeats()) {
      const bool repeats = addend.columns.repeats();
      gather(1, repeats ? rows : columns, repeats ? addend.transposed() : addend,
             Block<R>{work_.addend, 0});
      GemmAxis(repeats ? 1 : 0).list(rows, work_.addend_rows);
      tiles_.addend = {work_.addend, work_.addend_rows};
      tiles_.addend_repeats = repeats;
    } else {
      gather(rows, columns, addend, sums);
    }
  }

  Workspace<R>& work_ = Workspace<R>::mine();
  GemmSize size_;
  const GemmMatrix& a_;
  const GemmMatrix& b_;
  const R* packed_;
  const GemmMatrix& c_;
  const GemmUpdate& update_;
  std::int64_t depth_step_;
  std::int64_t column_step_;
  Tiles<R> tiles_;
  bool listed_ = false;  // Whether the workspace has this block's columns of `a`.
};

/// Whether so few rows meet columns with long runs that dot products beat transposing `b`.
template <class R>
bool suits_dots(const GemmSize& size, const GemmMatrix& b) {
  return size.rows <= 4 && size.depth >= 4 * lanes<R> * size.rows && b.rows.run() >= 2 * lanes<R>;
}

template <class R>
void multiply_by_dots(const GemmSize& size, const GemmMatrix& a, const GemmMatrix& b,
                      const GemmMatrix& c, const GemmUpdate& update) {
  constexpr std::int64_t stretch = 8192;
  static_assert(4 * stretch <= block_rows * staged_stride);
  constexpr std::int64_t band = 512;
  R* const left = Workspace<R>::mine().a;
  for (std::int64_t j = 0; j < size.columns; j += band) {
    const std::int64_t columns = std::min(band, size.columns - j);
    R sums[4][band];
    for (std::int64_t i = 0; i < size.rows; ++i) std::fill_n(sums[i], columns, R{0});
    for (std::int64_t k = 0; k < size.depth; k += stretch) {
      const std::int64_t depth = std::min(stretch, size.depth - k);
      gather(size.rows, depth, a.at(0, k), Block<R>{left, stretch});
      const std::int64_t step = size.rows == 1 ? band : 8;  // Later rows find `b` in the cache.
      for (std::int64_t first = 0; first < columns; first += step) {
        for (std::int64_t i = 0; i < size.rows; ++i) {
          add_dot_products(depth, std::min(step, columns - first), left + i * stretch,
                           b.at(k, j + first), sums[i] + first);
        }
      }
    }
    // A product with 1 scales the sums, adds the addend, and stores them.
    for (std::int64_t i = 0; i < size.rows; ++i) {
      Product<R>({1, columns, 1}, GemmMatrix::ones(c.dtype), Matrix<R>{sums[i], band, 1}, nullptr,
                 c.at(i, j), {update.alpha, update.addend.at(i, j), update.beta})
          .run();
    }
  }
}

/// Roughly in cycles.
template <class R>
double cost_of(const GemmSize& size, const GemmMatrix& a, const GemmMatrix& b,
               const GemmMatrix& c) {
  if (suits_dots<R>(size, b)) return static_cast<double>(size.rows);
  const auto packets = static_cast<double>(parts_of(size.columns, lanes<R>));
  const double terms = static_cast<double>(size.rows) * static_cast<double>(size.depth);
  return terms * std::max(packets / 2, 0.7) +
         (reads_in_place<R>(size, b) ? 0 : cost_of_moving<R>(size.depth, size.columns, b)) +
         (needs_staging<R>(size, a) ? 2 * terms / lanes<R> : 0) +
         (is_direct<R>(c, size.columns) ? 0 : cost_of_moving<R>(size.rows, size.columns, c));
}

/// Packets run along the rows of `c`, or along its columns if the transposed product is cheaper.
template <class R>
void multiply(const GemmSize& size, const GemmMatrix& a, const GemmMatrix& b, const GemmMatrix& c,
              const GemmUpdate& update) {
  const auto run = [](const GemmSize& shape, const GemmMatrix& left, const GemmMatrix& right,
                      const GemmMatrix& result, const GemmUpdate& how) {
    if (suits_dots<R>(shape, right)) return multiply_by_dots<R>(shape, left, right, result, how);
    Product<R>(shape, left, right, nullptr, result, how).run();
  };
  const GemmSize turned{size.columns, size.rows, size.depth};
  if (cost_of<R>(size, a, b, c) <=
      cost_of<R>(turned, b.transposed(), a.transposed(), c.transposed())) {
    run(size, a, b, c, update);
  } else {
    run(turned, b.transposed(), a.transposed(), c.transposed(),
        {update.alpha, update.addend.transposed(), update.beta});
  }
}

}  // namespace
}  // namespace blocked

void gemm(const GemmSize& size, const GemmMatrix& a, const GemmMatrix& b, const GemmMatrix& c,
          const GemmUpdate& update) {
  if (size.rows == 0 || size.columns == 0) return;
  (c.dtype == f64 ? blocked::multiply<double> : blocked::multiply<float>)(size, a, b, c, update);
}

template <class R>
PackedMatrix<R>::PackedMatrix(std::int64_t depth, std::int64_t columns)
    : panels_(depth * blocked::round_up(columns, blocked::panel_width<R>(columns))) {}

template <class R>
void PackedMatrix<R>::pack(std::int64_t depth, std::int64_t columns, const GemmMatrix& b) {
  depth_ = depth;
  columns_ = columns;
  blocked::pack_panels(depth, columns, b, blocked::panel_width<R>(columns), panels_.data());
}

template <class R>
void PackedMatrix<R>::multiply(std::int64_t rows, const GemmMatrix& a, const GemmMatrix& c,
                               const GemmUpdate& update) const {
  if (rows == 0 || columns_ == 0) return;
  blocked::Product<R>({rows, columns_, depth_}, a, {}, panels_.data(), c, update).run();
}

template class PackedMatrix<float>;
template class PackedMatrix<double>;

}  // namespace opbench::eigen
