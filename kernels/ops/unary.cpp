// Elementwise ops of one tensor.
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/trigamma.hpp>
#include <numbers>

#include "kernels/ops/families.hpp"
#include "kernels/ops/unary_row.hpp"

namespace opbench::ops {
namespace elementwise {
namespace {

constexpr Bound two_steps{2, 2, "2 ulp: a root, then a division"};
constexpr Bound hard{6, 1, "6 ulp, as GPU maths libraries need; 1 ulp in f16 and bf16"};
constexpr Bound erf_bound{4, 1, "4 ulp; 1 ulp of max(|y|, 2^-10) in f16 and bf16"};
// CUDA's expf is within 2.5 ulp, which may be 5 of the result's. The sum adds 1, and the division
// 0.5.
constexpr Bound sigmoid_bound{
    4, 1, "4 ulp, or 6.5 on a GPU, and a denormal may be 0; 1 ulp in f16 and bf16", 6.5};
constexpr Bound gelu_bound{8, 1, "8 ulp of |x|, since 1 + erf cancels; 1 ulp in f16 and bf16"};
constexpr Bound logit_bound{4, 2, "4 ulp of max(|y|, 1), since logs cancel; 2 ulp in f16 and bf16"};
constexpr Bound lgamma_bound{
    6, 1,
    "6 ulp (6.5 on a GPU) of max(|y|, 1), and of lgamma(1 - x) for x < 0; 1 ulp in f16 and bf16",
    6.5};
constexpr Bound digamma_bound{10, 1,
                              "10 ulp of max(|y|, 2); for x < 0 also of digamma(1 - x) plus, in "
                              "f64, (pi / sin(pi x))^2 / 8; 1 ulp in f16 and bf16"};
constexpr Bound half_bound{0.501, 0.5,
                           "0.5 ulp of f16; 0.501 from f64, which may pass through f32"};

constexpr Bound mvlgamma_bound{16, 4,
                               "16 ulp of the sum of its terms' scales; 4 ulp in f16 and bf16"};

// For derivatives.
constexpr Bound arc_bound{6, 6, "6 ulp of the gradient over 1 - x^2, which cancels"};
constexpr Bound square_bound{6, 6, "6 ulp: the square of a rounded y"};
constexpr Bound cube_bound{16, 8, "16 ulp: the cube of a rounded y; 8 ulp in f16 and bf16"};
constexpr Bound gauss_bound{12, 4,
                            "12 ulp, times 1 + 3 t^2 for the exponent t^2; 4 ulp in f16 and bf16"};
constexpr Bound saved_bound{
    12, 4, "12 ulp of |g| max(|y|, slope), since y is rounded; 4 ulp in f16 and bf16"};
constexpr Bound tanh_bound{
    20, 6, "20 ulp of |g| max(y^2, slope), since 1 - y^2 cancels; 6 ulp in f16 and bf16"};
constexpr Bound gelu_slope_bound{
    12, 1, "12 ulp of |g| times the terms that cancel; 1 ulp in f16 and bf16"};
constexpr Bound digammas_bound{24, 4, "24 ulp of |g| times digamma's scale; 4 ulp in f16 and bf16"};
constexpr Bound trigamma_bound{12, 4,
                               "12 ulp, plus the term at which PyTorch ends its series, and more "
                               "for x < 1/2; 4 ulp in f16 and bf16"};

constexpr DTypes signed_dtypes = floats | i8 | i32 | i64;

namespace policies = boost::math::policies;
using Quick = policies::policy<policies::promote_double<false>,
                               policies::overflow_error<policies::ignore_error>>;

constexpr auto sign = [](auto x) { return int{x > 0} - int{x < 0}; };

constexpr auto erfinv = []<class T>(T x) -> T {
  if (std::abs(x) < 1) return boost::math::erf_inv(x, Quick());
  return std::abs(x) == 1 ? x * infinity : not_a_number;
};

constexpr auto lgamma = []<class T>(T x) {
  return scaled(std::lgamma(x), x < 0 ? std::max<T>(1, std::lgamma(1 - x)) : 1);
};

constexpr fusion::CriticalPoint gamma_poles{.at = 0, .values = anything, .period = 1, .last = 0};

/// Between two poles it is convex, with a second derivative under (pi / sin(pi x))^2.
Interval lgamma_sag(Box x, Interval y) {
  using std::numbers::pi;
  if (!(x[0].high < 0) || !y.is_finite()) return y;
  const double sine =
      std::min(std::abs(std::sin(pi * x[0].low)), std::abs(std::sin(pi * x[0].high)));
  const double sag = pi * (x[0].high - x[0].low) / sine;
  return {y.low - (sag * sag / 8), y.high};
}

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

constexpr auto trigamma = []<class T>(T x) {
  if (x == infinity) return scaled(0, 0);
  if (!std::isfinite(x)) return scaled(not_a_number, 0);
  if (x <= 0 && x == std::floor(x)) return scaled(infinity, 0);
  const T a = std::max(x, 1 - x);
  const T y = boost::math::trigamma(a, Quick());
  // PyTorch steps up by 6, and leaves out this term of the asymptotic series. It matters in f64.
  const T omitted = 1 / (30 * std::pow(a + 6, 9)) / std::numeric_limits<Working<T>>::epsilon();
  if (x >= 0.5) return scaled(y, y + omitted / 4);
  // The reflection's slope magnifies the rounding of pi * x, which may even cross the pole.
  constexpr T pi = std::numbers::pi_v<T>;
  const T angle = pi * (x - std::nearbyint(x));
  const T pole = std::pow(pi / std::sin(angle), 2);
  const T moved = std::abs(pi * x / std::sin(angle)) * std::numeric_limits<Working<T>>::epsilon();
  if (moved > T{1} / 16) return left_out(pole - y);
  const T slope = std::abs(pi * x / std::tan(angle)) + std::abs(pi * x / std::sin(angle)) * moved;
  return scaled(pole - y, pole * (1 + slope) + omitted / 4);
};

Settings read_mvlgamma(const Problem& problem) {
  const auto p = problem.attribute<double>("p");
  require(p >= 1 && p <= 64, problem, "`p` from 1 to 64");
  return {p};
}

Range above_poles(const Settings& p) { return {(p[0] - 1) / 2, (p[0] + 1) / 2}; }

double past_poles(const Settings& p) { return above_poles(p).low + 0x1p-6; }

/// Below it, PyTorch rounds x - 1/2 beside a pole.
double last_pole(const Problem& problem) { return above_poles(read_mvlgamma(problem)).low; }

/// `first`, plus a function at x, x - 1/2, x - 1... A kernel has no wider type for those.
template <class T>
Expected sum_at_halves(Expected (*function)(T), T x, int count, long double first) {
  long double sum = first;
  long double size = first;
  for (int j = 0; j < count; ++j) {
    const Expected term = function(static_cast<Working<T>>(x) - static_cast<Working<T>>(j) / 2);
    sum += term.value;
    size += std::max<long double>(std::abs(term.value), term.scale);
  }
  return scaled(sum, size * std::max(1.0, std::sqrt(count) / 2));
}

constexpr auto mvlgamma = []<class T>(T x, const Settings& p) {
  return sum_at_halves<T>(lgamma, x, static_cast<int>(p[0]),
                          p[0] * (p[0] - 1) / 4 * std::log(std::numbers::pi_v<long double>));
};

constexpr auto mvlgamma_slope = []<class T>(T x, const Settings& p) {
  return sum_at_halves<T>(digamma, x, static_cast<int>(p[0]), 0);
};

template <int sense>
constexpr auto arc_slope = []<class T>(T x) {
  const T rest = (1 - x) * (1 + x);
  return scaled(sense / std::sqrt(rest), 1 / std::sqrt(rest) / rest);
};

/// factor * e^power, where the power is a rounded square.
template <class T>
Expected gauss(T factor, T power) {
  const T y = factor * std::exp(power);
  return scaled(y, y * (1 + 3 * std::abs(power)));
}

template <int sense>
constexpr auto erf_slope =
    []<class T>(T x) { return gauss<T>(2 * sense * std::numbers::inv_sqrtpi_v<T>, -x * x); };

constexpr auto erfinv_slope = []<class T>(T x) {
  return gauss<T>(1 / (2 * std::numbers::inv_sqrtpi_v<T>), erfinv(x) * erfinv(x));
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

constexpr auto gelu_slope = []<class T>(T x, const Settings& by_tanh) {
  const T root = std::sqrt(2 / std::numbers::pi_v<T>);
  if (by_tanh[0] == 0) {
    return scaled((std::erfc(-x / std::numbers::sqrt2_v<T>) + x * root * std::exp(-x * x / 2)) / 2,
                  2);
  }
  const T inner = root * (x + T(0.044715L) * x * x * x);
  const T outer = x * root * (1 + 3 * T(0.044715L) * x * x);
  return scaled((1 + std::tanh(inner) + outer / std::pow(std::cosh(inner), 2)) / 2,
                1 + std::abs(outer) / 2);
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

constexpr auto logit_slope = []<class T>(T x, const Settings& ends) -> T {
  if (x < ends[0] || x > ends[1]) return 0;
  return x < 0 || x > 1 ? not_a_number : 1 / (x * (1 - x));
};

/// At the ends themselves PyTorch 2.14 has 0 and earlier versions 1, so either passes.
constexpr auto clamp_slope = [](auto x, const Settings& ends) {
  if (std::isfinite(x) && (x == ends[0] || x == ends[1])) return left_out(0);
  return scaled(x >= ends[0] && x <= ends[1] ? 1 : 0, 0);
};

double read_end(const Problem& problem, const char* name, std::optional<double> end, double none) {
  if (!end) return none;
  if (floats.contains(problem.dtype())) return rounded_to(problem.dtype(), *end);
  require_whole(problem, name, *end);
  return *end;
}

Settings read_clamp(const Problem& problem) {
  const auto low = problem.optional_attribute<double>("min");
  const auto high = problem.optional_attribute<double>("max");
  require(low || high, problem, "`min` or `max`");
  const Settings ends{read_end(problem, "min", low, -infinity),
                      read_end(problem, "max", high, infinity)};
  require(ends[0] < ends[1], problem,
          "`min` below `max`, or its output is constant (the defaults are -1 and 1)");
  return ends;
}

double read_only_end(const Problem& problem, const char* name) {
  const double end = read_end(problem, name, problem.attribute<double>(name), 0);
  require(std::isfinite(end), problem, "a finite `", name, "`");
  return end;
}
Settings read_min(const Problem& problem) { return {read_only_end(problem, "min"), infinity}; }
Settings read_max(const Problem& problem) { return {-infinity, read_only_end(problem, "max")}; }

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

Derivative flat() {
  return {exact, [](auto) { return 0; }, {}, 0};
}

template <int slope>
Derivative straight() {
  return {exact, [](auto) { return slope; }, {}, 1};
}

}  // namespace

std::vector<UnaryRow> unary_rows() {
  using D = Derivative;
  using std::numbers::ln10_v;
  using std::numbers::ln2_v;
  using std::numbers::pi;
  // clang-format off
  return {
      {"abs", both, "|x|", {-1, 1}, exact, [](auto x) { return std::abs(x); }, D{exact, sign}, numeric},
      {"acos", both, "arc cosine", {-1, 1}, library, [](auto x) { return std::acos(x); }, D{arc_bound, arc_slope<-1>}},
      {"asin", both, "arc sine", {-1, 1}, library, [](auto x) { return std::asin(x); }, D{arc_bound, arc_slope<1>}},
      {"atan", both, "arc tangent", {-8, 8}, library, [](auto x) { return std::atan(x); },
       D{steps, [](auto x) { return 1 / (1 + x * x); }}},
      {"ceil", both, "round up", {-20, 20}, exact, [](auto x) { return std::ceil(x); }, flat()},
      {.name = "cos", .forms = both, .summary = "cosine", .range = {-10, 10}, .bound = library,
       .formula = [](auto x) { return std::cos(x); }, .derivative = D{chained, [](auto x) { return -std::sin(x); }},
       .extremes = {{turning_point(0, 1, 2 * pi), turning_point(pi, -1, 2 * pi)}}},
      {"cosh", plain, "hyperbolic cosine", {-9, 9}, library, [](auto x) { return std::cosh(x); },
       D{chained, [](auto x) { return std::sinh(x); }}},
      {.name = "digamma", .forms = both, .summary = "the derivative of lgamma", .range = {-4, 12}, .bound = digamma_bound,
       .formula = digamma, .derivative = D{trigamma_bound, trigamma, Range{0.02, 12}},
       .extremes = {{gamma_poles}}},
      {"erf", both, "error function", {-4, 4}, erf_bound,
       [](auto x, const Settings& scale) { return scaled(std::erf(x), scale[0]); },
       D{gauss_bound, erf_slope<1>}, floats, {}, erf_scale},
      {"erfc", both, "1 - erf(x)", {-3, 5}, hard, [](auto x) { return std::erfc(x); }, D{gauss_bound, erf_slope<-1>}},
      {"erfinv", plain, "the inverse of erf", {-1, 1}, hard, erfinv, D{gauss_bound, erfinv_slope}},
      {"exp", both, "e^x", {-9, 9}, library, [](auto x) { return std::exp(x); },
       D{chained, [](auto x) { return std::exp(x); }}},
      {"expm1", both, "e^x - 1", {-4, 4}, library, [](auto x) { return std::expm1(x); },
       D{saved_bound, [](auto x) { return scaled(std::exp(x), std::expm1(x)); }}},
      {"floor", both, "round down", {-20, 20}, exact, [](auto x) { return std::floor(x); }, flat()},
      {.name = "frac", .forms = both, .summary = "x - trunc(x)", .range = {-8, 8}, .bound = exact,
       .formula = [](auto x) { return x - std::trunc(x); }, .derivative = straight<1>(),
       .extremes = {.points = {{.at = 0, .values = {-1, 1}, .period = 1}}}},
      {.name = "lgamma", .forms = plain, .summary = "log |gamma(x)|", .range = {-4, 12}, .bound = lgamma_bound,
       .formula = lgamma, .derivative = D{digammas_bound, digamma},
       .extremes = {{gamma_poles, turning_point(1.4616321449683623, -0.12148629053584961)}, lgamma_sag}},
      {"log", both, "natural logarithm", {0.001, 10}, library, [](auto x) { return std::log(x); },
       D{steps, [](auto x) { return 1 / x; }}},
      {"log10", both, "logarithm to base 10", {0.001, 10}, library, [](auto x) { return std::log10(x); },
       D{steps, []<class T>(T x) { return 1 / (x * ln10_v<T>); }}},
      {"log1p", both, "log(1 + x)", {-0.99, 4}, library, [](auto x) { return std::log1p(x); },
       D{steps, [](auto x) { return 1 / (1 + x); }}},
      {"log2", both, "logarithm to base 2", {0.001, 10}, library, [](auto x) { return std::log2(x); },
       D{steps, []<class T>(T x) { return 1 / (x * ln2_v<T>); }}},
      {"neg", both, "-x", {-1, 1}, exact, [](auto x) { return -x; }, straight<-1>(), numeric},
      {"reciprocal", both, "1 / x", {-4, 4}, faithful, [](auto x) { return 1 / x; },
       D{square_bound, [](auto x) { return -1 / (x * x); }, Range{0.01, 4}}},
      {"relu", both, "max(x, 0)", {-1, 1}, exact, [](auto x) { return x < 0 ? 0 : x; },
       D{exact, [](auto x) { return !(x <= 0); }}, numeric},
      {"round", both, "round to nearest, halves to even", {-20, 20}, exact, [](auto x) { return std::rint(x); }, flat()},
      {"rsqrt", both, "1 / sqrt(x)", {0.001, 10}, two_steps, [](auto x) { return 1 / std::sqrt(x); },
       D{cube_bound, [](auto x) { return -1 / (2 * x * std::sqrt(x)); }}},
      {"sgn", plain, "the same as sign, for real numbers", {-1, 1}, exact, sign, flat(), numeric},
      {"sigmoid", both, "1 / (1 + e^-x)", {-9, 9}, sigmoid_bound, sigmoid,
       D{saved_bound, [](auto x) { return scaled(sigmoid(x).value * sigmoid(-x).value, sigmoid(x).value + sigmoid(x).scale); }}},
      {"sign", both, "-1, 0 or 1; 0 for NaN", {-1, 1}, exact, sign, flat(), numeric},
      {.name = "sin", .forms = both, .summary = "sine", .range = {-10, 10}, .bound = library,
       .formula = [](auto x) { return std::sin(x); }, .derivative = D{chained, [](auto x) { return std::cos(x); }},
       .extremes = {{turning_point(pi / 2, 1, 2 * pi), turning_point(-pi / 2, -1, 2 * pi)}}},
      {"sinh", plain, "hyperbolic sine", {-9, 9}, library, [](auto x) { return std::sinh(x); },
       D{chained, [](auto x) { return std::cosh(x); }}},
      {"sqrt", both, "square root", {0.001, 10}, faithful, [](auto x) { return std::sqrt(x); },
       D{steps, [](auto x) { return 1 / (2 * std::sqrt(x)); }}},
      {.name = "tan", .forms = both, .summary = "tangent", .range = {-10, 10}, .bound = library_at_its_worst,
       .formula = [](auto x) { return std::tan(x); },
       .derivative = D{compounded, [](auto x) { return 1 / std::pow(std::cos(x), 2); }, Range{-1.5, 1.5}},
       .extremes = {.points = {{.at = pi / 2, .values = anything, .period = pi}}}},
      {"tanh", both, "hyperbolic tangent", {-6, 6}, library, [](auto x) { return std::tanh(x); },
       D{tanh_bound, [](auto x) { return scaled(1 / std::pow(std::cosh(x), 2), std::pow(std::tanh(x), 2)); }}},
      {"trunc", both, "round towards zero", {-20, 20}, exact, [](auto x) { return std::trunc(x); }, flat()},

      {"clamp", plain, "x limited to [min, max]", {-0.5, 1.5}, exact, clamp, D{exact, clamp_slope}, signed_dtypes,
       {{"min", -1.0, "the lowest output; null for none"}, {"max", 1.0, "the highest output; null for none"}},
       read_clamp, between_ends},
      {"clamp_max", plain, "min(x, max)", {-0.5, 1.5}, exact, clamp, D{exact, clamp_slope}, numeric,
       {{"max", 1.0, "the highest output"}}, read_max, between_ends},
      {"clamp_min", plain, "max(x, min)", {-0.5, 1.5}, exact, clamp, D{exact, clamp_slope}, numeric,
       {{"min", 0.0, "the lowest output"}}, read_min, between_ends},
      {.name = "gelu", .forms = plain, .summary = "x times the normal distribution function of x", .range = {-5, 5},
       .bound = gelu_bound, .formula = gelu, .derivative = D{gelu_slope_bound, gelu_slope},
       .attributes = {{"approximate", std::string("none"), "none, or tanh for that approximation"}},
       .read = read_gelu, .drawn_args = "{approximate: [tanh]}",
       .extremes = {{turning_point(-0.7517915246935645, -0.16997120747990366),
                     turning_point(-0.7524614220710163, -0.17004075057125405)}}},  // The second is by tanh.
      {"hardshrink", plain, "0 where |x| <= lambd, else x", {-0.5, 1.5}, exact,
       [](auto x, const Settings& lambd) { return std::abs(x) <= lambd[0] ? 0 : x; },
       D{exact, [](auto x, const Settings& lambd) { return !(std::abs(x) <= lambd[0]); }}, floats,
       {{"lambd", 0.5, "the threshold"}}, read_hardshrink, within_lambd},
      {"logit", both, "log(x / (1 - x))", {0.001, 0.995}, logit_bound, logit, D{steps, logit_slope}, floats,
       {{"eps", {}, "if given, x is first limited to [eps, 1 - eps]", Kind::real}}, read_logit},
      {.name = "mvlgamma", .forms = plain, .summary = "log of the multivariate gamma function, for x > (p - 1) / 2",
       .range = {0.25, 12}, .bound = mvlgamma_bound, .formula = mvlgamma, .derivative = D{digammas_bound, mvlgamma_slope},
       .attributes = {{"p", std::int64_t{2}, "the number of dimensions, up to 64"}}, .read = read_mvlgamma,
       .spread = above_poles, .domain_start = past_poles, .extremes = {.lowest_input = last_pole}},

      {.name = "square", .forms = both, .summary = "x * x", .range = {-4, 4}, .bound = rounded,
       .formula = [](auto x) { return x * x; }, .derivative = D{rounded, [](auto x) { return 2 * x; }},
       .dtypes = numeric, .whole = [](Whole x) { return x * x; }},
      {.name = "clone", .forms = plain, .summary = "a copy", .range = {-1, 1}, .bound = exact,
       .formula = [](auto x) { return x; }, .derivative = straight<1>(), .dtypes = every_dtype, .flops = 0},
      {.name = "half", .forms = plain, .summary = "a copy in f16", .range = {-100, 100}, .bound = half_bound,
       .formula = [](auto x) { return x; }, .derivative = straight<1>(), .output = f16, .flops = 0},
      {.name = "long", .forms = plain, .summary = "a copy in i64, rounded towards zero", .range = {-100, 100},
       .bound = exact, .formula = to_long, .derivative = {}, .output = i64, .flops = 0},
  };
  // clang-format on
}

}  // namespace elementwise

void define_unary(Backend& backend) {
  using namespace elementwise;
  define_rows(backend, "unary", unary_rows());
  OpDefinition zero = definition_of(
      {.name = "zero_",
       .forms = plain,
       .summary = "0, in place",
       .range = {-1, 1},
       .bound = exact,
       .formula = [](auto) { return 0; },
       .derivative = flat(),
       .dtypes = every_dtype,
       .flops = 0},
      [](const Problem& problem) { require_inputs(problem, 1); },
      OPBENCH_OP_IN_PLACE | OPBENCH_OP_IGNORES_INPUT);
  zero.family = "unary";
  backend.define(std::move(zero));
}

}  // namespace opbench::ops
