// Elementwise kernels of one tensor, on the packet code of simd/special.hpp.
#include "kernels/eigen/elementwise/unary_table.hpp"
#include "kernels/eigen/simd/special.hpp"

namespace opbench::eigen {
namespace {

using namespace unary;
using std::numbers::inv_sqrtpi;

// ---- The gamma function's relatives ----

/// Steps x up until the asymptotic series is accurate, after reflection if x is negative.
template <class P>
P trigamma(P x) {
  constexpr std::array bernoulli{1.0 / 6,  -1.0 / 30,     1.0 / 42, -1.0 / 30,
                                 5.0 / 66, -691.0 / 2730, 7.0 / 6,  -3617.0 / 510};
  constexpr int steps = is_single<P> ? 4 : 12;
  constexpr int terms = is_single<P> ? 5 : 8;
  const auto mirrored = x < 0;
  const P a = mirrored ? 1 - x : x;
  const P inverse = 1 / (a + steps);
  P series{};
  for (int k = terms; k-- > 0;) series = madd(series, inverse * inverse, all<P>(bernoulli[k]));
  P y = madd(inverse * inverse, madd(series, inverse, all<P>(0.5)), inverse);
  for (int k = steps; k-- > 0;) y += 1 / ((a + Lane<P>(k)) * (a + Lane<P>(k)));
  if (any(mirrored)) {
    const P r = x - rint(x);
    const P pole = 1 / (r * polynomial(fits::sinc, r * r));  // pi / sin(pi r)
    y = mirrored ? madd(pole, pole, -y) : y;
  }
  return y;
}

/// Shared by the sums and the derivatives, since inlined they are slow to compile.
template <class P>
[[gnu::noinline]] P one_lgamma(P x) {
  return lgamma(x);
}
template <class P>
[[gnu::noinline]] P one_digamma(P x) {
  return digamma(x);
}

Settings halves(const Problem& problem) {
  const auto p = problem.attribute<double>("p");
  return {{p, p * (p - 1) / 4 * std::log(std::numbers::pi)}};
}

/// Of a function at x, x - 1/2, x - 1...
template <class P>
P sum_at_halves(P (*function)(P), P x, P count) {
  P sum = function(x);
  for (int j = 1; j < static_cast<int>(count[0]); ++j) sum += function(x - Lane<P>(j) / 2);
  return sum;
}

// ---- Ops with attributes ----

Settings logit_ends(const Problem& problem) {
  const auto [least, most] = logit_limits(problem);
  return {{least, most}};
}

constexpr auto logit = [](auto x, const auto& ends) {
  const auto p = clamp(x, ends.a, ends.b);
  return log(p / (1 - p));
};

constexpr auto logit_slope = []<class P>(P g, P x, const auto& ends) {
  const P product = x * (1 - x);
  g = product < 0 ? all<P>(not_a_number<P>) : g / product;
  g = x < ends.a ? P{} : g;
  return x > ends.b ? P{} : g;
};

constexpr auto scalar_erf = [](auto x) { return std::erf(x); };

/// Only f64 uses the library, whose f32 erf is slower than ours and errs by the whole bound.
Settings erf_settings(const Problem& problem) {
  return problem.dtype() == f64 ? library_function<decltype(scalar_erf)>(problem, "erf")
                                : Settings{};
}

template <class P>
P erf_by(P x, const Constants<P>& library) {
  if constexpr (is_single<P>) {
    return erf(x);
  } else {
    return library.function(x);
  }
}

Body erf_body(const Problem& problem) {
  const auto formula = [](auto x, const auto& library) { return erf_by(x, library); };
  return map<1, 4>(problem, high, formula, erf_settings(problem));
}

Body erfc_body(const Problem& problem) {
  const auto scalar = [](auto x) { return std::erfc(x); };
  return map<1>(
      problem, high, [](auto x, const auto& library) { return library.function(x); },
      library_function<decltype(scalar)>(problem, "erfc"));
}

template <int sense>
constexpr auto erf_slope =
    []<class P>(P g, P x) { return g * all<P>(2 * sense * inv_sqrtpi) * exp(-x * x); };

constexpr auto erfinv_slope = []<class P>(P g, P x) {
  const P y = erfinv(x);
  return g * all<P>(0.5 / inv_sqrtpi) * exp(y * y);
};

bool by_tanh(const Problem& problem) {
  return problem.attribute<std::string>("approximate") == "tanh";
}

// (1 + tanh(t)) / 2 is sigmoid(2 t), and here 2 t = x (linear + cubic x^2).
constexpr double linear = 2 * std::numbers::sqrt2 * inv_sqrtpi;
constexpr double cubic = linear * 0.044715;

template <class P>
P normal_distribution(P x, const Constants<P>& library) {
  return madd(erf_by(x * all<P>(std::numbers::sqrt2 / 2), library), all<P>(0.5), all<P>(0.5));
}

Body gelu_body(const Problem& problem) {
  if (by_tanh(problem)) {
    return map<1>(problem, high, []<class P>(P x) {
      return x * sigmoid(x * madd(x * x, all<P>(cubic), all<P>(linear)));
    });
  }
  const auto formula = []<class P>(P x, const auto& library) {
    if constexpr (is_single<P>) {
      return gelu(x);
    } else {
      return x * normal_distribution(x, library);
    }
  };
  return map<1, 4>(problem, high, formula, erf_settings(problem));
}

Body gelu_slope(const Problem& problem) {
  if (by_tanh(problem)) {
    return map_widened<2>(problem, high, []<class P>(P g, P x) {
      const P s = sigmoid(x * madd(x * x, all<P>(cubic), all<P>(linear)));
      return g * madd(s * (1 - s) * x, madd(x * x, all<P>(3 * cubic), all<P>(linear)), s);
    });
  }
  const auto formula = []<class P>(P g, P x, const auto& library) {
    const P density = all<P>(inv_sqrtpi / std::numbers::sqrt2) * exp(x * x / -2);
    return g * madd(x, density, normal_distribution(x, library));
  };
  return map_widened<2>(problem, high, formula, erf_settings(problem));
}

}  // namespace

std::vector<UnaryRow> special_rows() {
  // clang-format off
  return {
      {"digamma", both, widened<1, high>([](auto x) { return digamma(x); }),
       by_x<high>([](auto g, auto x) { return g * trigamma(x); })},
      {"erf", both, erf_body, by_x<high>(erf_slope<1>)},
      {"erfc", both, erfc_body, by_x<high>(erf_slope<-1>)},
      {"erfinv", plain, widened<1, high>([](auto x) { return erfinv(x); }), by_x<high>(erfinv_slope)},
      {"gelu", plain, gelu_body, {gelu_slope}},
      {"lgamma", plain, widened<1, high>([](auto x) { return lgamma(x); }),
       by_x<high>([](auto g, auto x) { return g * one_digamma(x); })},
      {"logit", both, mapped<1, high, logit_ends>(logit), by_x<low, logit_ends>(logit_slope)},
      {"mvlgamma", plain,
       widened<1, high, halves>([]<class P>(P x, const auto& p) { return p.b + sum_at_halves(one_lgamma<P>, x, p.a); }),
       by_x<high, halves>([]<class P>(P g, P x, const auto& p) { return g * sum_at_halves(one_digamma<P>, x, p.a); })},
      {"sigmoid", both, mapped<1, high>([](auto x) { return sigmoid(x); }),
       by_y([](auto g, auto y) { return g * (y * (1 - y)); })},
  };
  // clang-format on
}

}  // namespace opbench::eigen
