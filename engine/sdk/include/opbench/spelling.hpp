// Help with misspelt words.
#pragma once

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace opbench {
namespace detail {

/// Counts insertions, deletions, replacements and swaps of neighbours.
inline std::size_t edit_distance(std::string_view a, std::string_view b) {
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

}  // namespace detail

inline std::string lower(std::string_view word) {
  std::string lowered(word);
  for (char& c : lowered) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lowered;
}

/// The valid word closest in spelling, or "" if there are none.
inline std::string nearest(std::string_view word, std::span<const std::string> valid) {
  constexpr std::size_t longest = 100;  // The distance costs the product of the lengths.
  const std::string typed = lower(word.substr(0, longest));
  std::string best;
  std::size_t least = SIZE_MAX;
  for (const std::string& choice : valid) {
    const std::size_t distance = detail::edit_distance(typed, lower(choice.substr(0, longest)));
    if (distance < least) std::tie(least, best) = std::pair(distance, choice);
  }
  return best;
}

/// "unknown op 'sigmod'; did you mean 'sigmoid'?", with the choices if they are few.
inline std::string unknown(std::string_view what, std::string_view word,
                           std::span<const std::string> valid) {
  std::string message = "unknown " + std::string(what) + " '" + std::string(word.substr(0, 100));
  if (valid.empty()) return message + "'; there are none to choose from";
  message += "'; did you mean '" + nearest(word, valid) + "'?";
  if (valid.size() == 1 || valid.size() > 10) return message;
  message += " The choices are " + valid.front();
  for (const std::string& choice : valid.subspan(1)) message += ", " + choice;
  return message;
}

}  // namespace opbench
