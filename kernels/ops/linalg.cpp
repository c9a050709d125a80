// Factorisations, and linear systems.
//
// The bounds are first-order perturbations by the backward errors in Higham's Accuracy and
// Stability of Numerical Algorithms: a computed solution is that of A + E, with |E| at most
// 3 n u |L| |U| (chapter 9; chapter 14 for inverses), and a computed Cholesky factor is that of
// A + E, with |E| at most (n + 1) u |L| |L^T| (chapter 10). That worst case holds for hard values
// and a spec's own. On the usual ones the errors are independent, as in summation.hpp, so n becomes
// its root, and each sum of sizes a root sum of squares.
#include "kernels/ops/domains.hpp"
#include "kernels/ops/factors.hpp"
#include "kernels/ops/families.hpp"
#include "kernels/ops/matrices.hpp"
#include "kernels/ops/remembered.hpp"

namespace opbench::ops {
namespace {

constexpr double bound_ulps = 4;

using Lengths = std::vector<double>;

/// How errors add up: in the 1-norm or in the 2-norm.
class Errors {
 public:
  explicit Errors(const Problem& problem) : worst_(problem.arbitrary_values()) {}

  /// Of so many equal errors.
  double of(std::int64_t count) const {
    return worst_ ? static_cast<double>(count) : std::sqrt(static_cast<double>(count));
  }
  /// Of `term(k)` from `first` to below `end`.
  template <class Term>
  double over(std::int64_t first, std::int64_t end, const Term& term) const {
    long double total = 0;
    for (std::int64_t k = first; k < end; ++k) total += power(term(k));
    return root(total);
  }
  template <class Wide>
  Lengths of_rows(const Dense<Wide>& m) const {
    Lengths lengths(m.rows);
    for (std::int64_t i = 0; i < m.rows; ++i) {
      lengths[i] = over(0, m.columns, [&](std::int64_t j) { return m[i][j]; });
    }
    return lengths;
  }
  long double power(long double x) const { return worst_ ? std::abs(x) : x * x; }
  double root(long double x) const { return static_cast<double>(worst_ ? x : std::sqrt(x)); }

 private:
  bool worst_;
};

double longest(const Lengths& lengths) { return *std::ranges::max_element(lengths); }

template <class Wide>
Lengths peaks_of_rows(const Dense<Wide>& m) {
  Lengths peaks(m.rows);
  for (std::int64_t i = 0; i < m.rows; ++i) {
    for (std::int64_t j = 0; j < m.columns; ++j) {
      peaks[i] = std::max(peaks[i], std::abs(static_cast<double>(m[i][j])));
    }
  }
  return peaks;
}

/// A batch of n × n matrices, and the n × k ones that go with them.
struct Systems {
  explicit Systems(const Problem& problem)
      : n(problem.input(0).shape().back()),
        k(problem.op() != "solve"                             ? n
          : problem.input(1).rank() < problem.input(0).rank() ? 1
                                                              : problem.input(1).shape().back()),
        count(n == 0 ? 0 : problem.input(0).elements() / n / n) {}

  template <class Wide>
  Dense<Wide> read(const Tensor& tensor, std::int64_t matrix, std::int64_t columns) const {
    Dense<Wide> m(n, columns);
    read_elements<Wide>(tensor, matrix * n * columns, m.values);
    return m;
  }

