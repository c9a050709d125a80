// Reads the structs that come across the ABI, from a module or from opbench.
#pragma once

#include <opbench/abi.h>

#include <algorithm>
#include <cstring>
#include <opbench/value.hpp>
#include <span>

namespace opbench {

/// Copies a struct that may come from older or newer headers; fields that it lacks are zero.
template <class Struct>
Struct read_sized(const Struct& raw) {
  Struct copy{};
  std::memcpy(&copy, &raw, std::min(raw.struct_size, sizeof copy));
  return copy;
}

inline std::string read_text(const char* text) { return text == nullptr ? "" : text; }

inline std::string read_text(const opbench_message& message) {
  return {message.text, strnlen(message.text, sizeof message.text)};
}

inline Value from_abi(const opbench_value& raw) {
  switch (raw.kind) {
    case OPBENCH_VALUE_BOOL: return raw.integer != 0;
    case OPBENCH_VALUE_INTEGER: return raw.integer;
    case OPBENCH_VALUE_REAL: return raw.real;
    case OPBENCH_VALUE_INTEGERS: return std::vector(raw.integers, raw.integers + raw.integer_count);
    case OPBENCH_VALUE_TEXT: return read_text(raw.text);
    default: return {};
  }
}

inline std::vector<Parameter> from_abi(std::span<const opbench_parameter> declared) {
  std::vector<Parameter> parameters;
  for (const opbench_parameter& raw : declared) {
    parameters.push_back({read_text(raw.initial.name), from_abi(raw.initial),
                          read_text(raw.summary), static_cast<Kind>(raw.kind),
                          (raw.flags & OPBENCH_PARAMETER_DIMENSION) != 0, raw.flags});
  }
  return parameters;
}

}  // namespace opbench
