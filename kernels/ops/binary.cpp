// Elementwise ops of several tensors, which broadcast.
#include "kernels/common/in_place.hpp"
#include "kernels/ops/broadcast.hpp"
#include "kernels/ops/families.hpp"

namespace opbench::ops {
namespace {

using namespace elementwise;

/// Of a and b. It may take `alpha` too.
using Function = Formula<double, 2>;
using Ranges = std::array<Range, 2>;

struct Derivatives {
  Bound bound;
  Function by_a;
  Function by_b;
  /// In place of the op's, where autograd's steps would underflow f16.
  std::optional<Ranges> ranges{};
  bool exact_terms = true;  ///< See `plan_gradients`.
};

struct Row {
  const char* name;
  const char* summary;
  Ranges ranges;
  Bound bound;
  Function formula;
  std::optional<Derivatives> derivatives{};  ///< An op with none gives bool.
  DTypes dtypes = every_dtype;
  Whole (*whole)(Whole a, Whole b, Whole alpha) = nullptr;  ///< Where `formula` would not do.
  Range whole_b{0, 0};                                      ///< Where not any integer is valid.
  bool has_alpha = false;
  Extremes extremes{};  ///< Unless it is monotonic in each input, on each side of 0.
};

constexpr Bound alpha_bound{
    2, 2, "0.5 ulp: one correct rounding; 2 ulp of max(|y|, |alpha * b|) if alpha is not 1"};
constexpr Bound alpha_slope_bound{2, 2, "exact; 2 ulp if alpha is not 1"};
constexpr Bound atan2_slope_bound{6, 6, "6 ulp: six roundings"};
constexpr Bound pow_slope_bound{
    20, 4, "20 ulp: two library functions, more where b - 1 rounds; 4 ulp in f16 and bf16"};

constexpr Ranges unit{{{-1, 1}, {-1, 1}}};
constexpr Ranges plane{{{-4, 4}, {-4, 4}}};
constexpr Ranges off_origin{{{-4, 4}, {1, 4}}};
// Comparisons and logical ops get whole numbers, so that ties and zeros are common.
constexpr Ranges few{{{-2, 2}, {-2, 2}}};
constexpr Ranges two_each{{{-1, 1}, {0, 2}}};

template <int sign>
constexpr auto add = [](long double a, long double b, double alpha) {
  return scaled(a + sign * alpha * b, alpha == 1 ? 0 : alpha * b);
};

constexpr auto one = [](auto, auto) { return 1; };

template <class T>
T remainder_of(T a, T b, T rest) {
  return rest != 0 && (a < 0) != (b < 0) ? rest + b : rest;
}

constexpr auto remainder = [](auto a, auto b) { return remainder_of(a, b, std::fmod(a, b)); };

/// PyTorch raises an error for a divisor of 0.
Whole whole_remainder(Whole a, Whole b, Whole /*alpha*/) {
  return b == 0 ? 0 : remainder_of(a, b, a % b);
}

Interval remainder_jumps(Box x, Interval y) {
  if (y.is_nan() && (x[0].is_point() || x[0].is_nan() || x[1].is_point())) return y;
  if (!x[0].is_finite() || x[1].contains(0)) return anything;
  const double quotient = std::floor(x[0].low / x[1].low);
  for (const double a : {x[0].low, x[0].high}) {
    for (const double b : {x[1].low, x[1].high}) {
      const double q = a / b;
      // A rounded quotient that is whole may lie on either side of the jump.
      if (std::floor(q) == quotient && q != quotient) continue;
      return hull(y, {std::min(0.0, x[1].low), std::max(0.0, x[1].high)});
    }
  }
  return y;
}

Whole whole_pow(Whole base, Whole exponent, Whole /*alpha*/) {
  if (exponent < 0 && base != 1 && base != -1) return 0;
  std::uint64_t result = 1;
  for (int bit = 63; bit >= 0; --bit) {
    result *= result * ((exponent >> bit & 1) != 0 ? static_cast<std::uint64_t>(base) : 1);
  }
  return result;
}

/// glibc's `powl` gives infinity for an infinite base to the power -2^63.
constexpr auto power = []<class T>(T a, T b) -> T {
  return std::isinf(a) ? std::pow(static_cast<double>(a), static_cast<double>(b)) : std::pow(a, b);
};

/// A negative number has a power only where the exponent is whole.
Interval whole_exponents(Box x, Interval y) {
  return x[0].low < 0 && !x[1].is_point() && std::ceil(x[1].low) <= x[1].high ? anything : y;
}

constexpr auto pow_by_base = []<class T>(T a, T b) {
  const T slope = b == 0 ? 0 : b * std::pow(a, b - 1);
  return scaled(slope, slope * (1 + std::abs((b - 1) * std::log(std::abs(a)))));
};

constexpr auto pow_by_exponent = [](auto a, auto b) {
  return a == 0 && b >= 0 ? 0 : std::pow(a, b) * std::log(a);
};

/// A tie shares the gradient.
constexpr auto share = [](auto a, auto b) { return a == b ? 0.5 : !(a < b); };
constexpr auto other_share = [](auto a, auto b) { return share(b, a); };

/// PyTorch's, with 0 at the origin.
template <class T>
T over_squares(T top, T a, T b) {
  return a == 0 && b == 0 ? 0 : top / (a * a + b * b);
}

/// For `eq` and `ne`.
Interval may_tie(Box x, Interval y) {
  return x[0].low <= x[1].high && x[1].low <= x[0].high ? Interval{0, 1} : y;
}

std::vector<Row> rows() {
  using D = Derivatives;
  // clang-format off
  return {
      {"add", "a + alpha * b", unit, alpha_bound, add<1>,
       D{alpha_slope_bound, one, [](auto, auto, double alpha) { return alpha; }},
       numeric, [](Whole a, Whole b, Whole alpha) { return a + alpha * b; }, {}, true},
      {"sub", "a - alpha * b", unit, alpha_bound, add<-1>,
       D{alpha_slope_bound, one, [](auto, auto, double alpha) { return -alpha; }},
       numeric, [](Whole a, Whole b, Whole alpha) { return a - alpha * b; }, {}, true},
      {"mul", "a * b", unit, rounded, [](auto a, auto b) { return a * b; },
       D{rounded, [](auto, auto b) { return b; }, [](auto a, auto) { return a; }},
       every_dtype, [](Whole a, Whole b, Whole) { return a * b; }},
      {"div", "a / b", {{{-4, 4}, {0.25, 4}}}, faithful, [](auto a, auto b) { return a / b; },
       D{steps, [](auto, auto b) { return 1 / b; }, [](auto a, auto b) { return -a / b / b; }}, floats},
      {"pow", "a to the power b", {{{0.25, 4}, {-3, 3}}}, library_at_its_worst, power,
       D{pow_slope_bound, pow_by_base, pow_by_exponent, {}, false}, numeric, whole_pow, {0, 5}, false,
       {.widen = whole_exponents}},
      {"maximum", "the larger of a and b; NaN if either is", unit, exact,
       [](auto a, auto b) { return a > b || std::isnan(a) ? a : b; }, D{exact, share, other_share}},
      {"minimum", "the smaller of a and b; NaN if either is", unit, exact,
       [](auto a, auto b) { return a < b || std::isnan(a) ? a : b; }, D{exact, other_share, share}},
      {"remainder", "a - b * floor(a / b), which has the sign of b", {{{-10, 10}, {0.5, 3}}}, rounded, remainder,
       D{steps, one, [](auto a, auto b) { return -std::nearbyint((a - remainder(a, b)) / b); }},
       numeric, whole_remainder, {1, 8}, false, {.widen = remainder_jumps}},
      {"atan2", "the angle of the point (b, a)", plane, library, [](auto a, auto b) { return std::atan2(a, b); },
       D{atan2_slope_bound, [](auto a, auto b) { return over_squares(b, a, b); },
         [](auto a, auto b) { return over_squares(-a, a, b); }, off_origin}, floats},
      {"hypot", "sqrt(a^2 + b^2)", plane, library, [](auto a, auto b) { return std::hypot(a, b); },
       D{chained, [](auto a, auto b) { return a / std::hypot(a, b); },
         [](auto a, auto b) { return b / std::hypot(a, b); }, off_origin, false}, floats},

      {.name = "eq", .summary = "a == b", .ranges = few, .bound = exact,
       .formula = [](auto a, auto b) { return a == b; }, .extremes = {.widen = may_tie}},
      {.name = "ne", .summary = "a != b", .ranges = few, .bound = exact,
       .formula = [](auto a, auto b) { return a != b; }, .extremes = {.widen = may_tie}},
      {"lt", "a < b", few, exact, [](auto a, auto b) { return a < b; }},
      {"le", "a <= b", few, exact, [](auto a, auto b) { return a <= b; }},
      {"gt", "a > b", few, exact, [](auto a, auto b) { return a > b; }},
      {"ge", "a >= b", few, exact, [](auto a, auto b) { return a >= b; }},
      {"logical_and", "whether neither a nor b is 0", two_each, exact, [](auto a, auto b) { return a != 0 && b != 0; }},
      {"logical_or", "whether a or b is not 0", two_each, exact, [](auto a, auto b) { return a != 0 || b != 0; }},
      {"logical_xor", "whether just one of a and b is 0", two_each, exact, [](auto a, auto b) { return (a != 0) != (b != 0); }},
  };
  // clang-format on
}

double alpha_of(const Row& row, const Problem& problem) {
  return row.has_alpha ? problem.attribute<double>("alpha") : 1;
}

void set_fills(const Row& row, const Problem& problem, Plan& plan) {
  const DType dtype = problem.dtype();
  const Ranges ranges =
      problem.pass() == Pass::backward ? row.derivatives->ranges.value_or(row.ranges) : row.ranges;
  for (std::size_t i = 0; i < 2 && dtype != boolean; ++i) {
    const auto [low, high] = ranges[i];
    if (!row.derivatives) {
      plan.randint(i, dtype == u8 ? 0 : low, dtype == u8 ? high - low : high);
    } else if (floats.contains(dtype)) {
      plan.uniform(i, low, high);
    } else if (i == 1 && row.whole_b.high > 0) {
      plan.randint(i, row.whole_b.low, row.whole_b.high);
    }
  }
}

void set_domains(const Row& row, const Problem& problem, Plan& plan) {
  Domain domain = any_value(problem);
  if (problem.pass() == Pass::backward) {
    domain = values_for(problem, 4);
    // Autograd's products of three or four factors are kept in f16.
    if (problem.dtype() == f16 && row.derivatives->bound.narrow > 2)
      domain = {-0x1p4, 0x1p4, 0x1p-3};
  }
  ops::set_domains(problem, plan, domain);
  // Rounding b - 1 would change the sign of a negative base's power.
  if (problem.pass() == Pass::backward && row.whole == whole_pow)
    plan.domain(1, up_to(domain, 127));
  if (floats.contains(problem.dtype()) || row.whole_b.high == 0) return;
  // An exponent is not negative, and a divisor is not 0.
  plan.domain(1, row.whole_b.low == 0 ? Domain{0, 64} : Domain{.flags = OPBENCH_DOMAIN_NO_ZERO});
}

/// The backward pass of a linear op reads no floating input but the upstream gradient.
void plan_linear_bytes(const Problem& problem, Plan& plan, Sizes shape) {
  double bytes = bytes_in(problem, count_of(shape));
  for (std::size_t i = 0; i < problem.input_count(); ++i) {
    const Tensor x = problem.input(i);
    if (x.dtype() != boolean && !wants_gradient(problem, i)) continue;
    bytes += bytes_in(x);
  }
  plan.bytes(bytes);
}

void plan_row(const Row& row, const Problem& problem, Plan& plan) {
  require_inputs(problem, 2);
  const DType dtype = problem.dtype();
  const Shape shape = add_broadcast_output(problem, plan, row.derivatives ? dtype : boolean);
  const double alpha = alpha_of(row, problem);
  if (!floats.contains(dtype)) require_whole(problem, "alpha", alpha);
  require(std::isfinite(rounded_to(dtype, alpha)), problem,
          "an `alpha` that is finite in the case's dtype");
  set_fills(row, problem, plan);
  set_domains(row, problem, plan);
  const bool unscaled = row.has_alpha && alpha == 1;
  if (problem.pass() != Pass::backward) {
    plan.flops(count_of(shape) * (alpha == 1 ? 1 : 2));
    plan.bound((unscaled ? rounded : row.bound).in(dtype, problem.device()));
    return;
  }
  plan.flops(2 * count_of(shape));
  plan_gradients(problem, plan, shape, unscaled ? exact : row.derivatives->bound,
                 row.derivatives->exact_terms && alpha == 1);
  if (row.has_alpha) plan_linear_bytes(problem, plan, shape);
}

void evaluate_row(const Row& row, const Problem& problem, std::size_t output, Sizes indices,
                  std::span<Expected> expected) {
  const DType dtype = problem.dtype();
  const bool backward = problem.pass() == Pass::backward;
  const Tensor y = result_of(problem);
  const double alpha = alpha_of(row, problem);
  const auto operands = [&, a = problem.input(0), b = problem.input(1)](std::int64_t index) {
    return std::array{broadcast_at(a, y, index), broadcast_at(b, y, index)};
  };
  if (backward) {
    const Function& slope =
        problem.output(output).argument() == 0 ? row.derivatives->by_a : row.derivatives->by_b;
    const bool stepwise = problem.arbitrary_values() && !row.derivatives->exact_terms;
    return sum_gradient(problem, output, indices, expected, [&](std::int64_t index) {
      const auto x = operands(index);
      const Expected plain = slope(dtype, x, alpha);
      return stepwise ? within_steps(dtype, plain, row.formula(dtype, x, alpha).value) : plain;
    });
  }
  std::ranges::transform(indices, expected.begin(), [&](std::int64_t index) {
    const auto x = operands(index);
    if (floats.contains(dtype) || row.whole == nullptr) return row.formula(dtype, x, alpha);
    return wrapped(dtype, row.whole(static_cast<Whole>(x[0]), static_cast<Whole>(x[1]),
                                    static_cast<Whole>(alpha)));
  });
}

// ---- where(condition, a, b) ----

void plan_where(const Problem& problem, Plan& plan) {
  require(problem.input_count() == 3, problem, "3 inputs: a condition, a and b");
  for (std::size_t i = 0; i < 3; ++i) {
    const Tensor x = problem.input(i);
    require(!x.in_list() && !x.absent(), problem, "single tensors, not a list or null");
    require(x.dtype() == (i == 0 ? boolean : problem.dtype()), problem,
            "a bool condition, and then a and b in the case's dtype");
  }
  const Shape shape = add_broadcast_output(problem, plan, problem.dtype());
  ops::set_domains(problem, plan, any_value(problem));
  if (problem.pass() != Pass::backward) return;
  plan_gradients(problem, plan, shape, exact, true);
  plan_linear_bytes(problem, plan, shape);
}

void evaluate_where(const Problem& problem, std::size_t output, Sizes indices,
                    std::span<Expected> expected) {
  const bool backward = problem.pass() == Pass::backward;
  const Tensor y = result_of(problem);
  const auto chosen = [&](std::int64_t index) -> std::size_t {
    return broadcast_at(problem.input(0), y, index) != 0 ? 1 : 2;
  };
  if (backward) {
    return sum_gradient(problem, output, indices, expected, [&](std::int64_t index) {
      return scaled(chosen(index) == problem.output(output).argument() ? 1 : 0, 0);
    });
  }
  std::ranges::transform(indices, expected.begin(), [&](std::int64_t index) {
    return scaled(broadcast_at(problem.input(chosen(index)), y, index), 0);
  });
}

// ---- weighted_sum(x0, w0, x1, w1...) ----

void plan_weighted_sum(const Problem& problem, Plan& plan) {
  const std::size_t inputs = problem.input_count();
  require(inputs > 0 && inputs % 2 == 0, problem, "pairs of a tensor and its weight");
  require_inputs(problem, inputs);
  for (std::size_t i = 0; i < inputs; i += 2) {
    require(std::ranges::equal(problem.input(i).shape(), problem.input(0).shape()), problem,
            "tensors of one shape, not ", text_of(problem.input(0).shape()), " and ",
            text_of(problem.input(i).shape()));
    require(problem.input(i + 1).elements() == 1, problem, "weights of one element, not ",
            text_of(problem.input(i + 1).shape()));
    require(problem.input(i + 1).rank() == problem.input(1).rank(), problem,
            "weights of one shape");
  }
  const Shape shape = add_broadcast_output(problem, plan, problem.dtype());
  ops::set_domains(problem, plan, values_for(problem, 2));
  const double pairs = static_cast<double>(inputs) / 2;
  if (problem.pass() == Pass::backward) {
    plan.flops(3 * pairs * count_of(shape));
    plan_gradients(problem, plan, shape, rounded, true);
  } else {
    plan.flops((2 * pairs - 1) * count_of(shape));
    plan.bound(pairs);
  }
}

void evaluate_weighted_sum(const Problem& problem, std::size_t output, Sizes indices,
                           std::span<Expected> expected) {
  if (problem.pass() == Pass::backward) {
    const Tensor partner = problem.input(problem.output(output).argument() ^ 1);
    return sum_gradient(problem, output, indices, expected, [&](std::int64_t index) {
      return scaled(partner.at(partner.elements() == 1 ? 0 : index), 0);
    });
  }
  std::ranges::transform(indices, expected.begin(), [&](std::int64_t index) {
    long double sum = 0;
    long double size = 0;
    for (std::size_t i = 0; i < problem.input_count(); i += 2) {
      const long double term = problem.input(i).at(index) * problem.input(i + 1).at(0);
      sum += term;
      size += std::abs(term);
    }
    return scaled(sum, size);
  });
}

OpDefinition definition_of(const Row& row) {
  OpDefinition op{.name = row.name,
                  .family = "binary",
                  .summary = row.summary,
                  .default_inputs = "[[M, N], [M, N]]",
                  .bound_summary = row.bound.summary,
                  .dtypes = row.dtypes,
                  .flags = OPBENCH_OP_ELEMENTWISE};
  if (row.has_alpha) op.attributes = {{"alpha", 1.0, "the factor of b"}};
  if (row.derivatives) {
    op.flags |= OPBENCH_OP_BACKWARD;
    op.bound_summary += std::string(". Backward: ") + row.derivatives->bound.summary;
    op.bound_summary += summation_summary;
  }
  op.plan = [row](const Problem& problem, Plan& plan) { plan_row(row, problem, plan); };
  op.reference = [row](const Problem& problem, std::size_t output, Sizes indices,
                       std::span<Expected> expected) {
    evaluate_row(row, problem, output, indices, expected);
  };
  return op;
}

}  // namespace

std::map<std::string_view, Extremes> binary_extremes() {
  std::map<std::string_view, Extremes> extremes;
  for (const Row& row : rows()) extremes[row.name] = row.extremes;
  return extremes;
}

void define_binary(Backend& backend) {
  for (const Row& row : rows()) {
    backend.define(definition_of(row));
    if (has_in_place_form(row.name)) backend.define(in_place_form(definition_of(row)));
  }
  backend.define({.name = "where",
                  .family = "binary",
                  .summary = "a where the condition holds, else b",
                  .default_inputs = "[{shape: [M, N], dtype: bool}, [M, N], [M, N]]",
                  .bound_summary = std::string("exact. Backward: exact") + summation_summary,
                  .dtypes = every_dtype,
                  .flags = OPBENCH_OP_ELEMENTWISE | OPBENCH_OP_BACKWARD,
                  .plan = plan_where,
                  .reference = evaluate_where});
  backend.define(
      {.name = "weighted_sum",
       .family = "binary",
       .summary = "w0 * x0 + w1 * x1 + ..., from pairs of a tensor and a weight of one element",
       .default_inputs = "[[M, N], [1], [M, N], [1]]",
       .bound_summary =
           std::string("1 ulp of sum |w * x| for each pair. Backward: 0.5 ulp") + summation_summary,
       .flags = OPBENCH_OP_ELEMENTWISE | OPBENCH_OP_BACKWARD,
       .plan = plan_weighted_sum,
       .reference = evaluate_weighted_sum});
}

}  // namespace opbench::ops
