// Tries a kernel that a test writes, to see whether the checker catches its fault.
#pragma once

#include <functional>
#include <opbench/kernel.hpp>

#include "tests/kernels/catalogue.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/in_process.hpp"

namespace opbench::test {

/// `kernel` has either form that `Backend::add` takes. The next assertion shows the reason.
template <class Kernel>
engine::Status verdict_on(const engine::Case& c, const Kernel& kernel, bool hard_values = true) {
  static std::function<void(Backend&)> describe;  // A back end takes only a plain function.
  describe = [&](Backend& made) { made.add(c.op->name, cpu, c.dtype, kernel, c.pass); };
  const Backend backend("tried", [](Backend& made) { std::exchange(describe, {})(made); });
  const Outcome outcome = check_in_process(c, *backend.module(), 1, false, {}, hard_values);
  UNSCOPED_INFO(c.id << ": " << outcome.reason);
  return outcome.status;
}

template <class Kernel>
engine::Status verdict_on(const std::string& entry, const Kernel& kernel, bool hard_values = true) {
  return verdict_on(cases_of(entry).at(0), kernel, hard_values);
}

}  // namespace opbench::test
