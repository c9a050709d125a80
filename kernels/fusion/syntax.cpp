#include "kernels/fusion/syntax.hpp"

#include <charconv>
#include <opbench/bad_text.hpp>
#include <opbench/spelling.hpp>

namespace opbench::fusion {
namespace {

using enum Term::Type;

struct Operator {
  std::string_view sign;
  const char* op;
  int level;
  double (*fold)(double, double) = nullptr;
};

constexpr int levels = 3;
constexpr Operator operators[] = {
    {"<=", "le", 0},
    {">=", "ge", 0},
    {"==", "eq", 0},
    {"!=", "ne", 0},
    {"<", "lt", 0},
    {">", "gt", 0},
    {"+", "add", 1, [](double a, double b) { return a + b; }},
    {"-", "sub", 1, [](double a, double b) { return a - b; }},
    {"*", "mul", 2, [](double a, double b) { return a * b; }},
    {"/", "div", 2, [](double a, double b) { return a / b; }},
};

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
bool is_null(std::string_view word) { return word == "null" || word == "None"; }

std::string quoted(std::string_view text) { return "'" + std::string(text.substr(0, 40)) + "'"; }

template <class Number>
std::optional<Number> number_in(std::string_view text) {
  Number value{};
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || stop != text.data() + text.size()) return std::nullopt;
  return value;
}

std::optional<std::size_t> input_named(std::string_view word) {
  if (word == "x" || word == "y" || word == "z") return word[0] - 'x';
  return word.starts_with('x') ? number_in<std::size_t>(word.substr(1)) : std::nullopt;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) { skip(0); }

  Syntax read() && {
    while (at_assignment()) read_assignment();
    do {
      syntax_.results.push_back(read_value());
    } while (take(","));
    if (rest().starts_with(';')) refuse(at_, "the results come last, with no ';' after them");
    if (!rest().empty()) expected("an operator, ',' or the end");
    for (const Name& name : names_) {
      if (!name.used) refuse(name.offset, "nothing uses " + quoted(name.word) + "; remove it");
    }
    return std::move(syntax_);
  }

 private:
  struct Name {
    std::string_view word;
    std::size_t offset;
    std::size_t term;
    bool used = false;
  };

  // ---- Words and signs ----

  std::string_view rest() const { return text_.substr(at_); }

  void skip(std::size_t bytes) {
    at_ = std::min(text_.find_first_not_of(" \t\r\n", at_ + bytes), text_.size());
  }

  bool take(std::string_view sign) {
    if (!rest().starts_with(sign)) return false;
    skip(sign.size());
    return true;
  }

  /// A name, or whatever starts as a number does; else nothing.
  std::string_view word() const {
    const std::string_view text = rest();
    const bool numeric = !text.empty() && (is_digit(text[0]) || text[0] == '.');
    std::size_t end = 0;
    for (; end < text.size(); ++end) {
      const char c = text[end];
      const bool exponent = numeric && (c == '+' || c == '-') && (text[end - 1] | ' ') == 'e';
      if (!is_letter(c) && !is_digit(c) && !exponent && !(numeric && c == '.')) break;
    }
    return text.substr(0, end);
  }

  bool at_name() const { return !rest().empty() && is_letter(rest()[0]); }

  bool at_assignment() const {
    const std::size_t next = text_.find_first_not_of(" \t\r\n", at_ + word().size());
    return at_name() && next != text_.npos && text_[next] == '=' &&
           !text_.substr(next).starts_with("==");
  }

  [[noreturn]] void expected(const std::string& what) const {
    const std::string_view found = word().empty() ? rest().substr(0, 1) : word();
    const bool power = found == "^" || (found == "*" && at_ > 0 && text_[at_ - 1] == '*');
    refuse(at_, "expected " + what + ", but found " + (found.empty() ? "the end" : quoted(found)) +
                    (power ? "; write a power as pow(x, y)" : ""));
  }

  void require(std::string_view sign, const std::string& what) {
    if (!take(sign)) expected(what);
  }

  double read_number() {
    const std::string_view typed = word();
    if (typed.empty() || (at_name() && typed != "inf")) expected("a number");
    const auto value = number_in<double>(typed);
    if (!value) refuse(at_, quoted(typed) + " is not a number that f64 can hold");
    skip(typed.size());
    return *value;
  }

  // ---- Terms ----

  std::size_t add(Term term) {
    if (term.type == call && ++calls_ > limit::calls) {
      refuse(term.offset, "there are more ops than the limit of " + std::to_string(limit::calls));
    }
    syntax_.terms.push_back(std::move(term));
    return syntax_.terms.size() - 1;
  }

  void read_assignment() {
    const std::size_t offset = at_;
    const std::string_view name = word();
    if (input_named(name) || is_null(name) || name == "inf" ||
        std::ranges::count(names_, name, &Name::word) > 0) {
      refuse(offset, quoted(name) + " has a meaning already; choose another name");
    }
    skip(name.size());
    take("=");
    const std::size_t term = read_value();
    require(";", "an operator, or ';' and then the results");
    names_.push_back({name, offset, term});
  }

