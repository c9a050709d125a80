// YAML text to a Document. yaml-cpp's own tree hides repeated keys and the cost of aliases, so
// this takes its parser's events.
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <sstream>

#include "engine/core/text.hpp"
#include "engine/spec/limits.hpp"
#include "engine/spec/lookalikes.hpp"
#include "engine/spec/values.hpp"

namespace opbench::engine::spec {
namespace {

/// yaml-cpp lets an unclosed quote swallow the rest of a file. This comment is added at the end, to
/// turn up in the scalar if it does.
constexpr std::string_view end_mark = "#\x01";

class Reader : public YAML::EventHandler {
 public:
  Reader(Document& document, bool numbered, int lines)
      : document_(&document), numbered_(numbered), lines_(lines) {}

  Place place(int line, int column) const { return document_->place(numbered_ ? line : 0, column); }
  Place place(const YAML::Mark& mark) const {
    if (mark.line >= lines_) return place(lines_, 1);  // In or after the end mark.
    return place(std::max(mark.line, 0) + 1, std::max(mark.column, 0) + 1);
  }

  /// An empty document may follow the first, as a closing `---` makes one. A stray comma makes
  /// yaml-cpp report empty documents for ever.
  void OnDocumentStart(const YAML::Mark& mark) override {
    if (++documents_ > 2) refuse_second_document(mark);
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    if (documents_ == 1) define(anchor, document_->add_null(place(mark)));
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    admit(mark, tag);
    if (text.find(end_mark) != std::string::npos) {
      throw_at(place(mark), "this quote is never closed; close it");
    }
    const bool quoted = tag == "!" || tag.ends_with(":str");
    define(anchor, document_->add_scalar(place(mark), text, quoted));
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    if (anchor >= anchors_.size() || anchors_[anchor] == nullptr) {
      throw_at(place(mark), "this alias refers to a list or map that contains it");
    }
    document_->add_alias(place(mark), *anchors_[anchor]);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(mark, tag, anchor, Node::Type::list);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(mark, tag, anchor, Node::Type::map);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  [[noreturn]] void refuse_second_document(const YAML::Mark& mark) const {
    throw_at(place(mark),
             "a second document, or stray text, follows the first; a spec is one document, with "
             "all of its entries under one `benchmarks`");
  }

  void admit(const YAML::Mark& mark, const std::string& tag) const {
    if (documents_ > 1) refuse_second_document(mark);
    if (tag.size() > 1 && !tag.starts_with("tag:yaml.org,2002:")) {
      throw_at(place(mark),
               fmt::format("YAML reads '{:.60}' as a type; if it is text, put it in quotes", tag));
    }
  }

  void define(YAML::anchor_t anchor, const Node& node) {
    if (anchor == YAML::NullAnchor) return;
    if (anchor >= anchors_.size()) anchors_.resize(anchor + 1);
    anchors_[anchor] = &node;
  }

  void open(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
            Node::Type type) {
    admit(mark, tag);
    document_->open(place(mark), type);
    open_anchors_.push_back(anchor);
  }

  void close() {
    define(open_anchors_.back(), document_->close());
    open_anchors_.pop_back();
  }

  Document* document_;
  bool numbered_;
  int lines_;
  int documents_ = 0;
  std::vector<const Node*> anchors_;
  std::vector<YAML::anchor_t> open_anchors_;
};

/// Deals with what yaml-cpp mishandles: it ends no line at a lone CR, takes some control characters
/// for the end of the text, and scans any number of open brackets before its first event.
void screen(std::string& text, const Reader& reader) {
  constexpr int far_too_deep = 1000;  // Brackets in quotes count here, so this is not the limit.
  int line = 1;
  int column = 0;
  int depth = 0;
  bool comment = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    char& c = text[i];
    ++column;
    if (c == '\r' && text[i + 1] != '\n') c = '\n';
    if (c == '\n') {
      ++line;
      column = 0;
      comment = false;
    } else if (static_cast<unsigned char>(c) < ' ' && c != '\t' && c != '\r') {
      throw_at(reader.place(line, column),
               fmt::format("found the control character 0x{:02x}; a spec is text, saved as UTF-8",
                           static_cast<int>(c)));
    }
    comment = comment || (c == '#' && (column == 1 || text[i - 1] == ' '));
    if (comment) continue;
    if ((c == ']' || c == '}') && depth > 0) --depth;
    if ((c == '[' || c == '{') && ++depth > far_too_deep) {
      throw_at(reader.place(line, column),
               fmt::format("lists and maps nest deeper than the limit of {}", limit::nesting));
    }
  }
}

/// yaml-cpp refuses a tab even on a line that has nothing else, or only a comment.
void untab_blank_lines(std::string& text) {
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find_first_not_of(" \t\r", start), text.size());
    if (end == text.size() || text[end] == '\n' || text[end] == '#') {
      std::replace(&text[start], &text[end], '\t', ' ');
    }
    start = std::min(text.find('\n', end), text.size()) + 1;
  }
}

