#include "engine/data/tensor_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <span>

#include "engine/core/error.hpp"
#include "engine/core/random.hpp"

namespace opbench::engine {
namespace {

std::uint64_t hash_of_elements(std::span<const std::byte> bytes) {
  std::uint64_t hash = bytes.size();
  for (std::size_t at = 0; at < bytes.size(); at += sizeof hash) {
    std::uint64_t word = 0;
    std::memcpy(&word, &bytes[at], std::min(sizeof word, bytes.size() - at));
    hash += mix(word, at);
  }
  return hash;
}

StoredTensor find_in(std::istream& file, const std::string& name) {
  std::string start(9, '\0');
  file.read(start.data(), std::ssize(start));
  file.clear();
  file.seekg(0);
  if (start.starts_with("\x93NUMPY")) {
    if (!name.empty()) throw InputError("holds one tensor, which has no name; remove `name`");
    return find_in_npy(file);
  }
  if (start.back() == '{') return find_in_safetensors(file, name);
  if (start.starts_with("PK")) {
    throw InputError(
        "is an archive, as `numpy.savez` and `torch.save` write; save the tensor as .npy or "
        ".safetensors");
  }
  if (start.starts_with("version h")) throw InputError("is a Git LFS pointer; run `git lfs pull`");
  throw InputError("is neither a .npy nor a .safetensors file; save the tensor as one of those");
}

}  // namespace

std::string read_header(std::istream& file, int length_bytes) {
  constexpr std::uint64_t longest = 100'000'000;
  std::uint64_t length = 0;
  file.read(reinterpret_cast<char*>(&length), length_bytes);
  std::string text(length > longest ? 0 : length, '\0');
  if (length > longest || !file.read(text.data(), std::ssize(text))) {
    throw InputError("is damaged: it ends within its header; save or copy it again");
  }
  return text;
}

Geometry stored_geometry(DType dtype, Shape shape, bool column_major) {
  double elements = 1;
  for (const std::int64_t size : shape) {
    elements *= size < 0 ? HUGE_VAL : std::max(1.0, static_cast<double>(size));
  }
  if (elements > 0x1p56) throw InputError("is damaged: no tensor has its shape; save it again");
  Shape strides =
      strides_for(column_major ? Shape(shape.rbegin(), shape.rend()) : shape, Layout::contiguous);
  if (column_major) std::ranges::reverse(strides);
  return {dtype, std::move(shape), std::move(strides)};
}

TensorFile::TensorFile(std::filesystem::path path, std::string name)
    : path_(std::move(path)), name_(std::move(name)) {
  try {
    std::error_code error;
    const std::uintmax_t size = std::filesystem::file_size(path_, error);
    std::ifstream file(path_, std::ios::binary);
    if (!error && !file) error.assign(errno, std::generic_category());
    if (error) {
      throw InputError(fmt::format("cannot be read ({}); its path counts from the spec's folder",
                                   error.message()));
    }
    stored_ = find_in(file, name_);
    if (const std::uint64_t end = stored_.offset + stored_.geometry.span_bytes(); end > size) {
      throw InputError(
          fmt::format("is cut short: it has {} of its {} bytes; save or copy it again", size, end));
    }
    const std::vector<std::byte> bytes = read();
    if (dtype() == boolean &&
        std::ranges::any_of(bytes, [](std::byte b) { return b > std::byte{1}; })) {
      throw InputError("is damaged: a bool in it is neither 0 nor 1; save it again");
    }
    hash_ = hash_of_elements(bytes);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{} {}", path_.string(), error.what()));
  }
}

std::vector<std::byte> TensorFile::read() const {
  std::vector<std::byte> bytes(stored_.geometry.span_bytes());
  std::ifstream(path_, std::ios::binary)
      .seekg(static_cast<std::streamoff>(stored_.offset))
      .read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes));
  const auto size = static_cast<std::ptrdiff_t>(size_of(dtype()));
  for (auto at = bytes.begin(); stored_.big_endian && at != bytes.end(); at += size) {
    std::reverse(at, at + size);
  }
  if (stored_.geometry.contiguous()) return bytes;
  return row_major(bytes.data(), stored_.geometry);
}

TensorFile::Bytes TensorFile::elements() const {
  if (Bytes held = loaded_.lock()) return held;
  auto bytes = std::make_shared<const std::vector<std::byte>>(read());
  if (hash_of_elements(*bytes) != hash_) {
    throw InputError(fmt::format("{} changed during the sweep; run it again", path_.string()));
  }
  loaded_ = bytes;
  return bytes;
}

}  // namespace opbench::engine
