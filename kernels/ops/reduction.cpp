// Reductions over any dimensions, and the running sum along one.
#include "kernels/ops/families.hpp"
#include "kernels/ops/groups.hpp"

namespace opbench::ops {
namespace {

using namespace grouped;

bool is_backward(const Problem& problem) { return problem.pass() == Pass::backward; }

Groups groups_of(const Problem& problem) {
  const auto dims = problem.attribute<Shape>("dim");
  return {problem.input(0).shape(), [&](std::size_t d) {
            return dims.empty() || std::ranges::count(dims, static_cast<std::int64_t>(d)) > 0;
          }};
}

Allowance allowance_of(const Problem& problem) {
  const bool stepwise = is_backward(problem) || problem.op() == "logsumexp";
  return {problem.dtype(), stepwise ? Rounding::stepwise : Rounding::once};
}

DType summed_dtype(DType dtype) { return floats.contains(dtype) ? dtype : i64; }

// ---- Plans ----

Groups plan_reduction(const Problem& problem, Plan& plan, DType result, double flops_each,
                      double factors = 1) {
  require_inputs(problem, 1);
  const Tensor x = problem.input(0);
  const auto dims = problem.attribute<Shape>("dim");
  require(std::ranges::adjacent_find(dims) == dims.end(), problem, "each `dim` only once");
  require(x.rank() == 0 || dims.empty() || dims.back() < std::ssize(x.shape()), problem,
          "a `dim` that its input has");
  const Groups groups = groups_of(problem);
  Shape shape;
  for (std::size_t d = 0; d < x.rank(); ++d) {
    if (!groups.reduces(d)) shape.push_back(x.shape()[d]);
    if (groups.reduces(d) && problem.attribute<bool>("keepdim")) shape.push_back(1);
  }
  plan.output(result, shape);
  plan.domain(0, values_for(problem, factors));
  plan.flops(flops_each * count_of(x.shape()));
  plan.bound(floats.contains(result) ? allowance_of(problem).bound() : 0);
  plan.least_reference(static_cast<double>(groups.size()));
  return groups;
}

void plan_sum(const Problem& problem, Plan& plan) {
  const bool is_mean = problem.op() == "mean";
  const Groups groups =
      plan_reduction(problem, plan, summed_dtype(problem.dtype()), is_backward(problem) ? 0 : 1);
  const double division = is_narrow(problem.dtype()) ? 1 : 2;  // It may be by a reciprocal.
  if (is_backward(problem)) {
    const Tensor x = problem.input(0);
    plan.bytes(bytes_in(x) + bytes_in(problem, static_cast<double>(groups.count())));
    plan.bound(is_mean ? division : 0);
    plan.least_reference(1);
  } else {
    plan.sum_terms(groups.size());
    plan.sum_bound(is_mean ? division : 0);
  }
}

/// Of factors around 1, so that their product stays within a few powers of e of it.
double factor_deviation(DType dtype, double terms) {
  const double gap = std::ldexp(1.0, -digits_of(dtype));
  if (gap * gap * std::pow(terms, 1.5) <= 8) return std::min(0.25, 1 / std::sqrt(terms));
  // Numbers are twice as dense below 1, so rounding pulls a long product towards 0. Here all but a
  // few dozen factors round to 1.
  return gap / 2 / std::sqrt(2 * std::log(terms * gap));
}

/// About half of the groups then hold this value, and the rest only the other.
void fill_rarely(Plan& plan, bool value, double terms) {
  const double share = 0.7 / terms;
  plan.randint(0, value ? 0 : 1 - share, value ? 1 + share : 2);
}

void plan_prod(const Problem& problem, Plan& plan) {
  const Groups groups =
      plan_reduction(problem, plan, summed_dtype(problem.dtype()), is_backward(problem) ? 2 : 1);
  const auto terms = static_cast<double>(std::max<std::int64_t>(groups.size(), 1));
  if (floats.contains(problem.dtype())) {
    plan.normal(0, 1, factor_deviation(problem.dtype(), terms));
    // No order of multiplying may overflow, nor autograd's steps in f16.
    const double exponent = problem.dtype() == f64 ? 1000 : problem.dtype() == f16 ? 10 : 100;
    Domain factors = any_value(problem);
    factors.least = std::exp2(-exponent / terms);
    plan.domain(0, up_to(factors, 1 / factors.least));
  } else if (problem.dtype() == boolean) {
    fill_rarely(plan, false, terms);
  } else {  // Mostly ones: 64 even factors would wrap every product to 0.
    plan.randint(0, 1, 2 + std::min(2.0, 16 / terms));
  }
}

void plan_extreme(const Problem& problem, Plan& plan) {
  const Groups groups =
      plan_reduction(problem, plan, problem.dtype(), is_backward(problem) ? 4 : 1);
  require(groups.size() > 0, problem, "at least one element to choose from");
  // Unlike a uniform fill's, the extremes of a normal one differ from group to group.
  plan.domain(0, any_value(problem));
  const DType dtype = problem.dtype();
  const bool greatest = problem.op() == "amax";
  if (dtype == boolean) {
    fill_rarely(plan, greatest, static_cast<double>(groups.size()));
  } else if (floats.contains(dtype)) {
    plan.normal(0, 0, 1);
    plan.spike(greatest ? 1 : -1);
  } else {
    plan.normal(0, dtype == u8 ? 128 : 0, size_of(dtype) == 1 ? 20 : 1e6);
  }
  plan.bound(is_backward(problem) ? 2 : 0);
}

void plan_var(const Problem& problem, Plan& plan) {
  const Groups groups = plan_reduction(problem, plan, problem.dtype(), 4, 2);
  const auto size = static_cast<double>(groups.size());
  require(size > 0 && size > problem.attribute<double>("correction"), problem,
          "more elements in each variance than its `correction`, and at least one");
  plan.spike(std::sqrt(std::min(size, 1e8)));  // The result is then near 1, which f16 can hold.
}

void plan_norm(const Problem& problem, Plan& plan) {
  const auto p = problem.attribute<double>("p");
  const double factors =
      std::isinf(p) ? 1 : std::max({1.0, std::abs(p), p == 0 ? 1 : 1 / std::abs(p)});
  const Groups groups = plan_reduction(problem, plan, problem.dtype(), 2, factors);
  require(groups.size() > 0 || (p >= 0 && std::isfinite(p)), problem,
          "at least one element when `p` is negative or infinite");
  require(!is_backward(problem) || p >= 1 || std::isinf(p), problem,
          "a `p` that is infinite or at least 1, in the backward pass");
  if (p >= 1) plan.spike(0.6875);
}

void plan_logsumexp(const Problem& problem, Plan& plan) {
  const Groups groups =
      plan_reduction(problem, plan, problem.dtype(), is_backward(problem) ? 3 : 4);
  for (std::size_t d = 0; d < problem.input(0).rank(); ++d) {
    if (groups.reduces(d)) plan.domain(0, with_masks(values_for(problem, 1), d));
  }
  plan.spike(48);  // All of the zeros' exponentials together count for nothing.
}

void plan_cumsum(const Problem& problem, Plan& plan) {
  require_inputs(problem, 1);
  const Tensor x = problem.input(0);
  const Groups lines = Groups::along(x, problem.attribute<std::size_t>("dim"));
  plan.output(summed_dtype(x.dtype()), x.shape());
  plan.domain(0, values_for(problem, 1));
  plan.flops(count_of(x.shape()));
  if (is_backward(problem)) plan.bytes(2 * bytes_in(x));
  plan.bound(floats.contains(x.dtype()) ? Allowance(x.dtype(), Rounding::once).bound() : 0);
  plan.sum_terms(lines.size());
  plan.least_reference(static_cast<double>(lines.size()));
}

// ---- References. Each is made from one group, and gives its result and its slope at a member ----

struct Setting {
  explicit Setting(const Problem& problem)
      : whole(problem),
        groups(groups_of(problem)),
        allowance(allowance_of(problem)),
        op(problem.op()),
        count(groups.size()),
        model(problem),
        dtype(problem.dtype()),
        least(denormal_scale(problem)),
        backward(is_backward(problem)) {
    if (op == "var") parameter = problem.attribute<double>("correction");
    if (op == "norm") parameter = problem.attribute<double>("p");
  }

