// What a report says, apart from how a format shows it. All text in it is raw: each format
// escapes everything that it writes.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <variant>
#include <vector>

namespace opbench::engine {

enum class Tone : std::uint8_t { plain, strong, faint, good, warning, bad, code };

struct Span {
  std::string text{};
  Tone tone = Tone::plain;
};

enum class Align : std::uint8_t { left, right };

struct Column {
  std::string title;
  Align align = Align::left;
  /// In a narrow terminal the highest goes first, and 0 never does.
  int expendable = 0;
};

using Row = std::vector<Span>;

/// The first column names the row and is never cut; the last may wrap. A row may stop short, and a
/// column with nothing in it is not shown.
struct Table {
  std::vector<Column> columns;
  std::vector<Row> rows{};

  std::vector<std::size_t> filled_columns() const;
};

/// How a paragraph stands to the block before it.
enum class Joint : std::uint8_t { apart, next_line, indented };

struct Paragraph {
  std::vector<Span> spans;
  Joint joint = Joint::apart;
};

/// Lines that must not be wrapped, such as a command. They belong to the block before them.
struct Verbatim {
  std::vector<std::string> lines;
  bool quoted = false;  ///< Another program wrote them.
};

using Block = std::variant<Paragraph, Table, Verbatim>;
using Document = std::vector<Block>;

struct Screen {
  std::size_t width = 100;
  bool colour = false;
};

void write_text(std::ostream& out, const Document& document, const Screen& screen);
void write_markdown(std::ostream& out, const Document& document);

/// Whether nearly every row would take one line, without its expendable columns.
bool fits(const Table& table, std::size_t width);

inline std::vector<std::size_t> Table::filled_columns() const {
  std::vector<std::size_t> filled;
  for (std::size_t column = 0; column < columns.size(); ++column) {
    for (const Row& row : rows) {
      if (column >= row.size() || row[column].text.empty()) continue;
      filled.push_back(column);
      break;
    }
  }
  return filled;
}

}  // namespace opbench::engine
