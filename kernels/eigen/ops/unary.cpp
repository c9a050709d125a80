// Elementwise kernels of one tensor: arithmetic, casts, and the C library's functions.
#include <numbers>

#include "kernels/common/foreach.hpp"
#include "kernels/eigen/elementwise/convert.hpp"
#include "kernels/eigen/elementwise/unary_table.hpp"
#include "kernels/eigen/ops/families.hpp"

namespace opbench::eigen {
namespace {

using namespace unary;

// ---- Functions from the C library ----

constexpr auto call_function = [](auto x, const auto& constants) { return constants.function(x); };

/// The library's function of the op's own name.
template <class F>
ChooseBody library(F /*stateless*/) {
  return [](const Problem& problem) {
    const std::string op = plain_op(problem.op());
    return map<1>(problem, high, call_function,
                  library_function<F>(problem, op.substr(0, op.find('_'))));
  };
}

constexpr auto scale_function = [](auto g, auto x, const auto& slope) {
  return g * slope.a * slope.function(x);
};

constexpr auto scalar_cos = [](auto x) { return std::cos(x); };
constexpr auto scalar_cosh = [](auto x) { return std::cosh(x); };
constexpr auto scalar_sin = [](auto x) { return std::sin(x); };
constexpr auto scalar_sinh = [](auto x) { return std::sinh(x); };

/// The slope is another of the library's functions, times a sign.
template <class F>
Body times_function(const Problem& problem, const char* name, F /*stateless*/, double sign = 1) {
  Settings settings = library_function<F>(problem, name);
  settings.numbers = {sign};
  return map_widened<2>(problem, high, scale_function, settings);
}

// ---- Functions of the bits, which need no conversion in any dtype ----

template <class F, std::size_t bytes>
void bits_block(const Block& block, const Settings& /*unused*/) {
  using Longs = Packet<std::uint64_t>;
  std::uint64_t signs = 0;
  for (int bit = 63; bit > 0; bit -= 8 * bytes) signs |= std::uint64_t{1} << bit;
  const auto* x = static_cast<const std::byte*>(block.inputs[0]);
  auto* y = static_cast<std::byte*>(block.output);
  for (std::size_t i = 0, end = block.count * bytes; i < end; i += packet_bytes) {
    const Longs result = F{}(load_as<Longs>(x + i), signs);
    std::memcpy(y + i, &result, packet_bytes);
  }
}

/// `F` takes a packet of 64-bit words, and a word of the sign bits in it.
template <class F>
ChooseBody on_bits(F /*stateless*/) {
  return [](const Problem& problem) {
    return with_float(problem.dtype(),
                      []<class T>(T) { return Body{bits_block<F, sizeof(T)>, lanes<T>, 1, low}; });
  };
}

constexpr auto same_bits = [](auto x, auto) { return x; };

/// Takes its value at run time, or the compiler would call memset, which is slower in the L2 cache.
template <class T>
void fill_block(const Block& block, const Settings& settings) {
  std::fill_n(static_cast<T*>(block.output), block.count,
              T(static_cast<Real<T>>(settings.numbers[0])));
}

Body zero(const Problem& problem) {
  return with_type(problem.dtype(), []<class T>(T) { return Body{fill_block<T>, 1, 0, low}; });
}

/// Of the last input: x or, in the backward pass, the upstream gradient.
Body cast(const Problem& problem) {
  return cast_body(problem.input(problem.input_count() - 1).dtype(), problem.output(0).dtype());
}

// ---- Ops with attributes ----

/// Reads a clamp's ends. `none` stands for one that the op or the case lacks.
using Ends = Settings (*)(const Problem&, double none);

Settings min_and_max(const Problem& problem, double none) {
  return {{threshold_or(problem, "min", -none), threshold_or(problem, "max", none)}};
}
Settings only_min(const Problem& problem, double none) {
  return {{threshold(problem, "min"), none}};
}
Settings only_max(const Problem& problem, double none) {
  return {{-none, threshold(problem, "max")}};
}

template <Ends ends>
Settings or_no_limit(const Problem& problem) {
  return ends(problem, no_limit);
}
template <Ends ends>
Settings or_nan(const Problem& problem) {
  return ends(problem, NAN);
}

constexpr auto clamped = [](auto x, const auto& end) { return clamp(x, end.a, end.b); };
constexpr auto whole_clamped = [](auto x, auto end) { return std::min(std::max(x, end.a), end.b); };

constexpr auto clamp_slope = []<class P>(P g, P x, const auto& end) {
  g = x <= end.a ? P{} : g;
  g = x >= end.b ? P{} : g;
  return x <= infinity<P> ? g : P{};
};

template <Ends ends>
UnaryRow clamp_row(const char* op, DTypes dtypes) {
  return {op,
          plain,
          mapped<1, low, or_no_limit<ends>>(clamped),
          by_x<low, or_nan<ends>>(clamp_slope),
          dtypes,
          whole<1, or_no_limit<ends>>(whole_clamped)};
}

Settings lambd(const Problem& problem) { return {{threshold(problem, "lambd")}}; }

// ---- The rest ----

constexpr auto sign = []<class P>(P x) { return abs(x) > 0 ? with_sign_of(x, all<P>(1)) : P{}; };
constexpr auto whole_sign = []<class T>(T x) { return int{x > T{}} - int{x < T{}}; };

template <int sense>
constexpr auto arc_slope =
    [](auto g, auto x) { return (sense > 0 ? g : -g) / sqrt((1 - x) * (1 + x)); };

}  // namespace

Body copy_body(DType dtype) {
  return with_word(dtype, []<class Word>(Word) {
    return Body{bits_block<decltype(same_bits), sizeof(Word)>, lanes<Word>, 1, low};
  });
}

std::vector<UnaryRow> elementary_rows() {
  using std::numbers::ln10;
  using std::numbers::ln2;
  const ChooseBody negate = on_bits([](auto x, auto signs) { return x ^ signs; });
  // clang-format off
  return {
      {"abs", both, on_bits([](auto x, auto signs) { return x & ~signs; }),
       by_x<low>([](auto g, auto x) { return g * sign(x); }), numeric,
       whole<1>([]<class T>(T x) { return x < T{} ? -wrapping(x) : wrapping(x); })},
      {"acos", both, library([](auto x) { return std::acos(x); }), by_x<high>(arc_slope<-1>)},
      {"asin", both, library([](auto x) { return std::asin(x); }), by_x<high>(arc_slope<1>)},
      {"atan", both, library([](auto x) { return std::atan(x); }),
       by_x<low>([](auto g, auto x) { return g / (1 + x * x); })},
      {"ceil", both, mapped<1, low>([](auto x) { return ceil(x); }), {zero}},
      clamp_row<min_and_max>("clamp", floats | i8 | i32 | i64),
      clamp_row<only_max>("clamp_max", numeric),
      clamp_row<only_min>("clamp_min", numeric),
      {"clone", plain, copy_body, {copy_body}, every_dtype},
      {"cos", both, library(scalar_cos), {[](const Problem& p) { return times_function(p, "sin", scalar_sin, -1); }}},
      {"cosh", plain, library(scalar_cosh), {[](const Problem& p) { return times_function(p, "sinh", scalar_sinh); }}},
      {"exp", both, library([](auto x) { return std::exp(x); }), by_y([](auto g, auto y) { return g * y; })},
      {"expm1", both, library([](auto x) { return std::expm1(x); }), by_y([](auto g, auto y) { return g * (y + 1); })},
      {"floor", both, mapped<1, low>([](auto x) { return floor(x); }), {zero}},
      {"frac", both, mapped<1, low>([](auto x) { return x - trunc(x); }), {copy_body}},
      {"half", plain, cast, {cast}},
      {"hardshrink", plain,
       mapped<1, low, lambd>([]<class P>(P x, const auto& limit) { return abs(x) <= limit.a ? P{} : x; }),
       by_x<low, lambd>([]<class P>(P g, P x, const auto& limit) { return abs(x) <= limit.a ? P{} : g; })},
      {"log", both, library([](auto x) { return std::log(x); }), by_x<low>([](auto g, auto x) { return g / x; })},
      {"log10", both, library([](auto x) { return std::log10(x); }),
       by_x<low>([]<class P>(P g, P x) { return g / (x * all<P>(ln10)); })},
      {"log1p", both, library([](auto x) { return std::log1p(x); }), by_x<low>([](auto g, auto x) { return g / (1 + x); })},
      {"log2", both, library([](auto x) { return std::log2(x); }),
       by_x<low>([]<class P>(P g, P x) { return g / (x * all<P>(ln2)); })},
      {"long", plain, cast, {}},
      {"neg", both, negate, {negate}, numeric, whole<1>([](auto x) { return -wrapping(x); })},
      {"reciprocal", both, mapped<1, low>([](auto x) { return 1 / x; }), by_y([](auto g, auto y) { return -g * (y * y); })},
      {"relu", both, mapped<1, low>([]<class P>(P x) { return x < 0 ? P{} : x; }),
       by_y([]<class P>(P g, P y) { return y <= 0 ? P{} : g; }), numeric,
       whole<1>([]<class T>(T x) { return std::max(x, T{}); })},
      {"round", both, mapped<1, low>([](auto x) { return rint(x); }), {zero}},
      {"rsqrt", both, mapped<1, high>([](auto x) { return 1 / sqrt(x); }),
       by_y([](auto g, auto y) { return g * (y * y * (y / -2)); })},
      {"sgn", plain, mapped<1, low>(sign), {zero}, numeric, whole<1>(whole_sign)},
      {"sign", both, mapped<1, low>(sign), {zero}, numeric, whole<1>(whole_sign)},
      {"sin", both, library(scalar_sin), {[](const Problem& p) { return times_function(p, "cos", scalar_cos); }}},
      {"sinh", plain, library(scalar_sinh), {[](const Problem& p) { return times_function(p, "cosh", scalar_cosh); }}},
      {"sqrt", both, mapped<1, low>([](auto x) { return sqrt(x); }), by_y([](auto g, auto y) { return g / (2 * y); })},
      {"square", both, mapped<1, low>([](auto x) { return x * x; }), by_x<low>([](auto g, auto x) { return g * (2 * x); }),
       numeric, whole<1>([](auto x) { return wrapping(x) * wrapping(x); })},
      {"tan", both, library([](auto x) { return std::tan(x); }), by_y([](auto g, auto y) { return g * (1 + y * y); })},
      {"tanh", both, library([](auto x) { return std::tanh(x); }), by_y([](auto g, auto y) { return g * (1 - y * y); })},
      {"trunc", both, mapped<1, low>([](auto x) { return trunc(x); }), {zero}},
      {"zero_", plain, zero, {zero}, every_dtype},
  };
  // clang-format on
}

void add_unary(Backend& backend) {
  add_rows(backend, elementary_rows());
  add_rows(backend, special_rows());
}

}  // namespace opbench::eigen
