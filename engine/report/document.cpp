#include "engine/report/document.hpp"

#include <algorithm>

namespace opbench::engine {

std::vector<std::size_t> Table::filled_columns() const {
  std::vector<std::size_t> filled;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const auto fills = [&](const Row& row) { return i < row.size() && !row[i].text.empty(); };
    if (std::ranges::any_of(rows, fills)) filled.push_back(i);
  }
  return filled;
}

std::string Table::cite(std::string_view note) {
  if (note.empty()) return "";
  footnote = note;
  return "†";
}

void add_table(Document& document, Table table) {
  if (!table.rows.empty()) document.emplace_back(std::move(table));
}

void add_lines(Document& document, std::vector<Paragraph> lines) {
  for (Paragraph& line : lines) {
    if (&line != lines.data() && line.joint == Joint::apart) line.joint = Joint::next_line;
    document.emplace_back(std::move(line));
  }
}

}  // namespace opbench::engine
