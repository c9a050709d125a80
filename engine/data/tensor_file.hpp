// An input's values in a .npy or .safetensors file.
#pragma once

#include "engine/data/stored_tensor.hpp"

namespace opbench::engine {

/// It throws InputError with the file's name, the cause and the remedy.
class TensorFile {
 public:
  using Bytes = std::shared_ptr<const std::vector<std::byte>>;

  /// `name` chooses one tensor of several. Reads it once, for its hash.
  TensorFile(std::filesystem::path path, std::string name);

  const std::filesystem::path& path() const { return path_; }
  const std::string& name() const { return name_; }
  DType dtype() const { return stored_.geometry.dtype; }
  const Shape& shape() const { return stored_.geometry.shape; }
  /// Of the elements, so it is the same whatever the file's format. Ids depend on it.
  std::uint64_t hash() const { return hash_; }

  /// In row-major order. They stay in memory only while someone holds them.
  Bytes elements() const;

 private:
  std::vector<std::byte> read() const;

  std::filesystem::path path_;
  std::string name_;
  StoredTensor stored_;
  std::uint64_t hash_ = 0;
  mutable std::weak_ptr<const std::vector<std::byte>> loaded_;
};

}  // namespace opbench::engine
