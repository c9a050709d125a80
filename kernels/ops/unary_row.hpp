// An elementwise op of one tensor as a row of a table, from which all of its forms follow.
#pragma once

#include <opbench/kernel.hpp>

#include "kernels/common/elementwise_rows.hpp"
#include "kernels/ops/elementwise.hpp"

namespace opbench::ops::elementwise {

/// A case's attributes, checked and read once.
using Settings = std::array<double, 3>;
using Function = Formula<Settings, 1>;

struct Derivative {
  Bound bound;
  Function slope;
  /// In place of the op's, where autograd's steps would overflow f16.
  std::optional<Range> range{};
  int reads = 2;  ///< The tensors needed: the upstream gradient, then x or y.
};

using enum Forms;

struct UnaryRow {
  const char* name;
  Forms forms;
  const char* summary;
  Range range;  ///< With `spread`, in units of the interval that it returns.
  Bound bound;
  Function formula;
  std::optional<Derivative> derivative;
  DTypes dtypes = floats;
  std::vector<Parameter> attributes{};
  Settings (*read)(const Problem&) = nullptr;
  Range (*spread)(const Settings&) = nullptr;
  double (*domain_start)(const Settings&) = nullptr;  ///< Where below it NaN is not the answer.
  std::optional<DType> output{};
  double flops = 1;
  Whole (*whole)(Whole) = nullptr;  ///< For integers, where `formula` would round.
  const char* drawn_args = "";
  Extremes extremes{};  ///< Unless it is monotonic on each side of 0.
};

inline fusion::CriticalPoint turning_point(double x, double y, double period = 0) {
  return {x, {y, y}, period};
}

std::vector<UnaryRow> unary_rows();
std::vector<UnaryRow> activation_rows();

/// The op on each of its input tensors. `check` refuses inputs that this form does not take.
OpDefinition definition_of(const UnaryRow& row, void (*check)(const Problem&),
                           std::uint32_t flags = 0);

/// Defines each row's op, and its in-place form if it has one.
void define_rows(Backend& backend, const char* family, const std::vector<UnaryRow>& rows);

/// e^-x overflows before the result underflows. The scale makes 1 ulp the least normal number.
inline constexpr auto sigmoid = []<class T>(T x) {
  using Limits = std::numeric_limits<Working<T>>;
  const T y = 1 / (1 + std::exp(-x));
  return scaled(y, y < Limits::min() ? Limits::min() / Limits::epsilon() : 0);
};

}  // namespace opbench::ops::elementwise
