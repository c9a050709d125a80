// Shapes and strides.
#pragma once

#include <functional>
#include <numeric>
#include <opbench/views.hpp>

namespace opbench {

using Shape = std::vector<std::int64_t>;

enum class Layout : std::uint8_t { contiguous, transposed, channels_last, strided };

/// A tensor without its data. Strides are in elements.
struct Geometry {
  DType dtype = f32;
  Shape shape;
  Shape strides;

  std::int64_t elements() const {
    return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
  }

  /// From the first element to the end of the last, gaps included.
  std::size_t span_bytes() const {
    if (elements() == 0) return 0;
    std::int64_t last = 0;
    for (std::size_t d = 0; d < shape.size(); ++d) last += (shape[d] - 1) * strides[d];
    return static_cast<std::size_t>(last + 1) * size_of(dtype);
  }

  /// What the elements hold, without gaps or overlaps.
  std::size_t bytes() const {
    return std::min(static_cast<std::size_t>(elements()) * size_of(dtype), span_bytes());
  }

  bool contiguous() const {
    if (elements() == 0) return true;
    std::int64_t expected = 1;
    for (std::size_t d = shape.size(); d-- > 0;) {
      if (shape[d] != 1 && strides[d] != expected) return false;
      expected *= shape[d];
    }
    return true;
  }

  /// Whether two indices may share one place in memory.
  bool overlaps() const {
    if (elements() == 0) return false;
    std::vector<std::pair<std::int64_t, std::int64_t>> steps;
    for (std::size_t d = 0; d < shape.size(); ++d) {
      if (shape[d] > 1) steps.emplace_back(strides[d], shape[d]);
    }
    std::ranges::sort(steps);
    std::int64_t reach = 0;
    for (const auto& [stride, size] : steps) {
      if (stride <= reach) return true;
      reach += stride * (size - 1);
    }
    return false;
  }
};

/// `transposed` swaps the last two dimensions in memory; `channels_last` puts dimension 1
/// innermost. The shape's rank must allow it.
inline Shape strides_for(const Shape& shape, Layout layout) {
  std::vector<std::size_t> inner_first(shape.size());
  std::iota(inner_first.rbegin(), inner_first.rend(), 0);
  if (layout == Layout::transposed) std::swap(inner_first.at(0), inner_first.at(1));
  if (layout == Layout::channels_last) {
    std::rotate(inner_first.begin(), inner_first.end() - 2, inner_first.end() - 1);
  }
  Shape strides(shape.size());
  std::int64_t stride = 1;
  for (const std::size_t d : inner_first) {
    strides[d] = stride;
    stride *= std::max<std::int64_t>(shape[d], 1);
  }
  return strides;
}

inline Geometry geometry_of(const Tensor& tensor) {
  return {tensor.dtype(),
          {tensor.shape().begin(), tensor.shape().end()},
          {tensor.strides().begin(), tensor.strides().end()}};
}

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

inline DLDataType dlpack_type(DType dtype) {
  // The numbers are those that DLPack names only from 0.8 and 1.1.
  switch (dtype) {
    case boolean: return {6, 8, 1};
    case f8e4m3: return {10, 8, 1};
    case f8e5m2: return {12, 8, 1};
    case f8e8m0: return {14, 8, 1};
    case i4x2:  // Libraries hold pairs as bytes.
    case f4x2:
    case u8: return {kDLUInt, 8, 1};
    case bf16: return {kDLBfloat, 16, 1};
    default: break;
  }
  const std::uint8_t code = floats.contains(dtype) ? kDLFloat : kDLInt;
  return {code, static_cast<std::uint8_t>(8 * size_of(dtype)), 1};
}

/// The result points into `geometry`, and has no data. OPBENCH_TENSOR_CONTIGUOUS is added to
/// `flags` if it holds.
inline opbench_tensor to_abi(const Geometry& geometry, Device device, std::int32_t argument = 0,
                             std::uint32_t flags = 0) {
  if (geometry.contiguous()) flags |= OPBENCH_TENSOR_CONTIGUOUS;
  return {.dl = {.data = nullptr,
                 .device = {device == cpu ? kDLCPU : kDLCUDA, 0},
                 .ndim = static_cast<int>(geometry.shape.size()),
                 .dtype = dlpack_type(geometry.dtype),
                 .shape = const_cast<std::int64_t*>(geometry.shape.data()),
                 .strides = const_cast<std::int64_t*>(geometry.strides.data()),
                 .byte_offset = 0},
          .elements = geometry.elements(),
          .dtype = static_cast<std::int32_t>(geometry.dtype),
          .argument = argument,
          .flags = flags};
}

}  // namespace opbench
