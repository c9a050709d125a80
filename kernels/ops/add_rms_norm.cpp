// A residual sum h = x + residual, and its norm h / sqrt(mean(h^2) + eps) * weight.
//
// The reference norms the exact sum. A kernel may norm the rounded one, which moves each h and the
// root mean square by up to u, half the dtype's epsilon. An ulp of a number is more than u of it.
#include "kernels/ops/families.hpp"
#include "kernels/ops/groups.hpp"

namespace opbench::ops {
namespace {

using namespace grouped;

enum : std::size_t { x_input, residual_input, weight_input };
enum : std::size_t { norm_output, sum_output };

Allowance allowance_of(const Problem& problem) {
  return {problem.dtype(), problem.pass() == Pass::backward ? Rounding::stepwise : Rounding::once};
}

void plan_add_rms_norm(const Problem& problem, Plan& plan) {
  require_at_most(problem, 3);
  const Tensor x = problem.input(x_input);
  require(x.rank() > 0, problem, "an input with at least one dimension");
  require(given(problem, residual_input).has_value(), problem, "a residual as its second input");
  require_like(problem, residual_input, "residual", x.shape());
  require_like(problem, weight_input, "weight", x.shape().last(1));
  require(problem.attribute<double>("eps") > 0, problem, "an `eps` above 0");
  plan.output(problem.dtype(), x.shape());
  plan.output(problem.dtype(), x.shape());
  plan.uniform(weight_input, 0.5, 1.5);
  plan.weight(weight_input);
  const bool backward = problem.pass() == Pass::backward;
  // The gradient has the cube of rstd, and the weight. The sum must fit in the dtype.
  set_domains(
      problem, plan,
      up_to(values_for(problem, backward ? 4 : 2), format_of(problem.dtype()).greatest() / 2));
  const double elements = count_of(x.shape());
  plan.flops((backward ? 7 : 5) * elements);
  plan.bound(allowance_of(problem).bound());
  plan.least_reference(backward ? elements : static_cast<double>(x.shape().back()));
  if (!backward) return;
  // It reads the sum in place of its two terms.
  const auto gradients = static_cast<double>(int{wants_gradient(problem, x_input)} +
                                             int{wants_gradient(problem, residual_input)});
  const double weights = given(problem, weight_input) ? bytes_in(problem.input(weight_input)) : 0;
  plan.bytes(((gradients > 0 ? 3 + gradients : 2) * bytes_in(x)) + (2 * weights));
}

template <class Wide>
class Reference {
 public:
  Reference(const Problem& problem, Sizes indices)
      : problem_(problem),
        x_(problem.input(x_input)),
        residual_(problem.input(residual_input)),
        weight_(given(problem, weight_input)),
        rows_(Groups::along(x_, x_.rank() - 1)),
        allowance_(allowance_of(problem)),
        model_(problem),
        summaries_(rows_, indices),
        denormal_(denormal_scale(problem)) {}

  Wide sum(std::int64_t index) const {
    return element<Wide>(x_, index) + element<Wide>(residual_, index);
  }

  Expected norm(std::int64_t index) {
    const Row& row = row_of(index);
    const Wide y = sum(index) * row.rstd * weight(index);
    const Wide size = std::abs(y) + (std::abs(weight(index)) * denormal_);
    Expected expected = allowance_.expect(y, size, std::abs(y) * (1 + row.drift));
    // u each for h, for rstd, for the rounding before the weight, as in Llama, and for the last.
    if (is_narrow(problem_.dtype()) && std::isfinite(size)) {
      expected.scale += static_cast<double>(4 * size);
    }
    return expected;
  }

  /// Of x and of the residual alike.
  Expected input_gradient(std::int64_t index) {
    const Row& row = row_of(index);
    const Wide n = rows_.size();
    const Wide normal = sum(index) * row.rstd;
    const Wide g = element<Wide>(problem_.upstream(norm_output), index) * weight(index);
    const auto passed = element<Wide>(problem_.upstream(sum_output), index);
    const Wide value = (row.rstd * (g - (normal * row.tilt.sum / n))) + passed;
    if (overflows(problem_, row.largest_upstream)) return left_out(value);
    // The first term takes up to six roundings, and the second, with its cube of rstd, twelve.
    // Those within the tilt's terms add up like a random walk.
    const Wide tilt = (3 * std::abs(row.tilt.sum)) +
                      (model_.coherence(rows_.size()) * std::sqrt(row.tilt_squares));
    const Wide size =
        row.rstd * ((1.5 * (std::abs(g) + denormal_)) + (std::abs(normal) * tilt / n));
    const Wide sums = row.rstd * std::abs(normal) * row.tilt.scale(model_) / n;
    return allowance_.expect(value, (size * row.coarseness) + std::abs(passed),
                             (size * row.drift) + sums);
  }

