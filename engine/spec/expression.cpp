#include "engine/spec/expression.hpp"

#include <algorithm>
#include <numeric>

#include "engine/spec/limits.hpp"

namespace opbench::engine::spec {
namespace {

/// Skips blanks, then takes the next character if it is one of these. Returns 0 otherwise.
char take(std::string_view& rest, std::string_view characters) {
  rest.remove_prefix(std::min(rest.find_first_not_of(" \t\n"), rest.size()));
  if (rest.empty() || characters.find(rest[0]) == std::string_view::npos) return 0;
  const char taken = rest[0];
  rest.remove_prefix(1);
  return taken;
}

}  // namespace

std::string Fraction::text() const {
  return fmt::format("{}{}{}", top < 0 ? "0" : "", top,
                     is_whole() ? "" : fmt::format("/{}", bottom));
}

std::string Fraction::fault() const {
  if (bottom == 0) return "an expression divides by zero";
  if (is_whole()) return fmt::format("a size or count comes to {}", top);
  return fmt::format("the division {}/{} is inexact", top, bottom);
}

Expression::Expression(const Node& node, std::string_view what, std::int64_t lowest, AxisUses& uses)
    : node_(&node), what_(what), lowest_(lowest) {
  std::string_view rest = node.word(what);
  if (!is_name(rest) && parse_real(rest)) {
    steps_.push_back({.number = read_whole(node, what, lowest)});
    return;
  }
  if (rest.size() > limit::expression_bytes) {
    node.refuse("this expression is longer than the limit of {} bytes", limit::expression_bytes);
  }
  parse_sum(rest);
  if (!rest.empty()) refuse_syntax(rest);
  for (const Step& step : steps_) {
    if (!step.axis.empty()) uses.emplace(step.axis, &node);
  }
}

// NOLINTBEGIN(misc-no-recursion): an expression's length is limited.
void Expression::parse_sum(std::string_view& rest) {
  parse_product(rest);
  while (const char operation = take(rest, "+-")) {
    parse_product(rest);
    steps_.push_back({operation});
  }
}

void Expression::parse_product(std::string_view& rest) {
  parse_factor(rest);
  while (const char operation = take(rest, "*/")) {
    parse_factor(rest);
    steps_.push_back({operation});
  }
}

void Expression::parse_factor(std::string_view& rest) {
  const char opening = take(rest, "(-");
  if (opening == '(') {
    parse_sum(rest);
    if (take(rest, ")") == 0) refuse_syntax(rest);
  } else if (opening == '-') {
    steps_.emplace_back();
    parse_factor(rest);
    steps_.push_back({'-'});
  } else {
    std::size_t length = rest.find_first_of(" \t\n+-*/()");
    if (length < rest.size() && rest[length] == '+' && parse_real(rest.substr(0, length + 2))) {
      length = rest.find_first_of(" \t\n+-*/()", length + 1);  // 1e+6
    }
    const std::string_view token = rest.substr(0, length);
    const auto number = parse_whole(token);
    if (!number && !is_name(token)) refuse_syntax(rest);
    steps_.push_back(number ? Step{.number = *number} : Step{.axis = std::string(token)});
    rest.remove_prefix(token.size());
  }
}
// NOLINTEND(misc-no-recursion)

void Expression::refuse_syntax(std::string_view rest) const {
  node_->refuse(
      "cannot read {} as {} (stopped at {}); write a whole number, an axis, or + - * / over them, "
      "as in 4*H",
      node_->shown(), what_, rest.empty() ? "its end" : fmt::format("'{}'", rest.substr(0, 20)));
}

std::int64_t Expression::operand(const Step& step, const Point& point) const {
  if (step.axis.empty()) return step.number;
  const Setting& setting = *find_axis(point, step.axis);
  const std::int64_t lowest = steps_.size() == 1 ? lowest_ : INT64_MIN;
  const auto* whole = std::get_if<std::int64_t>(&setting.value);
  if (whole != nullptr && *whole >= lowest) return *whole;
  const std::string role = fmt::format("{} (axis {})", what_, step.axis);
  if (setting.node->is_map()) setting.node->refuse("{} must be at least {}", role, lowest);
  return read_whole(*setting.node, role, lowest);
}

Fraction Expression::apply(char operation, Fraction a, Fraction b) const {
  if (a.bottom == 0 || b.bottom == 0 || (operation == '/' && b.top == 0)) return {1, 0};
  // INT64_MIN counts as an overflow, since it has no negative.
  const auto check = [&](bool overflow, const std::int64_t& result) {
    if (overflow || result == INT64_MIN) {
      node_->refuse("{} is too large for {}; the limit is {}", node_->shown(), what_, INT64_MAX);
    }
    return result;
  };
  const auto times = [&](std::int64_t x, std::int64_t y) {
    std::int64_t product = 0;
    return check(__builtin_mul_overflow(x, y, &product), product);
  };
  if (operation == '/') std::swap(b.top, b.bottom);
  Fraction result{0, times(a.bottom, b.bottom)};
  if (operation == '*' || operation == '/') {
    result.top = times(a.top, b.top);
  } else {
    const std::int64_t right = times(b.top, operation == '+' ? a.bottom : -a.bottom);
    check(__builtin_add_overflow(times(a.top, b.bottom), right, &result.top), result.top);
  }
  const std::int64_t divisor = std::gcd(result.top, result.bottom) * (result.bottom < 0 ? -1 : 1);
  return {result.top / divisor, result.bottom / divisor};
}

Fraction Expression::evaluate(const Point& point) const {
  if (steps_.size() == 1) return {operand(steps_[0], point)};
  std::vector<Fraction> stack;
  for (const Step& step : steps_) {
    if (step.operation == 0) {
      stack.push_back({operand(step, point)});
    } else {
      const Fraction right = stack.back();
      stack.pop_back();
      stack.back() = apply(step.operation, stack.back(), right);
    }
  }
  return stack.back();
}

std::int64_t Expression::as_int(const Point& point) const {
  const Fraction value = evaluate(point);
  if (!value.is_whole() || value.top < lowest_) {
    node_->refuse("{} comes to {}, which cannot be {}; exclude that point", node_->shown(),
                  value.as_double(), what_);
  }
  return value.top;
}

}  // namespace opbench::engine::spec
