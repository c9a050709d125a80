// The limits that docs/specs.md states.
#pragma once

#include <cstddef>
#include <cstdint>

namespace opbench::engine::spec::limit {

inline constexpr std::size_t file_bytes = std::size_t{2} << 20;
inline constexpr std::size_t nesting = 32;
inline constexpr std::size_t aliased_nodes = 1'000'000;
inline constexpr std::size_t text_bytes = 4096;
inline constexpr std::size_t list_numbers = 512;
inline constexpr std::size_t expression_bytes = 256;
inline constexpr std::size_t rank = 8;
inline constexpr std::size_t axes = 64;
inline constexpr std::size_t backends = 1000;
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
inline constexpr std::int64_t cases = 100;  // Or the fuzzer spends its time on large, valid grids.
inline constexpr std::int64_t list_tensors = 100;
#else
inline constexpr std::int64_t cases = 1'000'000;
inline constexpr std::int64_t list_tensors = 100'000;
#endif
/// Tensors, tags, params and back ends, summed over all cases. Each costs memory in every case.
inline constexpr std::int64_t parts = 20'000'000;
inline constexpr std::int64_t threads = 4096;
inline constexpr std::int64_t calls = std::int64_t{1} << 53;
inline constexpr double elements = 0x1p56;

}  // namespace opbench::engine::spec::limit
