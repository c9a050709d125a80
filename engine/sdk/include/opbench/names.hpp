// The words for dtypes, devices and passes, as specs and ids spell them.
#pragma once

#include <array>
#include <opbench/dtype.hpp>
#include <string>

namespace opbench {

inline std::string name_of(DType dtype) {
  constexpr std::array names{"f16", "bf16", "f32", "f64", "i8", "u8", "i32", "i64", "bool"};
  return names.at(static_cast<std::size_t>(dtype));
}

inline std::string name_of(Device device) { return device == cpu ? "cpu" : "cuda"; }

inline std::string name_of(Pass pass) {
  constexpr std::array names{"forward", "backward", "compile"};
  return names.at(static_cast<std::size_t>(pass));
}

}  // namespace opbench
