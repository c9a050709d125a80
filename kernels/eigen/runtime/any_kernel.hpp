// What `prepare` returns, when its type would otherwise depend on the dtype.
#pragma once

#include <functional>
#include <memory>
#include <opbench/views.hpp>

namespace opbench::eigen {

using AnyKernel = std::function<void(const Call&)>;

/// Hides a kernel's type, or does nothing if there is nothing to write. std::function needs
/// something that it can copy.
template <class Kernel>
AnyKernel any_kernel(const Problem& problem) {
  if (problem.output_count() == 1 && problem.output(0).elements() == 0) return [](const Call&) {};
  return [kernel = std::make_shared<Kernel>(problem)](const Call& call) { (*kernel)(call); };
}

}  // namespace opbench::eigen
