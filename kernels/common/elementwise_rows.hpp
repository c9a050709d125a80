// What the tables of elementwise ops share: their rows' forms, and the reading of attributes.
#pragma once

#include <algorithm>
#include <limits>

#include "kernels/common/dtypes.hpp"

namespace opbench {

enum class Forms : std::uint8_t { plain, both };  ///< `both`: in place too.

/// The row whose member `name` is `op`.
template <class Row>
Row row_for(std::string_view op, const std::vector<Row>& rows, const char* Row::* name) {
  const auto found = std::ranges::find(rows, op, name);
  if (found == rows.end()) throw std::logic_error("no row is named " + std::string(op));
  return *found;
}

/// For a row that reads none, which would otherwise compute as if they were all 0.
inline void require_no_attributes(const Problem& problem) {
  for (const opbench_value& attribute :
       std::span(problem.raw().attributes, problem.raw().attribute_count)) {
    if (attribute.name == std::string_view("batched")) continue;  // Of a list, not of the row.
    throw std::logic_error("the row of " + std::string(problem.op()) + " does not read `" +
                           attribute.name + "`");
  }
}

inline constexpr double no_limit = std::numeric_limits<double>::infinity();

/// An attribute that elements are compared with. PyTorch rounds it to their dtype first.
inline double threshold(const Problem& problem, const char* name) {
  const auto value = problem.attribute<double>(name);
  return floats.contains(problem.dtype()) ? rounded_to(problem.dtype(), value) : value;
}

inline double threshold_or(const Problem& problem, const char* name, double if_null) {
  return problem.optional_attribute<double>(name) ? threshold(problem, name) : if_null;
}

/// What `logit` first limits x to.
inline std::pair<double, double> logit_limits(const Problem& problem) {
  if (problem.optional_attribute<double>("eps").value_or(-1) < 0) return {-no_limit, no_limit};
  const double low = threshold(problem, "eps");
  return {low, rounded_to(problem.dtype(), 1 - low)};
}

}  // namespace opbench
