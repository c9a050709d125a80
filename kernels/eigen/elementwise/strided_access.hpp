// Copying an elementwise operand, in any layout, to and from a row of packets.
#pragma once

#include <opbench/dtype.hpp>

#include "kernels/eigen/runtime/walk.hpp"

namespace opbench::eigen {

/// Where a tensor's elements lie, by their positions in a loop.
class StridedAccess {
 public:
  /// Staged elements: all operands' fit in the L1 cache.
  static constexpr std::int64_t tile = 1024;

  /// Holds two tiles of any dtype, and what the copies below write past their end.
  struct alignas(64) Buffer {
    std::byte bytes[((2 * tile) + 128) * sizeof(double)];
  };

  /// With `widen`, f16 and bf16 are staged as f32.
  explicit StridedAccess(DType dtype = f32, bool widen = false)
      : dtype_(dtype),
        bytes_(static_cast<std::int64_t>(size_of(dtype))),
        widened_(widen && (dtype == f16 || dtype == bf16)) {}

  /// Adds an axis that moves more slowly than all before it.
  void add_outer(std::int64_t size, std::int64_t stride);

  bool widened() const { return widened_; }
  std::int64_t staged_bytes() const { return widened_ ? 4 : bytes_; }
  /// The positions after which the elements repeat.
  std::int64_t period() const { return period_; }

  void* at(void* base, std::int64_t position) const {
    // The first row spares a contiguous tensor every division.
    const std::int64_t offset = position < size_
                                    ? position * stride_
                                    : rows_.offset(position / size_) + (position % size_ * stride_);
    return static_cast<std::byte*>(base) + (offset * bytes_);
  }

  /// Whether `count` positions from `begin` on are neighbours in memory.
  bool in_line(std::int64_t begin, std::int64_t count) const {
    return stride_ == 1 && (begin < size_ ? begin : begin % size_) + count <= size_;
  }

  /// Stages `count` elements, and then valid ones up to `padded`.
  void read(void* base, std::int64_t begin, std::int64_t count, std::int64_t padded,
            Buffer& to) const;
  void write(const Buffer& from, std::int64_t begin, std::int64_t count, void* base) const;

 private:
  template <class Visit>
  void planes(std::int64_t begin, std::int64_t count, const Visit& visit) const;
  void gather(const void* base, std::int64_t begin, std::int64_t count, std::int64_t padded,
              void* to) const;
  void scatter(const void* from, std::int64_t begin, std::int64_t count, void* base) const;

  DType dtype_;
  std::int64_t bytes_;
  bool widened_;
  std::int64_t size_ = 1;  ///< Of a row.
  std::int64_t stride_ = 1;
  Walk rows_;
  std::int64_t count_ = 1;
  std::int64_t period_ = 1;
};

}  // namespace opbench::eigen
