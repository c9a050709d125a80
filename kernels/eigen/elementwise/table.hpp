// The cells of the elementwise tables: each turns a formula into a choice of body.
#pragma once

#include "kernels/common/elementwise_rows.hpp"
#include "kernels/eigen/elementwise/map.hpp"
#include "kernels/eigen/elementwise/scalar_map.hpp"

namespace opbench::eigen {

/// Chooses a body for a problem's dtype and attributes.
using ChooseBody = Body (*)(const Problem&);

/// Reads a row's attributes.
using Read = Settings (*)(const Problem&);

inline Settings nothing(const Problem& problem) {
  require_no_attributes(problem);
  return {};
}

/// For ops that memory limits: a body for each dtype, which broadcasts by itself.
template <std::size_t inputs, Cost cost, Read read = nothing, class F>
ChooseBody mapped(F /*stateless*/) {
  return [](const Problem& problem) { return map<inputs>(problem, cost, F{}, read(problem)); };
}

template <std::size_t inputs, Cost cost, Read read = nothing, class F>
ChooseBody widened(F /*stateless*/) {
  return
      [](const Problem& problem) { return map_widened<inputs>(problem, cost, F{}, read(problem)); };
}

/// For the integer dtypes and bool.
template <std::size_t inputs, Read read = nothing, class F>
ChooseBody whole(F /*stateless*/) {
  return [](const Problem& problem) { return on_integers<F, inputs>(problem, read(problem)); };
}

}  // namespace opbench::eigen
