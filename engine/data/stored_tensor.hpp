// Where a file holds a tensor.
#pragma once

#include <filesystem>

#include "engine/core/geometry.hpp"

namespace opbench::engine {

struct StoredTensor {
  Geometry geometry;
  std::uint64_t offset = 0;  ///< Of its first element.
  bool big_endian = false;
};

/// These read a file's header. They throw InputError with the cause, and without the file's name.
StoredTensor find_in_npy(std::istream& file);
/// With no name, the file must hold just one tensor.
StoredTensor find_in_safetensors(std::istream& file, const std::string& name);

/// A length in this many little-endian bytes, and then a header of that length.
std::string read_header(std::istream& file, int length_bytes);

/// Refuses a size that is negative, or a product that would overflow.
Geometry stored_geometry(DType dtype, Shape shape, bool column_major);

}  // namespace opbench::engine
