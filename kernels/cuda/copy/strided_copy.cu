// Copies between layouts: in units of up to 16 bytes, or transposed through shared memory.
#include <map>

#include "kernels/cuda/copy/strided_copy.hpp"

namespace opbench::gpu::moving {

constexpr int most_pieces = 128;

/// One copy's geometry. A transposition keeps its first two axes out of the indexer.
struct Piece {
  Indexer<2> indexer;
  moves::Axis<2> row;
  moves::Axis<2> across;
  Divider row_tiles;
  Divider across_tiles;
};

/// Addresses change from call to call, so they travel as kernel parameters.
struct Table {
  const Piece* pieces;
  int count;
  std::array<std::int64_t, most_pieces> first_block;
  std::array<void*, most_pieces> to;
  std::array<const void*, most_pieces> from;

  __device__ int piece_of(std::int64_t block) const {
    int found = 0;
    for (int step = most_pieces / 2; step > 0; step /= 2) {
      if (found + step < count && first_block[found + step] <= block) found += step;
    }
    return found;
  }
};

using Launch = void (*)(const Call&, std::int64_t blocks, const Table&);

namespace {

constexpr int block_threads = 256;
constexpr int units_each = 4;
constexpr int side = 64;

template <class Unit>
struct Linear {
  static constexpr int threads = block_threads;
  Table table;

  __device__ void operator()(const Block& block) const {
    const int which = table.piece_of(block.index());
    const Indexer<2>& indexer = table.pieces[which].indexer;
    const std::int64_t first = (block.index() - table.first_block[which]) * threads * units_each;
    block.each_unsynced([&](int thread) {
      Unit held[units_each]{};
      std::int64_t places[units_each];
#pragma unroll
      for (int k = 0; k < units_each; ++k) {
        const std::int64_t i = first + k * threads + thread;
        places[k] = -1;
        if (i >= indexer.count()) continue;
        const auto offsets = indexer.offsets(i);
        places[k] = offsets[0];
        held[k] = static_cast<const Unit*>(table.from[which])[offsets[1]];
      }
#pragma unroll
      for (int k = 0; k < units_each; ++k) {
        if (places[k] >= 0) static_cast<Unit*>(table.to[which])[places[k]] = held[k];
      }
    });
  }
};

template <class Word>
struct Transposed {
  static constexpr int threads = block_threads;
  Table table;

