// Tries a kernel that a test writes, to see whether the checker catches its fault.
#pragma once

#include <functional>
#include <opbench/kernel.hpp>

#include "tests/kernels/catalogue.hpp"
#include "tests/support/in_process.hpp"

namespace opbench::test {

using PlainKernel = std::function<void(const Call&)>;

/// On one f32 case with contiguous tensors.
inline engine::Status verdict_on(const std::string& entry, const PlainKernel& kernel,
                                 bool hard_values = true) {
  const engine::Case c = cases_of(entry).at(0);
  static const engine::Case* current = nullptr;  // A back end is described by a plain function.
  static const PlainKernel* body = nullptr;
  current = &c;
  body = &kernel;
  const Backend backend(
      "tried", [](Backend& made) { made.add(current->op->name, cpu, f32, *body, current->pass); });
  current = nullptr;
  body = nullptr;
  return check_in_process(c, *backend.module(), 1, false, {}, hard_values).status;
}

}  // namespace opbench::test
