// Adding a scaled product to a tensor.
#include "kernels/eigen/elementwise/map.hpp"
#include "kernels/eigen/elementwise/multi_loop.hpp"
#include "kernels/eigen/ops/families.hpp"

namespace opbench::eigen {
namespace {

Settings value_of(const Problem& problem) { return {{problem.attribute<double>("value")}}; }

Body addcmul(const Problem& problem) {
  return map<3>(
      problem, Cost::low,
      [](auto x, auto a, auto b, const auto& value) { return madd(value.a * a, b, x); },
      value_of(problem));
}

MultiLoop addcmul_gradients(const Problem& problem) {
  constexpr std::size_t upstream = 3;
  const Body scaled_product = map_widened<2>(
      problem, Cost::low,
      [](auto g, auto other, const auto& value) { return g * (value.a * other); },
      value_of(problem));
  MultiLoop loops(problem);
  loops.add_gradient(0, MultiLoop::passed_on, {upstream});
  loops.add_gradient(1, scaled_product, {upstream, 2});
  loops.add_gradient(2, scaled_product, {upstream, 1});
  return loops;
}

}  // namespace

void add_update(Backend& backend) {
  for (const char* op : {"addcmul", "addcmul_"}) {
    add_elementwise(backend, op, addcmul);
    backend.add(op, cpu, floats, &addcmul_gradients, Pass::backward);
  }
}

}  // namespace opbench::eigen
