#include "kernels/cuda/elementwise/unary_settings.hpp"

#include <cmath>

#include "kernels/common/dtypes.hpp"

namespace opbench::gpu {

std::array<double, 3> unary_settings(std::string_view op, const Problem& problem) {
  constexpr double infinity = INFINITY;
  const auto number = [&](const char* name) { return problem.attribute<double>(name); };
  const auto rounded = [&](double value) {
    return floats.contains(problem.dtype()) ? rounded_to(problem.dtype(), value) : value;
  };
  const auto end = [&](const char* name, double none) {
    return rounded(problem.optional_attribute<double>(name).value_or(none));
  };
  if (op == "clamp") return {end("min", -infinity), end("max", infinity)};
  if (op == "clamp_min") return {end("min", -infinity), infinity};
  if (op == "clamp_max") return {-infinity, end("max", infinity)};
  if (op == "elu") return {number("alpha"), number("scale"), number("input_scale")};
  if (op == "selu") return {1.6732632423543772, 1.0507009873554805, 1};
  if (op == "gelu") return {problem.attribute<std::string>("approximate") == "tanh" ? 1.0 : 0.0};
  if (op == "hardshrink") return {rounded(number("lambd"))};
  if (op == "leaky_relu") return {number("negative_slope")};
  if (op == "mvlgamma") return {number("p")};
  if (op == "softplus") return {number("beta"), number("threshold")};
  if (op == "logit") {
    if (problem.optional_attribute<double>("eps").value_or(-1) < 0) return {-infinity, infinity};
    const double low = rounded(number("eps"));
    return {low, rounded(1 - low)};
  }
  return {};
}

}  // namespace opbench::gpu
