// The words for dtypes, devices and passes, and help with misspelt words.
#pragma once

#include <array>
#include <opbench/dtype.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace opbench::engine {

inline constexpr std::array all_dtypes{f16, bf16, f32, f64, i8, u8, i32, i64, boolean};
inline constexpr std::array all_devices{cpu, cuda};
inline constexpr std::array all_passes{Pass::forward, Pass::backward, Pass::compile};

std::string name_of(DType dtype);
std::string name_of(Device device);
std::string name_of(Pass pass);
std::vector<std::string> names_of(DTypes dtypes);

/// These ignore letter case; dtypes may be spelt as in NumPy or PyTorch.
std::optional<DType> parse_dtype(std::string_view word);
std::optional<Device> parse_device(std::string_view word);
std::optional<Pass> parse_pass(std::string_view word);

std::string lower(std::string_view word);

/// The valid word closest in spelling, or "" if there are none.
std::string nearest(std::string_view word, std::span<const std::string> valid);

/// "unknown op 'sigmod'; did you mean 'sigmoid'?", with the choices if they are few.
std::string unknown(std::string_view what, std::string_view word,
                    std::span<const std::string> valid);

}  // namespace opbench::engine
