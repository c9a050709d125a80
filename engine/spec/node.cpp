#include "engine/spec/node.hpp"

#include <algorithm>
#include <boost/locale/utf.hpp>
#include <optional>
#include <unordered_map>

#include "engine/core/error.hpp"
#include "engine/core/names.hpp"
#include "engine/core/text.hpp"
#include "engine/spec/limits.hpp"
#include "engine/spec/lookalikes.hpp"

namespace opbench::engine::spec {
namespace {

bool is_utf8(std::string_view text) {
  namespace utf = boost::locale::utf;
  for (auto at = text.begin(); at != text.end();) {
    if (!utf::is_valid_codepoint(utf::utf_traits<char>::decode(at, text.end()))) return false;
  }
  return true;
}

bool is_merge_key(const Node& key) { return key.text == "<<" && !key.quoted; }

/// A map's own keys beat merged ones, and an earlier merged map beats a later one.
void resolve_keys(Node& map) {
  std::unordered_map<std::string_view, const Node*> seen;
  for (const auto& [key, value] : map.fields("a map")) {
    if (!key.is_scalar()) key.expected("a word as a key");
    if (value.is_null() && key.text.find_first_of(":=") != std::string::npos) {
      key.refuse("{} has no value; write `key: value`, with a space after the colon", key.shown());
    }
    const auto [first, added] = seen.emplace(key.text, &key);
    if (!added) {
      key.refuse("the key {} is repeated (first on line {}); keep one{}", key.shown(),
                 first->second->place.line,
                 is_merge_key(key) ? ", and merge several maps with `<<: [*a, *b]`" : "");
    }
  }
  if (!seen.contains("<<")) return;
  std::vector<const Node*> merged;
  for (const auto& [key, value] : map.fields("a map")) {
    if (!is_merge_key(key)) {
      merged.insert(merged.end(), {&key, &value});
      continue;
    }
    for (const Node* source : value.items("a map to merge, as in `<<: *base`")) {
      for (const Field& field : source->fields("a map to merge, as in `<<: *base`")) {
        if (seen.emplace(field.key.text, &field.key).second) {
          merged.insert(merged.end(), {&field.key, &field.value});
        }
      }
    }
  }
  map.children = std::move(merged);
}

/// YAML reads `[10,000]` as 10 and 0, and both are valid sizes.
void refuse_thousands(const Node& list) {
  const auto digits = [](const Node& node) {
    return node.is_scalar() && !node.quoted && node.text.size() <= 3 &&
           node.text.find_first_not_of("0123456789") == std::string::npos;
  };
  for (std::size_t i = 1; i < list.children.size(); ++i) {
    const Node& left = *list.children[i - 1];
    const Node& right = *list.children[i];
    if (digits(left) && digits(right) && right.text.size() == 3 && right.text[0] == '0' &&
        left.place.line == right.place.line &&
        right.place.column == left.place.column + std::ssize(left.text) + 1) {
      left.refuse("'{0},{1}' could be one number or two; write {0}_{1}, or `{0}, {1}`", left.text,
                  right.text);
    }
  }
}

[[noreturn]] void refuse_nesting(const Place& place) {
  throw_at(place, fmt::format("lists and maps nest deeper than the limit of {}", limit::nesting));
}

constexpr std::string_view blanks = " \t\r\n";

/// Where a scalar's own text starts: past any anchor, tag, quote or block header.
std::size_t start_of(const Node& scalar) {
  const std::string_view source = *scalar.place.source;
  std::size_t at = source.starts_with("\xef\xbb\xbf") ? 3 : 0;
  for (int line = 1; line < scalar.place.line; ++line) at = source.find('\n', at) + 1;
  at += scalar.place.column - 1;
  while (at < source.size() && (source[at] == '&' || source[at] == '!')) {
    at = source.find_first_not_of(blanks, source.find_first_of(blanks, at));
  }
  if (at >= source.size()) return at;
  if (source[at] == '|' || source[at] == '>') return source.find('\n', at);
  return source[at] == '"' || source[at] == '\'' ? at + 1 : at;
}

/// YAML changes only a scalar's blanks and escapes, so its other characters can be followed
/// through the source. Nothing if they cannot.
std::optional<Place> place_within(const Node& scalar, std::size_t offset) {
  if (scalar.place.source == nullptr || scalar.place.line == 0) return std::nullopt;
  const std::string_view source = *scalar.place.source;
  std::size_t end = start_of(scalar);  // Of the last character matched.
  for (const char c : std::string_view(scalar.text).substr(0, offset + 1)) {
    if (blanks.find(c) != blanks.npos) continue;
    while (end < source.size() && source[end] != c) {
      const std::string_view rest = source.substr(end);
      if (rest.starts_with("\\n") || rest.starts_with("\\t")) {
        ++end;
      } else if (blanks.find(rest[0]) == blanks.npos && rest[0] != '\\' && rest[0] != '\'') {
        return std::nullopt;
      }
      ++end;
    }
    if (end++ >= source.size()) return std::nullopt;
  }
  if (end > source.size()) return std::nullopt;
  const std::string_view before = source.substr(0, offset < scalar.text.size() ? end - 1 : end);
  return Place{scalar.place.file, static_cast<int>(std::ranges::count(before, '\n')) + 1,
               static_cast<int>(before.size() - before.rfind('\n'))};
}

}  // namespace

void throw_at(const Place& place, std::string_view cause) {
  const std::string numbers = place.line > 0 ? fmt::format(":{}:{}", place.line, place.column) : "";
  // A cause quotes what it refuses, then gives a remedy that knows nothing of lookalikes.
  const std::string_view fault = cause.substr(0, cause.find("; "));
  const std::optional<Lookalike> stray = find_lookalike(fault);
  const std::string text = stray ? fmt::format("{}: {}", fault, stray->advice) : std::string(cause);
  throw InputError(printable(fmt::format("{}{}: {}", *place.file, numbers, text)));
}

void Node::expected(std::string_view what) const {
  refuse("expected {}, but found {}", what, shown());
}

void Node::refuse_within(std::size_t offset, std::string_view cause) const {
  if (const auto exact = place_within(*this, offset)) throw_at(*exact, cause);
  refuse("at character {} of {}: {}", offset + 1, shown(), cause);
}

std::string Node::shown() const {
  constexpr std::size_t longest = 60;
  switch (type) {
    case Type::null: return "nothing";
    case Type::list: return children.empty() ? "an empty list" : "a list";
    case Type::map: return children.empty() ? "an empty map" : "a map";
    case Type::scalar: break;
  }
  return fmt::format("'{}{}'", text.substr(0, longest), text.size() > longest ? "..." : "");
}

const std::string& Node::word(std::string_view what) const {
  if (!is_scalar()) expected(what);
  return text;
}

std::vector<Field> Node::fields(std::string_view what) const {
  if (!is_map()) expected(what);
  std::vector<Field> all;
  all.reserve(children.size() / 2);
  for (std::size_t i = 0; i + 1 < children.size(); i += 2) {
    all.push_back({*children[i], *children[i + 1]});
  }
  return all;
}

std::vector<const Node*> Node::items(std::string_view what) const {
  if (is_null() || (is_list() && children.empty())) expected(what);
  return is_list() ? children : std::vector{this};
}

void Node::allow_keys(std::string_view what, std::span<const std::string_view> keys) const {
  for (const Field& field : fields(what)) {
    if (std::ranges::find(keys, field.key.text) == keys.end()) {
      const std::vector<std::string> valid(keys.begin(), keys.end());
      field.key.refuse("{}", unknown("key", field.key.text, valid));
    }
  }
}

const Node* Node::find(std::string_view key) const {
  for (std::size_t i = 0; is_map() && i + 1 < children.size(); i += 2) {
    if (children[i]->text == key) return children[i + 1];
  }
  return nullptr;
}

const Node& Node::require(std::string_view key, std::string_view example) const {
  const Node* value = find(key);
  if (value == nullptr) refuse("'{0}' is missing; add it, as in `{0}: {1}`", key, example);
  return *value;
}

const Node& Document::attach(const Node* node) {
  if (open_.empty()) {
    root_ = node;
  } else {
    Node& parent = *open_.back();
    parent.children.push_back(node);
    parent.weight += node->weight;
    parent.depth = std::max(parent.depth, static_cast<std::uint8_t>(node->depth + 1));
  }
  return *node;
}

const Node& Document::add_null(const Place& place) {
  // The parser places a missing value at whatever follows it, so blame its key.
  const Node* parent = open_.empty() ? nullptr : open_.back();
  const bool has_key = parent != nullptr && parent->is_map() && parent->children.size() % 2 == 1;
  return attach(
      &nodes_->emplace_back(Node{.place = has_key ? parent->children.back()->place : place}));
}

const Node& Document::add_scalar(const Place& place, const std::string& text, bool quoted) {
  if (text.size() > limit::text_bytes) {
    throw_at(place, fmt::format("this value is longer than the limit of {} bytes; is a quote or a "
                                "comma missing?",
                                limit::text_bytes));
  }
  if (!is_utf8(text)) throw_at(place, "this text is not UTF-8; save the file as UTF-8");
  return attach(&nodes_->emplace_back(
      Node{.type = Node::Type::scalar, .quoted = quoted, .place = place, .text = text}));
}

void Document::add_alias(const Place& place, const Node& target) {
  aliased_ += target.weight;
  if (aliased_ > limit::aliased_nodes) {
    throw_at(place, fmt::format("aliases add more than the limit of {} nodes; use fewer, or "
                                "split the spec",
                                limit::aliased_nodes));
  }
  if (open_.size() + target.depth > limit::nesting) refuse_nesting(place);
  attach(&target);
}

void Document::open(const Place& place, Node::Type type) {
  if (open_.size() == limit::nesting) refuse_nesting(place);
  open_.push_back(&nodes_->emplace_back(Node{.type = type, .depth = 1, .place = place}));
}

const Node& Document::close() {
  Node& node = *open_.back();
  open_.pop_back();
  if (node.is_map()) {
    resolve_keys(node);
  } else {
    refuse_thousands(node);
  }
  return attach(&node);
}

}  // namespace opbench::engine::spec
