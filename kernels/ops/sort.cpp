// Ops that order values. Ties may fall in any order, so outputs are validated, not compared.
#include "kernels/ops/families.hpp"
#include "kernels/ops/rules.hpp"

namespace opbench::ops {
namespace {

double value_at(const Tensor& tensor, std::int64_t index) {
  return static_cast<double>(tensor.at(index));
}

/// NaN comes after every number, as in PyTorch.
bool before(double a, double b) { return a < b || (std::isnan(b) && !std::isnan(a)); }

/// A scalar counts as one line of one element.
struct Lines {
  explicit Lines(const Problem& problem) {
    const Tensor x = problem.input(0);
    if (x.rank() == 0) return;
    const auto dim = problem.attribute<std::size_t>("dim");
    length = x.shape()[dim];
    for (const std::int64_t size : x.shape().subspan(dim + 1)) step *= size;
  }

  std::int64_t length = 1;
  std::int64_t step = 1;  ///< Between neighbours in a line, as a row-major index.
};

void plan_argsort(const Problem& problem, Plan& plan) {
  require_inputs(problem, 1);
  const Tensor x = problem.input(0);
  require(x.rank() == 0 || problem.attribute<std::size_t>("dim") < x.rank(), problem,
          "a `dim` that its input has");
  output_like(plan, x, i64);
}

std::optional<Mismatch> validate_argsort(const Problem& problem) {
  const Tensor x = problem.input(0);
  const Tensor y = problem.output(0);
  const Lines lines(problem);
  const bool descending = problem.attribute<bool>("descending");
  std::vector<bool> seen;
  for (std::int64_t line = 0; line * lines.length < x.elements(); ++line) {
    const std::int64_t start = line / lines.step * lines.step * lines.length + line % lines.step;
    seen.assign(static_cast<std::size_t>(lines.length), false);
    double previous = 0;
    for (std::int64_t i = 0; i < lines.length; ++i) {
      const std::int64_t index = start + i * lines.step;
      const double chosen = value_at(y, index);
      if (chosen < 0 || chosen >= static_cast<double>(lines.length)) {
        return Mismatch{"an index lies outside its line", 0, index, NAN, chosen};
      }
      if (seen[static_cast<std::size_t>(chosen)]) {
        return Mismatch{"an index appears twice in its line", 0, index, NAN, chosen};
      }
      seen[static_cast<std::size_t>(chosen)] = true;
      const double value = value_at(x, start + static_cast<std::int64_t>(chosen) * lines.step);
      if (i > 0 && (descending ? before(previous, value) : before(value, previous))) {
        return Mismatch{"an index picks a value that is out of order", 0, index, NAN, chosen};
      }
      previous = value;
    }
  }
  return std::nullopt;
}

void plan_unique(const Problem& problem, Plan& plan) {
  require_inputs(problem, 1);
  const Tensor x = problem.input(0);
  plan.output(x.dtype(), Shape{x.elements()});
  plan.output(i64, {});
  // As many whole numbers as elements, so that about a third are repeats. f16 ends at 65,504.
  const double reach = std::ceil(count_of(x.shape()) / 2) + 1;
  const double end = x.dtype() == f16 ? std::min(reach, 60000.0) : reach;
  plan.randint(0, -end, end);
}

std::optional<Mismatch> validate_unique(const Problem& problem) {
  const Tensor x = problem.input(0);
  std::vector<double> values(static_cast<std::size_t>(x.elements()));
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = value_at(x, static_cast<std::int64_t>(i));
  }
  // NaN differs from itself, so each one stays.
  std::sort(values.begin(),
            std::partition(values.begin(), values.end(), [](double v) { return !std::isnan(v); }));
  values.erase(std::unique(values.begin(), values.end()), values.end());

  const double count = value_at(problem.output(1), 0);
  if (count != static_cast<double>(values.size())) {
    return Mismatch{"the count of distinct values is wrong", 1, 0,
                    static_cast<double>(values.size()), count};
  }
  const Tensor y = problem.output(0);
  for (std::int64_t index = 0; const double value : values) {
    const double actual = value_at(y, index);
    if (before(value, actual) || before(actual, value)) {
      return Mismatch{"these are not the distinct values in order", 0, index, value, actual};
    }
    ++index;
  }
  return std::nullopt;
}

}  // namespace

void define_sort(Backend& backend) {
  backend.define(
      {.name = "argsort",
       .family = "sort",
       .summary = "the indices that sort each line along dim; NaN counts as largest",
       .bound_summary = "exact, with ties in any order",
       .flags = OPBENCH_OP_DATA_DEPENDENT,
       .attributes = {{"dim", std::int64_t{-1}, "the dimension to sort along", Kind::integer, true},
                      {"descending", false, "largest first"}},
       .plan = plan_argsort,
       .validate = validate_argsort});
  backend.define({.name = "unique",
                  .family = "sort",
                  .summary = "the distinct values, ascending, at the start of output 0; output 1 "
                             "is their count",
                  .bound_summary = "exact",
                  .flags = OPBENCH_OP_DATA_DEPENDENT,
                  .plan = plan_unique,
                  .validate = validate_unique});
}

}  // namespace opbench::ops