  Expected weight_gradient(std::int64_t column) {
    Total<Wide> total;
    Wide sizes = 0;
    Wide drifts = 0;
    for (std::int64_t index = column; index < x_.elements(); index += rows_.size()) {
      const Row& row = row_of(index);
      const auto g = element<Wide>(problem_.upstream(norm_output), index);
      const Wide term = g * sum(index) * row.rstd;
      const Wide size = (std::abs(term) * row.coarseness) + ((1 + std::abs(g)) * denormal_);
      total.add(term);
      sizes += size * size;
      drifts += term * term * row.drift * row.drift;
    }
    const Wide alike = model_.coherence(rows_.count());
    return allowance_.expect(total.sum, 1.5 * alike * std::sqrt(sizes),
                             total.scale(model_) + (alike * std::sqrt(drifts)));
  }

 private:
  struct Row {
    Wide rstd = 0;
    Wide drift = 1;       ///< Of the sum of squares.
    Wide coarseness = 1;  ///< A saved rstd that is denormal has fewer digits.
    Total<Wide> tilt;     ///< Of the upstream gradient, times the weight and the normalised sum.
    Wide tilt_squares = 0;
    Wide largest_upstream = 0;  ///< Times its weight.
  };

  Wide weight(std::int64_t index) const {
    return weight_ ? element<Wide>(*weight_, index % rows_.size()) : 1;
  }

  const Row& row_of(std::int64_t index) {
    const std::int64_t n = rows_.size();
    return summaries_.of(index / n, [&] {
      const std::int64_t first = index / n * n;
      const auto squares = [this, at = first]() mutable {
        const Wide h = sum(at++);
        return h * h;
      };
      const Wide total = sum_of<Wide>(n, squares);
      Row row;
      row.rstd = 1 / std::sqrt((total / n) + problem_.attribute<double>("eps"));
      row.drift = model_.drift_of_positive(total, n, squares);
      row.coarseness = std::max<Wide>(1, denormal_ / row.rstd);
      if (problem_.pass() != Pass::backward) return row;
      const Tensor upstream = problem_.upstream(norm_output);
      for (std::int64_t at = first; at < first + n; ++at) {
        const Wide g = element<Wide>(upstream, at) * weight(at);
        const Wide normal = sum(at) * row.rstd;
        const Wide size = (std::abs(g) + denormal_) * normal;
        row.tilt.add(g * normal);
        row.tilt_squares += size * size;
        row.largest_upstream = std::max(row.largest_upstream, std::abs(g));
      }
      return row;
    });
  }

  Problem problem_;
  Tensor x_;
  Tensor residual_;
  std::optional<Tensor> weight_;
  Groups rows_;
  Allowance allowance_;
  SumModel model_;
  Summaries<Row> summaries_;
  Wide denormal_;
};

void add_rms_norm(const Problem& problem, std::size_t output, Sizes indices,
                  std::span<Expected> expected) {
  with_wide(problem.dtype(), [&]<class Wide>(Wide) {
    Reference<Wide> reference(problem, indices);
    const bool of_weight = problem.output(output).argument() == weight_input;
    std::ranges::transform(indices, expected.begin(), [&](std::int64_t index) {
      if (problem.pass() == Pass::backward) {
        return of_weight ? reference.weight_gradient(index) : reference.input_gradient(index);
      }
      return output == norm_output ? reference.norm(index) : Expected{reference.sum(index), 0};
    });
  });
}

}  // namespace

void define_add_rms_norm(Backend& backend) {
  backend.define({.name = "add_rms_norm",
                  .family = "llm",
                  .summary =
                      "the `rms_norm` of x + residual over the last dimension, and then that sum; "
                      "inputs: x, residual, [weight]",
                  .default_inputs = "[[T, H], [T, H], [H]]",
                  .default_axes = "{T: 16, H: 512}",
                  .bound_summary =
                      "8 ulp of |y| * (2 + sqrt(n) / 2); f16 and bf16 get that much in f32, and 4 "
                      "ulp, so the sum may be rounded before its norm",
                  .flags = OPBENCH_OP_BACKWARD,
                  .attributes = {{"eps", 1e-5, "added to the mean square"}},
                  .plan = plan_add_rms_norm,
                  .reference = add_rms_norm});
}

}  // namespace opbench::ops
