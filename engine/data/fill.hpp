// Writes a tensor's elements: seeded values, or poison.
#pragma once

#include "engine/core/geometry.hpp"

namespace opbench::engine {

/// Values stay inside the fill's range after rounding, and are never denormal. Gaps between
/// elements are poisoned.
void fill_tensor(std::byte* data, const Geometry& geometry, const Fill& fill, std::uint64_t seed);

/// That many of a fill's values, as the dtype holds them.
std::vector<double> sample_of(const Fill& fill, DType dtype, std::int64_t count,
                              std::uint64_t seed);

/// Hides elements of the lines along `dim` behind -inf or false: a line's start, its end, or a
/// scattered half. Its last element always stays.
void mask_lines(std::byte* data, const Geometry& geometry, std::size_t dim, std::uint64_t seed);

/// Random ±1 in one of `parts` shares of the elements, and zeros elsewhere. The parts of one seed
/// cover each element once.
void fill_signs(std::byte* data, const Geometry& geometry, std::uint64_t seed, std::uint64_t part,
                std::uint64_t parts);

void poison_tensor(std::byte* data, const Geometry& geometry);

/// Copies the elements of one tensor to another of the same geometry, and leaves the gaps alone.
void copy_elements(std::byte* to, const std::byte* from, const Geometry& geometry);

}  // namespace opbench::engine
