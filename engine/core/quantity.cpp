#include "engine/core/quantity.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <map>

#include "engine/core/error.hpp"
#include "engine/core/names.hpp"

namespace opbench::engine {
namespace {

std::map<std::string, double> units_of(Quantity::Unit unit) {
  switch (unit) {
    case Quantity::Unit::whole: return {{"", 1}};
    case Quantity::Unit::share: return {{"%", 0.01}};
    case Quantity::Unit::seconds:
      return {{"ns", 1e-9}, {"us", 1e-6}, {"µs", 1e-6}, {"ms", 1e-3},
              {"s", 1},     {"m", 60},    {"min", 60},  {"h", 3600}};
    case Quantity::Unit::bytes: break;
  }
  std::map<std::string, double> units{{"b", 1}};
  double scale = 1;
  for (const std::string prefix : {"k", "m", "g", "t"}) {
    scale *= 1024;
    units[prefix] = units[prefix + "b"] = units[prefix + "ib"] = scale;
  }
  return units;
}

}  // namespace

double parse_quantity(std::string_view option, std::string_view text, const Quantity& kind) {
  std::string word = lower(text);
  std::erase_if(word, [](char c) { return c == ' ' || c == '_'; });
  double number = 0;
  const auto [rest, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  auto units = units_of(kind.unit);
  if (number == 0) units[""] = 1;
  const auto unit = units.find(rest);
  if (error == std::errc() && unit != units.end()) {
    number *= unit->second;
    if (number >= kind.lowest && number <= kind.highest &&
        (kind.unit != Quantity::Unit::whole || number == std::floor(number))) {
      return number;
    }
  }
  throw InputError(fmt::format("{} is '{}'; give {}", option, text, kind.wanted));
}

std::string format_bytes(double bytes) {
  for (const char* unit : {"B", "KiB", "MiB", "GiB", "TiB"}) {
    if (bytes < 999.5) return fmt::format("{:.3g} {}", bytes, unit);
    bytes /= 1024;
  }
  return fmt::format("{:.3g} PiB", bytes);
}

std::string format_seconds(double seconds) {
  if (seconds >= 600) return fmt::format("{:.0f} min", seconds / 60);
  for (const char* unit : {"s", "ms", "µs"}) {
    if (seconds >= 0.9995) return fmt::format("{:.3g} {}", seconds, unit);
    seconds *= 1000;
  }
  return fmt::format("{:.3g} ns", seconds);
}

}  // namespace opbench::engine