  Problem whole;
  Groups groups;
  Allowance allowance;
  std::string_view op;
  std::int64_t count;
  SumModel model;
  DType dtype;
  double least;
  bool backward;
  double parameter = 0;
};

template <class Wide>
struct Sum {
  Sum(const Setting& s, Members<Wide> x) : divisor(s.op == "mean" ? s.count : 1) {
    while (!s.backward && total.terms < s.count) total.add(x.next());
  }
  Expected result(const Setting& s) const {
    return s.allowance.expect(total.sum / divisor, 0, total.scale(s.model) / divisor);
  }
  Expected slope(const Setting& /*s*/, Wide /*x*/) const { return {1.0L / divisor, 0}; }

  Total<Wide> total;
  Wide divisor;
};

template <class Wide>
struct Product {
  Product(const Setting& s, Members<Wide> x) {
    for (std::int64_t k = 0; k < s.count; ++k) {
      const Wide factor = x.next();
      zeros += factor == 0 ? 1 : 0;
      rest *= factor == 0 ? 1 : factor;
    }
  }
  static Expected expect(const Setting& s, Wide value) {
    const Wide size = std::abs(value);
    return s.allowance.expect(value, s.backward ? size : 0, s.model.drift(s.count) * size);
  }
  Expected result(const Setting& s) const { return expect(s, zeros > 0 ? 0 * rest : rest); }
  Expected slope(const Setting& s, Wide x) const {
    const Wide others = zeros > (x == 0 ? 1 : 0) ? 0 * rest : x == 0 ? rest : rest / x;
    return overflows(s.whole, rest) ? left_out(others) : expect(s, others);
  }
  Wide last_factor(Wide x) const { return x == 0 ? 0 : 1 / x; }

