#include "engine/core/names.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <map>

namespace opbench::engine {
namespace {

template <class Enum, std::size_t N>
std::optional<Enum> parse(const std::string& word, const std::array<Enum, N>& all) {
  const auto found = std::ranges::find(all, word, [](Enum value) { return name_of(value); });
  return found == all.end() ? std::nullopt : std::optional(*found);
}

/// Counts insertions, deletions, replacements and swaps of neighbours.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector d(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        d[i][j] = i + j;
        continue;
      }
      d[i][j] = std::min(
          {d[i - 1][j] + 1, d[i][j - 1] + 1, d[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        d[i][j] = std::min(d[i][j], d[i - 2][j - 2] + 1);
      }
    }
  }
  return d[a.size()][b.size()];
}

}  // namespace

std::string name_of(DType dtype) {
  constexpr std::array names{"f16", "bf16", "f32", "f64", "i8", "u8", "i32", "i64", "bool"};
  return names.at(static_cast<std::size_t>(dtype));
}

std::string name_of(Device device) { return device == cpu ? "cpu" : "cuda"; }

std::string name_of(Pass pass) {
  constexpr std::array names{"forward", "backward", "compile"};
  return names.at(static_cast<std::size_t>(pass));
}

std::vector<std::string> names_of(DTypes dtypes) {
  std::vector<std::string> names;
  for (const DType dtype : all_dtypes) {
    if (dtypes.contains(dtype)) names.push_back(name_of(dtype));
  }
  return names;
}

std::optional<DType> parse_dtype(std::string_view word) {
  static const std::map<std::string, DType> spellings{
      {"float16", f16}, {"half", f16},   {"fp16", f16},     {"bfloat16", bf16}, {"float32", f32},
      {"float", f32},   {"single", f32}, {"fp32", f32},     {"float64", f64},   {"double", f64},
      {"fp64", f64},    {"int8", i8},    {"uint8", u8},     {"int32", i32},     {"int", i32},
      {"int64", i64},   {"long", i64},   {"bool_", boolean}};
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

std::string lower(std::string_view word) {
  std::string lowered(word);
  for (char& c : lowered) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lowered;
}

std::string nearest(std::string_view word, std::span<const std::string> valid) {
  constexpr std::size_t longest = 100;  // The distance costs the product of the lengths.
  const std::string typed = lower(word.substr(0, longest));
  std::string best;
  std::size_t least = SIZE_MAX;
  for (const std::string& choice : valid) {
    const std::size_t distance = edit_distance(typed, lower(choice.substr(0, longest)));
    if (distance < least) std::tie(least, best) = std::pair(distance, choice);
  }
  return best;
}

std::string unknown(std::string_view what, std::string_view word,
                    std::span<const std::string> valid) {
  std::string message = fmt::format("unknown {} '{}'", what, word.substr(0, 100));
  if (valid.empty()) return message + "; there are none to choose from";
  message += fmt::format("; did you mean '{}'?", nearest(word, valid));
  if (valid.size() > 1 && valid.size() <= 10) {
    message += fmt::format(" The choices are {}", fmt::join(valid, ", "));
  }
  return message;
}

}  // namespace opbench::engine
