// Cuts a product into blocks that fit the caches. A block of `b` is packed and stays in L2, while
// rows of `a` pass it, where they lie if they can.
#include "kernels/eigen/gemm/gemm.hpp"

#include <utility>

#include "kernels/eigen/gemm/few_rows.hpp"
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
constexpr std::int64_t small_bytes = 64 << 10;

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

/// Whether to read `b` where it lies: too few rows would use a packed copy, or it is small.
template <class R>
bool reads_in_place(const GemmSize& size, const GemmMatrix& b) {
  const bool whole_packets = b.columns.contiguous(size.columns) && size.columns % lanes<R> == 0;
  if (b.dtype != dtype_of<R> || b.columns.run() < 2 * lanes<R> || !(has_masks || whole_packets)) {
    return false;
  }
  if (size.rows <= few_rows) return true;
  if (b.rows.walk != nullptr) return false;
  const std::int64_t row_bytes = std::max(b.rows.stride, size.columns) * bytes_of<R>;
  if (row_bytes % 1024 == 0) return false;  // Its rows would fall in few of a cache's sets.
  return size.depth * row_bytes <= small_bytes || (size.rows <= 128 && whole_packets);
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
    depth_step_ = even_part(size.depth, block_depth, 16);
    const auto room = static_cast<std::int64_t>(block_bytes / sizeof(R));
    const std::int64_t fits =
        std::min(block_columns, room / std::max<std::int64_t>(depth_step_, 1));
    column_step_ = even_part(size.columns, fits - fits % tiles_.widest_panel, tiles_.widest_panel);
  }

  void run() {
    const bool large = size_.depth * size_.columns * bytes_of<R> > block_bytes;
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
            tiles_.b_is_far =
                large && i == top && tiles_.b_step != 0 && tiles_.b[0].data != work_.b;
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
    const GemmAxis b_rows = tiles_.b_padded ? GemmAxis(width) : b.rows;
    b_rows.list(depth, work_.b_rows);
    tiles_.b_step = b_rows.walk == nullptr ? b_rows.stride : 0;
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
    if (!std::exchange(listed_, true)) {
      a.columns.list(depth, work_.a_columns);
      for (std::int64_t& offset : std::span(work_.a_columns, depth)) offset *= bytes_of<R>;
    }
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

template <class R>
using Streamer = void (*)(const FewRows<R>&);

/// The loop for few rows that suits this product, if any does.
template <class R>
Streamer<R> streamer_for(const GemmSize& size, const GemmMatrix& b) {
  const auto [rows, columns, depth] = size;
  const bool narrow = b.dtype != dtype_of<R>;
  // The blocked product has instructions for pairs of bf16, which these loops do not use.
  if (rows > (has_pairs && b.dtype == bf16 ? 8 : most_streamed_rows)) return nullptr;
  // Each dot product ends in a sum across a packet, so it must be long. Rows that nearly fill two
  // packets or more are faster as the columns of the transposed product.
  const std::int64_t run = std::min(b.rows.run(), depth);
  const bool fills_packets = !narrow && rows > lanes<R> && 8 * rows >= 7 * round_up(rows, lanes<R>);
  if (rows <= 4 ? depth >= 4 * lanes<R> * rows && run >= 2 * lanes<R>
                : !fills_packets && run >= 32 * lanes<R> && columns >= 4 * rows) {
    return add_dot_products<R>;
  }
  // Each pass over a narrow `b` widens it again.
  const bool large = columns >= 8 * lanes<R> && depth >= 16 && depth * columns >= 16 << 10;
  if (large && (!narrow || rows <= 20) && b.rows.walk == nullptr && b.columns.contiguous(columns) &&
      (rows <= 24 || !reads_in_place<R>(size, b))) {
    return add_scaled_rows<R>;
  }
  return nullptr;
}

template <class R>
void multiply_few_rows(Streamer<R> add, const GemmSize& size, const GemmMatrix& a,
                       const GemmMatrix& b, const GemmMatrix& c, const GemmUpdate& update) {
  constexpr std::int64_t held = block_bytes / sizeof(R) / 4;
  constexpr std::int64_t longest = 4096;
  static_assert(most_streamed_rows * odd_stride<R>(longest) <= most_sums);
  Workspace<R>& work = Workspace<R>::mine();
  const std::int64_t rows = size.rows;
  const std::int64_t band = even_part(size.columns, held / rows / 48 * 48, 48);
  // Memory is fastest in long stretches, but several passes gain more from keeping `a` in L1.
  const bool short_dots = add == add_dot_products<R> && rows > 4 && b.dtype == dtype_of<R>;
  const std::int64_t stretch = even_part(size.depth,
                                         short_dots  ? 512
                                         : rows > 16 ? longest / 2
                                                     : longest,
                                         16);
  const Block<R> left{work.sums, odd_stride<R>(stretch)};
  const Block<R> sums{work.b, odd_stride<R>(band)};
  const std::int64_t count = rows * sums.rows.stride;
  const Block<R> addend{sums.data + count, sums.rows};
  const bool adds = update.addend.data != nullptr && update.beta != 0;
  const Packet<R> alpha = splat(static_cast<R>(update.alpha));
  const Packet<R> beta = splat(static_cast<R>(update.beta));
  for (std::int64_t j = 0; j < size.columns; j += band) {
    const std::int64_t columns = std::min(band, size.columns - j);
    std::fill_n(sums.data, adds ? 2 * count : count, R{0});
    for (std::int64_t k = 0; k < size.depth; k += stretch) {
      const std::int64_t depth = std::min(stretch, size.depth - k);
      gather(rows, depth, a.at(0, k), left);
      add({{rows, columns, depth},
           left.data,
           left.rows.stride,
           b.at(k, j),
           sums.data,
           sums.rows.stride});
    }
    if (adds) gather(rows, columns, update.addend.at(0, j), addend);
    for (std::int64_t i = 0; i < count && (adds || update.alpha != 1); i += lanes<R>) {
      const Packet<R> sum = load(sums.data + i);
      store(sums.data + i, adds ? madd(alpha, sum, beta * load(addend.data + i)) : alpha * sum);
    }
    scatter(rows, columns, sums, c.at(0, j));
  }
}

/// Roughly the cycles of a blocked product, but for packing `b`.
template <class R>
double cost_of_tiles(const GemmSize& size, const GemmMatrix& a, const GemmMatrix& c) {
  const auto packets = static_cast<double>(parts_of(size.columns, lanes<R>));
  const double terms = static_cast<double>(size.rows) * static_cast<double>(size.depth);
  return terms * std::max(packets / 2, 0.7) +
         (needs_staging<R>(size, a) ? 2 * terms / lanes<R> : 0) +
         (is_direct<R>(c, size.columns) ? 0 : cost_of_moving<R>(size.rows, size.columns, c));
}

/// Roughly in cycles, except that a product of few rows always wins.
template <class R>
double cost_of(const GemmSize& size, const GemmMatrix& a, const GemmMatrix& b,
               const GemmMatrix& c) {
  if (streamer_for<R>(size, b) != nullptr) return static_cast<double>(size.rows);
  return cost_of_tiles<R>(size, a, c) +
         (reads_in_place<R>(size, b) ? 0 : cost_of_moving<R>(size.depth, size.columns, b));
}

template <class R>
double cost_turned(const GemmSize& size, const GemmMatrix& a, const GemmMatrix& b,
                   const GemmMatrix& c) {
  return cost_of<R>({size.columns, size.rows, size.depth}, b.transposed(), a.transposed(),
                    c.transposed());
}

template <class R>
bool repays_panels(const GemmSize& size, const GemmMatrix& a, const GemmMatrix& b,
                   const GemmMatrix& c) {
  // Panels of a narrow `b` are twice its size, and hold no pairs.
  const std::int64_t least_rows = b.dtype == dtype_of<R> ? few_rows + 1 : 64;
  if (size.rows < least_rows || size.depth == 0 || (has_pairs && b.dtype == bf16)) return false;
  // Transposing the result costs more than the estimate, which takes it to be in the cache.
  const double margin = c.columns.stride == 1 ? 1.03 : 0.95;
  return cost_of_tiles<R>(size, a, c) <= margin * cost_turned<R>(size, a, b, c);
}

/// Packets run along the rows of `c`, or along its columns if the transposed product is cheaper.
template <class R>
void multiply(const GemmSize& size, const GemmMatrix& a, const GemmMatrix& b, const GemmMatrix& c,
              const GemmUpdate& update) {
  // For a small product that needs no copy, weighing the other ways takes as long as the work.
  if (size.depth * size.columns <= 1024 && a.dtype == dtype_of<R> && a.columns.stride == 1 &&
      is_direct<R>(c, size.columns) && reads_in_place<R>(size, b)) {
    return Product<R>(size, a, b, nullptr, c, update).run();
  }
  const auto run = [](const GemmSize& shape, const GemmMatrix& left, const GemmMatrix& right,
                      const GemmMatrix& result, const GemmUpdate& how) {
    if (const Streamer<R> add = streamer_for<R>(shape, right)) {
      return multiply_few_rows<R>(add, shape, left, right, result, how);
    }
    Product<R>(shape, left, right, nullptr, result, how).run();
  };
  const GemmSize turned{size.columns, size.rows, size.depth};
  if (cost_of<R>(size, a, b, c) <= cost_turned<R>(size, a, b, c)) {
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

bool gains_from_packing(const GemmSize& size, const GemmMatrix& a, const GemmMatrix& b,
                        const GemmMatrix& c) {
  return (c.dtype == f64 ? blocked::repays_panels<double> : blocked::repays_panels<float>)(size, a,
                                                                                           b, c);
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
