#pragma once

#include <opbench/dtype.hpp>

namespace opbench::engine {

/// What outputs hold before a call: for floats, a NaN that no arithmetic makes. A byte has no
/// code to spare, so its poison is a number that may be the right one.
constexpr std::uint64_t poison_of(DType dtype) {
  switch (dtype) {
    case f16: return 0x7ea5;
    case bf16: return 0x7fe5;
    case f32: return 0x7fe5a5a5;
    case f64: return 0x7ffda5a5a5a5a5a5;
    default: return std::uint64_t{0xa5a5a5a5a5a5a5a5} >> (64 - (8 * size_of(dtype)));
  }
}

}  // namespace opbench::engine