  std::int64_t n;
  std::int64_t k;
  std::int64_t count;
};

template <class Wide, class Scale>
void append(std::vector<Expected>& to, const Dense<Wide>& values, const Scale& scale) {
  for (std::int64_t i = 0; i < values.rows; ++i) {
    for (std::int64_t j = 0; j < values.columns; ++j) to.push_back({values[i][j], scale(i, j)});
  }
}

/// The longest row or column of |L| |U|.
template <class Wide>
double size_of_factors(const Dense<Wide>& lu, const Errors& errors) {
  const std::int64_t n = lu.rows;
  std::vector<long double> u_rows(n);
  std::vector<long double> l_columns(n, 1);
  for (std::int64_t i = 0; i < n; ++i) {
    for (std::int64_t j = 0; j < n; ++j)
      (j < i ? l_columns[j] : u_rows[i]) += errors.power(lu[i][j]);
  }
  std::vector<long double> rows = u_rows;
  std::vector<long double> columns(n);
  for (std::int64_t i = 0; i < n; ++i) {
    for (std::int64_t j = 0; j < n; ++j) {
      (j < i ? rows[i] : columns[j]) += errors.power(lu[i][j]) * (j < i ? u_rows[j] : l_columns[i]);
    }
  }
  return errors.root(std::max(*std::ranges::max_element(rows), *std::ranges::max_element(columns)));
}

/// An inverse is the solution for the identity. The error of x is A^-1 E x. Backward, the gradient
/// of B is the solution h of A^T h = dy, and that of A is -h x^T.
template <class Wide>
void answer_system(const Problem& problem, const Systems& systems, std::int64_t matrix,
                   Answers& answers) {
  const std::int64_t n = systems.n;
  const std::int64_t k = systems.k;
  const Errors errors(problem);
  const Lu lu(systems.read<Wide>(problem.input(0), matrix, n));
  const double size = errors.of(n + 1) * size_of_factors(lu.factors, errors);
  const Dense<Wide> inverse_t = lu.solve(identity<Wide>(n));
  const Lengths rows = errors.of_rows(inverse_t.transposed());
  const bool solves = problem.op() == "solve";
  const Dense<Wide> x_t =
      solves ? lu.solve(systems.read<Wide>(problem.input(1), matrix, k).transposed()) : inverse_t;
  const Lengths x_peaks = peaks_of_rows(x_t);
  const Dense<Wide> x = x_t.transposed();
  if (problem.pass() != Pass::backward) {
    return append(answers[0], x, [&](auto i, auto c) { return size * rows[i] * x_peaks[c]; });
  }

  const Lengths columns = errors.of_rows(inverse_t);
  const Dense<Wide> h = inverse_t * systems.read<Wide>(problem.upstream(), matrix, k);
  const Lengths h_peaks = peaks_of_rows(h.transposed());
  if (solves) append(answers[1], h, [&](auto i, auto c) { return size * columns[i] * h_peaks[c]; });
  Lengths by_h(n);
  Lengths by_x(n);
  for (std::int64_t i = 0; i < n; ++i) {
    by_h[i] = errors.over(0, k, [&](std::int64_t c) { return h_peaks[c] * x[i][c]; });
    by_x[i] = errors.over(0, k, [&](std::int64_t c) { return h[i][c] * x_peaks[c]; });
  }
  Dense<Wide> gradient = h * x_t;
  for (Wide& value : gradient.values) value = -value;
  const double product = errors.of(k);
  append(answers[0], gradient, [&](auto i, auto j) {
    return (size * columns[i] * by_h[j]) + (((size * rows[j]) + product) * by_x[i]);
  });
}

/// A Cholesky factor in the units that make A's diagonal 1, on which its errors alone depend.
template <class Wide>
struct Balanced {
  Balanced(const Dense<Wide>& a, const Cholesky<Wide>& factor)
      : units(a.rows), lower(factor.lower), inverse_t(factor.inverse_transposed()) {
    for (std::int64_t i = 0; i < a.rows; ++i) {
      units[i] = std::sqrt(a[i][i]);
      for (std::int64_t j = 0; j < a.rows; ++j) {
        lower[i][j] /= units[i];
        inverse_t[i][j] *= units[i];
      }
    }
  }

