#include "kernels/eigen/copy/strided_copy.hpp"

#include "kernels/eigen/runtime/parallel.hpp"
#include "kernels/eigen/simd/lanes.hpp"

namespace opbench::eigen {
namespace {

using Axis = moves::Axis<2>;

/// Of the square that is transposed in registers.
template <class Word>
constexpr int side = std::min(lanes<Word>, 16);

template <class Word>
void transpose_square(Word* to, std::int64_t to_stride, const Word* from,
                      std::int64_t from_stride) {
  constexpr int n = side<Word>;
  using P = Packet<Word, n>;
  P rows[n];
#pragma GCC unroll 16
  for (int i = 0; i < n; ++i) rows[i] = load_as<P>(from + i * from_stride);
  transpose(rows);
#pragma GCC unroll 16
  for (int i = 0; i < n; ++i) std::memcpy(to + i * to_stride, &rows[i], sizeof(P));
}

/// The last square of a row or column overlaps the one before.
template <class Word>
void transpose_block(void* to, const void* from, Axis row, Axis across) {
  constexpr int n = side<Word>;
  for (std::int64_t j = 0; j < across.size; j += n) {
    j = std::min(j, across.size - n);
    for (std::int64_t i = 0; i < row.size; i += n) {
      i = std::min(i, row.size - n);
      transpose_square(static_cast<Word*>(to) + j * across.strides[0] + i, across.strides[0],
                       static_cast<const Word*>(from) + i * row.strides[1] + j, row.strides[1]);
    }
  }
}

template <class Word>
void copy_rows(void* to, const void* from, Axis row, Axis across) {
  for (std::int64_t j = 0; j < across.size; ++j) {
    copy_bytes(static_cast<Word*>(to) + j * across.strides[0],
               static_cast<const Word*>(from) + j * across.strides[1], row.size * sizeof(Word));
  }
}

template <class Word>
void copy_elements(void* to, const void* from, Axis row, Axis across) {
  if (row.size < std::min<std::int64_t>(across.size, 16)) std::swap(row, across);
  for (std::int64_t j = 0; j < across.size; ++j) {
    Word* const y = static_cast<Word*>(to) + j * across.strides[0];
    const Word* const x = static_cast<const Word*>(from) + j * across.strides[1];
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < row.size; ++i) y[i * row.strides[0]] = x[i * row.strides[1]];
  }
}

}  // namespace

StridedCopy::StridedCopy(moves::Axes<2> axes, DType dtype)
    : axes_(std::move(axes)), bytes_(static_cast<std::int64_t>(size_of(dtype))) {
  constexpr std::int64_t block = 4096;  // Elements.
  const Axis& row = axes_[0];
  const Axis& across = axes_[1];
  const bool crossed = row.strides[1] != 1 && across.strides[1] == 1;
  const auto beside = [](const Axis& other, std::int64_t least) {
    return std::max(block / other.size / least * least, least);
  };
  sides_ = {crossed ? beside(across, 256) : 4 * block, beside(row, crossed ? 64 : 1)};
  for (std::size_t d = 0; d < axes_.size(); ++d) {
    if (d < 2) counts_[d] = std::max<std::int64_t>(axes_[d].size / sides_[d], 1);
    blocks_ *= d < 2 ? counts_[d] : axes_[d].size;
  }
  copy_block_ = with_word(dtype, [&]<class Word>(Word) {
    if (row.strides[0] != 1) return &copy_elements<Word>;
    if (row.strides[1] == 1 && row.size >= 8) return &copy_rows<Word>;
    const bool squares = crossed && std::min(row.size, across.size) >= side<Word>;
    return squares ? &transpose_block<Word> : &copy_elements<Word>;
  });
}

void StridedCopy::run(std::byte* to, const std::byte* from, std::int64_t begin,
                      std::int64_t end) const {
  for (std::int64_t block = begin; block < end; ++block) {
    std::array<Axis, 2> part{axes_[0], axes_[1]};
    std::array<std::int64_t, 2> offsets{};
    std::int64_t rest = block;
    for (std::size_t d = 0; d < axes_.size(); ++d) {
      const std::int64_t count = d < 2 ? counts_[d] : axes_[d].size;
      if (count == 1) continue;
      const std::int64_t place = rest % count;
      const std::int64_t first = d < 2 ? place * sides_[d] : place;
      rest /= count;
      if (d < 2) part[d].size = place + 1 < count ? sides_[d] : part[d].size - first;
      for (std::size_t i = 0; i < 2; ++i) offsets[i] += first * axes_[d].strides[i] * bytes_;
    }
    copy_block_(to + offsets[0], from + offsets[1], part[0], part[1]);
  }
}

Packed::Packed(const Tensor& tensor, Use use, int threads, std::optional<std::size_t> fastest)
    : use_(use) {
  auto axes = moves::packing(tensor, fastest, use == Use::read);
  if (!axes) return;
  constexpr std::align_val_t line{64};
  const std::size_t bytes = tensor.elements() * size_of(tensor.dtype());
  copy_.emplace(*std::move(axes), tensor.dtype());
  threads_ = threads_for(static_cast<double>(bytes), copy_grain, threads);
  buffer_.reset(static_cast<std::byte*>(::operator new(bytes, line)),
                [](std::byte* memory) { ::operator delete(memory, line); });
}

void Packed::copy(std::byte* to, const std::byte* from) const {
  parallel_for(copy_->blocks(), 1, threads_, [&](std::int64_t begin, std::int64_t end, int) {
    copy_->run(to, from, begin, end);
  });
}

}  // namespace opbench::eigen
