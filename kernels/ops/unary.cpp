// Elementwise ops of one tensor.
#include <array>
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <numbers>

#include "kernels/ops/families.hpp"
#include "kernels/ops/rules.hpp"

namespace opbench::ops {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// A case's attributes, checked and read once.
using Settings = std::array<double, 2>;

/// One generic function, in double and in long double. It may take the settings, and may return an
/// `Expected` to state a scale.
struct Formula {
  template <class F>
  Formula(F /*stateless*/) : in_double(call<F, double>), in_long_double(call<F, long double>) {}

  template <class F, class T>
  static Expected call(T x, const Settings& settings) {
    if constexpr (std::is_invocable_v<F, T>) {
      return expect(F{}(x));
    } else {
      return expect(F{}(x, settings));
    }
  }
  static Expected expect(long double value) { return {value, 0}; }
  static Expected expect(Expected expected) { return expected; }

  Expected (*in_double)(double, const Settings&);
  Expected (*in_long_double)(long double, const Settings&);
};

struct Range {
  double low;
  double high;
};

struct Bound {
  double wide;    ///< f32 and f64
  double narrow;  ///< f16 and bf16
  const char* summary;
};

constexpr Bound exact{0, 0, "exact"};
constexpr Bound rounded{0.5, 0.5, "0.5 ulp: one correct rounding"};
constexpr Bound faithful{1, 1, "1 ulp: either neighbour of the true value"};
constexpr Bound two_steps{2, 2, "2 ulp: a root, then a division"};
constexpr Bound library{4, 1, "4 ulp, as vector maths libraries promise; 1 ulp in f16 and bf16"};
constexpr Bound hard{6, 1, "6 ulp, as GPU maths libraries need; 1 ulp in f16 and bf16"};
constexpr Bound erf_bound{4, 1, "4 ulp; 1 ulp of max(|y|, 2^-10) in f16 and bf16"};
constexpr Bound sigmoid_bound{4, 1, "4 ulp, and a denormal may be 0; 1 ulp in f16 and bf16"};
constexpr Bound gelu_bound{8, 1, "8 ulp of |x|, since 1 + erf cancels; 1 ulp in f16 and bf16"};
constexpr Bound logit_bound{4, 2, "4 ulp of max(|y|, 1), since logs cancel; 2 ulp in f16 and bf16"};
constexpr Bound lgamma_bound{
    6, 1, "6 ulp of max(|y|, 1), and of lgamma(1 - x) for x < 0; 1 ulp in f16 and bf16"};
constexpr Bound digamma_bound{10, 1,
                              "10 ulp of max(|y|, 2); for x < 0 also of digamma(1 - x) plus, in "
                              "f64, (pi / sin(pi x))^2 / 8; 1 ulp in f16 and bf16"};
constexpr Bound half_bound{0.501, 0.5,
                           "0.5 ulp of f16; 0.501 from f64, which may pass through f32"};

enum class Forms : std::uint8_t { plain, both };
using enum Forms;

struct Row {
  const char* name;
  Forms forms;
  const char* summary;
  Range range;  ///< With `spread`, in units of the interval that it returns.
  Bound bound;
  Formula formula;
  std::vector<Parameter> attributes{};
  Settings (*read)(const Problem&) = nullptr;
  Range (*spread)(const Settings&) = nullptr;
  std::optional<DType> output{};
  double flops = 1;
};

namespace policies = boost::math::policies;
using Quick = policies::policy<policies::promote_double<false>,
                               policies::overflow_error<policies::ignore_error>>;

Expected scaled(long double value, long double scale) {
  return {value, std::isfinite(scale) ? static_cast<double>(std::abs(scale)) : 0};
}

constexpr auto sign = [](auto x) { return int{x > 0} - int{x < 0}; };

constexpr auto erfinv = []<class T>(T x) -> T {
  if (std::abs(x) < 1) return boost::math::erf_inv(x, Quick());
  return std::abs(x) == 1 ? x * infinity : not_a_number;
};

constexpr auto lgamma = []<class T>(T x) {
  return scaled(std::lgamma(x), x < 0 ? std::max<T>(1, std::lgamma(1 - x)) : 1);
};

constexpr auto digamma = []<class T>(T x) {
  if (x == 0) return scaled(-1 / x, 0);
  if (x == infinity) return scaled(x, 0);
  if (std::isnan(x) || (x < 0 && x == std::floor(x))) return scaled(not_a_number, 0);
  // The usual recurrence steps x up to 10, and cancels its sum against log(10), which is over 2.
  if (x > 0) return scaled(boost::math::digamma(x, Quick()), 2);
  // Boost's own reflection rounds 1 - x first, and so loses x's distance from a pole.
  constexpr T pi = std::numbers::pi_v<T>;
  const T mirrored = boost::math::digamma(1 - x, Quick());
  const T pole = pi / std::tan(pi * (x - std::nearbyint(x)));
  // An f64 kernel has no wider type for pi * x, and the pole term's slope magnifies that rounding.
  const T magnified = std::is_same_v<T, double> || x > -0.5 ? 0 : (pi * pi + pole * pole) / 8;
  return scaled(mirrored - pole, std::max<T>(2, mirrored + magnified));
};

/// e^-x overflows before the result underflows. The scale makes 1 ulp the least normal number.
constexpr auto sigmoid = []<class T>(T x) {
  using Limits = std::numeric_limits<std::conditional_t<std::is_same_v<T, double>, float, double>>;
  const T y = 1 / (1 + std::exp(-x));
  return scaled(y, y < Limits::min() ? Limits::min() / Limits::epsilon() : 0);
};

/// For f16 and bf16, PyTorch uses a formula whose error is absolute: a few times 1e-7.
Settings erf_scale(const Problem& problem) { return {is_narrow(problem.dtype()) ? 0x1p-10 : 0}; }

Settings read_gelu(const Problem& problem) {
  const auto form = problem.attribute<std::string>("approximate");
  require(form == "none" || form == "tanh", problem, "`approximate` to be none or tanh");
  return {form == "tanh" ? 1.0 : 0.0};
}

constexpr auto gelu = []<class T>(T x, const Settings& by_tanh) {
  if (by_tanh[0] == 0) return scaled(x * (std::erfc(-x / std::numbers::sqrt2_v<T>) / 2), x);
  const T inner = std::sqrt(2 / std::numbers::pi_v<T>) * (x + T(0.044715L) * x * x * x);
  return scaled(x * ((1 + std::tanh(inner)) / 2), x);
};

Settings read_logit(const Problem& problem) {
  const double eps = problem.optional_attribute<double>("eps").value_or(-1);
  require(eps < 0.5, problem, "`eps` below 0.5");
  if (eps < 0) return {-infinity, infinity};
  const double low = rounded_to(problem.dtype(), eps);
  return {low, rounded_to(problem.dtype(), 1 - low)};
}

constexpr auto clamp = []<class T>(T x, const Settings& ends) {
  return std::clamp<T>(x, ends[0], ends[1]);
};

constexpr auto logit = []<class T>(T x, const Settings& ends) {
  const T p = clamp(x, ends);
  return scaled(std::log(p / (1 - p)), 1);
};

Settings read_clamp(const Problem& problem) {
  const auto low = problem.optional_attribute<double>("min");
  const auto high = problem.optional_attribute<double>("max");
  require(low || high, problem, "`min` or `max`");
  const Settings ends{rounded_to(problem.dtype(), low.value_or(-infinity)),
                      rounded_to(problem.dtype(), high.value_or(infinity))};
  require(ends[0] < ends[1], problem,
          "`min` below `max`, or its output is constant (the defaults are -1 and 1)");
  return ends;
}

Range between_ends(const Settings& ends) {
  if (std::isfinite(ends[0]) && std::isfinite(ends[1])) return {ends[0], ends[1]};
  if (std::isfinite(ends[0])) return {ends[0], ends[0] + std::abs(ends[0]) + 1};
  if (std::isfinite(ends[1])) return {ends[1] - std::abs(ends[1]) - 1, ends[1]};
  return {-1, 1};
}

Settings read_hardshrink(const Problem& problem) {
  const double lambd = rounded_to(problem.dtype(), problem.attribute<double>("lambd"));
  require(std::isfinite(lambd), problem, "a finite `lambd`");
  return {lambd};
}

Range within_lambd(const Settings& lambd) {
  return lambd[0] > 0 ? Range{-lambd[0], lambd[0]} : Range{-1, 1};
}

/// What has no i64 becomes the lowest one, as in PyTorch on x86.
constexpr auto to_long = []<class T>(T x) {
  return std::abs(x) < 0x1p63 ? std::trunc(x) : -0x1p63;
};

std::vector<Row> rows() {
  // clang-format off
  return {
      {"abs", both, "|x|", {-1, 1}, exact, [](auto x) { return std::abs(x); }},
      {"acos", both, "arc cosine", {-1, 1}, library, [](auto x) { return std::acos(x); }},
      {"asin", both, "arc sine", {-1, 1}, library, [](auto x) { return std::asin(x); }},
      {"atan", both, "arc tangent", {-8, 8}, library, [](auto x) { return std::atan(x); }},
      {"ceil", both, "round up", {-20, 20}, exact, [](auto x) { return std::ceil(x); }},
      {"cos", both, "cosine", {-10, 10}, library, [](auto x) { return std::cos(x); }},
      {"cosh", plain, "hyperbolic cosine", {-9, 9}, library, [](auto x) { return std::cosh(x); }},
      {"digamma", both, "the derivative of lgamma", {-4, 12}, digamma_bound, digamma},
      {"erf", both, "error function", {-4, 4}, erf_bound,
       [](auto x, const Settings& scale) { return scaled(std::erf(x), scale[0]); }, {}, erf_scale},
      {"erfc", both, "1 - erf(x)", {-3, 5}, hard, [](auto x) { return std::erfc(x); }},
      {"erfinv", plain, "the inverse of erf", {-1, 1}, hard, erfinv},
      {"exp", both, "e^x", {-9, 9}, library, [](auto x) { return std::exp(x); }},
      {"expm1", both, "e^x - 1", {-4, 4}, library, [](auto x) { return std::expm1(x); }},
      {"floor", both, "round down", {-20, 20}, exact, [](auto x) { return std::floor(x); }},
      {"frac", both, "x - trunc(x)", {-8, 8}, exact, [](auto x) { return x - std::trunc(x); }},
      {"lgamma", plain, "log |gamma(x)|", {-4, 12}, lgamma_bound, lgamma},
      {"log", both, "natural logarithm", {0.001, 10}, library, [](auto x) { return std::log(x); }},
      {"log10", both, "logarithm to base 10", {0.001, 10}, library, [](auto x) { return std::log10(x); }},
      {"log1p", both, "log(1 + x)", {-0.99, 4}, library, [](auto x) { return std::log1p(x); }},
      {"log2", both, "logarithm to base 2", {0.001, 10}, library, [](auto x) { return std::log2(x); }},
      {"neg", both, "-x", {-1, 1}, exact, [](auto x) { return -x; }},
      {"reciprocal", both, "1 / x", {-4, 4}, faithful, [](auto x) { return 1 / x; }},
      {"relu", both, "max(x, 0)", {-1, 1}, exact, [](auto x) { return x < 0 ? 0 : x; }},
      {"round", both, "round to nearest, halves to even", {-20, 20}, exact, [](auto x) { return std::rint(x); }},
      {"rsqrt", both, "1 / sqrt(x)", {0.001, 10}, two_steps, [](auto x) { return 1 / std::sqrt(x); }},
      {"sgn", plain, "the same as sign, for real numbers", {-1, 1}, exact, sign},
      {"sigmoid", both, "1 / (1 + e^-x)", {-9, 9}, sigmoid_bound, sigmoid},
      {"sign", both, "-1, 0 or 1; 0 for NaN", {-1, 1}, exact, sign},
      {"sin", both, "sine", {-10, 10}, library, [](auto x) { return std::sin(x); }},
      {"sinh", plain, "hyperbolic sine", {-9, 9}, library, [](auto x) { return std::sinh(x); }},
      {"sqrt", both, "square root", {0.001, 10}, faithful, [](auto x) { return std::sqrt(x); }},
      {"square", both, "x * x", {-4, 4}, rounded, [](auto x) { return x * x; }},
      {"tan", both, "tangent", {-10, 10}, library, [](auto x) { return std::tan(x); }},
      {"tanh", both, "hyperbolic tangent", {-6, 6}, library, [](auto x) { return std::tanh(x); }},
      {"trunc", both, "round towards zero", {-20, 20}, exact, [](auto x) { return std::trunc(x); }},

      {"clamp", plain, "x limited to [min, max]", {-0.5, 1.5}, exact, clamp,
       {{"min", -1.0, "the lowest output; null for none"}, {"max", 1.0, "the highest output; null for none"}},
       read_clamp, between_ends},
      {"gelu", plain, "x times the normal distribution function of x", {-5, 5}, gelu_bound, gelu,
       {{"approximate", std::string("none"), "none, or tanh for that approximation"}}, read_gelu},
      {"hardshrink", plain, "0 where |x| <= lambd, else x", {-0.5, 1.5}, exact,
       [](auto x, const Settings& lambd) { return std::abs(x) <= lambd[0] ? 0 : x; },
       {{"lambd", 0.5, "the threshold"}}, read_hardshrink, within_lambd},
      {"logit", both, "log(x / (1 - x))", {0.001, 0.995}, logit_bound, logit,
       {{"eps", {}, "if given, x is first limited to [eps, 1 - eps]", Kind::real}}, read_logit},

      {.name = "clone", .forms = plain, .summary = "a copy", .range = {-1, 1}, .bound = exact,
       .formula = [](auto x) { return x; }, .flops = 0},
      {.name = "half", .forms = plain, .summary = "a copy in f16", .range = {-100, 100}, .bound = half_bound,
       .formula = [](auto x) { return x; }, .output = f16, .flops = 0},
      {.name = "long", .forms = plain, .summary = "a copy in i64, rounded towards zero", .range = {-100, 100},
       .bound = exact, .formula = to_long, .output = i64, .flops = 0},
  };
  // clang-format on
}

Settings settings_of(const Row& row, const Problem& problem) {
  return row.read != nullptr ? row.read(problem) : Settings{};
}

void plan_row(const Row& row, bool in_place, const Problem& problem, Plan& plan) {
  require_inputs(problem, 1);
  const Tensor x = problem.input(0);
  const Settings settings = settings_of(row, problem);
  const Range unit = row.spread != nullptr ? row.spread(settings) : Range{0, 1};
  if (!in_place) output_like(plan, x, row.output.value_or(x.dtype()));
  plan.uniform(0, std::lerp(unit.low, unit.high, row.range.low),
               std::lerp(unit.low, unit.high, row.range.high));
  plan.flops(row.flops * count_of(x.shape()));
  plan.bound(is_narrow(x.dtype()) ? row.bound.narrow : row.bound.wide);
}

void evaluate_row(const Row& row, const Problem& problem, Sizes indices,
                  std::span<Expected> expected) {
  const Tensor x = problem.input(0);
  const Settings settings = settings_of(row, problem);
  for (std::size_t i = 0; i < indices.size(); ++i) {
    const long double value = x.at(indices[i]);
    expected[i] = x.dtype() == f64 ? row.formula.in_long_double(value, settings)
                                   : row.formula.in_double(static_cast<double>(value), settings);
  }
}

OpDefinition definition_of(const Row& row, bool in_place) {
  OpDefinition op{.name = std::string(row.name) + (in_place ? "_" : ""),
                  .family = "unary",
                  .summary = std::string(row.summary) + (in_place ? ", in place" : ""),
                  .bound_summary = row.bound.summary,
                  .flags = OPBENCH_OP_ELEMENTWISE,
                  .attributes = row.attributes};
  if (in_place) op.flags |= OPBENCH_OP_IN_PLACE;
  op.plan = [row, in_place](const Problem& problem, Plan& plan) {
    plan_row(row, in_place, problem, plan);
  };
  op.reference = [row](const Problem& problem, std::size_t, Sizes indices,
                       std::span<Expected> expected) {
    evaluate_row(row, problem, indices, expected);
  };
  return op;
}

}  // namespace

void define_unary(Backend& backend) {
  for (const Row& row : rows()) {
    backend.define(definition_of(row, false));
    if (row.forms == both) backend.define(definition_of(row, true));
  }
  backend.define(
      {.name = "zero_",
       .family = "unary",
       .summary = "0, in place",
       .bound_summary = exact.summary,
       .flags = OPBENCH_OP_ELEMENTWISE | OPBENCH_OP_IN_PLACE | OPBENCH_OP_IGNORES_INPUT,
       .plan = [](const Problem& problem, Plan&) { require_inputs(problem, 1); },
       .reference = [](const Problem&, std::size_t, Sizes,
                       std::span<Expected> expected) { std::ranges::fill(expected, Expected{}); }});
}

}  // namespace opbench::ops