  __device__ void operator()(const Block& block) const {
    const int which = table.piece_of(block.index());
    const Piece& piece = table.pieces[which];
    const auto along = piece.row_tiles.divide(block.index() - table.first_block[which]);
    const auto over = piece.across_tiles.divide(along.quotient);
    const auto offsets = piece.indexer.offsets(over.quotient);
    const std::int64_t i0 = along.remainder * side;
    const std::int64_t j0 = over.remainder * side;
    const std::int64_t from_step = piece.row.strides[1];
    const std::int64_t to_step = piece.across.strides[0];
    const std::int64_t width = piece.row.size - i0;
    const std::int64_t height = piece.across.size - j0;
    const Word* from =
        static_cast<const Word*>(table.from[which]) + offsets[1] + i0 * from_step + j0;
    Word* to = static_cast<Word*>(table.to[which]) + offsets[0] + j0 * to_step + i0;
    // One more bank in each row keeps a column's words in different banks.
    auto& tile = shared<
        std::array<std::array<Word, side + (sizeof(Word) < 4 ? 4 / sizeof(Word) : 1)>, side>>();
    block.each([&](int thread) {
      const int j = thread % side;
#pragma unroll
      for (int k = 0; k < side; k += threads / side) {
        const int i = k + thread / side;
        if (i < width && j < height) tile[i][j] = from[i * from_step + j];
      }
    });
    block.each_unsynced([&](int thread) {
      const int i = thread % side;
#pragma unroll
      for (int k = 0; k < side; k += threads / side) {
        const int j = k + thread / side;
        if (i < width && j < height) to[j * to_step + i] = tile[i][j];
      }
    });
  }
};

template <class Kernel>
void launch_table(const Call& call, std::int64_t blocks, const Table& table) {
  launch(call, blocks, Kernel{table});
}

struct Planned {
  Launch start;
  Piece piece;
  std::int64_t blocks;
};

Planned plan(moves::Move move, DType dtype) {
  const moves::Axis<2> row = move.axes[0];
  const moves::Axis<2> across = move.axes[1];
  if (row.strides[0] == 1 && row.strides[1] != 1 && across.strides[1] == 1 &&
      std::min(row.size, across.size) >= 16) {
    const Piece piece{indexer_of(move.axes, 2), row, across, Divider(divide_up(row.size, side)),
                      Divider(divide_up(across.size, side))};
    return {
        with_word(dtype, []<class Word>(Word) -> Launch { return launch_table<Transposed<Word>>; }),
        piece, piece.indexer.count() * piece.row_tiles.size() * piece.across_tiles.size()};
  }
  const std::size_t bytes = widen_unit(move.axes, dtype, move.to | move.from) * size_of(dtype);
  const Piece piece{indexer_of(move.axes), row, across, {}, {}};
  return {with_unit(bytes, []<class Unit>(Unit) -> Launch { return launch_table<Linear<Unit>>; }),
          piece, divide_up(piece.indexer.count(), block_threads * units_each)};
}

}  // namespace

struct Copies::Batch {
  Launch start = nullptr;
  std::vector<moves::Move> list;
  std::vector<std::int64_t> first_block{0};
  Workspace<Piece> pieces;
};

Copies::Copies(const std::vector<moves::Move>& list, DType dtype)
    : batches_(std::make_shared<std::vector<Batch>>()),
      bytes_(static_cast<std::int64_t>(size_of(dtype))) {
  std::vector<std::vector<Piece>> pieces;
  std::map<Launch, std::size_t> filling;
  for (const moves::Move& move : list) {
    const Planned planned = plan(move, dtype);
    const auto found = filling.find(planned.start);
    if (found == filling.end() || pieces[found->second].size() == most_pieces) {
      filling[planned.start] = pieces.size();
      pieces.emplace_back();
      batches_->emplace_back().start = planned.start;
    }
    Batch& batch = (*batches_)[filling[planned.start]];
    pieces[filling[planned.start]].push_back(planned.piece);
    batch.list.push_back(move);
    batch.first_block.push_back(batch.first_block.back() + planned.blocks);
  }
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    (*batches_)[i].pieces = Workspace<Piece>(pieces[i]);
  }
}

void Copies::run(const Call& call, std::byte* to, const std::byte* from) const {
  for (const Batch& batch : *batches_) {
    Table table{batch.pieces.data(), static_cast<int>(batch.list.size()), {}, {}, {}};
    for (int i = 0; i < table.count; ++i) {
      const moves::Move& move = batch.list[i];
      table.first_block[i] = batch.first_block[i];
      table.to[i] = (to != nullptr ? to : start_of<std::byte>(call.output_tensor(move.output))) +
                    move.to * bytes_;
      table.from[i] =
          (from != nullptr ? from : start_of<const std::byte>(call.input_tensor(move.input))) +
          move.from * bytes_;
    }
    batch.start(call, batch.first_block.back(), table);
  }
}

Packed::Packed(const Tensor& tensor, Use use, std::optional<std::size_t> fastest) : use_(use) {
  const auto axes = moves::packing(tensor, fastest, use == Use::read);
  if (!axes) return;
  copy_.emplace(std::vector<moves::Move>{{0, 0, 0, 0, *axes}}, tensor.dtype());
  buffer_ =
      Workspace<std::byte>(tensor.elements() * static_cast<std::int64_t>(size_of(tensor.dtype())));
}

void* Packed::address(const Tensor& tensor) const {
  return copy_ ? buffer_.data() : start_of<void>(tensor);
}

void* Packed::open(const Call& call, const Tensor& tensor) const {
  if (copy_ && use_ == Use::read) copy_->run(call, buffer_.data(), start_of<std::byte>(tensor));
  return address(tensor);
}

void Packed::close(const Call& call, const Tensor& tensor) const {
  if (copy_) copy_->run(call, start_of<std::byte>(tensor), buffer_.data());
}

}  // namespace opbench::gpu::moving
