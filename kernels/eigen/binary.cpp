// Elementwise kernels of two tensors.
#include "kernels/eigen/families.hpp"
#include "kernels/eigen/map.hpp"

namespace opbench::eigen {

void add_binary(Backend& backend) {
  add_elementwise(backend, "add", [](const Problem& problem) {
    const auto formula = [](auto a, auto b, const auto& alpha) { return madd(alpha.a, b, a); };
    return map<2>(problem, Cost::low, formula, {{problem.attribute<double>("alpha")}});
  });
  add_elementwise(backend, "mul", [](const Problem& problem) {
    return map<2>(problem, Cost::low, [](auto a, auto b) { return a * b; });
  });
}

}  // namespace opbench::eigen
