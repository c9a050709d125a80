#include "engine/core/geometry.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

namespace opbench::engine {

std::int64_t Geometry::elements() const {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
}

std::size_t Geometry::span_bytes() const {
  if (elements() == 0) return 0;
  std::int64_t last = 0;
  for (std::size_t d = 0; d < shape.size(); ++d) last += (shape[d] - 1) * strides[d];
  return static_cast<std::size_t>(last + 1) * size_of(dtype);
}

bool Geometry::contiguous() const {
  if (elements() == 0) return true;
  std::int64_t expected = 1;
  for (std::size_t d = shape.size(); d-- > 0;) {
    if (shape[d] != 1 && strides[d] != expected) return false;
    expected *= shape[d];
  }
  return true;
}

bool Geometry::overlaps() const {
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

Shape strides_for(const Shape& shape, Layout layout) {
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

Geometry geometry_of(const Input& input, const Shape& shape) {
  return {input.dtype, shape,
          input.layout == Layout::strided ? input.strides : strides_for(shape, input.layout)};
}

std::vector<std::byte> row_major(const std::byte* data, const Geometry& geometry) {
  const auto size = static_cast<std::int64_t>(size_of(geometry.dtype));
  std::vector<std::byte> bytes(geometry.elements() * size);
  each_element(geometry, [&](std::int64_t index, std::int64_t offset) {
    std::copy_n(data + (offset * size), size, &bytes[index * size]);
  });
  return bytes;
}

}  // namespace opbench::engine
