#include "kernels/fusion/formulas.hpp"

#include <numbers>

#include "kernels/common/elementwise_rows.hpp"

namespace opbench::fusion {
namespace {

Ref x(const Site& site) { return site.inputs[0]; }
Ref y(const Site& site) { return site.inputs[1]; }

double attribute(const Site& site, const char* name) {
  return site.problem.attribute<double>(name);
}

Ref abs(Ref a) { return make(Code::abs, {a}); }
Ref trunc(Ref a) { return make(Code::trunc, {a}); }

/// Keeps NaN.
Ref clamp(Ref a, double low, double high) {
  if (low > -no_limit) a = select(a < low, low, a);
  return high < no_limit ? select(a > high, high, a) : a;
}

/// NaN if either is. With a constant for b, its test for NaN folds away.
template <bool larger>
Ref extreme(const Site& site) {
  const bool swap = site.builder->number_of(x(site)).has_value();
  const Ref a = swap ? y(site) : x(site);
  const Ref b = swap ? x(site) : y(site);
  return select((larger ? a < b : b < a) | unequal(b, b), b, a);
}

Ref sign(const Site& site) { return select(x(site) > 0, 1, select(x(site) < 0, -1, 0)); }

template <int sense>
Ref add(const Site& site) {
  return make(Code::madd, {sense * attribute(site, "alpha"), y(site), x(site)});
}

Ref remainder(const Site& site) {
  const Ref rest = call("fmod", {x(site), y(site)});
  const Ref opposed = ((rest < 0) & (y(site) > 0)) | ((rest > 0) & (y(site) < 0));
  return select(opposed, rest + y(site), rest);
}

Ref logical_xor(const Site& site) {
  const Ref a = site.builder->as(x(site), true);
  return unequal(a, site.builder->as(y(site), true));
}

Ref weighted_sum(const Site& site) {
  Ref sum = x(site) * y(site);
  for (std::size_t i = 2; i < site.inputs.size(); i += 2) {
    sum = make(Code::madd, {site.inputs[i], site.inputs[i + 1], sum});
  }
  return sum;
}

Ref gelu(const Site& site) {
  const Ref a = x(site);
  if (site.problem.attribute<std::string>("approximate") == "tanh") {
    constexpr double slope = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
    return a * call("sigmoid", {a * make(Code::madd, {a * a, slope * 0.044715, slope})});
  }
  if (site.builder->real() == f32) return call("gelu", {a});  // Quicker than erf, on a CPU.
  return a * make(Code::madd, {call("erf", {a * (std::numbers::sqrt2 / 2)}), 0.5, 0.5});
}

Ref logit(const Site& site) {
  const auto [low, high] = logit_limits(site.problem);
  return call("logit", {clamp(x(site), low, high)});
}

Ref mvlgamma(const Site& site) {
  const double p = attribute(site, "p");
  Ref sum = call("lgamma", {x(site)});
  for (int j = 1; j < p; ++j) sum = sum + call("lgamma", {x(site) - (j / 2.0)});
  return sum + (p * (p - 1) / 4 * std::log(std::numbers::pi));
}

Ref elu(Ref a, double alpha, double scale, double input_scale) {
  return select(a > 0, a, call("expm1", {a * input_scale}) * alpha) * scale;
}

Ref softplus(const Site& site) {
  const double beta = attribute(site, "beta");
  const Ref z = x(site) * beta;
  const Ref smooth = clamp(z, 0, no_limit) + call("log1p", {call("exp", {-abs(z)})});
  return select(z > attribute(site, "threshold"), x(site), smooth / beta);
}

Ref hardsigmoid(const Site& site) { return clamp(x(site) + 3, 0, 6) / 6; }

template <Code code>
Ref direct(const Site& site) {
  return site.inputs.size() == 1 ? make(code, {x(site)}) : make(code, {x(site), y(site)});
}

constexpr std::string_view functions[] = {"acos",    "asin",    "atan", "atan2",  "cos",   "cosh",
                                          "digamma", "erf",     "erfc", "erfinv", "exp",   "expm1",
                                          "hypot",   "lgamma",  "log",  "log10",  "log1p", "log2",
                                          "pow",     "sigmoid", "sin",  "sinh",   "tan",   "tanh"};

std::string_view plain_form(std::string_view op) {
  return op.substr(0, op.find_last_not_of('_') + 1);
}

/// The IR's function of the op's own name.
Ref function(const Site& site) {
  const std::string_view name = *std::ranges::find(functions, plain_form(site.problem.op()));
  return site.inputs.size() == 1 ? call(name, {x(site)}) : call(name, {x(site), y(site)});
}

using S = const Site&;

// clang-format off
constexpr std::pair<std::string_view, Formula> formulas[] = {
    {"abs", direct<Code::abs>},
    {"add", add<1>},
    {"addcmul", [](S s) { return make(Code::madd, {attribute(s, "value") * y(s), s.inputs[2], x(s)}); }},
    {"ceil", direct<Code::ceil>},
    {"clamp", [](S s) { return clamp(x(s), threshold_or(s.problem, "min", -no_limit), threshold_or(s.problem, "max", no_limit)); }},
    {"clamp_max", [](S s) { return clamp(x(s), -no_limit, threshold(s.problem, "max")); }},
    {"clamp_min", [](S s) { return clamp(x(s), threshold(s.problem, "min"), no_limit); }},
    {"clone", x},
    {"div", direct<Code::div>},
    {"elu", [](S s) { return elu(x(s), attribute(s, "alpha"), attribute(s, "scale"), attribute(s, "input_scale")); }},
    {"eq", direct<Code::equal>},
    {"floor", direct<Code::floor>},
    {"frac", [](S s) { return x(s) - trunc(x(s)); }},
    {"ge", [](S s) { return x(s) >= y(s); }},
    {"gelu", gelu},
    {"gt", [](S s) { return x(s) > y(s); }},
    {"half", x},  // Only a store rounds.
    {"hardshrink", [](S s) { return select(abs(x(s)) <= threshold(s.problem, "lambd"), 0, x(s)); }},
    {"hardsigmoid", hardsigmoid},
    {"hardswish", [](S s) { return x(s) * hardsigmoid(s); }},
    {"le", direct<Code::at_most>},
    {"leaky_relu", [](S s) { return select(x(s) > 0, x(s), x(s) * attribute(s, "negative_slope")); }},
    {"logical_and", direct<Code::both>},
    {"logical_or", direct<Code::either>},
    {"logical_xor", logical_xor},
    {"logit", logit},
    {"long", [](S s) { return select(abs(x(s)) < 0x1p63, x(s), -0x1p63); }},  // The store truncates.
    {"lt", direct<Code::less>},
    {"maximum", extreme<true>},
    {"minimum", extreme<false>},
    {"mul", direct<Code::mul>},
    {"mvlgamma", mvlgamma},
    {"ne", direct<Code::unequal>},
    {"neg", direct<Code::neg>},
    {"reciprocal", [](S s) { return 1 / x(s); }},
    {"relu", [](S s) { return clamp(x(s), 0, no_limit); }},
    {"remainder", remainder},
    {"round", direct<Code::rint>},
    {"rsqrt", [](S s) { return 1 / make(Code::sqrt, {x(s)}); }},
    {"selu", [](S s) { return elu(x(s), 1.6732632423543772, 1.0507009873554805, 1); }},
    {"sgn", sign},
    {"sign", sign},
    {"silu", [](S s) { return x(s) * call("sigmoid", {x(s)}); }},
    {"softplus", softplus},
    {"sqrt", direct<Code::sqrt>},
    {"square", [](S s) { return x(s) * x(s); }},
    {"sub", add<-1>},
    {"trunc", direct<Code::trunc>},
    {"weighted_sum", weighted_sum},
    {"where", [](S s) { return select(x(s), y(s), s.inputs[2]); }},
    {"zero", [](S s) { return s.builder->constant(0); }},
};
// clang-format on

}  // namespace

Formula formula_for(std::string_view op) {
  for (const auto& [name, formula] : formulas) {
    if (name == plain_form(op)) return formula;
  }
  return std::ranges::count(functions, plain_form(op)) > 0 ? function : nullptr;
}

}  // namespace opbench::fusion
