// Comparisons and logical ops, which give bool.

#include "kernels/eigen/elementwise/scalar_map.hpp"
#include "kernels/eigen/ops/families.hpp"

namespace opbench::eigen {
namespace {

template <class F>
void add_test(Backend& backend, const char* op, F /*stateless*/) {
  const auto choose = [](const Problem& problem) {
    const auto body = []<class T>(T) { return each_element<F, std::uint8_t, T, T>(); };
    if (!floats.contains(problem.dtype())) return with_integer(problem.dtype(), body);
    return problem.dtype() == f64 ? body(0.0) : body(0.0F);
  };
  add_elementwise(backend, op, choose, every_dtype);
}

}  // namespace

void add_comparisons(Backend& backend) {
  add_test(backend, "eq", std::equal_to());
  add_test(backend, "ne", std::not_equal_to());
  add_test(backend, "lt", std::less());
  add_test(backend, "le", std::less_equal());
  add_test(backend, "gt", std::greater());
  add_test(backend, "ge", std::greater_equal());
  add_test(backend, "logical_and", [](auto a, auto b) { return a != 0 && b != 0; });
  add_test(backend, "logical_or", [](auto a, auto b) { return a != 0 || b != 0; });
  add_test(backend, "logical_xor", [](auto a, auto b) { return (a != 0) != (b != 0); });
}

}  // namespace opbench::eigen
