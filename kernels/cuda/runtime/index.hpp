// From a flat 64-bit index to offsets in strided tensors, without a division instruction.
#pragma once

#include <cuda_runtime.h>

#include <array>
#include <bit>
#include <cstdint>
#include <opbench/views.hpp>

namespace opbench::gpu {

__host__ __device__ constexpr std::int64_t divide_up(std::int64_t count, std::int64_t each) {
  return (count + each - 1) / each;
}

/// Divides any non-negative index by one size, with a multiplication (Granlund and Montgomery).
class Divider {
 public:
  struct Result {
    std::int64_t quotient;
    std::int64_t remainder;
  };

  Divider() = default;
  /// A size of 0 counts as 1: it has no indices to divide.
  explicit Divider(std::int64_t size) : size_(size < 1 ? 1 : size) {
    const auto divisor = static_cast<std::uint64_t>(size_);
    shift_ = static_cast<int>(std::bit_width(divisor - 1));
    const __uint128_t excess = (std::uint64_t{1} << shift_) - divisor;
    factor_ = static_cast<std::uint64_t>((excess << 64) / divisor) + 1;
  }

  __host__ __device__ std::int64_t size() const { return size_; }

  __host__ __device__ Result divide(std::int64_t index) const {
    const auto n = static_cast<std::uint64_t>(index);
#ifdef __CUDA_ARCH__
    const std::uint64_t high = __umul64hi(n, factor_);
#else
    const auto high = static_cast<std::uint64_t>((__uint128_t{n} * factor_) >> 64);
#endif
    const auto quotient = static_cast<std::int64_t>((high + n) >> shift_);
    return {quotient, index - quotient * size_};
  }

 private:
  std::int64_t size_ = 1;
  std::uint64_t factor_ = 1;
  int shift_ = 0;
};

/// Walks N tensors together. Axes that lie end to end in all of them merge.
template <std::size_t N = 1>
class Indexer {
 public:
  using Offsets = std::array<std::int64_t, N>;
  static constexpr int max_axes = 10;

  /// Tensors of one shape in row-major order, less the dimensions whose bits are in `skipped`.
  static Indexer over(const std::array<Tensor, N>& tensors, std::uint32_t skipped = 0) {
    Indexer indexer;
    for (std::size_t d = tensors[0].rank(); d-- > 0;) {
      if ((skipped >> d & 1) != 0) continue;
      Offsets strides{};
      for (std::size_t t = 0; t < N; ++t) strides[t] = tensors[t].strides()[d];
      indexer.add_outer(tensors[0].shape()[d], strides);
    }
    return indexer;
  }

  /// Adds an axis that moves more slowly than all before it.
  void add_outer(std::int64_t size, const Offsets& strides) {
    count_ *= size;
    if (size <= 1) return;
    Axis& last = axes_[rank_ - 1];
    bool continues = true;
    for (std::size_t t = 0; t < N; ++t) {
      continues = continues && strides[t] == last.size.size() * last.strides[t];
    }
    if (last.size.size() == 1) {
      last = {Divider(size), strides};
    } else if (continues) {
      last.size = Divider(last.size.size() * size);
    } else {
      axes_.at(rank_++) = {Divider(size), strides};
    }
  }

  /// How many indices there are.
  __host__ __device__ std::int64_t count() const { return count_; }
  /// The axes after merging, of which there is at least one. Axis 0 moves fastest.
  __host__ __device__ int rank() const { return rank_; }
  __host__ __device__ std::int64_t size(int axis) const { return axes_[axis].size.size(); }
  __host__ __device__ const Offsets& strides(int axis) const { return axes_[axis].strides; }

  /// In elements.
  __host__ __device__ Offsets offsets(std::int64_t index) const {
    Offsets result{};
    int d = 0;
#pragma unroll 1
    for (; d + 1 < rank_; ++d) {
      const Divider::Result split = axes_[d].size.divide(index);
      for (std::size_t t = 0; t < N; ++t) result[t] += split.remainder * axes_[d].strides[t];
      index = split.quotient;
    }
    for (std::size_t t = 0; t < N; ++t) result[t] += index * axes_[d].strides[t];
    return result;
  }
  __host__ __device__ std::int64_t offset(std::int64_t index) const { return offsets(index)[0]; }

 private:
  struct Axis {
    Divider size;
    Offsets strides{};
  };

  std::array<Axis, max_axes> axes_{};
  int rank_ = 1;
  std::int64_t count_ = 1;
};

}  // namespace opbench::gpu
