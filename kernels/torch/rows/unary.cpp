#include <set>

#include "kernels/common/elementwise_rows.hpp"
#include "kernels/torch/table.hpp"

namespace opbench::torch {
namespace {

/// An op that ATen has under the same name.
struct Namesake {
  const char* op;
  Forms forms;
  DTypes dtypes = floats;
};

using enum Forms;

// clang-format off
constexpr Namesake namesakes[] = {
    {"abs", both, numeric}, {"acos", both}, {"asin", both}, {"atan", both}, {"ceil", both},
    {"clamp", plain, floats | i8 | i32 | i64}, {"clamp_max", plain, numeric},
    {"clamp_min", plain, numeric}, {"clone", plain, every_dtype}, {"cos", both}, {"cosh", plain},
    {"digamma", both}, {"erf", both}, {"erfc", both}, {"erfinv", plain}, {"exp", both},
    {"expm1", both}, {"floor", both}, {"frac", both}, {"gelu", plain}, {"hardshrink", plain},
    {"lgamma", plain}, {"log", both}, {"log10", both}, {"log1p", both}, {"log2", both},
    {"logit", both}, {"mvlgamma", plain}, {"neg", both, numeric}, {"reciprocal", both},
    {"relu", both, numeric}, {"round", both}, {"rsqrt", both}, {"sgn", plain, numeric},
    {"sigmoid", both}, {"sign", both, numeric}, {"sin", both}, {"sinh", plain}, {"sqrt", both},
    {"square", both, numeric}, {"tan", both}, {"tanh", both}, {"trunc", both},
    {"zero_", plain, every_dtype},
};
// clang-format on

}  // namespace

Rows unary_rows() {
  static std::set<std::string> in_place_names;  // The rows point into it.
  Rows rows{
      {"half", "_to_copy"},  // `to` would return an f16 input as it is.
      {.op = "long", .overload = "_to_copy", .backward = false},
  };
  for (const auto& [op, forms, dtypes] : namesakes) {
    rows.push_back({.op = op, .dtypes = dtypes});
    if (forms == plain) continue;
    const std::string& in_place = *in_place_names.insert(op + std::string("_")).first;
    rows.push_back({.op = in_place.c_str(), .dtypes = dtypes});
  }
  return rows;
}

}  // namespace opbench::torch
