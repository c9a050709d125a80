// The sizes and attributes that are worth trying.
#pragma once

#include <array>

#include "engine/core/case.hpp"
#include "engine/core/random.hpp"

namespace opbench::engine {

/// Small numbers, primes, and either side of the widths of vectors and tiles.
inline constexpr std::array<std::int64_t, 30> telling_sizes{
    1,  2,  3,  4,  5,  6,  7,  8,  9,  12,  13,  15,  16,  17,  24,
    31, 32, 33, 47, 48, 63, 64, 65, 97, 127, 128, 129, 255, 256, 257};

/// One of those, up to `scale` times as large; or one beside `usual`; or, unless `plain`, 0.
std::int64_t draw_size(Random& random, std::int64_t usual, double scale, bool plain);

/// By name, the values to try of each attribute that the case leaves at its default.
std::map<std::string, std::vector<Value>> choices_for(const Case& c);

}  // namespace opbench::engine
