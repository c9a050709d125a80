// A parsed document: a tree whose nodes know where they were written.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <deque>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace opbench::engine::spec {

/// Lines and columns count from 1. Line 0 marks text that is in no file, such as an option.
struct Place {
  const std::string* file = nullptr;
  int line = 0;
  int column = 0;
  const std::string* source = nullptr;  ///< The file's text, if it is kept.
};

/// Throws InputError with the place in front, and with control characters made visible.
[[noreturn]] void throw_at(const Place& place, std::string_view cause);

struct Node;

struct Field {
  const Node& key;
  const Node& value;
};

struct Node {
  enum class Type : std::uint8_t { null, scalar, list, map };

  Type type = Type::null;
  bool quoted = false;
  std::uint8_t depth = 0;    ///< Levels of lists and maps, with aliases expanded.
  std::uint32_t weight = 1;  ///< Nodes, likewise.
  Place place{};
  std::string text{};
  std::vector<const Node*> children{};  ///< A map's keys and values alternate.

  bool is_null() const { return type == Type::null; }
  bool is_scalar() const { return type == Type::scalar; }
  bool is_list() const { return type == Type::list; }
  bool is_map() const { return type == Type::map; }

  template <class... Args>
  [[noreturn]] void refuse(fmt::format_string<Args...> cause, Args&&... args) const {
    throw_at(place, fmt::format(cause, std::forward<Args>(args)...));
  }
  /// Refuses with "expected WHAT, but found ...".
  [[noreturn]] void expected(std::string_view what) const;
  /// Refuses a scalar at one byte of its text.
  [[noreturn]] void refuse_within(std::size_t offset, std::string_view cause) const;
  /// For messages: "'2.5'", "a list".
  std::string shown() const;

  // These refuse a node of another type; `what` says what was expected.
  const std::string& word(std::string_view what) const;
  std::vector<Field> fields(std::string_view what) const;
  /// A list's items, or this node as a list of one. Never empty.
  std::vector<const Node*> items(std::string_view what) const;
  /// Refuses anything but a map whose keys are among these.
  void allow_keys(std::string_view what, std::span<const std::string_view> keys) const;
  void allow_keys(std::string_view what, std::initializer_list<std::string_view> keys) const {
    allow_keys(what, std::span(keys.begin(), keys.size()));
  }

  /// A map's value for this key, or null.
  const Node* find(std::string_view key) const;
  /// `example` shows how to write the key if it is missing.
  const Node& require(std::string_view key, std::string_view example) const;
};

/// Owns a tree, and builds it from a parser's events. It applies merge keys, and refuses repeated
/// keys and whatever is past a limit.
class Document {
 public:
  explicit Document(const std::string& file) : file_(std::make_unique<std::string>(file)) {}

  /// Null until a whole node has been added.
  const Node* root() const { return root_; }
  Place place(int line, int column) const { return {file_.get(), line, column, source_.get()}; }
  /// Lets the nodes added from now on find places within their text.
  void keep_source(const std::string& text) { source_ = std::make_unique<std::string>(text); }

  const Node& add_null(const Place& place);
  const Node& add_scalar(const Place& place, const std::string& text, bool quoted);
  void add_alias(const Place& place, const Node& target);
  void open(const Place& place, Node::Type type);
  const Node& close();

 private:
  const Node& attach(const Node* node);

  std::unique_ptr<std::string> file_;
  std::unique_ptr<std::string> source_;
  std::unique_ptr<std::deque<Node>> nodes_ = std::make_unique<std::deque<Node>>();
  std::vector<Node*> open_;
  const Node* root_ = nullptr;
  std::size_t aliased_ = 0;
};

/// One YAML document. Without `numbered`, messages name `file` alone.
Document parse_yaml(std::string text, const std::string& file, bool numbered = true);

}  // namespace opbench::engine::spec
