// Visiting a strided tensor's elements in a chosen order.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "kernels/common/tensors.hpp"

namespace opbench::eigen {

/// Maps positions 0, 1, 2... to offsets in elements. Axes that lie end to end in memory merge.
class Walk {
 public:
  static constexpr std::size_t max_axes = 16;

  /// The tensor's elements in row-major order, leaving out dimension `skipped`.
  static Walk over(const Tensor& tensor, std::size_t skipped = max_axes) {
    Walk walk;
    for (std::size_t d = tensor.rank(); d-- > 0;) {
      if (d != skipped) walk.add_outer(tensor.shape()[d], tensor.strides()[d]);
    }
    return walk;
  }

  /// Adds an axis that moves more slowly than all before it.
  void add_outer(std::int64_t size, std::int64_t stride) {
    if (size <= 1) return;
    Axis& last = axes_[count_ - 1];
    if (last.size == 1) {
      last = {size, stride};
    } else if (stride == last.size * last.stride) {
      last.size *= size;
    } else {
      axes_.at(count_++) = {size, stride};
    }
  }

  std::int64_t row_size() const { return axes_[0].size; }
  std::int64_t row_stride() const { return axes_[0].stride; }
  bool contiguous() const { return count_ == 1 && row_stride() == 1; }

  std::int64_t offset(std::int64_t position) const {
    std::int64_t offset = 0;
    for (std::size_t d = 0; d + 1 < count_; ++d) {
      offset += position % axes_[d].size * axes_[d].stride;
      position /= axes_[d].size;
    }
    return offset + position * axes_[count_ - 1].stride;
  }

  /// Calls `visit(offset, done, length)` for each piece of a row in `count` positions from `begin`.
  template <class Visit>
  void rows(std::int64_t begin, std::int64_t count, const Visit& visit) const {
    if (count_ == 1) return visit(begin * row_stride(), std::int64_t{0}, count);
    std::array<std::int64_t, max_axes> index;
    std::int64_t row = 0;
    std::int64_t column = begin % row_size();
    std::int64_t rest = begin / row_size();
    for (std::size_t d = 1; d < count_; ++d) {
      index[d] = rest % axes_[d].size;
      rest /= axes_[d].size;
      row += index[d] * axes_[d].stride;
    }
    for (std::int64_t done = 0; done < count; column = 0) {
      const std::int64_t length = std::min(row_size() - column, count - done);
      visit(row + column * row_stride(), done, length);
      done += length;
      for (std::size_t d = 1; d < count_; ++d) {
        row += axes_[d].stride;
        if (++index[d] < axes_[d].size) break;
        row -= axes_[d].size * axes_[d].stride;
        index[d] = 0;
      }
    }
  }

 private:
  struct Axis {
    std::int64_t size = 1;
    std::int64_t stride = 1;
  };

  std::array<Axis, max_axes> axes_{};
  std::size_t count_ = 1;
};

}  // namespace opbench::eigen
