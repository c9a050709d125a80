// Numbers with units, as typed on the command line and shown in messages.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace opbench::engine {

struct Quantity {
  enum class Unit : std::uint8_t { whole, seconds, share, bytes };

  const char* name;
  Unit unit;
  double lowest;
  double highest;
  const char* wanted;
};

namespace quantity {
inline constexpr Quantity duration{"TIME", Quantity::Unit::seconds, 1e-9, 1e8,
                                   "a time above zero with its unit, such as 10ms, 2s, 30m or 1h"};
inline constexpr Quantity pause{"TIME", Quantity::Unit::seconds, 0, 1e8,
                                "a time with its unit, such as 3s, or 0"};
inline constexpr Quantity precision{"PERCENT", Quantity::Unit::share, 1e-5, 1,
                                    "a percentage from 0.001% to 100%, such as 1%"};
inline constexpr Quantity share{"PERCENT", Quantity::Unit::share, 0, 1e6,
                                "a percentage with its sign, such as 2%"};
inline constexpr Quantity size{"SIZE", Quantity::Unit::bytes, 1, 1e18,
                               "a size with its unit, such as 500M or 8G"};
inline constexpr Quantity rounds{"N", Quantity::Unit::whole, 1, 1e4,
                                 "a whole number from 1 to 10000"};
inline constexpr Quantity iterations{"N", Quantity::Unit::whole, 1, 1e12,
                                     "a whole number from 1 to 1e12"};
inline constexpr Quantity count{"N", Quantity::Unit::whole, 0, 1e15,
                                "a whole number from 0 to 1e15"};
}  // namespace quantity

/// In seconds, bytes, or parts of one. Only zero may lack its unit: `5` could be 5% or 500%.
/// Throws InputError, naming the option.
double parse_quantity(std::string_view option, std::string_view text, const Quantity& kind);

std::string format_bytes(double bytes);
std::string format_seconds(double seconds);

}  // namespace opbench::engine
