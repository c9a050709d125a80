// The fixed hash and stream of numbers. Ids, samples and shards depend on them: never change them.
#pragma once

#include <cstdint>
#include <opbench/random.hpp>
#include <string_view>

namespace opbench::engine {

/// FNV-1a. Given the hash of the text before, it goes on from there.
constexpr std::uint64_t fnv(std::string_view text, std::uint64_t hash = 0xcbf29ce484222325) {
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return hash;
}

/// FNV-1a, then mixed so that every bit of the result is usable.
constexpr std::uint64_t fixed_hash(std::string_view text) { return mix(fnv(text), 0); }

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