  std::vector<Wide> units;
  Dense<Wide> lower;
  Dense<Wide> inverse_t;
};

/// The error of L is L F, where F is the lower triangle of L^-1 E L^-T with its diagonal halved.
/// The gradient is L^-T M L^-1, where M is half of L^T dy's lower triangle, mirrored; F reaches it
/// through each of those three factors.
template <class Wide>
void answer_cholesky(const Problem& problem, const Systems& systems, std::int64_t matrix,
                     Answers& answers) {
  const std::int64_t n = systems.n;
  const Errors errors(problem);
  const bool upper = problem.attribute<bool>("upper");
  const auto a = systems.read<Wide>(problem.input(0), matrix, n);
  const Cholesky factor(a);
  const Balanced balanced(a, factor);
  const auto unit = [&](std::int64_t i) { return static_cast<double>(balanced.units[i]); };
  const Dense<Wide> inverse = balanced.inverse_t.transposed();
  const Lengths rows = errors.of_rows(inverse);
  const double steps = errors.of(n + 1);
  if (problem.pass() != Pass::backward) {
    Dense<double> scales(n, n);
    for (std::int64_t i = 0; i < n; ++i) {
      long double tail = 0;
      for (std::int64_t j = i; j >= 0; --j) {
        tail += errors.power(balanced.lower[i][j] * rows[j]);
        (upper ? scales[j][i] : scales[i][j]) = steps * unit(i) * rows[j] * errors.root(tail);
      }
    }
    return append(answers[0], upper ? factor.lower.transposed() : factor.lower,
                  [&](auto i, auto j) { return scales[i][j]; });
  }

  auto dy = systems.read<Wide>(problem.upstream(), matrix, n);
  if (upper) dy = dy.transposed();
  for (std::int64_t i = 0; i < n; ++i) {
    for (std::int64_t j = 0; j < n; ++j) dy[i][j] *= j <= i ? balanced.units[i] : 0;
  }
  const Dense<Wide> lower_t = balanced.lower.transposed();
  Dense<Wide> middle = lower_t * dy;
  for (std::int64_t i = 0; i < n; ++i) {
    for (std::int64_t j = 0; j <= i; ++j) middle[i][j] = middle[j][i] = middle[i][j] / 2;
  }
  Dense<Wide> gradient = balanced.inverse_t * middle * inverse;
  for (std::int64_t i = 0; i < n; ++i) {
    for (std::int64_t j = 0; j < n; ++j) gradient[i][j] /= balanced.units[i] * balanced.units[j];
  }
  const Lengths columns = errors.of_rows(balanced.inverse_t);
  const double length =
      std::max(longest(errors.of_rows(balanced.lower)), longest(errors.of_rows(lower_t)));
  const double condition = length * std::max(longest(rows), longest(columns));
  const double size = 1.5 * steps * condition * condition * length * longest(peaks_of_rows(dy));
  append(answers[0], gradient,
         [&](auto i, auto j) { return size * (columns[i] / unit(i)) * (columns[j] / unit(j)); });
}

Answers answers_of(const Problem& problem) {
  const bool wide = problem.dtype() == f64;
  const auto answer = problem.op() == "cholesky"
                          ? (wide ? &answer_cholesky<long double> : &answer_cholesky<double>)
                          : (wide ? &answer_system<long double> : &answer_system<double>);
  const Systems systems(problem);
  Answers answers(2);
  for (std::int64_t matrix = 0; matrix < systems.count; ++matrix) {
    answer(problem, systems, matrix, answers);
  }
  return answers;
}

/// What is wrong with a spec's own matrix, or "". Near a singular one, an honest factorisation may
/// break down, and first-order bounds fail.
std::string flaw_in(const Problem& problem, Dense<double> a) {
  const std::int64_t n = a.rows;
  if (!std::ranges::all_of(a.values, [](double x) { return std::isfinite(x); })) {
    return "holds NaN or an infinity";
  }
  const Errors errors(problem);
  double condition = 0;
  if (problem.op() == "cholesky") {
    if (a.values != a.transposed().values) return "is not symmetric, as (A + A^T) / 2 would be";
    const Cholesky factor(a);
    if (factor.definite < n) {
      return "is not positive definite, from its leading block of order " +
             std::to_string(factor.definite + 1);
    }
    condition = std::pow(longest(errors.of_rows(Balanced(a, factor).inverse_t)), 2);
  } else {
    const double length = longest(errors.of_rows(a));
    const Lengths columns = errors.of_rows(Lu(std::move(a)).solve(identity<double>(n)));
    if (!std::ranges::all_of(columns, [](double x) { return std::isfinite(x); })) {
      return "is singular";
    }
    condition = length * longest(columns);
  }
  const double most = std::ldexp(1, digits_of(problem.dtype()) - 4) / errors.of(n + 1);
  return condition < most ? "" : "is too near a singular one for this dtype's precision";
}

void require_matrices(const Problem& problem) {
  const bool solves = problem.op() == "solve";
  require_inputs(problem, solves ? 2 : 1);
  const Tensor a = problem.input(0);
  require(a.rank() >= 2 && from_end(a, 1) == from_end(a, 2), problem,
          "square matrices, of shape [..., N, N], not ", text_of(a.shape()));
  if (solves) {
    const Sizes b = problem.input(1).shape();
    const Sizes vectors = a.shape().first(a.rank() - 1);
    require(b.size() >= vectors.size() && b.size() <= a.rank() &&
                std::ranges::equal(vectors, b.first(vectors.size())),
            problem, "right-hand sides of shape ", text_of(vectors),
            ", or with one more dimension for several, not ", text_of(b));
  }
  const Systems systems(problem);
  for (std::int64_t matrix = 0; a.has_data() && matrix < systems.count; ++matrix) {
    const std::string flaw = flaw_in(problem, systems.read<double>(a, matrix, systems.n));
    require(flaw.empty(), problem, "another `fill` for input 0, or none: matrix ",
            std::to_string(matrix), " ", flaw);
  }
}

/// LAPACK's counts for one matrix. The backward passes start from the forward pass's factors.
double flops_of(const Problem& problem, double n, double k) {
  const bool backward = problem.pass() == Pass::backward;
  if (problem.op() == "cholesky") return n * n * n * (backward ? 7.0 / 3 : 1.0 / 3);
  if (problem.op() == "inverse") return n * n * n * (backward ? 4 : 2);
  if (!backward) return (2 * n * n * n / 3) + (2 * n * n * k);
  return (wants_gradient(problem, 0) ? 4 : 2) * n * n * k;
}

void plan_linalg(const Problem& problem, Plan& plan) {
  require_matrices(problem);
  const Systems systems(problem);
  const auto n = static_cast<double>(systems.n);
  const auto k = static_cast<double>(systems.k);
  const auto count = static_cast<double>(systems.count);
  require_memorable(problem, count * n * (n + k));
  plan.structured(0);
  plan.output(problem.dtype(), problem.input(problem.input_count() - 1).shape());
  if (problem.op() == "solve") {
    Domain finite = values_for(problem, 3);
    finite.flags = 0;
    plan.domain(1, finite);
  }
  plan.bound(bound_ulps);
  plan.flops(count * flops_of(problem, n, k));
  const double slowness = problem.dtype() == f64 ? 8 : 2;
  plan.least_reference(count * n * (n + k) * ((slowness * n) + 128));
}

void generate(const Problem& problem, std::size_t /*input*/, std::span<double> values) {
  MatrixSource source(problem);
  const Systems systems(problem);
  for (std::int64_t matrix = 0; matrix < systems.count; ++matrix) {
    double* a = values.data() + (matrix * systems.n * systems.n);
    problem.op() == "cholesky" ? source.positive_definite(a) : source.in_need_of_pivots(a);
  }
}

}  // namespace

void define_linalg(Backend& backend) {
  const auto define = [&](OpDefinition op) {
    op.family = "linalg";
    op.default_axes = op.name == "solve" ? "{B: 3, N: 40, K: 8}" : "{B: 3, N: 40}";
    op.bound_summary +=
        ", in the 2-norm; on hard values n + 1 for the root, and the 1-norm. "
        "Backward: that error, carried through the gradient's formula";
    op.dtypes = f32 | f64;
    op.flags = OPBENCH_OP_BACKWARD;
    op.plan = plan_linalg;
    op.reference = [](const Problem& problem, std::size_t output, Sizes indices,
                      std::span<Expected> expected) {
      look_up(problem, answers_of, output, indices, expected);
    };
    op.generate = generate;
    backend.define(std::move(op));
  };
  const char* const solution =
      "4 ulp of sqrt(n + 1) times the lengths of that row of A^-1 and of the longest line of "
      "|L| |U|, times the column's largest element";
  define({.name = "cholesky",
          .summary = "the lower triangular L for which L L^T is a positive definite matrix",
          .default_inputs = "[[B, N, N]]",
          .bound_summary = "4 ulp of sqrt(n + 1) times the length of that row of L, weighted twice "
                           "by those of L^-1's rows for a unit diagonal of A",
          .attributes = {{"upper", false, "gives L^T"}}});
  define({.name = "solve",
          .summary = "the X for which A X = B, where B holds vectors or matrices",
          .default_inputs = "[[B, N, N], [B, N, K]]",
          .bound_summary = solution});
  define({.name = "inverse",
          .summary = "the inverse of each matrix",
          .default_inputs = "[[B, N, N]]",
          .bound_summary = solution});
}

}  // namespace opbench::ops
