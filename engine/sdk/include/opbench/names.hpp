// The words for dtypes, devices and passes, as specs and ids spell them.
#pragma once

#include <array>
#include <opbench/dtype.hpp>
#include <string>

namespace opbench {

inline std::string name_of(DType dtype) {
  constexpr std::array names{"f16", "bf16", "f32",    "f64",    "i8",     "u8",   "i32",
                             "i64", "bool", "f8e4m3", "f8e5m2", "f8e8m0", "i4x2", "f4x2"};
  return names.at(static_cast<std::size_t>(dtype));
}

inline std::string name_of(Device device) { return device == cpu ? "cpu" : "cuda"; }

inline std::string name_of(Pass pass) {
  constexpr std::array names{"forward", "backward", "compile"};
  return names.at(static_cast<std::size_t>(pass));
}

}  // namespace opbench
