// What a tensor should hold, in far less memory than a copy of it.
#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace opbench::engine {

/// A hash of each page, and a copy of only those pages that opbench itself has changed since.
class Fingerprint {
 public:
  static constexpr std::size_t page_bytes = 4096;
  static constexpr std::size_t least_bytes = std::size_t{32} << 20;

  /// The memory must outlive it.
  explicit Fingerprint(std::span<const std::byte> memory);

  /// Call it before these bytes, which lie in one page, are written at this offset.
  void expect(std::size_t offset, std::span<const std::byte> bytes);
  /// Their offsets in bytes, ascending.
  std::vector<std::size_t> changed_pages() const;

 private:
  std::string_view page(std::size_t index) const;

  std::string_view memory_;
  std::vector<std::size_t> hashes_;
  std::map<std::size_t, std::string> copies_;
};

}  // namespace opbench::engine
