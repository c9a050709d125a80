// Documents as GitHub-flavoured Markdown.
#include <algorithm>
#include <array>
#include <ostream>

#include "engine/core/names.hpp"
#include "engine/core/text.hpp"
#include "engine/report/document.hpp"

namespace opbench::engine {
namespace {

constexpr std::size_t none = std::string_view::npos;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_word(char c) { return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

/// Escapes no more than it must, since people read the source too.
std::string with_backslashes(std::string_view text) {
  std::string out;
  for (const char c : text) {
    // `exp_` cannot open emphasis.
    const bool is_markup = c == '_' ? out.empty() || !is_word(out.back())
                                    : std::string_view("\\`*[]<>|&~").find(c) != none;
    if (is_markup) out += '\\';
    out += c;
  }
  return out;
}

bool names_emoji(std::string_view word) {
  const auto in_name = [](char c) { return is_word(c) || c == '_' || c == '+' || c == '-'; };
  for (std::size_t open = word.find(':'); open != none; open = word.find(':', open + 1)) {
    const std::string_view rest = word.substr(open + 1);
    const auto end = std::ranges::find_if_not(rest, in_name);
    if (end != rest.begin() && end != rest.end() && *end == ':') return true;
  }
  return false;
}

/// GitHub finds mentions, addresses, issues, formulas and emoji in the rendered text, where
/// backslashes are gone. It passes over code.
bool is_live(std::string_view word) {
  const std::string small = lower(word);
  constexpr std::array signs{"@", "#", "$", "://", "www.", "gh-"};
  return names_emoji(word) ||
         std::ranges::any_of(signs, [&](const char* sign) { return small.find(sign) != none; });
}

/// A bar or a backtick ends a word too, since either could end the code that holds it.
std::string escaped(const std::string& raw) {
  const std::string shown = printable(raw);
  std::string out;
  for (std::string_view rest = shown; !rest.empty();) {
    const std::string_view word =
        rest.substr(0, std::max<std::size_t>(rest.find_first_of(" |`"), 1));
    out += is_live(word) ? "`" + std::string(word) + "`" : with_backslashes(word);
    rest.remove_prefix(word.size());
  }
  return out;
}

/// A run of backticks longer than any in the text.
std::string fence_for(std::string_view text, std::size_t shortest) {
  std::size_t run = 0;
  for (const char c : text) {
    run = c == '`' ? run + 1 : 0;
    shortest = std::max(shortest, run + 1);
  }
  std::string fence(shortest, '`');
  return fence;
}

std::string marked_up(const Span& span) {
  if (span.text.empty()) return "";
  if (span.tone == Tone::code) {
    const std::string fence = fence_for(span.text, 1);
    const std::string pad = fence.size() > 1 ? " " : "";
    return fence + pad + printable(span.text) + pad + fence;
  }
  const bool bold = span.tone == Tone::strong || span.tone == Tone::bad;
  std::string text = escaped(span.text);
  const std::size_t start = text.find_first_not_of(' ');
  if (bold && start != none) {  // Asterisks that face a blank are shown as they are.
    text.insert(text.find_last_not_of(' ') + 1, "**").insert(start, "**");
  }
  return text;
}

void write_block(std::ostream& out, const Paragraph& paragraph) {
  std::string text;
  for (const Span& span : paragraph.spans) text += marked_up(span);
  // At the start of a line, blanks open a code block, and "-", "+", "1." or "1)" a list.
  text.erase(0, text.find_first_not_of(' '));
  const auto mark = std::ranges::find_if_not(text, is_digit);
  const std::string_view openers = mark == text.begin() ? "-+" : ".)";
  if (mark != text.end() && openers.find(*mark) != none) text.insert(mark, '\\');
  out << text << '\n';
}

void write_block(std::ostream& out, const Table& table) {
  const std::vector<std::size_t> shown = table.filled_columns();
  const auto write_row = [&](const auto& cell_of) {
    for (const std::size_t column : shown) out << "| " << cell_of(column) << ' ';
    out << "|\n";
  };
  write_row([&](std::size_t column) { return escaped(table.columns[column].title); });
  write_row([&](std::size_t column) {
    return table.columns[column].align == Align::right ? "---:" : "---";
  });
  for (const Row& row : table.rows) {
    write_row([&](std::size_t column) {
      if (column >= row.size()) return std::string();
      // A code span would not protect a `|` here.
      return row[column].tone == Tone::code ? escaped(row[column].text) : marked_up(row[column]);
    });
  }
  if (!table.footnote.empty()) write_block(out << '\n', table.footnote_paragraph());
}

void write_block(std::ostream& out, const Verbatim& verbatim) {
  std::string text;
  for (const std::string& line : verbatim.lines) text += printable(line) + '\n';
  const std::string fence = fence_for(text, 3);
  out << fence << '\n' << text << fence << '\n';
}

}  // namespace

void write_markdown(std::ostream& out, const Document& document) {
  for (const Block& block : document) {
    if (&block != document.data()) out << '\n';
    std::visit([&](const auto& held) { write_block(out, held); }, block);
  }
}

}  // namespace opbench::engine
