// The project's fixed generator and hash. Ids, samples and shards depend on them: never change
// them.
#pragma once

#include <cstdint>
#include <string_view>

namespace opbench::engine {

/// SplitMix64's output at position `index` of the stream `seed`.
constexpr std::uint64_t mix(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t z = seed + ((index + 1) * 0x9e3779b97f4a7c15);
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
  return z ^ (z >> 31);
}

/// In [0, 1).
constexpr double to_unit(std::uint64_t bits) {
  return static_cast<double>(static_cast<std::int64_t>(bits >> 11)) * 0x1p-53;
}

/// FNV-1a, then mixed so that every bit of the result is usable.
constexpr std::uint64_t fixed_hash(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return mix(hash, 0);
}

class Random {
 public:
  explicit constexpr Random(std::uint64_t seed) : seed_(seed) {}

  constexpr std::uint64_t next() { return mix(seed_, index_++); }
  constexpr double unit() { return to_unit(next()); }
  constexpr std::uint64_t below(std::uint64_t limit) { return next() % limit; }

 private:
  std::uint64_t seed_;
  std::uint64_t index_ = 0;
};

}  // namespace opbench::engine
