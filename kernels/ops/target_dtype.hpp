// The `dtype` attribute of an op whose output has another dtype than its input.
#pragma once

#include <opbench/names.hpp>
#include <opbench/views.hpp>

namespace opbench::ops {

/// Each dtype has one spelling here, so that a case has one id.
inline DType target_dtype(const Problem& problem, DTypes choices) {
  const auto word = problem.attribute<std::string>("dtype");
  std::string names;
  for (std::uint32_t rest = choices.bits; rest != 0; rest &= rest - 1) {
    const auto dtype = static_cast<DType>(std::countr_zero(rest));
    if (name_of(dtype) == word) return dtype;
    names += (names.empty() ? "" : ", ") + name_of(dtype);
  }
  throw Unsupported(std::string(problem.op()) + " needs a `dtype` that is one of " + names +
                    ", not '" + word + "'");
}

}  // namespace opbench::ops
