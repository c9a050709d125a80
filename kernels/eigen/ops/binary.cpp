// Elementwise kernels of several tensors, which broadcast.
#include "kernels/common/in_place.hpp"
#include "kernels/eigen/elementwise/multi_loop.hpp"
#include "kernels/eigen/elementwise/table.hpp"
#include "kernels/eigen/ops/families.hpp"
#include "kernels/eigen/simd/libmvec.hpp"
#include "kernels/eigen/simd/special.hpp"

namespace opbench::eigen {
namespace {

using enum Cost;

// The inputs of a backward problem, and the result that its setup saves.
constexpr std::size_t in_a = 0;
constexpr std::size_t in_b = 1;
constexpr std::size_t in_g = 2;
constexpr std::size_t in_y = MultiLoop::result;

template <int sign>
Settings alpha(const Problem& problem) {
  return {{sign * problem.attribute<double>("alpha")}};
}

// ---- Functions from the C library ----

constexpr auto call_function = [](auto a, auto b, const auto& library) {
  return library.function_of_two(a, b);
};

template <class F>
Settings own_function(const Problem& problem) {
  return library_function<F>(problem, std::string(problem.op().substr(0, problem.op().find('_'))));
}

template <class F>
ChooseBody library(F /*stateless*/) {
  return [](const Problem& problem) {
    return map_widened<2>(problem, high, call_function, own_function<F>(problem));
  };
}

constexpr auto scalar_pow = [](auto a, auto b) { return std::pow(a, b); };

constexpr auto pow_by_base = []<class P>(P g, P a, P b, const auto& pow) {
  return b == 0 ? P{} : g * (b * pow.function_of_two(a, b - 1));
};

/// A base of 0 has a gradient of 0, unless the exponent is negative and y therefore infinite.
constexpr auto pow_by_exponent = []<class P>(P g, P a, P y) {
  const P at_zero = abs(y) < infinity<P> ? P{} : y * -infinity<P>;
  return g * (a == 0 ? at_zero : y * log(a));
};

constexpr auto whole_pow = []<class T>(T base, T exponent) {
  auto square = wrapping(base);
  decltype(square) power = 1;
  if constexpr (std::is_signed_v<T>) {
    if (exponent < 0) return base == 1 || base == -1 ? (exponent % 2 != 0 ? square : power) : 0;
  }
  for (; exponent > 0; exponent /= 2, square *= square) power *= exponent % 2 != 0 ? square : 1;
  return power;
};

// ---- Division that rounds down ----

template <class P>
struct Division {
  P quotient;
  P rest;
};

template <class P>
[[gnu::noinline]] Division<P> divide_slowly(P a, P b) {
  P rest{};
  for (int i = 0; i < lanes<Lane<P>>; ++i) {
    rest[i] = std::fmod(a[i], b[i]);
    if (rest[i] != 0 && (a[i] < 0) != (b[i] < 0)) rest[i] += b[i];
  }
  return {rint((a - rest) / b), rest};
}

/// A rounded quotient is at most 1 too high, and a fused a - q b then finds that exactly.
template <class P>
Division<P> divide(P a, P b) {
  const P q = floor(a / b);
  const P size = madd(b, P{}, abs(q));  // NaN, if b is infinite.
  if (!madd_is_fused || any(~(size < integer_shift<P>()))) [[unlikely]] {
    return divide_slowly(a, b);
  }
  const P rest = madd(-q, b, a);
  const auto too_high = (P)(bits_of(rest) ^ (bits_of(b) & bits_of(all<P>(-0.0)))) < 0;
  return {too_high ? q - 1 : q, too_high ? rest + b : rest};
}

constexpr auto whole_remainder = []<class T>(T a, T b) -> T {
  if constexpr (std::is_signed_v<T>) {
    if (b == 0 || b == -1) return 0;  // The lowest integer over -1 would trap.
    const T rest = a % b;
    return rest != 0 && (a < 0) != (b < 0) ? rest + b : rest;
  } else {
    return b == 0 ? 0 : a % b;
  }
};

// ---- The table ----

constexpr auto add_scaled = [](auto a, auto b, const auto& factor) { return madd(factor.a, b, a); };
constexpr auto product = [](auto a, auto b) { return a * b; };
constexpr auto quotient = [](auto a, auto b) { return a / b; };

Body upstream(const Problem& /*unused*/) { return MultiLoop::passed_on; }

constexpr auto times_factor = [](auto g, const auto& factor) { return g * factor.a; };

template <int sign>
Body scaled_upstream(const Problem& problem) {
  const Settings factor = alpha<sign>(problem);
  return factor.numbers[0] == 1 ? upstream(problem)
                                : map_widened<1>(problem, low, times_factor, factor);
}

/// The gradient of the larger of two values, by the first.
constexpr auto share = []<class P>(P g, P a, P b) { return a == b ? g / 2 : (a < b ? P{} : g); };

template <int sign>
constexpr auto over_squares = []<class P>(P g, P top, P other) {
  const P squares = madd(top, top, other * other);
  return squares == 0 ? P{} : g * (sign > 0 ? top : -top) / squares;
};

constexpr auto times_ratio = [](auto g, auto x, auto y) { return g * (x / y); };

struct Slope {
  ChooseBody choose;
  MultiLoop::Sources sources;
};

struct Row {
  const char* op;
  ChooseBody forward;
  Slope by_a;
  Slope by_b;
  DTypes dtypes = floats;
  ChooseBody whole = nullptr;
};

std::vector<Row> rows() {
  const ChooseBody multiply = widened<2, low>(product);
  const ChooseBody shared = widened<3, low>(share);
  // clang-format off
  return {
      {"add", mapped<2, low, alpha<1>>(add_scaled), {upstream, {in_g}}, {scaled_upstream<1>, {in_g}}, numeric,
       whole<2, alpha<1>>([](auto a, auto b, auto factor) { return wrapping(a) + wrapping(factor.a) * wrapping(b); })},
      {"sub", mapped<2, low, alpha<-1>>(add_scaled), {upstream, {in_g}}, {scaled_upstream<-1>, {in_g}}, numeric,
       whole<2, alpha<1>>([](auto a, auto b, auto factor) { return wrapping(a) - wrapping(factor.a) * wrapping(b); })},
      {"mul", mapped<2, low>(product), {multiply, {in_g, in_b}}, {multiply, {in_g, in_a}}, every_dtype,
       whole<2>([](auto a, auto b) { return wrapping(a) * wrapping(b); })},
      {"div", mapped<2, low>(quotient), {widened<2, low>(quotient), {in_g, in_b}},
       {widened<3, low>([](auto g, auto a, auto b) { return -g * (a / b / b); }), {in_g, in_a, in_b}}},
      {"pow", library(scalar_pow),
       {widened<3, high, own_function<decltype(scalar_pow)>>(pow_by_base), {in_g, in_a, in_b}},
       {widened<3, high>(pow_by_exponent), {in_g, in_a, in_y}}, numeric, whole<2>(whole_pow)},
      {"maximum", mapped<2, low>([]<class P>(P a, P b) { return a <= infinity<P> ? (a > b ? a : b) : a; }),
       {shared, {in_g, in_a, in_b}}, {shared, {in_g, in_b, in_a}}, every_dtype,
       whole<2>([](auto a, auto b) { return std::max(a, b); })},
      {"minimum", mapped<2, low>([]<class P>(P a, P b) { return a <= infinity<P> ? (a < b ? a : b) : a; }),
       {shared, {in_g, in_b, in_a}}, {shared, {in_g, in_a, in_b}}, every_dtype,
       whole<2>([](auto a, auto b) { return std::min(a, b); })},
      {"remainder", widened<2, low>([](auto a, auto b) { return divide(a, b).rest; }), {upstream, {in_g}},
       {widened<3, low>([](auto g, auto a, auto b) { return -g * divide(a, b).quotient; }), {in_g, in_a, in_b}},
       numeric, whole<2>(whole_remainder)},
      {"atan2", library([](auto a, auto b) { return std::atan2(a, b); }),
       {widened<3, low>(over_squares<1>), {in_g, in_b, in_a}}, {widened<3, low>(over_squares<-1>), {in_g, in_a, in_b}}},
      {"hypot", library([](auto a, auto b) { return std::hypot(a, b); }),
       {widened<3, low>(times_ratio), {in_g, in_a, in_y}}, {widened<3, low>(times_ratio), {in_g, in_b, in_y}}},
  };
  // clang-format on
}

MultiLoop gradients_of(const Row& row, const Problem& problem) {
  MultiLoop loops(problem);
  loops.add_gradient(in_a, row.by_a.choose(problem), row.by_a.sources);
  loops.add_gradient(in_b, row.by_b.choose(problem), row.by_b.sources);
  if (std::ranges::count(row.by_b.sources, in_y) > 0) loops.save(row.forward(problem));
  return loops;
}

// ---- where(condition, a, b) ----

constexpr auto choose_one = [](std::uint8_t condition, auto a, auto b) {
  return condition != 0 ? a : b;
};

Body where(const Problem& problem) {
  Body body = with_word(problem.dtype(), []<class Word>(Word) {
    return each_element<decltype(choose_one), Word, std::uint8_t, Word, Word>();
  });
  body.widened = false;
  return body;
}

template <bool chosen>
Body masked(const Problem& problem) {
  using F =
      decltype([](auto g, std::uint8_t condition) { return (condition != 0) == chosen ? g : 0; });
  return problem.dtype() == f64 ? each_element<F, double, double, std::uint8_t>()
                                : each_element<F, float, float, std::uint8_t>();
}

MultiLoop where_gradients(const Problem& problem) {
  MultiLoop loops(problem);
  loops.add_gradient(1, masked<true>(problem), {3, 0});
  loops.add_gradient(2, masked<false>(problem), {3, 0});
  return loops;
}

// ---- weighted_sum(x0, w0, x1, w1...) ----

MultiLoop weighted_sum(const Problem& problem) {
  MultiLoop loops(problem);
  loops.add_step(map<2>(problem, low, product), {0, 1});
  const Body add_product =
      map_widened<3>(problem, low, [](auto x, auto w, auto y) { return madd(x, w, y); });
  for (std::size_t i = 2; i < problem.input_count(); i += 2) {
    loops.add_step(add_product, {i, i + 1, in_y});
  }
  return loops;
}

MultiLoop weighted_sum_gradients(const Problem& problem) {
  MultiLoop loops(problem);
  const std::size_t inputs = problem.forward_input_count();
  for (std::size_t i = 0; i < inputs; ++i) {
    loops.add_gradient(i, map_widened<2>(problem, low, product), {inputs, i ^ 1});
  }
  return loops;
}

}  // namespace

void add_binary(Backend& backend) {
  for (const Row& row : rows()) {
    const auto choose = [row](const Problem& problem) {
      return (floats.contains(problem.dtype()) ? row.forward : row.whole)(problem);
    };
    for (const std::string& op : forms_of(row.op)) {
      add_elementwise(backend, op, choose, row.dtypes);
      backend.add(
          op, cpu, floats, [row](const Problem& problem) { return gradients_of(row, problem); },
          Pass::backward);
    }
  }
  add_comparisons(backend);
  add_elementwise(backend, "where", where, every_dtype);
  backend.add("where", cpu, floats, &where_gradients, Pass::backward);
  backend.add("weighted_sum", cpu, floats, &weighted_sum);
  backend.add("weighted_sum", cpu, floats, &weighted_sum_gradients, Pass::backward);
}

}  // namespace opbench::eigen
