#include "engine/core/names.hpp"

#include <algorithm>
#include <map>

namespace opbench::engine {
namespace {

template <class Enum, std::size_t N>
std::optional<Enum> parse(const std::string& word, const std::array<Enum, N>& all) {
  const auto found = std::ranges::find(all, word, [](Enum value) { return name_of(value); });
  return found == all.end() ? std::nullopt : std::optional(*found);
}

}  // namespace

std::vector<std::string> names_of(DTypes dtypes) {
  std::vector<std::string> names;
  for (const DType dtype : all_dtypes) {
    if (dtypes.contains(dtype)) names.push_back(name_of(dtype));
  }
  return names;
}

std::optional<DType> parse_dtype(std::string_view word) {
  static const std::map<std::string, DType> spellings{{"float16", f16},
                                                      {"half", f16},
                                                      {"fp16", f16},
                                                      {"bfloat16", bf16},
                                                      {"float32", f32},
                                                      {"float", f32},
                                                      {"single", f32},
                                                      {"fp32", f32},
                                                      {"float64", f64},
                                                      {"double", f64},
                                                      {"fp64", f64},
                                                      {"int8", i8},
                                                      {"uint8", u8},
                                                      {"int32", i32},
                                                      {"int", i32},
                                                      {"int64", i64},
                                                      {"long", i64},
                                                      {"bool_", boolean},
                                                      {"float8_e4m3fn", f8e4m3},
                                                      {"float8_e5m2", f8e5m2},
                                                      {"float8_e8m0fnu", f8e8m0},
                                                      {"float4_e2m1fn_x2", f4x2}};
  std::string name = lower(word);
  for (const std::string_view prefix : {"torch.", "numpy.", "np."}) {
    if (name.starts_with(prefix)) name.erase(0, prefix.size());
  }
  const auto found = spellings.find(name);
  return found == spellings.end() ? parse(name, all_dtypes) : found->second;
}

std::optional<Device> parse_device(std::string_view word) {
  return parse(lower(word), all_devices);
}

std::optional<Pass> parse_pass(std::string_view word) { return parse(lower(word), all_passes); }

}  // namespace opbench::engine
