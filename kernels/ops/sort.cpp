// Ops that order values. Ties may fall in any order, so outputs are validated, not compared.
#include "kernels/ops/families.hpp"
#include "kernels/ops/indexing.hpp"

namespace opbench::ops {
namespace {

using Verdict = std::optional<Mismatch>;

Mismatch mismatch(const char* why, std::size_t output, std::int64_t index, long double expected,
                  long double actual) {
  return {why, output, index, static_cast<double>(expected), static_cast<double>(actual)};
}

/// NaN comes after every number, as in PyTorch.
template <class Number>
bool before(Number a, Number b) {
  return a < b || (std::isnan(b) && !std::isnan(a));
}
template <class Number>
bool same(Number a, Number b) {
  return a == b || (std::isnan(a) && std::isnan(b));
}

/// A tensor's lines along `dim`. With no `dim`, or no dimensions, it is one line.
struct Lines {
  static Lines whole(const Tensor& x) { return {1, x.elements(), 1}; }
  static Lines of(const Problem& problem) {
    const Tensor x = problem.input(0);
    const auto dim = problem.optional_attribute<std::size_t>("dim");
    if (!dim || x.rank() == 0) return whole(x);
    require(*dim < x.rank(), problem, "a `dim` that its input has");
    const indexing::Split split(x.shape(), *dim);
    return {split.size == 0 ? 0 : split.outer * split.inner, split.size, split.inner};
  }

  Lines cut_to(std::int64_t kept) const { return {count, kept, step}; }
  std::int64_t start(std::int64_t line) const { return line / step * step * length + line % step; }

  template <class Number>
  void read(const Tensor& tensor, std::int64_t line, std::vector<Number>& values) const {
    values.resize(static_cast<std::size_t>(length));
    std::int64_t index = start(line);
    with_type(tensor.dtype(), [&]<class T>(T) {
      const T* data = tensor.data<const T>();
      for (Number& value : values) {
        value = static_cast<Number>(widen(data[tensor.offset(index)]));
        index += step;
      }
    });
  }

  std::int64_t count;
  std::int64_t length;
  std::int64_t step;  ///< Between neighbours in a line, as a row-major index.
};

/// What sort, argsort and topk ask for: the first `kept` of each line.
struct Order {
  explicit Order(const Problem& problem) : lines(Lines::of(problem)) {
    const bool topk = problem.op() == "topk";
    kept = topk ? problem.attribute<std::int64_t>("k") : lines.length;
    descending = problem.attribute<bool>(topk ? "largest" : "descending");
    sorted = !topk || problem.attribute<bool>("sorted");
  }

  template <class Number>
  bool ahead(Number a, Number b) const {
    return descending ? before(b, a) : before(a, b);
  }

