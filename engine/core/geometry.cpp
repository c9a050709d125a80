#include "engine/core/geometry.hpp"

#include <algorithm>

namespace opbench::engine {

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
