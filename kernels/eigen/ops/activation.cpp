// Elementwise activation functions.
#include "kernels/eigen/elementwise/unary_table.hpp"
#include "kernels/eigen/ops/families.hpp"
#include "kernels/eigen/simd/special.hpp"

namespace opbench::eigen {
namespace {

using namespace unary;

/// e^x - 1 = 2^n (e^r - 1) + (2^n - 1), which is halved so that 2^n cannot overflow.
template <class P>
P expm1(P x) {
  x = clamp(x, all<P>(-50), all<P>(is_single<P> ? 89 : 710));
  const P shifted = madd(x, all<P>(std::numbers::log2e), integer_shift<P>());
  const P n = shifted - integer_shift<P>();
  const P r = madd(n, all<P>(-ln2_low<P>), madd(n, all<P>(-ln2_high<P>), x));
  const P half = (P)((bits_of(shifted) << fraction_bits<P>)+bits_of(all<P>(0.5)));
  return 2 * madd(half, madd(r * r, polynomial(fits::exp_rest, r), r), half - Lane<P>{0.5});
}

/// log(1 + t) for t in [0, 1]: twice atanh(s), of 1 + t or of its half.
template <class P>
P log1p_of_fraction(P t) {
  const auto halved = t > all<P>(std::numbers::sqrt2 - 1);
  const P s = (halved ? t - 1 : t) / (halved ? t + 3 : t + 2);
  const P z = s * s;
  return madd(s, madd(z, polynomial(fits::atanh_rest, z), all<P>(2)),
              halved ? all<P>(std::numbers::ln2) : P{});
}

/// The factors of the negative side, of the positive side, and of the exponent.
Settings elu_factors(const Problem& problem) {
  const auto scale = problem.attribute<double>("scale");
  return {{problem.attribute<double>("alpha") * scale, scale,
           problem.attribute<double>("input_scale")}};
}

Settings selu_factors(const Problem& /*unused*/) {
  return {{1.7580993408473766, 1.0507009873554805, 1}};
}

constexpr auto elu = [](auto x, const auto& k) { return x > 0 ? x * k.b : k.a * expm1(x * k.c); };
constexpr auto elu_slope = [](auto g, auto x, const auto& k) {
  return g * (x > 0 ? k.b : k.a * k.c * exp(x * k.c));
};

Settings negative_slope(const Problem& problem) {
  return {{problem.attribute<double>("negative_slope")}};
}

Settings softplus_settings(const Problem& problem) {
  const auto beta = problem.attribute<double>("beta");
  return {{beta, problem.attribute<double>("threshold"), 1 / beta}};
}

constexpr auto softplus = []<class P>(P x, const auto& k) {
  const P z = x * k.a;
  return z > k.b ? x : madd(log1p_of_fraction(exp(-abs(z))), k.c, z > 0 ? x : P{});
};

constexpr auto softplus_slope = [](auto g, auto x, const auto& k) {
  return x * k.a > k.b ? g : g * sigmoid(x * k.a);
};

constexpr auto silu_slope = []<class P>(P g, P x) {
  const P s = sigmoid(x);
  return g * s * madd(x, 1 - s, all<P>(1));
};

constexpr auto hardsigmoid = []<class P>(P x) {
  return clamp(x + 3, P{}, all<P>(6)) * all<P>(1.0 / 6);
};

constexpr auto hardswish_slope = []<class P>(P g, P x) {
  return x <= -3 ? P{} : (x < 3 ? g * madd(x, all<P>(1.0 / 3), all<P>(0.5)) : g);
};

}  // namespace

void add_activation(Backend& backend) {
  // clang-format off
  add_rows(backend, {
      {"elu", plain, widened<1, high, elu_factors>(elu), by_x<high, elu_factors>(elu_slope)},
      {"hardsigmoid", plain, mapped<1, low>(hardsigmoid),
       by_x<low>([]<class P>(P g, P x) { return abs(x) < 3 ? g * all<P>(1.0 / 6) : P{}; })},
      {"hardswish", plain, mapped<1, low>([](auto x) { return x * hardsigmoid(x); }), by_x<low>(hardswish_slope)},
      {"leaky_relu", plain, mapped<1, low, negative_slope>([](auto x, const auto& k) { return x > 0 ? x : x * k.a; }),
       by_x<low, negative_slope>([](auto g, auto x, const auto& k) { return x > 0 ? g : g * k.a; })},
      {"selu", plain, widened<1, high, selu_factors>(elu), by_x<high, selu_factors>(elu_slope)},
      {"silu", plain, widened<1, high>([](auto x) { return x * sigmoid(x); }), by_x<high>(silu_slope)},
      {"softplus", plain, widened<1, high, softplus_settings>(softplus), by_x<high, softplus_settings>(softplus_slope)},
  });
  // clang-format on
}

}  // namespace opbench::eigen
