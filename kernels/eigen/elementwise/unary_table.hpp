// An elementwise kernel of one tensor as a row of a table, from which all of its forms follow.
#pragma once

#include "kernels/eigen/elementwise/table.hpp"
#include "kernels/eigen/simd/libmvec.hpp"

namespace opbench::eigen {

/// Its body takes the upstream gradient and then x, or as few of those as it needs.
struct Derivative {
  ChooseBody choose = nullptr;
  bool by_result = false;  ///< It takes y in place of x, where that is what autograd saves.
};

struct UnaryRow {
  const char* op;
  Forms forms;
  ChooseBody forward;
  Derivative derivative;
  DTypes dtypes = floats;
  ChooseBody whole = nullptr;  ///< For integers, unless `forward` takes them.

  Body forward_body(const Problem& problem) const {
    return (whole == nullptr || floats.contains(problem.dtype()) ? forward : whole)(problem);
  }
};

// The unary family, in two files so that each compiles quickly.
std::vector<UnaryRow> elementary_rows();
std::vector<UnaryRow> special_rows();

/// Registers each row's passes, and those of its in-place form.
void add_rows(Backend& backend, const std::vector<UnaryRow>& rows);

/// Shorthands for the tables.
namespace unary {

using enum Cost;
using enum Forms;

/// `F` takes the upstream gradient and x.
template <Cost cost, Read read = nothing, class F>
Derivative by_x(F f) {
  return {widened<2, cost, read>(f)};
}

/// `F` takes the upstream gradient and y.
template <class F>
Derivative by_y(F f) {
  return {widened<2, low>(f), true};
}

}  // namespace unary
}  // namespace opbench::eigen
