// The one copy between layouts.
#pragma once

#include <cstring>
#include <memory>

#include "kernels/common/moves.hpp"

namespace opbench::eigen {

inline constexpr double copy_grain = 1 << 17;  // Bytes that repay waking a thread.

template <class T>
T* words_of(const Tensor& tensor) {
  return static_cast<T*>(address_of(tensor));
}

/// Faster than a call of memcpy on rows of up to a few pages.
inline void copy_bytes(void* to, const void* from, std::int64_t count) {
  // g++ passes a vector that is wider than the registers through the stack.
  constexpr int width = std::min(__BIGGEST_ALIGNMENT__, 64);
  using Part [[gnu::vector_size(width)]] = char;
  if (count < 64 || count > 16384) return void(std::memcpy(to, from, count));
  const auto move = [&](std::int64_t at) {
#pragma GCC unroll 4
    for (int part = 0; part < 64; part += width) {
      Part held;
      std::memcpy(&held, static_cast<const char*>(from) + at + part, width);
      std::memcpy(static_cast<char*>(to) + at + part, &held, width);
    }
  };
  move(0);
  const auto aligned = static_cast<std::int64_t>(64 - reinterpret_cast<std::uintptr_t>(to) % 64);
  for (std::int64_t at = aligned; at + 64 < count; at += 64) move(at);
  move(count - 64);
}

/// Goes block by block over its first two axes, so that a transposition uses up each cache line.
class StridedCopy {
 public:
  /// Takes `moves::copy_axes`.
  StridedCopy(moves::Axes<2> axes, DType dtype);

  std::int64_t blocks() const { return blocks_; }
  void run(std::byte* to, const std::byte* from, std::int64_t begin, std::int64_t end) const;

 private:
  using Axis = moves::Axis<2>;

  moves::Axes<2> axes_;
  std::int64_t bytes_;
  std::array<std::int64_t, 2> sides_{};  ///< Of a block. The last one takes the remainder too.
  std::array<std::int64_t, 2> counts_{};
  std::int64_t blocks_ = 1;
  void (*copy_block_)(void* to, const void* from, Axis row, Axis across) = nullptr;
};

/// A tensor with no gaps, row-major but for one dimension that is fastest. One that lies otherwise
/// goes through a buffer, in the timed call.
class Packed {
 public:
  enum class Use : std::uint8_t { read, write };

  Packed(const Tensor& tensor, Use use, int threads, std::optional<std::size_t> fastest = {});

  /// Where the packed elements are, or are to go.
  template <class T>
  T* open(const Tensor& tensor) {
    if (!copy_) return words_of<T>(tensor);
    if (use_ == Use::read) copy(buffer_.get(), words_of<std::byte>(tensor));
    return reinterpret_cast<T*>(buffer_.get());
  }
  /// Follows the writing.
  void close(const Tensor& tensor) const {
    if (copy_) copy(words_of<std::byte>(tensor), buffer_.get());
  }

 private:
  void copy(std::byte* to, const std::byte* from) const;

  Use use_;
  int threads_ = 1;
  std::optional<StridedCopy> copy_;
  std::shared_ptr<std::byte> buffer_;
};

}  // namespace opbench::eigen
