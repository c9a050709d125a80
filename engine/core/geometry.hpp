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

}  // namespace opbench::engine
