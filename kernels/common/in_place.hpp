// The ops of two tensors that also come as `NAME_`, in place of the first.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace opbench {

inline constexpr auto binary_in_place = std::to_array<std::string_view>(
    {"add", "sub", "mul", "div", "pow", "remainder", "atan2", "hypot"});

inline bool has_in_place_form(std::string_view op) {
  return std::ranges::count(binary_in_place, op) > 0;
}

/// The ops that a kernel of this binary op serves.
inline std::vector<std::string> forms_of(const std::string& op) {
  if (has_in_place_form(op)) return {op, op + '_'};
  return {op};
}

}  // namespace opbench
