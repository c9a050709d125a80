#include "engine/verify/fingerprint.hpp"

#include <cstring>

#include "engine/core/random.hpp"

namespace opbench::engine {
namespace {

/// A change within one word always changes it. The words don't wait for each other, so it is about
/// as quick as reading them.
std::size_t hash_of(std::string_view bytes) {
  std::uint64_t hash = 0;
  std::uint64_t factor = mix(0, 0) | 1;
  const auto add = [&](const char* from, std::size_t size) {
    std::uint64_t word = 0;
    std::memcpy(&word, from, size);
    hash += (word ^ (word >> 29)) * factor;
    factor += mix(0, 1) << 1;
  };
  std::size_t at = 0;
  for (; at + sizeof hash <= bytes.size(); at += sizeof hash) add(bytes.data() + at, sizeof hash);
  add(bytes.data() + at, bytes.size() - at);
  return hash;
}

}  // namespace

Fingerprint::Fingerprint(std::span<const std::byte> memory)
    : memory_(reinterpret_cast<const char*>(memory.data()), memory.size()),
      hashes_((memory.size() + page_bytes - 1) / page_bytes) {
  for (std::size_t index = 0; index < hashes_.size(); ++index)
    hashes_[index] = hash_of(page(index));
}

std::string_view Fingerprint::page(std::size_t index) const {
  return memory_.substr(index * page_bytes, page_bytes);
}

void Fingerprint::expect(std::size_t offset, std::span<const std::byte> bytes) {
  const std::size_t index = offset / page_bytes;
  std::string& copy = copies_.try_emplace(index, page(index)).first->second;
  // A page that is damaged already keeps its old hash, and so stays damaged.
  if (hash_of(copy) != hashes_[index]) return;
  std::memcpy(&copy[offset % page_bytes], bytes.data(), bytes.size());
  hashes_[index] = hash_of(copy);
}

std::vector<std::size_t> Fingerprint::changed_pages() const {
  std::vector<std::size_t> changed;
  for (std::size_t index = 0; index < hashes_.size(); ++index) {
    if (hash_of(page(index)) != hashes_[index]) changed.push_back(index * page_bytes);
  }
  return changed;
}

}  // namespace opbench::engine