  std::size_t read_value(int level = 0) {
    if (level == levels) return read_factor();
    std::size_t left = read_value(level + 1);
    for (int count = 0;; ++count) {
      const std::size_t offset = at_;
      const Operator* found = std::ranges::find_if(
          operators, [&](const Operator& o) { return o.level == level && take(o.sign); });
      if (found == std::end(operators)) return left;
      if (level == 0 && count > 0) {
        refuse(offset, "comparisons don't chain; join two with logical_and");
      }
      const std::size_t right = read_value(level + 1);
      const Term& a = syntax_.terms[left];
      const Term& b = syntax_.terms[right];
      if (found->fold != nullptr && a.type == number && b.type == number) {
        left = add({.type = number, .offset = offset, .number = found->fold(a.number, b.number)});
      } else {
        left = add({call, offset, found->op, 0, 0, {{left, 0}, {right, 1}}});
      }
    }
  }

  std::size_t read_factor() {
    if (++depth_ > limit::depth) {
      refuse(at_, "this nests deeper than the limit of " + std::to_string(limit::depth) +
                      "; name a part, as in `s = x + y; ...`");
    }
    const std::size_t offset = at_;
    std::size_t term = 0;
    if (take("-")) {
      term = read_factor();
      const Term& operand = syntax_.terms[term];
      term = operand.type == number
                 ? add({.type = number, .offset = offset, .number = -operand.number})
                 : add({call, offset, "neg", 0, 0, {{term, 0}}});
    } else if (take("+")) {
      term = read_factor();
    } else if (take("(")) {
      term = read_value();
      require(")", "an operator or ')'");
    } else if (word().empty()) {
      expected("a name, a number or '('");
    } else if (!at_name() || word() == "inf") {
      term = add({.type = number, .offset = offset, .number = read_number()});
    } else {
      const std::string_view name = word();
      skip(name.size());
      term = take("(") ? read_call(name, offset) : look_up(name, offset);
    }
    --depth_;
    return term;
  }

  std::size_t look_up(std::string_view name, std::size_t offset) {
    if (const auto index = input_named(name))
      return add({input, offset, std::string(name), *index});
    std::vector<std::string> known{"x", "y", "z"};
    for (Name& defined : names_) {
      known.emplace_back(defined.word);
      if (defined.word != name) continue;
      defined.used = true;
      return defined.term;
    }
    refuse(offset, unknown("name", name, known));
  }

  std::size_t read_call(std::string_view name, std::size_t offset) {
    Term term{call, offset, opbench::lower(name)};
    if (term.name == "min" || term.name == "max") term.name += "imum";
    std::size_t argument = 0;
    do {
      if (at_assignment()) {
        read_keyword(term);
      } else if (!term.keywords.empty()) {
        expected("an attribute, as in dim=0, since tensors come first");
      } else {
        read_argument(term, argument++);
      }
    } while (take(","));
    require(")", "an operator, ',' or ')'");
    if (argument == 0) refuse(offset, quoted(name) + " needs a tensor");
    return add(std::move(term));
  }

  void read_argument(Term& term, std::size_t argument) {
    if (is_null(word())) {
      term.operands.push_back({add({absent, at_}), argument});
      skip(word().size());
    } else if (take("[")) {
      do {
        term.operands.push_back({read_value(), argument, true});
      } while (take(","));
      require("]", "an operator, ',' or ']'");
    } else {
      term.operands.push_back({read_value(), argument});
    }
  }

  // ---- Attributes ----

  void read_keyword(Term& term) {
    const std::size_t offset = at_;
    const std::string name(word());
    if (std::ranges::count(term.keywords, name, &Term::Keyword::name) > 0) {
      refuse(offset, quoted(name) + " is given twice; keep one");
    }
    skip(name.size());
    take("=");
    term.keywords.push_back({name, read_attribute(), offset});
  }

  Value read_attribute() {
    if (take("[")) {
      std::vector<std::int64_t> list;
      do {
        const std::size_t offset = at_;
        const Value item = read_signed();
        if (kind_of(item) != Kind::integer) refuse(offset, "a list takes whole numbers");
        list.push_back(std::get<std::int64_t>(item));
      } while (take(","));
      require("]", "',' or ']'");
      return list;
    }
    const std::string quote = take("'") ? "'" : take("\"") ? "\"" : "";
    std::string typed(word());
    if (quote.empty() && (!at_name() || typed == "inf")) return read_signed();
    skip(typed.size());
    if (!quote.empty()) {
      require(quote, "one word and its closing quote");
      return typed;
    }
    if (is_null(typed)) return {};
    const std::string lowered = opbench::lower(typed);
    if (lowered == "true" || lowered == "false") return lowered == "true";
    return typed;
  }

  Value read_signed() {
    const int sign = take("-") ? -1 : 1;
    if (const auto whole = number_in<std::int64_t>(word())) {
      skip(word().size());
      return sign * *whole;
    }
    return sign * read_number();
  }

  std::string_view text_;
  std::size_t at_ = 0;
  std::size_t depth_ = 0;
  std::size_t calls_ = 0;
  std::vector<Name> names_;
  Syntax syntax_;
};

}  // namespace

void refuse(std::size_t offset, const std::string& cause) { throw BadText("expr", offset, cause); }

Syntax parse(std::string_view text) {
  if (text.size() > limit::bytes) {
    refuse(0, "this is longer than the limit of " + std::to_string(limit::bytes) + " bytes");
  }
  return Parser(text).read();
}

}  // namespace opbench::fusion