  Wide rest = 1;
  std::int64_t zeros = 0;
};

/// Members that tie share the gradient.
template <class Wide>
struct Extreme {
  Extreme(const Setting& s, Members<Wide> x) : Extreme(s.count, x, s.op == "amax", false) {}
  Extreme(std::int64_t count, Members<Wide> x, bool greatest, bool by_size) {
    for (std::int64_t k = 0; k < count; ++k) {
      const Wide value = by_size ? std::abs(x.next()) : x.next();
      if (k == 0 || std::isnan(value) || (greatest ? value > best : value < best)) {
        best = value;
        ties = 0;
      }
      ties += value == best ? 1 : 0;
    }
  }
  Expected result(const Setting& /*s*/) const { return {best, 0}; }
  Expected slope(const Setting& /*s*/, Wide x) const { return {(x == best ? 1.0L : 0) / ties, 0}; }

  Wide best = 0;
  Wide ties = 0;
};

template <class Wide>
struct Variance : Moments<Wide> {
  Variance(const Setting& s, Members<Wide> x)
      : Moments<Wide>(x, s.count, true, s.model), degrees_of_freedom(Wide(s.count) - s.parameter) {}
  Expected result(const Setting& s) const {
    // An error in the mean enters Welford's updates to first order, and two passes to second.
    const Wide scale = (this->drift * this->variance) +
                       (std::abs(this->mean) * std::sqrt(this->variance)) +
                       (sum_ulps * s.model.epsilon() * this->mean_scale * this->mean_scale);
    return s.allowance.expect(this->variance * s.count / degrees_of_freedom, 0,
                              scale * s.count / degrees_of_freedom);
  }
  Expected slope(const Setting& s, Wide x) const {
    const Wide deviation = x - this->mean;
    if (overflows(s.whole, deviation)) return left_out(2 * deviation / degrees_of_freedom);
    return s.allowance.expect(2 * deviation / degrees_of_freedom,
                              2 * (std::abs(deviation) + std::abs(this->mean)) / degrees_of_freedom,
                              2 * this->mean_scale / degrees_of_freedom);
  }
  Wide last_factor(Wide x) const { return x - this->mean; }