  Lines lines;
  std::int64_t kept;
  bool descending;
  bool sorted;
};

/// Half as many as a dtype has whole numbers, or as a fill can tell apart.
double half_range(DType dtype) {
  if (dtype == i8 || dtype == u8) return 128;
  return dtype == i32 ? 0x1p31 : 0x1p52;
}

/// The usual fill for integers is nearly all ties, as a uniform one's extremes are in f16 and bf16.
void plan_input(const Problem& problem, Plan& plan) {
  require_inputs(problem, 1);
  plan.domain(0, any_value(problem));
  if (floats.contains(problem.dtype())) {
    if (problem.op().ends_with("sort")) return;
    plan.normal(0, 0, 1);
    return plan.spike(problem.op() == "argmin" ? -1 : 1);
  }
  const double half = half_range(problem.dtype());
  const double low = problem.dtype() == u8 ? 0 : -half;
  plan.randint(0, low, low + 2 * half);
}

void plan_order(const Problem& problem, Plan& plan) {
  plan_input(problem, plan);
  const Tensor x = problem.input(0);
  const Order order(problem);
  Shape shape(x.shape().begin(), x.shape().end());
  if (problem.op() == "topk") {
    require(x.rank() > 0, problem, "an input with at least one dimension");
    require(order.kept >= 0 && order.kept <= order.lines.length, problem, "a `k` from 0 to ",
            std::to_string(order.lines.length), ", the size of `dim`");
    shape[problem.attribute<std::size_t>("dim")] = order.kept;
    plan.output(x.dtype(), shape);
    plan.output(i64, shape);
  } else {
    if (problem.op() == "sort") output_like(plan, x, x.dtype());
    output_like(plan, x, i64);
  }
  if (problem.pass() == Pass::backward) {
    plan.bytes(bytes_in(x) + bytes_in(problem, count_of(shape)) + 8 * count_of(shape));
  }
}

template <class Number>
Verdict validate_picks(const Problem& problem) {
  const Order order(problem);
  const Lines results = order.lines.cut_to(order.kept);
  const std::size_t last = problem.output_count() - 1;  // The indices follow any values.
  std::vector<Number> x;
  std::vector<Number> values;
  std::vector<double> picks;
  std::vector<char> seen;
  for (std::int64_t line = 0; line < results.count && order.kept > 0; ++line) {
    order.lines.read(problem.input(0), line, x);
    results.read(problem.output(last), line, picks);
    if (last > 0) results.read(problem.output(0), line, values);
    seen.assign(x.size(), 0);
    const auto fault = [&](const char* why, std::int64_t i) {
      return mismatch(why, last, results.start(line) + i * results.step, NAN, picks[i]);
    };
    std::int64_t worst = 0;
    Number limit = 0;
    for (std::int64_t i = 0; i < order.kept; ++i) {
      if (picks[i] < 0 || picks[i] >= static_cast<double>(x.size())) {
        return fault("an index lies outside its line", i);
      }
      const auto pick = static_cast<std::size_t>(picks[i]);
      if (seen[pick]++ != 0) return fault("an index appears twice in its line", i);
      if (last > 0 && !same(values[i], x[pick])) {
        return mismatch("a value is not the one that its index picks", 0,
                        results.start(line) + i * results.step, x[pick], values[i]);
      }
      if (i == 0 || !order.ahead(x[pick], limit)) {
        worst = i;
        limit = x[pick];
      } else if (order.sorted) {
        return fault("an index picks a value that is out of order", i);
      }
    }
    for (std::size_t i = 0; i < x.size(); ++i) {
      if (seen[i] == 0 && order.ahead(x[i], limit)) {
        return fault("an index picks a value in place of a better one", worst);
      }
    }
  }
  return std::nullopt;
}

/// Equal values may share out the gradients of their places in any way. Places past `kept` have 0.
Verdict validate_gradient(const Problem& problem) {
  const Order order(problem);
  const Lines& lines = order.lines;
  const auto ahead = [&](double a, double b) { return order.ahead(a, b); };
  std::vector<double> x;
  std::vector<double> dx;
  std::vector<double> dy;
  std::vector<double> best(static_cast<std::size_t>(order.kept < lines.length ? order.kept : 0));
  std::vector<std::pair<double, std::int64_t>> ranked;
  for (std::int64_t line = 0; line < lines.count; ++line) {
    lines.read(problem.input(0), line, x);
    lines.read(problem.output(0), line, dx);
    lines.cut_to(order.kept).read(problem.upstream(), line, dy);
    const auto fault = [&](std::int64_t i, double expected) {
      return mismatch("a gradient is not that of the place its value took", 0,
                      lines.start(line) + i * lines.step, expected, dx[i]);
    };
    std::ranges::partial_sort_copy(x, best, ahead);
    ranked.clear();
    for (std::int64_t i = 0; i < lines.length; ++i) {
      if (order.kept > 0 && (best.empty() || !ahead(best.back(), x[i]))) {
        ranked.emplace_back(order.sorted ? x[i] : 0, i);
      } else if (dx[i] != 0) {
        return fault(i, 0);
      }
    }
    std::ranges::sort(ranked,
                      [&](const auto& a, const auto& b) { return ahead(a.first, b.first); });
    dy.resize(ranked.size());
    for (std::ptrdiff_t first = 0, end = 0; first < std::ssize(ranked); first = end) {
      while (end < std::ssize(ranked) && same(ranked[end].first, ranked[first].first)) ++end;
      if (end - first > 1) {
        std::sort(dy.begin() + first, dy.begin() + end, before<double>);
        std::sort(ranked.begin() + first, ranked.begin() + end,
                  [&](const auto& a, const auto& b) { return before(dx[a.second], dx[b.second]); });
      }
      for (std::ptrdiff_t i = first; i < end; ++i) {
        if (!same(dx[ranked[i].second], dy[i])) return fault(ranked[i].second, dy[i]);
      }
    }
  }
  return std::nullopt;
}

Verdict validate_order(const Problem& problem) {
  if (problem.pass() == Pass::backward) return validate_gradient(problem);
  return problem.dtype() == i64 ? validate_picks<long double>(problem)
                                : validate_picks<double>(problem);
}

void plan_extreme(const Problem& problem, Plan& plan) {
  plan_input(problem, plan);
  const Tensor x = problem.input(0);
  require(Lines::of(problem).length > 0, problem, "at least one value to choose from");
  const auto dim = problem.optional_attribute<std::size_t>("dim");
  Shape shape;
  for (std::size_t d = 0; d < x.rank(); ++d) {
    const bool reduced = dim.value_or(d) == d;
    if (!reduced || problem.attribute<bool>("keepdim")) shape.push_back(reduced ? 1 : x.shape()[d]);
  }
  plan.output(i64, shape);
}

template <class Number>
Verdict validate_choice(const Problem& problem) {
  const Lines lines = Lines::of(problem);
  const bool largest = problem.op() == "argmax";
  std::vector<Number> x;
  for (std::int64_t line = 0; line < lines.count; ++line) {
    const long double pick = problem.output(0).at(line);
    if (pick < 0 || pick >= lines.length) {
      return mismatch("an index lies outside its line", 0, line, NAN, pick);
    }
    lines.read(problem.input(0), line, x);
    const Number chosen = x[static_cast<std::size_t>(pick)];
    if (std::isnan(chosen)) continue;
    const auto better = std::ranges::find_if_not(
        x, [&](Number value) { return largest ? value <= chosen : value >= chosen; });
    if (better != x.end()) {
      return mismatch("an index picks a value in place of a better one", 0, line,
                      better - x.begin(), pick);
    }
  }
  return std::nullopt;
}

Verdict validate_extreme(const Problem& problem) {
  return problem.dtype() == i64 ? validate_choice<long double>(problem)
                                : validate_choice<double>(problem);
}

void plan_unique(const Problem& problem, Plan& plan) {
  require_inputs(problem, 1);
  const Tensor x = problem.input(0);
  plan.output(x.dtype(), Shape{x.elements()});
  plan.output(i64, {});
  plan.domain(0, any_value(problem));
  // As many whole numbers as elements, so that about a third are repeats. f16 ends at 65,504.
  const double reach = std::ceil(count_of(x.shape()) / 2) + 1;
  const double end = std::min(reach, x.dtype() == f16 ? 60000 : half_range(x.dtype()));
  plan.randint(0, x.dtype() == u8 ? 0 : -end, x.dtype() == u8 ? 2 * end : end);
}

template <class Number>
Verdict validate_distinct(const Problem& problem) {
  std::vector<Number> values;
  Lines::whole(problem.input(0)).read(problem.input(0), 0, values);
  // NaN differs from itself, so each one stays.
  std::sort(values.begin(),
            std::partition(values.begin(), values.end(), [](Number v) { return !std::isnan(v); }));
  values.erase(std::unique(values.begin(), values.end()), values.end());

  const long double count = problem.output(1).at(0);
  if (count != values.size()) {
    return mismatch("the count of distinct values is wrong", 1, 0, values.size(), count);
  }
  const Tensor y = problem.output(0);
  for (std::int64_t index = 0; const Number value : values) {
    if (!same<long double>(value, y.at(index))) {
      return mismatch("these are not the distinct values in order", 0, index, value, y.at(index));
    }
    ++index;
  }
  return std::nullopt;
}

Verdict validate_unique(const Problem& problem) {
  return problem.dtype() == i64 ? validate_distinct<long double>(problem)
                                : validate_distinct<double>(problem);
}

}  // namespace

void define_sort(Backend& backend) {
  const auto define = [&](OpDefinition op) {
    op.family = "sort";
    op.dtypes = numeric;
    op.flags |= OPBENCH_OP_DATA_DEPENDENT;
    if (op.bound_summary.empty()) op.bound_summary = "exact, with ties in any order";
    backend.define(std::move(op));
  };
  const Parameter dim{"dim", std::int64_t{-1}, "the dimension to sort along", Kind::integer, true};
  const Parameter descending{"descending", false, "largest first"};
  define({.name = "argsort",
          .summary = "the indices that sort each line along dim; NaN counts as largest",
          .attributes = {dim, descending},
          .plan = plan_order,
          .validate = validate_order});
  define({.name = "sort",
          .summary = "each line along dim in order, and its indices; NaN counts as largest",
          .flags = OPBENCH_OP_BACKWARD,
          .attributes = {dim, descending},
          .plan = plan_order,
          .validate = validate_order});
  define(
      {.name = "topk",
       .summary = "the k largest of each line along dim, and their indices; NaN counts as largest",
       .flags = OPBENCH_OP_BACKWARD,
       .attributes = {{"k", std::int64_t{5}, "how many to keep"},
                      dim,
                      {"largest", true, "the largest, not the smallest"},
                      {"sorted", true, "best first, not in any order"}},
       .plan = plan_order,
       .validate = validate_order});
  for (const auto& [name, which] : {std::pair("argmax", "largest"), {"argmin", "smallest"}}) {
    define({.name = name,
            .summary =
                std::string("the index of the ") + which + " value, or of a NaN if there is one",
            .attributes = {{"dim",
                            {},
                            "the dimension to search; by default, all as one line",
                            Kind::integer,
                            true},
                           {"keepdim", false, "keep the searched dimensions, with size 1"}},
            .plan = plan_extreme,
            .validate = validate_extreme});
  }
  define({.name = "unique",
          .summary =
              "the distinct values, ascending, at the start of output 0; output 1 is their count",
          .bound_summary = "exact",
          .plan = plan_unique,
          .validate = validate_unique});
}

}  // namespace opbench::ops
