// Documents as GitHub-flavoured Markdown.
#include <algorithm>
#include <ostream>

#include "engine/core/names.hpp"
#include "engine/report/document.hpp"
#include "engine/report/text.hpp"

namespace opbench::engine {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_word(char c) { return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

/// Escapes no more than it must, since people read the source too.
bool starts_markup(std::string_view before, std::string_view rest) {
  switch (rest.front()) {
    case '_': return before.empty() || !is_word(before.back());  // `exp_` cannot open emphasis.
    case ':': return rest.starts_with("://");
    case '.': return before.size() >= 3 && lower(before.substr(before.size() - 3)) == "www";
    default: return std::string_view("\\`*[]<>|&~#$").find(rest.front()) != std::string_view::npos;
  }
}

std::string escaped(const std::string& raw) {
  const std::string shown = printable(raw);
  const std::string_view text = shown;
  std::string out;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (starts_markup(text.substr(0, i), text.substr(i))) out += '\\';
    out += text[i];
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
  return bold ? "**" + escaped(span.text) + "**" : escaped(span.text);
}

void write_block(std::ostream& out, const Paragraph& paragraph) {
  std::string text;
  for (const Span& span : paragraph.spans) text += marked_up(span);
  // At the start of a line, blanks open a code block, and "-", "+", "1." or "1)" a list.
  text.erase(0, text.find_first_not_of(' '));
  const auto mark = std::ranges::find_if_not(text, is_digit);
  const std::string_view openers = mark == text.begin() ? "-+" : ".)";
  if (mark != text.end() && openers.find(*mark) != std::string_view::npos) text.insert(mark, '\\');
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
