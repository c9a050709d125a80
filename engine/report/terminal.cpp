// Documents as text that fits a terminal.
#include <algorithm>
#include <array>
#include <ostream>
#include <span>

#include "engine/core/text.hpp"
#include "engine/report/document.hpp"

namespace opbench::engine {
namespace {

constexpr std::size_t gap = 2;
constexpr std::size_t indent = 2;
constexpr std::size_t widest_prose = 120;
/// Names longer than this take a line of their own rather than cost the table a column.
constexpr std::size_t longest_usual_name = 36;

std::size_t less(std::size_t a, std::size_t b) { return a > b ? a - b : 0; }

/// A line that pads only when text follows, and so never ends in blanks.
class Line {
 public:
  Line(std::ostream& out, bool colour) : out_(out), colour_(colour) {}

  std::size_t width() const { return width_; }

  void put(std::size_t column, const std::string& text, Tone tone) {
    constexpr std::array codes{"", "1", "2", "32", "33", "1;31", "36"};
    if (text.empty()) return;
    const std::size_t padding = less(column, width_);
    text_.append(padding, ' ');
    text_ += colour_ && tone != Tone::plain
                 ? fmt::format("\x1b[{}m{}\x1b[0m", codes.at(static_cast<std::size_t>(tone)), text)
                 : text;
    width_ += padding + display_width(text);
  }

  void end() {
    out_ << text_ << '\n';
    text_.clear();
    width_ = 0;
  }

 private:
  std::ostream& out_;
  bool colour_;
  std::string text_;
  std::size_t width_ = 0;
};

/// Splits at blanks, but for those in `code`.
std::vector<std::string> words_of(const std::string& text) {
  std::vector<std::string> words(1);
  bool in_code = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '`') in_code = !in_code && text.find('`', i + 1) != std::string::npos;
    text[i] == ' ' && !in_code ? words.emplace_back() : words.back() += text[i];
  }
  return words;
}

/// Lines that a shell reads as the one command. They end between words, and before an option rather
/// than between it and its value.
std::vector<std::string> folded(std::string_view command, std::size_t width) {
  constexpr std::string_view continued = " \\";
  std::vector<std::string> lines;
  while (display_width(command) > width) {
    std::size_t cut = 0;
    bool quoted = false;
    for (std::size_t i = 0; i + 1 < command.size(); ++i) {
      if (command[i] == '\'' && (quoted || i == 0 || command[i - 1] != '\\')) quoted = !quoted;
      if (command[i] != ' ' || quoted) continue;
      if (cut > 0 && display_width(command.substr(0, i)) + continued.size() > width) break;
      if (cut == 0 || command[i + 1] == '-' || command[cut + 1] != '-') cut = i;
    }
    if (cut == 0) break;
    if (lines.empty()) width = less(width, indent);
    lines.push_back(fmt::format("{}{}", command.substr(0, cut), continued));
    command.remove_prefix(cut + 1);
  }
  lines.emplace_back(command);
  for (std::string& line : std::span(lines).subspan(1)) line.insert(0, indent, ' ');
  return lines;
}

struct Margins {
  std::size_t first;
  std::size_t later;
  std::size_t right;
};

/// Breaks only at blanks, and never inside code, so that ids, paths and commands stay whole.
void flow(Line& line, const std::vector<Span>& spans, const Margins& margins) {
  bool started = false;
  bool after_blank = false;
  for (const Span& span : spans) {
    const std::string text = printable(span.text);
    const auto words = span.tone == Tone::code ? std::vector{"`" + text + "`"} : words_of(text);
    for (std::size_t i = 0; i < words.size(); ++i) {
      after_blank = after_blank || i > 0;
      if (words[i].empty()) continue;
      std::size_t column = started ? line.width() + (after_blank ? 1 : 0) : margins.first;
      // Punctuation may follow code with no blank between.
      const std::size_t needed = display_width(words[i]) + (span.tone == Tone::code ? 1 : 0);
      if (started && after_blank && column + needed > margins.right) {
        line.end();
        column = margins.later;
      }
      line.put(column, words[i], span.tone);
      started = true;
      after_blank = false;
    }
  }
}

std::size_t width_of(const std::string& raw) { return display_width(printable(raw)); }

/// Which columns are shown, and how wide. A table gives way in this order: its few longest names
/// take lines of their own, its most expendable columns go, its last column wraps, the rest go.
class TableLayout {
 public:
  struct Place {
    std::size_t column;
    std::size_t width;
  };

  TableLayout(const Table& table, std::size_t width) : table_(table), width_(width) {
    for (const std::size_t column : table.filled_columns()) {
      places_.push_back({column, narrowest(column)});
    }
    if (places_.size() < 2) return;
    std::vector<std::size_t> names;
    names.reserve(table.rows.size());
    for (const Row& row : table.rows) {
      if (row.size() > 1) names.push_back(width_of(row[0].text));
    }
    std::ranges::sort(names);
    const std::size_t title = width_of(table.columns[0].title);
    const std::size_t usual =
        std::max(title, std::min(names[names.size() * 9 / 10], longest_usual_name));
    while (room_for_names() < usual + usual_overflow() && drop_columns(1)) {
    }
    while (room_for_names() < usual && drop_columns(0)) {
    }
    fits_ = room_for_names() >= usual;
    const auto too_long = std::ranges::upper_bound(names, room_for_names());
    places_.front().width = std::max(title, too_long == names.begin() ? 0 : *(too_long - 1));
  }

