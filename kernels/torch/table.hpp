// Which ATen operator does the work of each op.
#pragma once

#include <opbench/dtype.hpp>
#include <span>

namespace opbench::torch {

struct Counterpart {
  const char* op;
  /// ATen's `name` or `name.overload` for the ordinary call, never an `out=` form.
  const char* overload = op;
  DTypes dtypes = floats;
  /// The first result's length depends on the data, and the op's second output holds it.
  bool counted = false;
};

std::span<const Counterpart> counterparts();

}  // namespace opbench::torch
