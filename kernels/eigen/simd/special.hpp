// Functions that libmvec lacks or is slow at, and an inline log and exp.
#pragma once

#include <numbers>

#include "kernels/eigen/simd/packet.hpp"
#include "kernels/eigen/simd/polynomials.hpp"

namespace opbench::eigen {

template <class P>
inline constexpr int fraction_bits = std::numeric_limits<Lane<P>>::digits - 1;

template <class P, class Fit>
[[gnu::always_inline]] inline P polynomial(const Fit& fit, P x) {
  const auto& terms = std::get<is_single<P> ? 0 : 1>(fit);
  P sum = all<P>(terms[0]);
#pragma GCC unroll 32
  for (std::size_t i = 1; i < terms.size(); ++i) sum = madd(sum, x, all<P>(terms[i]));
  return sum;
}

/// Adding this to a small number rounds it, and leaves the integer in the low bits of the sum.
template <class P>
P integer_shift() {
  return all<P>(1.5 * static_cast<double>(std::int64_t{1} << fraction_bits<P>));
}

// log(2) in two parts. An exponent times the first is exact.
template <class P>
inline constexpr double ln2_high = is_single<P> ? 0x1.62e4p-1 : 0x1.62e42feep-1;
template <class P>
inline constexpr double ln2_low = is_single<P> ? 1.4286068203094173e-06 : 1.9082149292705877e-10;

/// Within 1 ulp. Eigen's takes denormals for the least normal number; libmvec's errs by up to 4.
template <class P>
[[gnu::always_inline]] inline P log(P x) {
  constexpr int shift = fraction_bits<P>;
  const auto tiny = x < std::numeric_limits<Lane<P>>::min();
  const P normal = tiny ? x * all<P>(0x1p60) : x;
  // x = 2^e (1 + f), with 1 + f between the roots of 1/2 and 2.
  const auto exponent =
      bits_of((Signed<P>)(bits_of(normal) - bits_of(all<P>(std::numbers::sqrt2 / 2))) >> shift);
  const P f = (P)(bits_of(normal) - (exponent << shift)) - 1;
  P e = (P)(exponent + bits_of(integer_shift<P>())) - integer_shift<P>();
  e = tiny ? e - 60 : e;
  const P s = f / (2 + f);
  const P z = s * s;
  // log(1 + f) = 2 atanh(s), and 2 s = f - s f.
  const P rest = madd(s, madd(z, polynomial(fits::atanh_rest, z), -f), e * all<P>(ln2_low<P>));
  P y = madd(e, all<P>(ln2_high<P>), f + rest);
  y = x < infinity<P> ? y : x;
  y = x == 0 ? all<P>(-infinity<P>) : y;
  return x < 0 ? all<P>(not_a_number<P>) : y;
}

/// Within about 1 ulp, denormal results included.
template <class P>
[[gnu::always_inline]] inline P exp(P x) {
  x = clamp(x, all<P>(is_single<P> ? -110 : -750), all<P>(is_single<P> ? 90 : 710));
  const P shifted = madd(x, all<P>(std::numbers::log2e), integer_shift<P>());
  const P n = shifted - integer_shift<P>();
  const P r = madd(n, all<P>(-ln2_low<P>), madd(n, all<P>(-ln2_high<P>), x));
  const P significand = madd(r, madd(r, polynomial(fits::exp_rest, r), all<P>(1)), all<P>(1));
#if defined(EIGEN_VECTORIZE_AVX512)
  if constexpr (is_single<P>) {
    return _mm512_scalef_ps(significand, n);
  } else {
    return _mm512_scalef_pd(significand, n);
  }
#else
  // 2^n itself may be out of range, so it comes in two factors.
  const auto whole = bits_of(shifted) - bits_of(integer_shift<P>());
  const auto half = bits_of((Signed<P>)whole >> 1);
  const auto power = [](auto e) { return (P)((e << fraction_bits<P>)+bits_of(all<P>(1))); };
  return significand * power(half) * power(whole - half);
#endif
}

/// 1 / (1 + e^-x). Where that would be a denormal, it is 0, as in PyTorch.
template <class P>
[[gnu::always_inline]] inline P sigmoid(P x) {
  const P limit = all<P>(is_single<P> ? 87.4 : 708.4);
  const P power = clamp(-x, all<P>(-50), limit);
  const P shifted = madd(power, all<P>(std::numbers::log2e), integer_shift<P>());
  const P n = shifted - integer_shift<P>();
  const P r = madd(n, all<P>(-ln2_low<P>), madd(n, all<P>(-ln2_high<P>), power));
  const P scale = (P)((bits_of(shifted) << fraction_bits<P>)+bits_of(all<P>(1)));  // 2^n
  const P y = 1 / madd(scale, madd(r * r, polynomial(fits::exp_rest, r), r), scale + 1);
  return x < -limit ? P{} : y;
}

/// 2^x, for a result that is a normal number.
[[gnu::always_inline]] inline Packet<float> unguarded_exp2(Packet<float> x) {
  using P = Packet<float>;
  const P shifted = x + integer_shift<P>();
  const P r = x - (shifted - integer_shift<P>());
  const P significand = madd(r, polynomial(fits::exp2_rest, r), all<P>(1));
  return (P)(bits_of(significand) + (bits_of(shifted) << fraction_bits<P>));
}

[[gnu::always_inline]] inline Packet<float> erf(Packet<float> x) {
  using P = Packet<float>;
  const P a = abs(x);
  const P near_zero = madd(a, polynomial(fits::erf_rest, a * a), a);
  const P far = a > 4 ? all<P>(1) : 1 - unguarded_exp2(polynomial(fits::log2_erfc, a));
  return with_sign_of(x, a >= 0.9F ? far : near_zero);
}

[[gnu::always_inline]] inline Packet<float> gelu(Packet<float> x) {
  using P = Packet<float>;
  const P tail = abs(x) < 5.7F ? unguarded_exp2(polynomial(fits::log2_normal_tail, abs(x))) : P{};
  return x * (x < 0 ? tail : 1 - tail);
}

/// pi cot(pi r), for |r| <= 1/2.
template <class P>
[[gnu::always_inline]] inline P pi_cot_pi(P r) {
  return (1 - 2 * r) * (1 + 2 * r) * polynomial(fits::cot_ratio, r * r) / r;
}

template <class P>
[[gnu::always_inline]] inline P lgamma(P x) {
  const auto mirrored = x < Lane<P>{-0.5};
  const P a = mirrored ? -x : x;
  const P n = rint(a);
  const P t = a - n;
  const auto large = n > 7;

  // Gamma(a) is Gamma(2 + t) times a product, or for n < 2, over one.
  P product = n < 1 ? abs(madd(a, a, a)) : all<P>(1);
  product = n == 1 ? a : product;
#pragma GCC unroll 5
  for (int k = 2; k < 7; ++k) product = n > Lane<P>(k) ? product * (t + Lane<P>(k)) : product;
  const P logarithm = log(large ? a : product);
  const P near = madd(t, polynomial(fits::lgamma_near_2, t), n < 2 ? -logarithm : logarithm);

  const P inverse = 1 / a;
  const P rest = madd(inverse, polynomial(fits::stirling_rest, inverse * inverse),
                      all<P>(0.41893853320467274178));  // (log(2 pi) - 1) / 2
  P y = large ? madd(a - Lane<P>{0.5}, logarithm - 1, rest) : near;

  if (any(mirrored)) {  // |Gamma(-a)| Gamma(a) = pi / |a sin(pi a)|
    const P pole = log(abs(a * t) * polynomial(fits::sinc, t * t));
    y = mirrored ? -pole - y : y;
    y = mirrored && (t == 0 || a == infinity<P>) ? all<P>(infinity<P>) : y;
  }
  return y;
}

template <class P>
[[gnu::always_inline]] inline P digamma(P x) {
  const auto mirrored = x < 0;
  const P a = mirrored ? 1 - x : x;
  const auto small = a < 4;
  const P z = small ? a + 4 : a;
  const P inverse = 1 / z;
  const P rest = madd(inverse, polynomial(fits::digamma_rest, inverse * inverse), all<P>(0.5));
  P y = madd(-inverse, rest, log(z));
  // 1 / a + 1 / (a + 1) + 1 / (a + 2) + 1 / (a + 3), over one denominator.
  const P u = a * (a + 3);
  y = small ? y - (4 * a + 6) * (u + 1) / (u * (u + 2)) : y;

  if (any(mirrored)) {
    const P r = x - rint(x);
    y = mirrored ? (r == 0 ? all<P>(not_a_number<P>) : y - pi_cot_pi(r)) : y;
  }
  return y;
}

/// By Giles's change of variable, w = -log(1 - x^2), in which erfinv(x) / x is smooth.
template <class P>
[[gnu::always_inline]] inline P erfinv(P x) {
  const P w = -log((1 - x) * (1 + x));
  P ratio = polynomial(fits::erfinv_centre, w - Lane<P>{2.5});
  if (const auto tail = w > Lane<P>{6.25}; any(tail)) {
    const P root = sqrt(w);
    ratio = tail ? polynomial(fits::erfinv_tail, root - Lane<P>{3.25}) : ratio;
    ratio = root > 4 ? polynomial(fits::erfinv_far_tail, root - 5) : ratio;
    ratio = w == infinity<P> ? w : ratio;
  }
  return ratio * x;
}

}  // namespace opbench::eigen
