// Shapes and strides.
#pragma once

#include "engine/core/case.hpp"

namespace opbench::engine {

struct Geometry {
  DType dtype = f32;
  Shape shape;
  Shape strides;

  std::int64_t elements() const;
  /// From the first element to the end of the last, gaps included.
  std::size_t span_bytes() const;
  bool contiguous() const;
  /// Whether two indices may share one place in memory.
  bool overlaps() const;
};

/// `transposed` swaps the last two dimensions in memory; `channels_last` puts dimension 1
/// innermost. The shape's rank must allow it.
Shape strides_for(const Shape& shape, Layout layout);

/// Of one of the input's `shapes`.
Geometry geometry_of(const Input& input, const Shape& shape);

/// Calls `visit(index, offset)` for the elements in row-major order.
template <class Visit>
void each_element(const Geometry& geometry, Visit visit) {
  const std::int64_t count = geometry.elements();
  const bool flat = geometry.contiguous();
  const std::int64_t row = flat ? count : geometry.shape.back();
  const std::int64_t stride = flat ? 1 : geometry.strides.back();
  for (std::int64_t first = 0; first < count; first += row) {
    std::int64_t offset = 0;
    std::int64_t rest = first;
    for (std::size_t d = geometry.shape.size(); d-- > 0; rest /= geometry.shape[d]) {
      offset += rest % geometry.shape[d] * geometry.strides[d];
    }
    for (std::int64_t i = 0; i < row; ++i) visit(first + i, offset + (i * stride));
  }
}

/// A copy of a tensor's elements in row-major order.
std::vector<std::byte> row_major(const std::byte* data, const Geometry& geometry);

}  // namespace opbench::engine
