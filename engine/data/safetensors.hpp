// Writes tensors as a .safetensors file.
#pragma once

#include <span>

#include "engine/data/stored_tensor.hpp"

namespace opbench::engine {

struct NamedTensor {
  std::string name;
  Geometry geometry;  ///< In any layout.
  const std::byte* data;
};

/// Throws std::system_error, and then leaves no file.
void write_safetensors(const std::filesystem::path& file, std::span<const NamedTensor> tensors,
                       const std::map<std::string, std::string>& metadata);

}  // namespace opbench::engine