  Wide degrees_of_freedom;
};

template <class Wide>
struct Norm {
  Norm(const Setting& s, Members<Wide> x) : p(s.parameter) {
    if (std::isinf(p)) {
      const Extreme<Wide> extreme(s.count, x, p > 0, true);
      norm = extreme.best;
      ties = extreme.ties;
      return;
    }
    const auto powers = [x, exponent = p]() mutable { return power(std::abs(x.next()), exponent); };
    norm = sum_of<Wide>(s.count, powers);
    spread = s.model.drift_of_positive(norm, s.count, powers);
    if (p != 0) norm = std::pow(norm, 1 / p);
    // A power's error grows with the logarithm of its result.
    if (p != 0 && p != 1 && p != 2) {
      spread = ((spread + std::log1p(Wide(s.count))) / std::abs(p)) + 1 + std::abs(std::log(norm));
    }
  }
  static Wide power(Wide size, Wide exponent) {
    if (exponent == 0) return size != 0 ? 1 : 0;
    if (exponent == 1) return size;
    return exponent == 2 ? size * size : std::pow(size, exponent);
  }
  Expected result(const Setting& s) const { return s.allowance.expect(norm, 0, spread * norm); }
  Expected slope(const Setting& s, Wide x) const {
    const Wide sign = (x > 0 ? 1 : 0) - (x < 0 ? 1 : 0);
    if (std::isinf(p)) return {sign * (std::abs(x) == norm ? 1 : 0) / ties, 0};
    if (p == 1 || norm == 0) return {sign, 0};
    const Wide size = power(std::abs(x) / norm, p - 1);
    const Wide divisor = power(norm, p - 1);
    if (overflows(s.whole, std::max({norm, divisor, 1 / divisor}))) return left_out(sign * size);
    const Wide logs = p == 2 ? 0 : std::abs(std::log(std::abs(x))) + std::abs(std::log(norm));
    // The power may be denormal, and so may its quotient.
    return s.allowance.expect(sign * size,
                              (size * (1 + (p * (1 + logs) / 4))) + (s.least / divisor) + s.least,
                              size * (p - 1) * spread);
  }
  Wide last_factor(Wide x) const { return std::isinf(p) ? 1 : power(std::abs(x), p - 1); }

