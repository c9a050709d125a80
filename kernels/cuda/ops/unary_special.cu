// The error and gamma functions. They need many registers, so they have a kernel of their own.
#include "kernels/cuda/elementwise/unary_table.hpp"
#include "kernels/cuda/ops/families.hpp"

namespace opbench::gpu {
namespace {

/// From here on, the asymptotic series below are exact to the type's precision.
template <class W>
constexpr W series_start = sizeof(W) == 4 ? 4 : 12;

template <class W, class... Rest>
__host__ __device__ W polynomial(W x, double first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return static_cast<W>(first);
  } else {
    return static_cast<W>(first) + x * polynomial(x, rest...);
  }
}

template <class W>
__host__ __device__ W digamma(W x) {
  constexpr W pi = std::numbers::pi_v<W>;
  W z = x < 0 ? 1 - x : x;
  W steps = 0;
#pragma unroll 1
  while (z < series_start<W>) {
    // 1 / z + 1 / (z + 1) + 1 / (z + 2) + 1 / (z + 3), in one division.
    const W u = z * (z + 3);
    steps += (4 * z + 6) * (u + 1) / (u * (u + 2));
    z += 4;
  }
  const W inverse = 1 / z;
  const W series = polynomial(inverse * inverse, 1. / 12, -1. / 120, 1. / 252, -1. / 240, 1. / 132,
                              -691. / 32760, 1. / 12);
  const W y = std::log(z) - inverse * (W{0.5} + inverse * series) - steps;
  if (!(x < 0)) return y;
  const W fraction = x - std::rint(x);
  return fraction == 0 ? std::numeric_limits<W>::quiet_NaN() : y - pi / std::tan(pi * fraction);
}

template <class W>
__host__ __device__ W trigamma(W x) {
  constexpr W pi = std::numbers::pi_v<W>;
  W z = x < W{0.5} ? 1 - x : x;
  W steps = 0;
#pragma unroll 1
  while (z < series_start<W>) {
    steps += 1 / (z * z);
    z += 1;
  }
  const W inverse = 1 / z;
  const W series = polynomial(inverse * inverse, 1. / 6, -1. / 30, 1. / 42, -1. / 30, 5. / 66,
                              -691. / 2730, 7. / 6);
  const W y = steps + inverse * (1 + inverse * (W{0.5} + inverse * series));
  if (!(x < W{0.5})) return y;
  const W pole = pi / std::sin(pi * (x - std::rint(x)));
  return pole * pole - y;
}

/// f(x) + f(x - 1/2) + ..., with p terms.
template <class W, class F>
__host__ __device__ W sum_at_halves(const F& f, W x, W p) {
  W sum = 0;
#pragma unroll 1
  for (int j = 0; j < static_cast<int>(p); ++j) sum += f(x - static_cast<W>(j) / 2);
  return sum;
}

Settings<double> dimensions(const Problem& problem) { return {problem.attribute<double>("p")}; }

}  // namespace

struct Special {
  static constexpr bool heavy = true;

  template <class W, class Visit>
  __host__ __device__ __forceinline__ static void rows(const Settings<W>& s, Visit& visit) {
    constexpr W erf_factor = 2 * std::numbers::inv_sqrtpi_v<W>;
    constexpr auto log_pi = static_cast<W>(1.1447298858494002);
    const auto log_gamma = [](W x) { return std::lgamma(x); };
    const auto psi = [](W x) { return digamma(x); };
    // clang-format off
    visit(
        row("digamma", both, psi, [](W x) { return trigamma(x); }),
        row("erf", both, [](W x) { return std::erf(x); }, [](W x) { return erf_factor * std::exp(-x * x); }),
        row("erfc", both, [](W x) { return std::erfc(x); }, [](W x) { return -erf_factor * std::exp(-x * x); }),
        row("erfinv", plain, [](W x) { return erfinv(x); },
            [](W x) { const W y = erfinv(x); return std::exp(y * y) * (1 / erf_factor); }),
        row("lgamma", plain, log_gamma, psi),
        row<dimensions>("mvlgamma", plain,
            [&](W x) { return sum_at_halves(log_gamma, x, s[0]) + s[0] * (s[0] - 1) / 4 * log_pi; },
            [&](W x) { return sum_at_halves(psi, x, s[0]); }));
    // clang-format on
  }
};

void add_special(Backend& backend) { add_unary_table<Special>(backend); }

}  // namespace opbench::gpu
