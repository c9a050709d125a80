#include "engine/core/text.hpp"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/split.hpp>
#include <boost/locale/utf.hpp>
#include <cmath>

namespace opbench::engine {
namespace {

namespace utf = boost::locale::utf;

bool is_plain(char c) { return c >= ' ' && c <= '~'; }

bool is_control(utf::code_point point) {
  return point < 0x20 || (point >= 0x7f && point < 0xa0) || (point >= 0x2028 && point <= 0x202e) ||
         (point >= 0x2066 && point <= 0x2069) || point == 0xfffe ||
         point == 0xffff;  // XML forbids these two.
}

std::string hex_escape(char byte) {
  return fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
}

std::string escape(utf::code_point point) {
  switch (point) {
    case '\n': return "\\n";
    case '\r': return "\\r";
    case '\t': return "\\t";
    default:
      return point < 0x80 ? hex_escape(static_cast<char>(point)) : fmt::format("\\u{:04x}", point);
  }
}

std::string text_of(std::monostate /*none*/) { return "null"; }
std::string text_of(const std::vector<std::int64_t>& list) {
  return fmt::format("[{}]", fmt::join(list, ", "));
}
std::string text_of(const auto& plain) { return fmt::format("{}", plain); }

}  // namespace

std::string printable(std::string_view text) {
  if (std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string shown;
  for (auto at = text.begin(); at != text.end();) {
    const auto start = at;
    const utf::code_point point = utf::utf_traits<char>::decode(at, text.end());
    if (point == utf::illegal || point == utf::incomplete) {
      shown += hex_escape(*start);
      at = start + 1;
    } else {
      shown += is_control(point) ? escape(point) : std::string(start, at);
    }
  }
  return shown;
}

std::size_t display_width(std::string_view text) {
  if (std::ranges::all_of(text, is_plain)) return text.size();
  // fmt knows which characters are wide, and tells through the padding that it adds.
  const std::size_t field = 2 * text.size();
  return field - (fmt::formatted_size("{:{}}", text, field) - text.size());
}

std::vector<std::string> split_at(std::string_view text, char separator) {
  std::vector<std::string> parts;
  boost::split(parts, text, [&](char c) { return c == separator; });
  return parts;
}

std::vector<std::string> split_lines(std::string_view text) {
  std::vector<std::string> lines = split_at(text, '\n');
  if (lines.back().empty()) lines.pop_back();
  for (std::string& line : lines) line.erase(line.find_last_not_of('\r') + 1);
  return lines;
}

std::string shell_word(std::string_view word) {
  constexpr std::string_view harmless =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@%+=:,./-";
  if (!word.empty() && word.find_first_not_of(harmless) == std::string_view::npos) {
    return std::string(word);
  }
  const bool needs_escapes = printable(word) != word;
  std::string quoted = needs_escapes ? "$'" : "'";
  for (const char c : word) {
    if (needs_escapes && (!is_plain(c) || c == '\'' || c == '\\')) {
      quoted += hex_escape(c);
    } else {
      quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
    }
  }
  return quoted + "'";
}

std::string path_argument(const std::string& path) {
  return path.starts_with('-') ? "./" + path : path;
}

std::string with_digits(double x, int significant) {
  if (x == 0 || !std::isfinite(x)) return fmt::format("{}", x);
  // Rounding comes first, since it may add a digit: 99.97 is 100.
  const std::string rounded = fmt::format("{:.{}e}", x, significant - 1);
  const int exponent = std::stoi(rounded.substr(rounded.find('e') + 1));
  if (exponent < -3 || exponent > 5) return fmt::format("{:.1e}", x);
  return fmt::format("{:.{}f}", x, std::max(0, significant - 1 - exponent));
}

std::string time_text(double ns) {
  constexpr std::array units{"ns", "µs", "ms", "s"};
  std::size_t unit = 0;
  for (; std::isfinite(ns) && ns >= 999.95 && unit + 1 < units.size(); ++unit) ns /= 1000;
  return fmt::format("{} {}", with_digits(ns, ns < 0.9995 ? 3 : 4), units.at(unit));
}

std::string share_text(double part, double whole) {
  if (part <= 0) return "0%";
  const double percent = 100 * part / whole;
  if (percent < 0.05) return "<0.1%";
  if (percent > 100 - 1e-9) return "100%";
  return percent >= 99.95 ? ">99.9%" : fmt::format("{:.1f}%", percent);
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string counts_text(const Counts& counts) {
  std::vector<std::string> parts;
  for (const auto& [word, count] : counts) {
    if (count > 0) parts.push_back(fmt::format("{} {}", count, word));
  }
  return joined(parts);
}

std::string change_text(double ratio) {
  if (ratio >= 3) return with_digits(ratio, 3) + " times as slow";
  return fmt::format("{:.1f}% {}", 100 * std::abs(ratio - 1), ratio < 1 ? "faster" : "slower");
}

std::string value_text(const Value& value) {
  return std::visit([](const auto& held) { return text_of(held); }, value);
}

}  // namespace opbench::engine
