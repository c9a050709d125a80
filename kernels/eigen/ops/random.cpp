// Filling a tensor with random numbers, by each distribution's inverse function.
#include "kernels/common/whole_range.hpp"
#include "kernels/eigen/elementwise/map.hpp"
#include "kernels/eigen/ops/families.hpp"
#include "kernels/eigen/random/splitmix.hpp"

namespace opbench::eigen {
namespace {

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
  while (rounded_to(dtype, end - step) >= end) step *= 2;
  return rounded_to(dtype, end - step);
}

Body uniform(const Problem& problem) {
  const double from = real(problem, "from");
  const double to = real(problem, "to");
  const auto formula = []<class P>(Generator& generator, const Constants<P>& k) {
    const P u = generator.uniform<P>();
    return clamp(madd(u, k.b, (1 - u) * k.a), k.a, k.c);  // to - from may overflow.
  };
  const double highest = std::max(below(problem.dtype(), to), rounded_to(problem.dtype(), from));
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
  const auto [first, last] = drawn_range(problem);
  const Settings range{{static_cast<double>(first), static_cast<double>(last - first + 1)}};
  return with_float(problem.dtype(), [&]<class T>(T) {
    return Body{whole_numbers_block<T>, lanes<Real<T>>, 0, Cost::high, range};
  });
}

/// For the integer dtypes and bool, by size alone. `F` turns random words into values, and its two
/// numbers travel as the bits of the settings.
template <class F, class Word>
[[gnu::flatten]] void integer_block(const Block& block, const Settings& settings) {
  const auto a = std::bit_cast<std::uint64_t>(settings.numbers[0]);
  const auto b = std::bit_cast<std::uint64_t>(settings.numbers[1]);
  Generator generator(block.position);
  Word* const y = static_cast<Word*>(block.output);
  for (std::int64_t i = 0, count = block.count; i < count; i += lanes<std::uint64_t>) {
    const auto values =
        __builtin_convertvector(F{}(generator.next(), a, b), Packet<Word, lanes<std::uint64_t>>);
    std::memcpy(y + i, &values, sizeof values);
  }
}

template <class F>
Loop draw_integers(const Problem& problem, F /*stateless*/, std::uint64_t a, std::uint64_t b) {
  const std::size_t size = size_of(problem.dtype());
  auto* run = size == 4 ? integer_block<F, std::uint32_t> : integer_block<F, std::uint64_t>;
  if (size == 1) run = integer_block<F, std::uint8_t>;
  const Settings settings{{std::bit_cast<double>(a), std::bit_cast<double>(b)}};
  return {problem, Body{run, lanes<std::uint64_t>, 0, Cost::high, settings}};
}

Loop integer_bernoulli(const Problem& problem) {
  const auto formula = [](Generator::Longs words, std::uint64_t limit, std::uint64_t) {
    return ((words >> 1) - limit) >> 63;
  };
  return draw_integers(problem, formula, static_cast<std::uint64_t>(real(problem, "p") * 0x1p63),
                       0);
}

Loop integer_range(const Problem& problem) {
  // The high half of word * (span + 1), since span + 1 itself may be 2^64.
  const auto formula = [](Generator::Longs words, std::uint64_t first, std::uint64_t span) {
    if (span < 0xffffffff) {
      const auto low = (words & 0xffffffff) * (span + 1);
      return first + (((words >> 32) * (span + 1) + (low >> 32)) >> 32);
    }
    for (int i = 0; i < lanes<std::uint64_t>; ++i) {
      words[i] = static_cast<std::uint64_t>((__uint128_t{words[i]} * span + words[i]) >> 64);
    }
    return first + words;
  };
  const auto [first, last] = drawn_range(problem);
  const auto start = static_cast<std::uint64_t>(first);
  return draw_integers(problem, formula, start, static_cast<std::uint64_t>(last) - start);
}

}  // namespace

void add_random(Backend& backend) {
  add_elementwise(backend, "bernoulli_", bernoulli);
  add_elementwise(backend, "cauchy_", cauchy);
  add_elementwise(backend, "exponential_", exponential);
  add_elementwise(backend, "normal_", normal);
  add_elementwise(backend, "random_", whole_numbers);
  add_elementwise(backend, "uniform_", uniform);
  backend.add("bernoulli_", cpu, integers | boolean, integer_bernoulli);
  backend.add("random_", cpu, integers | boolean, integer_range);
  add_sampling(backend);
}

}  // namespace opbench::eigen
