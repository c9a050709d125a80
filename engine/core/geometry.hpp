// A case's tensors, in the SDK's geometry.
#pragma once

#include "engine/core/case.hpp"

namespace opbench::engine {

/// Of one of the input's `shapes`.
Geometry geometry_of(const Input& input, const Shape& shape);

/// A copy of a tensor's elements in row-major order.
std::vector<std::byte> row_major(const std::byte* data, const Geometry& geometry);

}  // namespace opbench::engine
