// Poisson, gamma and negative binomial numbers, by rejection: a packet draws until every lane has
// accepted.
#include "kernels/eigen/elementwise/map.hpp"
#include "kernels/eigen/ops/families.hpp"
#include "kernels/eigen/random/splitmix.hpp"

namespace opbench::eigen {
namespace {

template <class P>
P exp_of(P x) {
  return (P)Eigen::internal::pexp(to_eigen(x));
}

/// In (0, 1).
template <class P>
P positive(Generator& generator) {
  return abs(generator.centred<P>());
}

/// Marsaglia and Tsang's method. A shape below 1 is raised by 1, and the result scaled back.
template <class P>
[[gnu::noinline, gnu::flatten]] P draw_gamma(Generator& generator, P shape) {
  const auto valid = shape >= 0 && shape < infinity<P>;
  const auto raised = shape < 1;
  const P d = (valid ? shape : P{}) + (raised ? all<P>(2.0 / 3) : all<P>(-1.0 / 3));
  const P c = all<P>(std::numbers::sqrt2 / 3) / sqrt(d);
  P y = all<P>(not_a_number<P>);
  for (auto waiting = valid; any(waiting);) {
    const P t = c * erfinv(generator.centred<P>());
    const P root = 1 + t;
    // The test is log(u) < 3 d (log(1 + t) - t + t^2 / 2 - t^3 / 3), which cancels for small t.
    const auto small = abs(t) < Lane<P>{0.0625};
    P series = madd(t, all<P>(1.0 / 7), all<P>(-1.0 / 6));
    series = madd(t, madd(t, series, all<P>(0.2)), all<P>(-0.25)) * (t * t) * (t * t);
    const P direct = log(root) - t * madd(t, madd(t, all<P>(1.0 / 3), all<P>(-0.5)), all<P>(1));
    const auto accepted =
        waiting && root > 0 && log(positive<P>(generator)) < 3 * (d * (small ? series : direct));
    const P value = small ? madd(d, t * madd(t, t + 3, all<P>(3)), d) : d * root * root * root;
    y = accepted ? value : y;
    waiting &= ~accepted;
  }
  if (any(raised)) y = raised ? y * exp_of(log(positive<P>(generator)) / shape) : y;
  return y;
}

/// Walks up the distribution function. For rates below 10.
template <class P>
P small_poisson(Generator& generator, P rate) {
  P u = generator.uniform<P>();
  P term = exp_of(-rate);
  P y{};
  // Rounding may leave the terms' sum below u, so the walk also ends where they vanish.
  const P least = all<P>(std::numeric_limits<Lane<P>>::epsilon() / 16);
  auto going = u >= term;
  for (Lane<P> k = 1; any(going); ++k) {
    y = going ? y + 1 : y;
    u -= term;
    term = going ? term * (rate * (1 / k)) : P{};
    going = u >= term && term > least;
  }
  return y;
}

/// log(P(k) sqrt(2 pi k)) for k = rate + excess >= 1, in a form that doesn't cancel.
template <class P>
P scaled_log_probability(P k, P excess, P rate) {
  const P s = (excess / 2) / (k / 2 + rate / 2);
  const P z = s * s;
  const P near = madd(excess, s, k * (s * z) * polynomial(fits::atanh_rest, z));
  const P deviance = abs(s) < Lane<P>{0.125} ? near : madd(k, log(k / rate), -excess);
  // What Stirling's formula lacks. Its series is too rough for 1 and 2.
  const P inverse = 1 / k;
  const P square = inverse * inverse;
  P rest = inverse *
           madd(square, madd(square, all<P>(1.0 / 1260), all<P>(-1.0 / 360)), all<P>(1.0 / 12));
  rest = k == 1 ? all<P>(0.08106146679532726) : rest;
  rest = k == 2 ? all<P>(0.04134069595540929) : rest;
  return -deviance - rest;
}

/// Hörmann's transformed rejection, for rates of 10 and more.
template <class P>
P large_poisson(Generator& generator, P rate, Signed<P> waiting) {
  const P b = madd(sqrt(rate), all<P>(2.53), all<P>(0.931));
  const P a = madd(b, all<P>(0.02483), all<P>(-0.059));
  const P height = all<P>(1.1239) + all<P>(1.1328) / (b - all<P>(3.4));
  const P whole = floor(rate);
  const P fraction = rate - whole;
  P y{};
  while (any(waiting)) {
    const P u = generator.centred<P>() / 2;
    const P inverse = 1 / (all<P>(0.5) - abs(u));
    const P step = floor(madd(madd(2 * a, inverse, b), u, fraction + all<P>(0.43)));
    const P k = whole + step;
    const P hat = positive<P>(generator) * height / madd(a * inverse, inverse, b);
    const P scale = k > 0 ? sqrt(abs(k)) * all<P>(2.5066282746310002) : all<P>(1);
    const P target = k > 0 ? scaled_log_probability(k, step - fraction, rate) : -rate;
    const auto accepted = waiting && k >= 0 && log(hat * scale) <= target;
    y = accepted ? k : y;
    waiting &= ~accepted;
  }
  return y;
}

template <class P>
[[gnu::noinline, gnu::flatten]] P draw_poisson(Generator& generator, P rate) {
  const auto small = rate >= 0 && rate < 10;
  const auto large = rate >= 10 && rate < infinity<P>;
  P y = rate < 0 ? all<P>(not_a_number<P>) : rate;
  if (any(small)) y = small ? small_poisson(generator, small ? rate : P{}) : y;
  if (any(large)) y = large ? large_poisson(generator, large ? rate : all<P>(10), large) : y;
  return y;
}

template <class F, class T, std::size_t... input>
void sample_block(const Block& block, const Settings& settings) {
  using P = Packet<Real<T>>;
  const Constants<P> constants(settings);
  Generator generator = Generator::unbounded(block.position);
  for (std::int64_t row = 0; row < block.rows.size; ++row) {
    const auto parameter = [&](std::size_t which, std::int64_t i) -> P {
      const T* x = static_cast<const T*>(block.inputs[which]) + row * block.rows.strides[1 + which];
      return sizeof...(input) > 1 && block.repeated[which] ? static_cast<Real<T>>(*x) - P{}
                                                           : load(x + i);
    };
    T* const y = static_cast<T*>(block.output) + row * block.rows.strides[0];
    for (std::int64_t i = 0; i < block.count; i += lanes<Real<T>>) {
      store(y + i, F{}(generator, constants, parameter(input, i)...));
    }
  }
}

template <std::size_t... input, class F>
Body sample(const Problem& problem, F /*stateless*/, const Settings& settings = {}) {
  return with_float(problem.dtype(), [&]<class T>(T) {
    return Body{sample_block<F, T, input...>, lanes<Real<T>>, sizeof...(input), Cost::high,
                settings};
  });
}

Body poisson(const Problem& problem) {
  return sample<0>(problem, []<class P>(Generator& generator, const Constants<P>&, P rate) {
    return draw_poisson(generator, rate);
  });
}

/// As in PyTorch, no value is below the dtype's least normal number.
Body gamma(const Problem& problem) {
  const auto formula = []<class P>(Generator& generator, const Constants<P>& least, P shape) {
    const P y = draw_gamma(generator, shape);
    return y < least.a ? least.a : y;
  };
  const double narrow_least = problem.dtype() == f16 ? 0x1p-14 : 0x1p-126;
  return sample<0>(problem, formula, {{problem.dtype() == f64 ? 0x1p-1022 : narrow_least}});
}

Body negative_binomial(const Problem& problem) {
  return sample<0, 1>(
      problem, []<class P>(Generator& generator, const Constants<P>&, P count, P p) {
        return draw_poisson(generator, draw_gamma(generator, count) * (p / (1 - p)));
      });
}

Loop zero_gradient(const Problem& problem) {
  return {problem, with_float(problem.dtype(), []<class T>(T) {
            const auto clear = [](const Block& block, const Settings&) {
              std::memset(block.output, 0, block.count * sizeof(T));
            };
            return Body{clear, 1, 0, Cost::low};
          })};
}

}  // namespace

void add_sampling(Backend& backend) {
  add_elementwise(backend, "gamma", gamma);
  add_elementwise(backend, "negative_binomial", negative_binomial);
  add_elementwise(backend, "poisson", poisson);
  backend.add("poisson", cpu, floats, zero_gradient, Pass::backward);
}

}  // namespace opbench::eigen
