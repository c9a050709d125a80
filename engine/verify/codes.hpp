#pragma once

#include "engine/registry/problem.hpp"

namespace opbench::engine {

/// Whether some input has a dtype of quantised values.
inline bool has_codes(const Signature& signature) {
  return std::ranges::any_of(signature.inputs, [](const Operand& input) {
    return (i8 | fp8 | nibble_pairs).contains(input.geometry.dtype);
  });
}

}  // namespace opbench::engine