/// A line that a lookalike has turned into plain text runs on, and the parser stumbles in the next
/// one that has a key. One that spoils a line's indentation may show anywhere below.
void blame_lookalike(std::span<const std::string> lines, std::size_t stumble,
                     const Reader& reader) {
  bool is_near = true;
  for (std::size_t i = stumble + 1; i-- > 0;) {
    const std::string_view code = std::string_view(lines[i]).substr(0, lines[i].find('#'));
    const std::optional<Lookalike> stray = find_lookalike(code);
    if (stray && (is_near || stray->offset <= code.find_first_not_of(" -"))) {
      throw_at(reader.place(static_cast<int>(i) + 1, static_cast<int>(stray->offset) + 1),
               stray->advice);
    }
    if (i < stumble && code.find(':') != code.npos) is_near = false;
  }
}

std::string explain(const YAML::Exception& error, std::string_view line) {
  if (line.substr(0, line.find_first_not_of(" \t")).find('\t') != std::string_view::npos) {
    return "this line is indented with a tab; YAML needs spaces";
  }
  if (line.starts_with("```")) return "this is a Markdown fence; remove it, and the closing one";
  const char* remedy = "check the indentation, brackets and quotes here and just before";
  if (error.msg.starts_with(YAML::ErrorMsg::UNKNOWN_ANCHOR)) {
    remedy = "define it above with `&name`, or put text that starts with `*` in quotes";
  }
  const std::string typed = split(line.substr(0, 60), '\n')[0];
  return fmt::format("not valid YAML ({}){}; {}", error.msg,
                     typed.empty() ? "" : fmt::format(" in '{}'", typed), remedy);
}

}  // namespace

Document parse_yaml(std::string text, const std::string& file, bool numbered) {
  Document document(file);
  const auto breaks = std::max(std::ranges::count(text, '\n'), std::ranges::count(text, '\r'));
  Reader reader(document, numbered, static_cast<int>(breaks) + 1);
  const bool utf16 = text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff");
  if (!utf16) {
    screen(text, reader);
    untab_blank_lines(text);
    if (numbered) document.keep_source(text);
    text += fmt::format("\n{}\n", end_mark);
  }
  std::istringstream stream(text);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(reader)) {
    }
  } catch (const YAML::Exception& error) {
    const std::vector<std::string> lines =
        split_lines(text.substr(text.starts_with("\ufeff") ? 3 : 0));
    const std::size_t line = std::min<std::size_t>(std::max(error.mark.line, 0), lines.size() - 1);
    blame_lookalike(lines, line, reader);
    throw_at(reader.place(error.mark), explain(error, lines[line]));
  }
  if (document.root() == nullptr) document.add_null(reader.place(1, 1));
  return document;
}

}  // namespace opbench::engine::spec
