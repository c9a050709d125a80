// Elementwise activation functions.
#include "kernels/ops/families.hpp"
#include "kernels/ops/unary_row.hpp"

namespace opbench::ops {
namespace {

using namespace elementwise;

constexpr Bound leaky_bound{2, 2, "2 ulp: the slope is rounded, and then the product"};
constexpr Bound piecewise{4, 1, "4 ulp: four roundings; 1 ulp in f16 and bf16"};
constexpr Bound hardsigmoid_bound{
    4, 1, "4 ulp of max(y, 1/2), since x / 6 + 1/2 cancels; 1 ulp in f16 and bf16"};
constexpr Bound hardswish_bound{
    4, 1, "4 ulp of max(|y|, |x| / 2), as for hardsigmoid; 1 ulp in f16 and bf16"};
constexpr Bound piecewise_slope{4, 1, "4 ulp of |g|; 1 ulp in f16 and bf16"};
constexpr Bound elu_bound{14, 1,
                          "14 ulp: a library function and five roundings, more for a large "
                          "exponent; 1 ulp in f16 and bf16"};
constexpr Bound silu_bound{10, 1, "10 ulp: sigmoid's error and a product; 1 ulp in f16 and bf16"};
constexpr Bound silu_slope_bound{
    20, 1, "20 ulp of |g| (1 + |x|) sigmoid(x), since 1 - sigmoid cancels; 1 ulp in f16 and bf16"};
constexpr Bound softplus_bound{
    20, 1, "20 ulp: two library functions, more where beta * x rounds; 1 ulp in f16 and bf16"};

double finite(const Problem& problem, const char* name) {
  const auto value = problem.attribute<double>(name);
  require(std::isfinite(rounded_to(problem.dtype(), value)), problem, "`", name,
          "` to be finite in the case's dtype");
  return value;
}

Settings read_leaky(const Problem& problem) { return {finite(problem, "negative_slope")}; }

Settings read_elu(const Problem& problem) {
  return {finite(problem, "alpha"), finite(problem, "scale"), finite(problem, "input_scale")};
}

/// The constants of Klambauer et al., which are not attributes.
Settings read_selu(const Problem& /*unused*/) {
  return {1.6732632423543772, 1.0507009873554805, 1};
}

Settings read_softplus(const Problem& problem) {
  const double beta = finite(problem, "beta");
  require(rounded_to(problem.dtype(), beta) != 0, problem, "a `beta` other than 0");
  return {beta, problem.attribute<double>("threshold")};
}

/// An exponential magnifies the rounding of its argument, unless the factor in that is 1.
Expected exponential(long double y, long double power, double factor) {
  return scaled(y, factor == 1 ? 0 : y * (1 + std::abs(power) / 4));
}

constexpr auto elu = []<class T>(T x, const Settings& settings) {
  const auto [alpha, scale, input_scale] = settings;
  if (x > 0) return scaled(x * scale, 0);
  const T power = x * input_scale;
  return exponential(std::expm1(power) * alpha * scale, std::max<T>(power, 0), input_scale);
};

constexpr auto elu_slope = []<class T>(T x, const Settings& settings) {
  const auto [alpha, scale, input_scale] = settings;
  if (x > 0) return scaled(scale, 0);
  const T power = x * input_scale;
  return exponential(std::exp(power) * alpha * scale * input_scale, power, input_scale);
};

constexpr auto silu = [](auto x) { return scaled(x * sigmoid(x).value, x * sigmoid(x).scale); };

constexpr auto silu_slope = [](auto x) {
  const Expected s = sigmoid(x);
  return scaled(s.value * (1 + x * sigmoid(-x).value), (s.value + s.scale) * (1 + std::abs(x)));
};

/// In the kernels' own precision, since the function jumps here.
template <class T>
bool is_linear(T x, const Settings& settings) {
  using W = Working<T>;
  return static_cast<W>(x) * static_cast<W>(settings[0]) > static_cast<W>(settings[1]);
}

constexpr auto softplus = []<class T>(T x, const Settings& settings) {
  if (is_linear(x, settings)) return scaled(x, 0);
  const T z = x * settings[0];
  return exponential((std::max<T>(z, 0) + std::log1p(std::exp(-std::abs(z)))) / settings[0],
                     std::min<T>(z, 0), settings[0]);
};

constexpr auto softplus_slope = []<class T>(T x, const Settings& settings) {
  if (is_linear(x, settings)) return scaled(1, 0);
  const T z = x * settings[0];
  const Expected s = sigmoid(z);
  return s.scale > 0 ? s : exponential(s.value, std::min<T>(z, 0), settings[0]);
};

Range over_beta(const Settings& settings) { return {0, 1 / std::abs(settings[0])}; }

/// x / 6 + 1 / 2 cancels near -3. That is an error in f32, which f16 and bf16 hardly see.
Settings read_cancelling(const Problem& problem) {
  return {is_narrow(problem.dtype()) ? std::ldexp(4, digits_of(problem.dtype()) - 24) : 0.5};
}

constexpr auto hardsigmoid = []<class T>(T x, const Settings& half) {
  return scaled(std::clamp<T>(x + 3, 0, 6) / 6, x >= -3 ? half[0] : 0);
};

constexpr auto hardswish = [](auto x, const Settings& half) {
  const Expected gate = hardsigmoid(x, half);
  return scaled(x * gate.value, x * gate.scale);
};

/// The slopes jump at -3 and 3. PyTorch's versions take different sides there, and compare in f32.
constexpr auto is_at_a_kink = [](auto x) { return std::abs(static_cast<float>(x)) == 3; };

constexpr auto hardsigmoid_slope = []<class T>(T x) {
  const T slope = std::abs(x) < 3 ? T{1} / 6 : 0;
  return is_at_a_kink(x) ? left_out(slope) : scaled(slope, 0);
};

constexpr auto hardswish_slope = []<class T>(T x) {
  if (is_at_a_kink(x)) return left_out(x > 0 ? 1 : 0);
  if (x < -3) return scaled(0, 0);
  return scaled(x < 3 ? x / 3 + T{0.5} : 1, 1);
};

}  // namespace

std::vector<UnaryRow> elementwise::activation_rows() {
  using D = Derivative;
  // clang-format off
  return {
      {"elu", plain, "scale * x for x > 0, else scale * alpha * (e^(input_scale * x) - 1)", {-4, 4}, elu_bound, elu,
       D{elu_bound, elu_slope}, floats,
       {{"alpha", 1.0, "the depth of the negative side"}, {"scale", 1.0, "the factor of the output"},
        {"input_scale", 1.0, "the factor of a negative x"}}, read_elu},
      {"hardsigmoid", plain, "(x + 3) / 6, limited to [0, 1]", {-5, 5}, hardsigmoid_bound, hardsigmoid,
       D{piecewise, hardsigmoid_slope}, floats, {}, read_cancelling},
      {.name = "hardswish", .forms = plain, .summary = "x * hardsigmoid(x)", .range = {-5, 5}, .bound = hardswish_bound,
       .formula = hardswish, .derivative = D{piecewise_slope, hardswish_slope}, .read = read_cancelling,
       .extremes = {{turning_point(-1.5, -0.375)}}},
      {"leaky_relu", plain, "x for x > 0, else negative_slope * x", {-1, 1}, leaky_bound,
       [](auto x, const Settings& slope) { return x > 0 ? x : x * slope[0]; },
       D{leaky_bound, [](auto x, const Settings& slope) { return x > 0 ? 1 : slope[0]; }}, floats,
       {{"negative_slope", 0.01, "the slope below 0"}}, read_leaky},
      {"selu", plain, "elu, with the constants that make it self-normalising", {-4, 4}, elu_bound, elu,
       D{elu_bound, elu_slope}, floats, {}, read_selu},
      {.name = "silu", .forms = plain, .summary = "x * sigmoid(x)", .range = {-9, 9}, .bound = silu_bound,
       .formula = silu, .derivative = D{silu_slope_bound, silu_slope},
       .extremes = {{turning_point(-1.2784645427610738, -0.2784645427610738)}}},
      {"softplus", plain, "log(1 + e^(beta * x)) / beta", {-9, 24}, softplus_bound, softplus,
       D{softplus_bound, softplus_slope}, floats,
       {{"beta", 1.0, "the sharpness"}, {"threshold", 20.0, "where beta * x exceeds this, the output is x"}},
       read_softplus, over_beta},
  };
  // clang-format on
}

void define_activation(Backend& backend) { define_rows(backend, "activation", activation_rows()); }

}  // namespace opbench::ops