  Wide p;
  Wide norm = 0;
  Wide ties = 0;
  Wide spread = 0;  ///< The scale of the norm's error, over the norm.
};

template <class Wide>
struct LogSumExp : Exponentials<Wide> {
  LogSumExp(const Setting& s, Members<Wide> x) : Exponentials<Wide>(x, s.count, s.model, true) {}
  Wide steps() const { return 1 + ((std::abs(this->peak) + (2 * this->log_sum)) / 4); }
  Expected result(const Setting& s) const {
    if (overflows(s.whole, this->sum)) return left_out(this->peak + this->log_sum);
    return s.allowance.expect(this->peak + this->log_sum, steps(), this->drift);
  }
  /// An error in the saved result is a relative one in exp(x - result).
  Expected slope(const Setting& s, Wide x) const {
    const Wide share = std::exp(this->log_share(x));
    if (overflows(s.whole, this->sum)) return left_out(share);
    const Wide size = std::isinf(x) ? 0 : steps() - (this->log_share(x) / 4);
    // Once that error nears 1, it is the larger share that it makes which counts.
    const Wide error = std::ldexp(4 * size, 1 - digits_of(s.dtype));
    const Wide most = std::exp(std::min<Wide>(0, this->log_share(x) + error));
    return s.allowance.expect(share, (most * size) + s.least,
                              (share * this->drift) + Allowance::underflow(s.dtype));
  }
};

template <template <class> class Rule, class Wide>
void reduce(const Problem& problem, Sizes indices, std::span<Expected> expected) {
  const Setting setting(problem);
  const Tensor x = problem.input(0);
  const auto rule_for = [&](std::int64_t group) {
    return Rule<Wide>(setting, Members<Wide>(x, setting.groups, group));
  };
  if (!setting.backward) {
    std::ranges::transform(indices, expected.begin(),
                           [&](std::int64_t group) { return rule_for(group).result(setting); });
    return;
  }
  const Tensor upstream = problem.upstream();
  Summaries<Rule<Wide>> rules(setting.groups, indices);
  std::ranges::transform(indices, expected.begin(), [&](std::int64_t index) {
    const std::int64_t group = setting.groups.place(index).group;
    const Rule<Wide>& rule = rules.of(group, [&] { return rule_for(group); });
    const auto at = element<Wide>(x, index);
    const Expected slope = rule.slope(setting, at);
    const auto g = element<double>(upstream, group);
    if (std::isinf(slope.scale)) return left_out(g * slope.value);
    Expected gradient{g * slope.value, std::abs(g) * slope.scale};
    // Autograd's last step multiplies by this, and the step before may be denormal.
    if constexpr (requires { rule.last_factor(at); }) {
      gradient.scale += setting.least * static_cast<double>(std::abs(rule.last_factor(at)));
    }
    return gradient;
  });
}

/// Sums and products of integers wrap, as PyTorch's do.
void reduce_integers(const Problem& problem, Sizes indices, std::span<Expected> expected) {
  const Groups groups = groups_of(problem);
  const bool is_sum = problem.op() == "sum";
  std::ranges::transform(indices, expected.begin(), [&](std::int64_t group) {
    Members<std::uint64_t> x(problem.input(0), groups, group);
    std::uint64_t result = is_sum ? 0 : 1;
    for (std::int64_t k = 0; k < groups.size(); ++k) {
      result = is_sum ? result + x.next() : result * x.next();
    }
    return Expected{widen(static_cast<std::int64_t>(result)), 0};
  });
}

template <template <class> class Rule>
void reference(const Problem& problem, std::size_t /*output*/, Sizes indices,
               std::span<Expected> expected) {
  const DType dtype = problem.dtype();
  if (!floats.contains(dtype) && (problem.op() == "sum" || problem.op() == "prod")) {
    return reduce_integers(problem, indices, expected);
  }
  with_wide(dtype == i64 ? f64 : dtype,
            [&]<class Wide>(Wide) { reduce<Rule, Wide>(problem, indices, expected); });
}

/// The gradient is the running sum of the upstream one, from the far end. Each line's sums are
/// noted at intervals, and an element goes on from the note before it.
template <class Wide, class Running, class Finish>
void accumulate(const Problem& problem, Sizes indices, std::span<Expected> expected,
                const Finish& finish) {
  constexpr std::int64_t interval = 16;
  const bool backward = is_backward(problem);
  const Tensor terms = backward ? problem.upstream() : problem.input(0);
  const Groups lines = Groups::along(terms, problem.attribute<std::size_t>("dim"));
  const auto turned = [&](std::int64_t k) { return backward ? lines.size() - 1 - k : k; };
  Summaries<std::vector<Running>> summaries(lines, indices);
  std::ranges::transform(indices, expected.begin(), [&](std::int64_t index) {
    const Groups::Place place = lines.place(index);
    const Members<Wide> line(terms, lines, place.group);
    const auto& notes = summaries.of(place.group, [&] {
      std::vector<Running> made;
      Running running;
      for (std::int64_t k = 0; k < lines.size(); running.add(line[turned(k++)])) {
        if (k % interval == 0) made.push_back(running);
      }
      return made;
    });
    const std::int64_t last = turned(place.member);
    Running running = notes[last / interval];
    for (std::int64_t k = last - (last % interval); k <= last; ++k) running.add(line[turned(k)]);
    return finish(running);
  });
}

void reference_cumsum(const Problem& problem, std::size_t /*output*/, Sizes indices,
                      std::span<Expected> expected) {
  struct Wrapping {
    void add(std::uint64_t term) { sum += term; }
    std::uint64_t sum = 0;
  };
  if (!floats.contains(problem.dtype())) {
    return accumulate<std::uint64_t, Wrapping>(problem, indices, expected, [](Wrapping total) {
      return Expected{widen(static_cast<std::int64_t>(total.sum)), 0};
    });
  }
  const Allowance allowance(problem.dtype(), Rounding::once);
  const SumModel model(problem);
  with_wide(problem.dtype(), [&]<class Wide>(Wide) {
    accumulate<Wide, Total<Wide>>(problem, indices, expected, [&](const Total<Wide>& total) {
      return allowance.expect(total.sum, 0, total.scale(model));
    });
  });
}

}  // namespace

void define_reduction(Backend& backend) {
  const auto define = [&](OpDefinition op) {
    op.family = "reduction";
    op.default_axes = "{M: 256, N: 256}";
    op.flags = OPBENCH_OP_BACKWARD;
    if (op.name != "cumsum") {
      op.attributes.push_back({.name = "dim",
                               .initial = Shape{},
                               .summary = "the dimensions to reduce; all of them by default",
                               .dimension = true,
                               .flags = OPBENCH_PARAMETER_UNORDERED});
      op.attributes.push_back({"keepdim", false, "keep those dimensions, with size 1"});
    }
    backend.define(std::move(op));
  };
  const std::string narrow = "; f16 and bf16 get that much in f32, and one rounding";
  const std::string summed = "8 ulp of max(sum |x|, |y| * sqrt(n) / 2)" + narrow;
  const std::string chosen = "exact; 2 ulp backward, where ties share the gradient";
  define({.name = "sum",
          .summary = "sum; integers give i64",
          .bound_summary = summed,
          .dtypes = every_dtype,
          .plan = plan_sum,
          .reference = reference<Sum>});
  define({.name = "mean",
          .summary = "arithmetic mean",
          .bound_summary = "8 ulp of max(mean |x|, |y| * sqrt(n) / 2)" + narrow,
          .plan = plan_sum,
          .reference = reference<Sum>});
  define({.name = "prod",
          .summary = "product; integers give i64",
          .bound_summary = "8 ulp of |y| * sqrt(n) / 2" + narrow,
          .dtypes = every_dtype,
          .plan = plan_prod,
          .reference = reference<Product>});
  define({.name = "amax",
          .summary = "greatest value; NaN if there is one",
          .bound_summary = chosen,
          .dtypes = every_dtype,
          .plan = plan_extreme,
          .reference = reference<Extreme>});
  define({.name = "amin",
          .summary = "least value; NaN if there is one",
          .bound_summary = chosen,
          .dtypes = every_dtype,
          .plan = plan_extreme,
          .reference = reference<Extreme>});
  define({.name = "var",
          .summary = "variance",
          .bound_summary = "8 ulp of y * sqrt(n) / 2 + |mean| * sqrt(y)" + narrow,
          .attributes = {{"correction", 1.0, "the divisor is n minus this"}},
          .plan = plan_var,
          .reference = reference<Variance>});
  define({.name = "norm",
          .summary = "vector p-norm",
          .bound_summary = "8 ulp of y * sqrt(n) / 2, and more for a fractional power" + narrow,
          .attributes = {{"p", 2.0, "the order; 0 counts what is not zero, and .inf is allowed"}},
          .plan = plan_norm,
          .reference = reference<Norm>,
          .drawn_args = "{p: [-0.7, 0, 0.3, 1, 2.6, 3, .inf, -.inf]}"});
  define({.name = "logsumexp",
          .summary = "log of the sum of exponentials, without overflow",
          .bound_summary = "8 ulp of max(|y|, sqrt(n) / 2); f16 and bf16 get that much in f32, and "
                           "4 ulp of max(|y|, 1) for rounded steps",
          .plan = plan_logsumexp,
          .reference = reference<LogSumExp>});
  define({.name = "cumsum",
          .summary = "running sum; integers give i64",
          .bound_summary = summed,
          .dtypes = every_dtype,
          .attributes = {{.name = "dim",
                          .initial = std::int64_t{-1},
                          .summary = "the dimension to sum along",
                          .dimension = true}},
          .plan = plan_cumsum,
          .reference = reference_cumsum});
}

}  // namespace opbench::ops
