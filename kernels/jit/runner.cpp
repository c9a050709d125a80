#include "kernels/jit/runner.hpp"

#include "kernels/common/dtypes.hpp"
#include "kernels/eigen/runtime/parallel.hpp"

namespace opbench::jit {
namespace {

constexpr std::int64_t long_row = 128;  // Pays for staging its end.
constexpr std::int64_t short_row = 32;  // Pays for finding its start.
// The elements that make waking a thread worth while.
constexpr double plain_grain = 1 << 15;
constexpr double costly_grain = 1 << 12;

/// Calls `move(element, copy)` for `count` elements of a tensor and of a tile.
template <class Move>
void pair_up(const eigen::Walk& walk, DType dtype, void* tensor, std::int64_t begin,
             std::int64_t count, void* tile, const Move& move) {
  with_word(dtype, [&]<class Word>(Word) {
    const std::int64_t stride = walk.row_stride();
    walk.rows(begin, count, [&](std::int64_t offset, std::int64_t done, std::int64_t length) {
      Word* elements = static_cast<Word*>(tensor) + offset;
      Word* copies = static_cast<Word*>(tile) + done;
      for (std::int64_t i = 0; i < length; ++i) move(elements[i * stride], copies[i]);
    });
  });
}

}  // namespace

Runner::Runner(fusion::Loop loop, int threads, Compiler& compiler)
    : loop_(std::move(loop)), lanes_(lanes_of(loop_)) {
  for (const std::int64_t size : loop_.sizes) count_ *= size;
  const std::int64_t row = loop_.sizes[0];
  const bool by_rows = row == count_ || row >= (row % lanes_ == 0 ? short_row : long_row);
  longest_piece_ = row_size_ = by_rows ? row : count_;
  std::vector<bool> repeated;
  for (const fusion::Stream& stream : loop_.streams) {
    Path& path = paths_.emplace_back();
    for (std::size_t d = 0; d < loop_.sizes.size(); ++d) {
      path.walk.add_outer(loop_.sizes[d], stream.strides[d]);
    }
    path.bytes = static_cast<std::int64_t>(size_of(stream.dtype));
    const bool straight = path.walk.row_size() >= row_size_;
    path.repeated = straight && path.walk.row_stride() == 0 && !stream.stored;
    path.staged = !path.repeated && !(straight && path.walk.row_stride() == 1);
    if (path.staged) longest_piece_ = Tile::elements;
    repeated.push_back(path.repeated);
  }
  const bool costly =
      std::ranges::count(loop_.body, fusion::Code::call, &fusion::Instruction::code) > 0;
  threads_ =
      eigen::threads_for(static_cast<double>(count_), costly ? costly_grain : plain_grain, threads);
  one_piece_ = threads_ == 1 && count_ > 0 && count_ % lanes_ == 0 && row_size_ == count_ &&
               std::ranges::none_of(paths_, &Path::staged);
  if (!one_piece_) tiles_.resize(threads_ * paths_.size());

  // A context keeps every type and constant that it has seen, so each loop gets its own.
  const auto context = own(LLVMContextCreate(), LLVMContextDispose);
  const auto module = own(LLVMModuleCreateWithNameInContext("", context.get()), LLVMDisposeModule);
  compiler.aim(module.get());
  code_ = compiler.compile(emit(loop_, repeated, module.get()));
}

void Runner::operator()(const Call& call) {
  if (!one_piece_) return run_parts(call);
  Addresses addresses;
  for (auto next = addresses.begin(); const fusion::Stream& stream : loop_.streams) {
    *next++ = stream.address(call);
  }
  reinterpret_cast<Row>(code_.get())(addresses.data(), count_);
}

void Runner::run_parts(const Call& call) {
  eigen::parallel_for(count_, 64, threads_, [&](std::int64_t begin, std::int64_t end, int thread) {
    run_part(call, begin, end, &tiles_[thread * paths_.size()]);
  });
}

void Runner::run_part(const Call& call, std::int64_t begin, std::int64_t end, Tile* tiles) const {
  while (begin < end) {
    const std::int64_t column = begin < row_size_ ? begin : begin % row_size_;
    std::int64_t count = std::min({end - begin, row_size_ - column, longest_piece_});
    if (count > lanes_) count &= -lanes_;
    run_piece(call, begin, count, tiles);
    begin += count;
  }
}

/// Whole vectors, or else part of one, for which every stream is staged.
void Runner::run_piece(const Call& call, std::int64_t begin, std::int64_t count,
                       Tile* tiles) const {
  const bool tail = count < lanes_;
  Addresses addresses;
  for (std::size_t s = 0; s < paths_.size(); ++s) {
    const Path& path = paths_[s];
    const fusion::Stream& stream = loop_.streams[s];
    auto* base = static_cast<std::byte*>(stream.address(call));
    if (path.repeated || !(path.staged || tail)) {
      addresses[s] = base + (path.walk.offset(begin) * path.bytes);
      continue;
    }
    std::byte* tile = tiles[s].bytes;
    addresses[s] = tile;
    if (stream.stored) continue;
    pair_up(path.walk, stream.dtype, base, begin, count, tile,
            [](auto element, auto& copy) { copy = element; });
    // Leftovers in the padding could send a function down its slow path for special values.
    with_word(stream.dtype, [&]<class Word>(Word) {
      auto* words = reinterpret_cast<Word*>(tile);
      if (tail) std::fill(words + count, words + lanes_, words[0]);
    });
  }
  reinterpret_cast<Row>(code_.get())(addresses.data(), std::max(count, lanes_));
  for (std::size_t s = 0; s < paths_.size(); ++s) {
    const fusion::Stream& stream = loop_.streams[s];
    if (!stream.stored || addresses[s] != tiles[s].bytes) continue;
    pair_up(paths_[s].walk, stream.dtype, stream.address(call), begin, count, addresses[s],
            [](auto& element, auto copy) { element = copy; });
  }
}

}  // namespace opbench::jit
