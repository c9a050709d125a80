// Random numbers: SplitMix64 in every lane, then each distribution's inverse function.
#include "kernels/eigen/families.hpp"
#include "kernels/eigen/map.hpp"
#include "kernels/eigen/special.hpp"

namespace opbench::eigen {
namespace {

/// Each word is a hash of its position, so threads share no state. An element may take one word.
class Generator {
 public:
  explicit Generator(std::uint64_t position) {
    for (int i = 0; i < lanes<std::uint64_t>; ++i) state_[i] = (position + i) * increment;
  }

  /// In [0, 1), with as many bits as the significand.
  template <class P>
  P uniform() {
    constexpr int digits = fraction_bits<P> + 1;
    const auto whole = (Signed<P>)(bits_of((P)next()) >> (8 * sizeof(Lane<P>) - digits));
    return __builtin_convertvector(whole, P) * all<P>(step<P>);
  }

  /// In (-1, 1), symmetric, and never 0.
  template <class P>
  P centred() {
    return madd(uniform<P>(), all<P>(2), all<P>(step<P> - 1));
  }

 private:
  using Longs = Packet<std::uint64_t>;
  static constexpr std::uint64_t increment = 0x9e3779b97f4a7c15;
  template <class P>
  static constexpr double step = std::numeric_limits<Lane<P>>::epsilon() / 2;

  Longs next() {
    Longs z = state_;
    state_ += increment * lanes<std::uint64_t>;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }

  Longs state_{};
};

template <class F, class T>
[[gnu::flatten]] void draw_block(const Block& block, const Settings& settings) {
  const Constants<Packet<Real<T>>> constants(settings);
  Generator generator(block.position);
  T* const y = static_cast<T*>(block.output);
  for (std::int64_t i = 0, count = block.count; i < count; i += lanes<Real<T>>) {
    store(y + i, F{}(generator, constants));
  }
}

template <class F>
Body draw(const Problem& problem, F /*stateless*/, const Settings& settings) {
  return with_float(problem.dtype(), [&]<class T>(T) {
    return Body{draw_block<F, T>, lanes<Real<T>>, 0, Cost::high, settings};
  });
}

double real(const Problem& problem, const char* name) { return problem.attribute<double>(name); }

Body bernoulli(const Problem& problem) {
  const auto formula = []<class P>(Generator& generator, const Constants<P>& p) {
    return generator.uniform<P>() < p.a ? all<P>(1) : P{};
  };
  return draw(problem, formula, {{real(problem, "p")}});
}

Body cauchy(const Problem& problem) {
  const auto formula = []<class P>(Generator& generator, const Constants<P>& k) {
    return madd(pi_cot_pi(generator.centred<P>() / 2), k.b, k.a);
  };
  return draw(problem, formula,
              {{real(problem, "median"), real(problem, "sigma") * std::numbers::inv_pi}});
}

Body exponential(const Problem& problem) {
  const auto formula = []<class P>(Generator& generator, const Constants<P>& k) {
    return log(abs(generator.centred<P>())) * k.a;
  };
  return draw(problem, formula, {{-1 / real(problem, "lambd")}});
}

Body normal(const Problem& problem) {
  const auto formula = []<class P>(Generator& generator, const Constants<P>& k) {
    return madd(erfinv(generator.centred<P>()), k.b, k.a);
  };
  return draw(problem, formula,
              {{real(problem, "mean"), real(problem, "std") * std::numbers::sqrt2}});
}

/// The dtype's largest value below `end`.
double below(DType dtype, double end) {
  double step = std::max(std::abs(end) * 0x1p-54, std::numeric_limits<double>::min());
  while (nearest(dtype, end - step) >= end) step *= 2;
  return nearest(dtype, end - step);
}

Body uniform(const Problem& problem) {
  const double from = real(problem, "from");
  const double to = real(problem, "to");
  const auto formula = []<class P>(Generator& generator, const Constants<P>& k) {
    const P u = generator.uniform<P>();
    return clamp(madd(u, k.b, (1 - u) * k.a), k.a, k.c);  // to - from may overflow.
  };
  const double highest = std::max(below(problem.dtype(), to), nearest(problem.dtype(), from));
  return draw(problem, formula, {{from, to, highest}});
}

/// In doubles, since 24 random bits would favour some of up to 2^25 values.
template <class T>
void whole_numbers_block(const Block& block, const Settings& settings) {
  using Doubles = Packet<double>;
  const Constants<Doubles> range(settings);
  Generator generator(block.position);
  const auto next = [&] { return range.a + floor(generator.uniform<Doubles>() * range.b); };
  T* const y = static_cast<T*>(block.output);
  for (std::int64_t i = 0, count = block.count; i < count; i += lanes<Real<T>>) {
    if constexpr (std::is_same_v<T, double>) {
      store(y + i, next());
    } else {
      const Doubles first = next();
      store(y + i, to_floats(first, next()));
    }
  }
}

Body whole_numbers(const Problem& problem) {
  constexpr int digits[] = {11, 8, 24, 53};  // By dtype.
  const std::int64_t limit = std::int64_t{1} << digits[static_cast<int>(problem.dtype())];
  const auto from = problem.attribute<std::int64_t>("from");
  const auto to = problem.optional_attribute<std::int64_t>("to").value_or(limit + 1);
  const Settings range{{static_cast<double>(from), static_cast<double>(to - from)}};
  return with_float(problem.dtype(), [&]<class T>(T) {
    return Body{whole_numbers_block<T>, lanes<Real<T>>, 0, Cost::high, range};
  });
}

}  // namespace

void add_random(Backend& backend) {
  add_elementwise(backend, "bernoulli_", bernoulli);
  add_elementwise(backend, "cauchy_", cauchy);
  add_elementwise(backend, "exponential_", exponential);
  add_elementwise(backend, "normal_", normal);
  add_elementwise(backend, "random_", whole_numbers);
  add_elementwise(backend, "uniform_", uniform);
}

}  // namespace opbench::eigen
