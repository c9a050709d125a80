// Arithmetic over axes: `4*H`, `(N + 1) / 2`.
#pragma once

#include "engine/spec/values.hpp"

namespace opbench::engine::spec {

/// In lowest terms. A division by zero gives 1/0.
struct Fraction {
  std::int64_t top = 0;
  std::int64_t bottom = 1;

  bool is_whole() const { return bottom == 1; }
  double as_double() const { return static_cast<double>(top) / static_cast<double>(bottom); }
  /// As an expression that has this value: "8", "10/3", "0-4".
  std::string text() const;
  /// Why it cannot be a size, a count or a whole attribute.
  std::string fault() const;
};

/// The axes that some part of a spec names, each with a node that names it.
using AxisUses = std::map<std::string, const Node*>;

class Expression {
 public:
  /// `what` names the value in a refusal, and must outlive the expression. A lone number or axis
  /// must be at least `lowest`. The axes are added to `uses`.
  Expression(const Node& node, std::string_view what, std::int64_t lowest, AxisUses& uses);

  /// Exact, so `M / 2 * 2` is M. The point must bind every axis.
  Fraction evaluate(const Point& point) const;
  /// Refuses a fraction, and less than `lowest`.
  std::int64_t as_int(const Point& point) const;
  const Node& node() const { return *node_; }

 private:
  /// In postfix order. An operation of 0 pushes `axis`, or `number` if that is empty.
  struct Step {
    char operation = 0;
    std::int64_t number = 0;
    std::string axis{};
  };

  void parse_sum(std::string_view& rest);
  void parse_product(std::string_view& rest);
  void parse_factor(std::string_view& rest);
  [[noreturn]] void refuse_syntax(std::string_view rest) const;
  std::int64_t operand(const Step& step, const Point& point) const;
  Fraction apply(char operation, Fraction a, Fraction b) const;

  const Node* node_;
  std::string_view what_;
  std::int64_t lowest_;
  std::vector<Step> steps_;
};

}  // namespace opbench::engine::spec
