// Activation functions, with those of the unary family.
#include "kernels/cuda/elementwise/unary_table.hpp"
#include "kernels/cuda/ops/families.hpp"

namespace opbench::gpu {
namespace {

template <class W>
__host__ __device__ W sigmoid(W x) {
  return 1 / (1 + std::exp(-x));
}

/// y (1 - y), in a form that does not cancel.
template <class W>
__host__ __device__ W sigmoid_slope(W x) {
  const W small = std::exp(-std::abs(x));
  return small / ((1 + small) * (1 + small));
}

template <class W>
struct Gelu {
  static constexpr W root_half = std::numbers::sqrt2_v<W> / 2;
  static constexpr W root = static_cast<W>(std::numbers::sqrt2 * std::numbers::inv_sqrtpi);
  static constexpr W cubic = static_cast<W>(0.044715);

  /// The normal distribution function, or its approximation (1 + tanh(t)) / 2 = sigmoid(2 t).
  __host__ __device__ static W share(W x, bool by_tanh) {
    return by_tanh ? sigmoid(twice_inner(x)) : (1 + std::erf(x * root_half)) / 2;
  }
  __host__ __device__ static W density(W x, bool by_tanh) {
    return by_tanh ? sigmoid_slope(twice_inner(x)) * (2 * root) * (1 + 3 * cubic * x * x)
                   : std::exp(-x * x / 2) * (root / 2);
  }
  __host__ __device__ static W twice_inner(W x) { return 2 * root * (x + cubic * x * x * x); }
};

Settings<double> elu_factors(const Problem& problem) {
  return {problem.attribute<double>("alpha"), problem.attribute<double>("scale"),
          problem.attribute<double>("input_scale")};
}
Settings<double> selu_factors(const Problem& /*unused*/) {
  return {1.6732632423543772, 1.0507009873554805, 1};
}
Settings<double> gelu_form(const Problem& problem) {
  return {problem.attribute<std::string>("approximate") == "tanh" ? 1.0 : 0.0};
}
Settings<double> lambd(const Problem& problem) { return {threshold(problem, "lambd")}; }
Settings<double> negative_slope(const Problem& problem) {
  return {problem.attribute<double>("negative_slope")};
}
Settings<double> logit_ends(const Problem& problem) {
  const auto [low, high] = logit_limits(problem);
  return {low, high};
}
Settings<double> beta_and_threshold(const Problem& problem) {
  return {problem.attribute<double>("beta"), problem.attribute<double>("threshold")};
}

struct Activations {
  template <class W, class Visit>
  __host__ __device__ __forceinline__ static void rows(const Settings<W>& s, Visit& visit) {
    constexpr W sixth = W{1} / 6;
    const auto elu = [&](W x) { return x > 0 ? x * s[1] : std::expm1(x * s[2]) * (s[0] * s[1]); };
    const auto elu_slope = [&](W x) {
      return x > 0 ? s[1] : std::exp(x * s[2]) * (s[0] * s[1] * s[2]);
    };
    const auto hardsigmoid = [](W x) { return clamped<W>(x + 3, 0, 6) * sixth; };
    const auto softplus = [&](W x) {
      const W z = x * s[0];
      return z > s[1] ? x : ((z > 0 ? z : 0) + std::log1p(std::exp(-std::abs(z)))) / s[0];
    };
    const auto logit = [&](W x) {
      const W p = clamped(x, s[0], s[1]);
      return std::log(p / (1 - p));
    };
    const auto logit_slope = [&](W x) {
      if (x < s[0] || x > s[1]) return W{0};
      return x < 0 || x > 1 ? std::numeric_limits<W>::quiet_NaN() : 1 / (x * (1 - x));
    };
    // clang-format off
    visit(
        row<elu_factors>("elu", plain, elu, elu_slope),
        row<gelu_form>("gelu", plain, [&](W x) { return x * Gelu<W>::share(x, s[0] != 0); },
            [&](W x) { return Gelu<W>::share(x, s[0] != 0) + x * Gelu<W>::density(x, s[0] != 0); }),
        row<lambd>("hardshrink", plain, [&](W x) { return std::abs(x) <= s[0] ? 0 : x; },
            [&](W x) { return W(!(std::abs(x) <= s[0])); }),
        row("hardsigmoid", plain, hardsigmoid, [](W x) { return std::abs(x) < 3 ? W{sixth} : 0; }),
        row("hardswish", plain, [&](W x) { return x * hardsigmoid(x); },
            [](W x) { return x <= -3 ? 0 : x < 3 ? x * (2 * sixth) + W{0.5} : 1; }),
        row<negative_slope>("leaky_relu", plain, [&](W x) { return x > 0 ? x : x * s[0]; }, [&](W x) { return x > 0 ? 1 : s[0]; }),
        row<logit_ends>("logit", both, logit, logit_slope),
        row("relu", both, [](W x) { return x < 0 ? 0 : x; }, [](W x) { return W(!(x <= 0)); }),
        row<selu_factors>("selu", plain, elu, elu_slope),
        row("sigmoid", both, [](W x) { return sigmoid(x); }, [](W x) { return sigmoid_slope(x); }),
        row("silu", plain, [](W x) { return x * sigmoid(x); }, [](W x) { const W y = sigmoid(x); return y * (1 + x * (1 - y)); }),
        row<beta_and_threshold>("softplus", plain, softplus, [&](W x) { return x * s[0] > s[1] ? 1 : sigmoid(x * s[0]); }),
        row("tanh", both, [](W x) { return std::tanh(x); }, [](W x) { return 4 * sigmoid_slope(2 * x); }));
    // clang-format on
  }
};

}  // namespace

void add_activation(Backend& backend) { add_unary_table<Activations>(backend); }

}  // namespace opbench::gpu
