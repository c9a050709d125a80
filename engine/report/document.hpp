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

/// How a paragraph stands to the block before it.
enum class Joint : std::uint8_t { apart, next_line, indented };

struct Paragraph {
  std::vector<Span> spans;
  Joint joint = Joint::apart;
};

/// The first column names the row and is never cut; the last may wrap. A row may stop short, and a
/// column with nothing in it is not shown.
struct Table {
  std::vector<Column> columns;
  std::vector<Row> rows{};
  std::string footnote{};

  std::vector<std::size_t> filled_columns() const;
  /// With its mark.
  Paragraph footnote_paragraph() const { return {{{"† " + footnote, Tone::faint}}}; }
  /// Makes this the footnote, and returns the mark for a cell to end with. An empty note has none.
  std::string cite(std::string_view note);
};

/// Lines that are not prose. They belong to the block before them.
struct Verbatim {
  enum class Of : std::uint8_t { code, shell_commands, program_output };

  std::vector<std::string> lines;
  Of kind = Of::code;
};

using Block = std::variant<Paragraph, Table, Verbatim>;
using Document = std::vector<Block>;

struct Screen {
  std::size_t width = 100;
  bool colour = false;
  /// Carries a long command over to further lines. Scripts that read a pipe want it on one.
  bool folds_commands = false;
};

/// These add nothing that is empty. The paragraphs follow each other with no blank line.
void add_table(Document& document, Table table);
void add_lines(Document& document, std::vector<Paragraph> lines);

void write_text(std::ostream& out, const Document& document, const Screen& screen);
void write_markdown(std::ostream& out, const Document& document);

/// Whether nearly every row would take one line, without its expendable columns.
bool fits(const Table& table, std::size_t width);

}  // namespace opbench::engine
