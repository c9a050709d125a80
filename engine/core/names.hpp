// Reading the words for dtypes, devices and passes.
#pragma once

#include <array>
#include <opbench/names.hpp>
#include <opbench/spelling.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace opbench::engine {

inline constexpr std::array all_dtypes{f16, bf16,    f32,    f64,    i8,     u8,   i32,
                                       i64, boolean, f8e4m3, f8e5m2, f8e8m0, i4x2, f4x2};
inline constexpr DTypes any_dtype((1U << all_dtypes.size()) - 1);
inline constexpr std::array all_devices{cpu, cuda};
inline constexpr std::array all_passes{Pass::forward, Pass::backward, Pass::compile};

using opbench::name_of;  // The engine adds overloads, which would hide these.
std::vector<std::string> names_of(DTypes dtypes);

/// These ignore letter case; dtypes may be spelt as in NumPy or PyTorch.
std::optional<DType> parse_dtype(std::string_view word);
std::optional<Device> parse_device(std::string_view word);
std::optional<Pass> parse_pass(std::string_view word);

}  // namespace opbench::engine
