// Elementwise kernels of one tensor.
#include "kernels/eigen/families.hpp"
#include "kernels/eigen/map.hpp"
#include "kernels/eigen/special.hpp"
#include "kernels/eigen/vector_maths.hpp"

namespace opbench::eigen {
namespace {

using enum Cost;
using Choose = Body (*)(const Problem&);

template <Cost cost, class F>
Choose mapped(F /*stateless*/) {
  return [](const Problem& problem) { return map<1>(problem, cost, F{}); };
}

// ---- Functions from the C library ----

template <class F, class P>
P lane_by_lane(P x) {
  for (int i = 0; i < lanes<Lane<P>>; ++i) x[i] = F{}(x[i]);
  return x;
}

/// `F` is the same function on scalars.
template <class F>
Settings library_function(const Problem& problem, std::string name) {
  const bool wide = problem.dtype() == f64;
  if (!wide) name += 'f';
  const VectorFunction found = find_vector_function(name, wide ? lanes<double> : lanes<float>);
  problem.note(found.library);
  if (found.address != nullptr) return {.function = found.address};
  return {.function = wide ? reinterpret_cast<void*>(lane_by_lane<F, Packet<double>>)
                           : reinterpret_cast<void*>(lane_by_lane<F, Packet<float>>)};
}

constexpr auto call_function = [](auto x, const auto& constants) { return constants.function(x); };

/// The library's function of the op's own name.
template <class F>
Choose library(F /*stateless*/) {
  return [](const Problem& problem) {
    const std::string name(problem.op().substr(0, problem.op().find('_')));
    return map<1>(problem, high, call_function, library_function<F>(problem, name));
  };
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
Choose on_bits(F /*stateless*/) {
  return [](const Problem& problem) {
    return with_float(problem.dtype(),
                      []<class T>(T) { return Body{bits_block<F, sizeof(T)>, lanes<T>, 1, low}; });
  };
}

Body clone(const Problem& problem) {
  return on_bits([](auto x, auto) { return x; })(problem);
}

/// Takes its value at run time, or the compiler would call memset, which is slower in the L2 cache.
template <class T>
void fill_block(const Block& block, const Settings& settings) {
  std::fill_n(static_cast<T*>(block.output), block.count,
              T(static_cast<Real<T>>(settings.numbers[0])));
}

Body zero(const Problem& problem) {
  return with_float(problem.dtype(), []<class T>(T) { return Body{fill_block<T>, 1, 0, low}; });
}

// ---- Casts ----

template <class T>
void half_block(const Block& block, const Settings& /*unused*/) {
  const T* x = static_cast<const T*>(block.inputs[0]);
  Half* y = static_cast<Half*>(block.output);
  for (std::int64_t i = 0, count = block.count; i < count; i += lanes<float>) {
    if constexpr (std::is_same_v<T, double>) {
      store(y + i, to_floats(load(x + i), load(x + i + lanes<double>)));
    } else {
      store(y + i, load(x + i));
    }
  }
}

Body to_half(const Problem& problem) {
  if (problem.dtype() == f16) return clone(problem);
  return with_float(problem.dtype(),
                    []<class T>(T) { return Body{half_block<T>, lanes<float>, 1, low}; });
}

template <class T>
void long_block(const Block& block, const Settings& /*unused*/) {
  using P = Packet<Real<T>>;
  const T* x = static_cast<const T*>(block.inputs[0]);
  auto* y = static_cast<std::int64_t*>(block.output);
  for (std::int64_t i = 0, count = block.count; i < count; i += lanes<Real<T>>) {
    const P value = load(x + i);
    const P in_range = abs(value) < all<P>(0x1p63) ? value : all<P>(-0x1p63);
    for (int k = 0; k < lanes<Real<T>>; ++k) y[i + k] = static_cast<std::int64_t>(in_range[k]);
  }
}

Body to_long(const Problem& problem) {
  return with_float(problem.dtype(),
                    []<class T>(T) { return Body{long_block<T>, lanes<Real<T>>, 1, low}; });
}

// ---- Ops with attributes ----

constexpr double no_limit = std::numeric_limits<double>::infinity();

Body clamp_body(const Problem& problem) {
  const auto end = [&](const char* name, double otherwise) {
    return nearest(problem.dtype(), problem.optional_attribute<double>(name).value_or(otherwise));
  };
  return map<1>(problem, low, [](auto x, const auto& ends) { return clamp(x, ends.a, ends.b); },
                {{end("min", -no_limit), end("max", no_limit)}});
}

Body hardshrink(const Problem& problem) {
  return map<1>(problem, low,
                []<class P>(P x, const auto& lambd) { return abs(x) <= lambd.a ? P{} : x; },
                {{nearest(problem.dtype(), problem.attribute<double>("lambd"))}});
}

Body logit(const Problem& problem) {
  const double eps = problem.optional_attribute<double>("eps").value_or(-1);
  const double least = nearest(problem.dtype(), eps);
  const auto formula = [](auto x, const auto& ends) {
    const auto p = clamp(x, ends.a, ends.b);
    return log(p / (1 - p));
  };
  return map<1>(problem, high, formula,
                eps < 0 ? Settings{{-no_limit, no_limit}}
                        : Settings{{least, nearest(problem.dtype(), 1 - least)}});
}

constexpr auto scalar_erf = [](auto x) { return std::erf(x); };

/// Only f64 uses the library, whose f32 erf is slower than ours and errs by the whole bound.
Settings erf_settings(const Problem& problem) {
  return problem.dtype() == f64 ? library_function<decltype(scalar_erf)>(problem, "erf")
                                : Settings{};
}

Body erf_body(const Problem& problem) {
  const auto formula = []<class P>(P x, const auto& library) {
    if constexpr (is_single<P>) {
      return erf(x);
    } else {
      return library.function(x);
    }
  };
  return map<1, 4>(problem, high, formula, erf_settings(problem));
}

Body gelu_body(const Problem& problem) {
  if (problem.attribute<std::string>("approximate") == "tanh") {
    return map<1>(problem, high, []<class P>(P x) {
      constexpr double slope = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
      return x * sigmoid(x * madd(x * x, all<P>(slope * 0.044715), all<P>(slope)));
    });
  }
  const auto formula = []<class P>(P x, const auto& library) {
    if constexpr (is_single<P>) {
      return gelu(x);
    } else {
      return x * madd(library.function(x * (std::numbers::sqrt2 / 2)), all<P>(0.5), all<P>(0.5));
    }
  };
  return map<1, 4>(problem, high, formula, erf_settings(problem));
}

constexpr auto sign = []<class P>(P x) { return abs(x) > 0 ? with_sign_of(x, all<P>(1)) : P{}; };

enum class Forms : std::uint8_t { plain, both };
using enum Forms;

struct Row {
  const char* op;
  Forms forms;
  Choose choose;
};

}  // namespace

void add_unary(Backend& backend) {
  const Row rows[] = {
      {"abs", both, on_bits([](auto x, auto signs) { return x & ~signs; })},
      {"acos", both, library([](auto x) { return std::acos(x); })},
      {"asin", both, library([](auto x) { return std::asin(x); })},
      {"atan", both, library([](auto x) { return std::atan(x); })},
      {"ceil", both, mapped<low>([](auto x) { return ceil(x); })},
      {"clamp", plain, clamp_body},
      {"clone", plain, clone},
      {"cos", both, library([](auto x) { return std::cos(x); })},
      {"cosh", plain, library([](auto x) { return std::cosh(x); })},
      {"digamma", both, mapped<high>([](auto x) { return digamma(x); })},
      {"erf", both, erf_body},
      {"erfc", both, library([](auto x) { return std::erfc(x); })},
      {"erfinv", plain, mapped<high>([](auto x) { return erfinv(x); })},
      {"exp", both, library([](auto x) { return std::exp(x); })},
      {"expm1", both, library([](auto x) { return std::expm1(x); })},
      {"floor", both, mapped<low>([](auto x) { return floor(x); })},
      {"frac", both, mapped<low>([](auto x) { return x - trunc(x); })},
      {"gelu", plain, gelu_body},
      {"half", plain, to_half},
      {"hardshrink", plain, hardshrink},
      {"lgamma", plain, mapped<high>([](auto x) { return lgamma(x); })},
      {"log", both, library([](auto x) { return std::log(x); })},
      {"log10", both, library([](auto x) { return std::log10(x); })},
      {"log1p", both, library([](auto x) { return std::log1p(x); })},
      {"log2", both, library([](auto x) { return std::log2(x); })},
      {"logit", both, logit},
      {"long", plain, to_long},
      {"neg", both, on_bits([](auto x, auto signs) { return x ^ signs; })},
      {"reciprocal", both, mapped<low>([](auto x) { return 1 / x; })},
      {"relu", both, mapped<low>([]<class P>(P x) { return x < 0 ? P{} : x; })},
      {"round", both, mapped<low>([](auto x) { return rint(x); })},
      {"rsqrt", both, mapped<high>([](auto x) { return 1 / sqrt(x); })},
      {"sgn", plain, mapped<low>(sign)},
      {"sigmoid", both, mapped<high>([](auto x) { return sigmoid(x); })},
      {"sign", both, mapped<low>(sign)},
      {"sin", both, library([](auto x) { return std::sin(x); })},
      {"sinh", plain, library([](auto x) { return std::sinh(x); })},
      {"sqrt", both, mapped<low>([](auto x) { return sqrt(x); })},
      {"square", both, mapped<low>([](auto x) { return x * x; })},
      {"tan", both, library([](auto x) { return std::tan(x); })},
      {"tanh", both, library([](auto x) { return std::tanh(x); })},
      {"trunc", both, mapped<low>([](auto x) { return trunc(x); })},
      {"zero_", plain, zero},
  };
  for (const Row& row : rows) {
    add_elementwise(backend, row.op, row.choose);
    if (row.forms == both) add_elementwise(backend, std::string(row.op) + '_', row.choose);
  }
}

}  // namespace opbench::eigen
