// Figures and users' text as people read them. Nothing here depends on the locale.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <opbench/value.hpp>
#include <string>
#include <string_view>

namespace opbench::engine {

/// Spells out control characters, direction overrides and bytes that are not UTF-8 (`\n`, `\x1b`,
/// `\u202e`), so that the text stays on its line and cannot drive a terminal.
std::string printable(std::string_view text);

/// The terminal columns that printable text takes.
std::size_t display_width(std::string_view text);

std::string joined(const auto& items, std::string_view separator = ", ") {
  return fmt::format("{}", fmt::join(items, separator));
}

/// Every part, even an empty one, so that `joined` gives the text back.
std::vector<std::string> split_at(std::string_view text, char separator);

/// Without their LF or CR LF.
std::vector<std::string> split_lines(std::string_view text);

/// One printable word that a shell reads back as `word`.
std::string shell_word(std::string_view word);

/// A path that cannot be taken for an option.
std::string path_argument(const std::string& path);

/// "0.0123", "12.3", "12300"; very large and very small figures take an exponent.
std::string with_digits(double x, int significant);

/// "91.02 µs"
std::string time_text(double ns);

/// "12.3%". Only nothing is "0%", and only all is "100%".
std::string share_text(double part, double whole = 1);

/// "1 case", "2 cases"
std::string counted(std::size_t count, std::string_view noun);

using Counts = std::vector<std::pair<std::string, std::size_t>>;

/// "2 faster, 1 same", without the counts of zero.
std::string counts_text(const Counts& counts);

/// A ratio of times: "3.2% slower", "12.0% faster", "4.00 times as slow".
std::string change_text(double ratio);

/// As a spec would spell it.
std::string value_text(const Value& value);

}  // namespace opbench::engine
