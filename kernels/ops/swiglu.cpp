// The gated activation of Llama's feed-forward layers: silu(a) * b.
#include "kernels/common/gated.hpp"
#include "kernels/ops/families.hpp"
#include "kernels/ops/groups.hpp"

namespace opbench::ops {
namespace {

using namespace grouped;

void plan_swiglu(const Problem& problem, Plan& plan) {
  require_at_most(problem, 2);
  const Tensor x = problem.input(0);
  require(x.rank() > 0, problem, "an input with at least one dimension");
  require_like(problem, 1, "second input", x.shape());
  Shape shape(x.shape().begin(), x.shape().end());
  if (gated::takes_halves(problem)) {
    require(shape.back() % 2 == 0, problem, "a second input, or a last size that is even, not ",
            std::to_string(shape.back()));
    shape.back() /= 2;
  }
  plan.output(problem.dtype(), shape);
  plan.normal(0, 0, 2);
  set_domains(problem, plan, values_for(problem, 2));
  const bool backward = problem.pass() == Pass::backward;
  plan.flops((backward ? 5 : 2) * count_of(shape));
  // In f32, an exponential of 4 ulp and four roundings are 6 epsilon, which is up to 12 ulp.
  plan.bound(is_narrow(problem.dtype()) ? 3 : backward ? 22 : 12);
}

template <class Wide>
class Gate {
 public:
  Gate(DType dtype, Wide a)
      : a_(a),
        sigmoid_(1 / (1 + std::exp(-a))),
        least_(format_of(dtype).least()),
        least_working_(format_of(dtype == f64 ? f64 : f32).least()),
        faint_(std::min<Wide>(std::ldexp(sigmoid_, digits_of(dtype)),
                              std::max<Wide>(least_, Allowance::underflow(dtype)))) {}

  /// silu(a) * factor
  Expected times(Wide factor) const {
    const Wide silu = a_ * sigmoid_;
    const bool may_vanish = std::min(std::abs(silu), sigmoid_) < 4 * least_;
    if (may_vanish && std::isinf(factor)) return left_out(silu * factor);
    const Wide scale =
        (std::abs(factor) * ((std::abs(a_) * faint_) + least_)) + (least_working_ * std::abs(a_));
    return unless_unbounded(silu * factor, static_cast<double>(scale));
  }

  /// silu'(a) * b * g. As in `silu`, 1 - sigmoid cancels.
  Expected slope_times(Wide b, Wide g) const {
    const Wide slope = sigmoid_ * (1 + (a_ / (1 + std::exp(a_))));
    const Wide size = (std::abs(b * g) * (sigmoid_ + faint_)) +
                      (least_working_ * (1 + std::abs(b) + std::abs(g)));
    return unless_unbounded(slope * b * g,
                            static_cast<double>((size * (1 + std::abs(a_))) + least_));
  }

 private:
  Wide a_;
  Wide sigmoid_;
  Wide least_;  ///< A step that is denormal in the dtype errs as a number of this size does.
  Wide least_working_;  ///< Likewise, in the type that kernels compute in.
  Wide faint_;          ///< The scale of the error of a sigmoid that is denormal, or taken for 0.
};

void swiglu(const Problem& problem, std::size_t output, Sizes indices,
            std::span<Expected> expected) {
  const bool halves = gated::takes_halves(problem);
  const bool backward = problem.pass() == Pass::backward;
  const Tensor gates = problem.input(0);
  const Tensor values = problem.input(halves ? 0 : 1);
  const Tensor result = result_of(problem);
  const std::int64_t width = result.shape().back();
  with_wide(problem.dtype(), [&]<class Wide>(Wide) {
    std::ranges::transform(indices, expected.begin(), [&](std::int64_t index) {
      bool of_value = problem.output(output).argument() == 1;
      if (backward && halves) {
        of_value = index / width % 2 == 1;
        index = (index / width / 2 * width) + (index % width);
      }
      const std::int64_t at = halves ? index + (index / width * width) : index;
      const Gate<Wide> gate(problem.dtype(), element<Wide>(gates, at));
      const auto b = element<Wide>(values, halves ? at + width : at);
      if (!backward) return gate.times(b);
      const auto g = element<Wide>(result, index);
      if (of_value) return gate.times(g);
      const Expected slope = gate.slope_times(b, g);
      return overflows(problem, b * g) ? left_out(slope.value) : slope;
    });
  });
}

}  // namespace

void define_swiglu(Backend& backend) {
  backend.define({.name = "swiglu",
                  .family = "llm",
                  .summary = "silu(a) * b; with one input, a and b are the halves of its last "
                             "dimension",
                  .default_inputs = "[[T, H], [T, H]]",
                  .default_axes = "{T: 16, H: 512}",
                  .bound_summary =
                      "12 ulp, and backward 22 ulp of |g b| (1 + |a|) sigmoid(a); 3 ulp "
                      "in f16 and bf16, so each step may be rounded",
                  .flags = OPBENCH_OP_BACKWARD,
                  .attributes = {loose_attribute()},
                  .plan = plan_swiglu,
                  .reference = swiglu});
}

}  // namespace opbench::ops