  bool fits() const { return fits_; }

  void write(Line& line, const Row& row) const {
    std::size_t start = 0;
    for (const Place& place : places_) {
      if (place.column >= row.size()) break;
      const Span& cell = row[place.column];
      if (!cell.text.empty() && start > 0 && line.width() + gap > start) line.end();
      if (wraps(place.column)) {
        flow(line, {cell}, {.first = start, .later = start, .right = width_});
      } else {
        const std::string text = printable(cell.text);
        const bool right = table_.columns[place.column].align == Align::right;
        line.put(start + (right ? less(place.width, display_width(text)) : 0), text, cell.tone);
      }
      start += place.width + gap;
    }
    line.end();
  }

 private:
  bool wraps(std::size_t column) const {
    return column > 0 && column + 1 == table_.columns.size() &&
           table_.columns[column].align == Align::left;
  }

  std::size_t narrowest(std::size_t column) const {
    constexpr std::size_t worth_wrapping = 12;
    std::size_t widest = width_of(table_.columns[column].title);
    for (const Row& row : table_.rows) {
      if (column >= row.size()) continue;
      const std::size_t whole = width_of(row[column].text);
      widest = std::max(widest, wraps(column) ? std::min(whole, worth_wrapping) : whole);
      if (!wraps(column) || whole <= widest) continue;
      for (const std::string& word : words_of(row[column].text)) {
        widest = std::max(widest, width_of(word));
      }
    }
    return widest;
  }

  std::size_t room_for_names() const {
    std::size_t taken = 0;
    for (std::size_t i = 1; i < places_.size(); ++i) taken += gap + places_[i].width;
    return less(width_, taken);
  }

  /// The further width that would keep nine rows in ten from wrapping.
  std::size_t usual_overflow() const {
    const Place& last = places_.back();
    if (!wraps(last.column)) return 0;
    std::vector<std::size_t> widths;
    for (const Row& row : table_.rows) {
      if (last.column < row.size()) widths.push_back(width_of(row[last.column].text));
    }
    std::ranges::sort(widths);
    return less(widths[widths.size() * 9 / 10], last.width);
  }

  /// Columns that are equally expendable go together.
  bool drop_columns(int above) {
    const auto rank = [this](const Place& place) {
      return table_.columns[place.column].expendable;
    };
    const int highest = rank(*std::ranges::max_element(places_, {}, rank));
    return highest > above &&
           std::erase_if(places_, [&](const Place& place) { return rank(place) == highest; }) > 0;
  }

  const Table& table_;
  std::size_t width_;
  std::vector<Place> places_;
  bool fits_ = true;
};

void write_block(Line& line, const Paragraph& paragraph, const Screen& screen) {
  flow(line, paragraph.spans,
       {.first = paragraph.joint == Joint::indented ? indent : 0,
        .later = indent,
        .right = std::min(screen.width, widest_prose)});
  line.end();
}

void write_block(Line& line, const Table& table, const Screen& screen) {
  const TableLayout layout(table, screen.width);
  Row titles;
  for (const Column& column : table.columns) titles.push_back({column.title, Tone::strong});
  if (!table.columns.front().title.empty()) layout.write(line, titles);
  for (const Row& row : table.rows) layout.write(line, row);
  if (!table.footnote.empty()) write_block(line, table.footnote_paragraph(), screen);
}

void write_block(Line& line, const Verbatim& verbatim, const Screen& screen) {
  const bool is_output = verbatim.kind == Verbatim::Of::program_output;
  const bool folds = verbatim.kind == Verbatim::Of::shell_commands && screen.folds_commands;
  for (const std::string& whole : verbatim.lines) {
    for (const std::string& text :
         folded(printable(whole), folds ? less(screen.width, indent) : SIZE_MAX)) {
      if (is_output) line.put(indent, "|", Tone::faint);
      line.put(is_output ? indent + 2 : indent, text, is_output ? Tone::plain : Tone::code);
      line.end();
    }
  }
}

bool stands_apart(const Block& block) {
  const auto* paragraph = std::get_if<Paragraph>(&block);
  return paragraph != nullptr ? paragraph->joint == Joint::apart
                              : std::holds_alternative<Table>(block);
}

}  // namespace

bool fits(const Table& table, std::size_t width) { return TableLayout(table, width).fits(); }

void write_text(std::ostream& out, const Document& document, const Screen& screen) {
  Line line(out, screen.colour);
  for (const Block& block : document) {
    if (&block != document.data() && stands_apart(block)) line.end();
    std::visit([&](const auto& held) { write_block(line, held, screen); }, block);
  }
}

}  // namespace opbench::engine
