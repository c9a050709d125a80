// Normalisation layers: y = (x - mean) / sqrt(variance + eps) * weight + bias.
#include "kernels/ops/families.hpp"
#include "kernels/ops/groups.hpp"

namespace opbench::ops {
namespace {

using namespace grouped;

enum : std::size_t { x_input, weight_input, bias_input, mean_input, variance_input };

bool is_batch_norm(const Problem& problem) { return problem.op() == "batch_norm"; }

Allowance allowance_of(const Problem& problem) {
  // PyTorch keeps a batch's statistics in the dtype of the weights.
  const bool stepwise = is_batch_norm(problem) || problem.pass() == Pass::backward;
  return {problem.dtype(), stepwise ? Rounding::stepwise : Rounding::once};
}

Shape normalized_shape(const Problem& problem) {
  if (auto shape = problem.optional_attribute<Shape>("normalized_shape")) return *std::move(shape);
  const auto weight = given(problem, weight_input);
  const Sizes shape = weight ? weight->shape() : problem.input(x_input).shape().last(1);
  return {shape.begin(), shape.end()};
}

Groups groups_of(const Problem& problem) {
  const Tensor x = problem.input(x_input);
  if (is_batch_norm(problem)) return Groups::along(x, 1).swapped();
  const std::size_t first = x.rank() - normalized_shape(problem).size();
  return {x.shape(), [first](std::size_t d) { return d >= first; }};
}

void plan_norm(const Problem& problem, Plan& plan, Sizes parameters, double flops_each) {
  require_like(problem, weight_input, "weight", parameters);
  require_like(problem, bias_input, "bias", parameters);
  require(problem.optional_attribute<double>("eps").value_or(0) >= 0, problem,
          "an `eps` that is not negative");
  const double elements = count_of(problem.input(x_input).shape());
  const bool backward = problem.pass() == Pass::backward;
  plan.uniform(weight_input, 0.5, 1.5);
  plan.weight(weight_input);
  plan.weight(bias_input);
  // The usual gradient has the cube of rstd, and the weight.
  Domain domain = values_for(problem, backward ? 4 : 2);
  set_domains(problem, plan, domain);
  domain.low = 0;
  plan.domain(variance_input, domain);
  plan.flops((backward ? 1.5 : 1) * flops_each * elements);
  plan.bound(allowance_of(problem).bound());
  // The gradient of a layer's weight needs the statistics of every row.
  plan.least_reference(backward && !is_batch_norm(problem)
                           ? elements
                           : static_cast<double>(groups_of(problem).size()));
}

void plan_layer(const Problem& problem, Plan& plan) {
  const bool centred = problem.op() == "layer_norm";
  require_at_most(problem, centred ? 3 : 2);
  const Tensor x = problem.input(x_input);
  require(x.rank() > 0, problem, "an input with at least one dimension");
  const Shape shape = normalized_shape(problem);
  require(!shape.empty() && shape.size() <= x.rank() &&
              std::ranges::equal(x.shape().last(shape.size()), shape),
          problem, "an input whose shape ends in the normalized shape, but ", text_of(x.shape()),
          " does not end in ", text_of(shape));
  plan.output(problem.dtype(), x.shape());
  plan_norm(problem, plan, shape, centred ? 8 : 4);
}

void plan_batch(const Problem& problem, Plan& plan) {
  require_at_most(problem, 5);
  const Tensor x = problem.input(x_input);
  require(x.rank() >= 2 && x.elements() > 0, problem,
          "an input of shape [N, C, ...] that is not empty");
  const Sizes channels = x.shape().subspan(1, 1);
  require_like(problem, mean_input, "running mean", channels);
  require_like(problem, variance_input, "running variance", channels);
  const bool training = problem.attribute<bool>("training");
  if (training) {
    require(x.elements() > channels[0], problem, "more than one value a channel, for `training`");
  } else {
    require(given(problem, mean_input) && given(problem, variance_input), problem,
            "a running mean and variance as its fourth and fifth inputs, or `training: true`");
  }
  output_like(plan, x, problem.dtype());
  plan.uniform(variance_input, 0.5, 1.5);
  plan.no_grad(mean_input);
  plan.no_grad(variance_input);
  plan_norm(problem, plan, channels, training ? 6 : 2);
}

template <class Wide>
class Normalisation {
 public:
  Normalisation(const Problem& problem, Sizes indices)
      : problem_(problem),
        x_(problem.input(x_input)),
        weight_(given(problem, weight_input)),
        bias_(given(problem, bias_input)),
        groups_(groups_of(problem)),
        allowance_(allowance_of(problem)),
        model_(problem),
        summaries_(groups_, indices),
        eps_(problem.optional_attribute<double>("eps").value_or(problem.dtype() == f64 ? 0x1p-52
                                                                                       : 0x1p-23)),
        by_channel_(is_batch_norm(problem)),
        centred_(problem.op() != "rms_norm"),
        running_(by_channel_ && !problem.attribute<bool>("training")) {}

  Expected output(std::int64_t index) {
    const Groups::Place place = groups_.place(index);
    const Statistics& s = statistics(place.group);
    const auto x = element<Wide>(x_, index);
    const Wide weight = parameter(weight_, place, 1);
    const Wide bias = parameter(bias_, place, 0);
    const Wide size = (std::abs(weight) * s.size(x)) + std::abs(bias);
    if (by_channel_ && overflows(problem_, std::max({s.size(x), std::abs(x - s.mean),
                                                     std::abs(weight) * s.rstd}))) {
      return left_out((s.normal(x) * weight) + bias);
    }
    const Wide denormal =
        denormal_scale(problem_) * (std::abs(x) + std::abs(s.mean));  // Of weight * rstd.
    Expected y = allowance_.expect((s.normal(x) * weight) + bias, size + denormal,
                                   size + (std::abs(weight) * s.error(x)));
    if (by_channel_ || !is_narrow(problem_.dtype())) return y;
    // Many layers round before the weight, as Llama's does, and again before the bias.
    const Wide rounded = std::abs(weight) * (std::abs(s.normal(x)) + denormal_scale(problem_));
    if (std::isfinite(rounded)) y.scale += static_cast<double>((bias_ ? 4 : 2) * rounded);
    return y;
  }

  Expected input_gradient(std::int64_t index) {
    const Groups::Place place = groups_.place(index);
    const Statistics& s = statistics(place.group, !running_);
    const auto x = element<Wide>(x_, index);
    const Wide weight = parameter(weight_, place, 1);
    const Wide g = element<Wide>(problem_.upstream(), index) * (by_channel_ ? 1 : weight);
    const Wide factor = s.rstd * (by_channel_ ? weight : 1);
    if (running_) return allowance_.expect(factor * g, std::abs(factor * g), 0);
    const Wide n = groups_.size();
    const Wide shift = s.shift.sum / n;
    const Wide tilt = s.tilt.sum / n;
    const Wide size = std::abs(g) + std::abs(shift) +
                      (s.size(x) * (std::abs(tilt) + std::abs(s.mean * s.rstd * shift)));
    const Wide sums =
        (s.shift.scale(model_) + (s.size(x) * (s.tilt.scale(model_) + s.tilt_error))) / n;
    return allowance_.expect(
        factor * (g - shift - (s.normal(x) * tilt)), std::abs(factor) * size * s.coarseness,
        std::abs(factor) * ((size * s.spread) + sums + (s.error(x) * std::abs(tilt))));
  }

  Expected bias_gradient(std::int64_t index) const {
    Members<Wide> g(problem_.upstream(), sharers(), index);
    Total<Wide> total;
    for (const std::int64_t n = sharers().size(); total.terms < n;) total.add(g.next());
    return allowance_.expect(total.sum, 0, total.scale(model_));
  }

  Expected weight_gradient(std::int64_t index) {
    if (by_channel_) {
      const Statistics& s = statistics(index, true);
      const Wide tilt = std::abs(s.tilt.sum);
      // PyTorch keeps the terms, and their sum before it is scaled, in the dtype.
      if (overflows(problem_, std::max(s.tilt_error / s.rstd, s.farthest)))
        return left_out(s.tilt.sum);
      const Wide steps =
          problem_.arbitrary_values() ? s.tilt_error + (denormal_scale(problem_) * s.rstd) : 0;
      return allowance_.expect(s.tilt.sum, tilt + std::abs(s.mean * s.rstd * s.shift.sum) + steps,
                               s.tilt.scale(model_) + s.tilt_error + (tilt * s.spread));
    }
    // Each term has statistics of its own, whose errors add up like a random walk.
    Members<Wide> xs(x_, sharers(), index);
    Members<Wide> gs(problem_.upstream(), sharers(), index);
    Total<Wide> total;
    Wide sizes = 0;
    Wide errors = 0;
    for (std::int64_t row = 0; row < groups_.count(); ++row) {
      const Statistics& s = statistics(row);
      const Wide x = xs.next();
      const Wide g = gs.next();
      total.add(g * s.normal(x));
      sizes += g * g * s.size(x) * s.size(x);
      errors += g * g * s.error(x) * s.error(x);
    }
    const Wide alike = model_.coherence(groups_.count());
    return allowance_.expect(total.sum, alike * std::sqrt(sizes),
                             total.scale(model_) + (alike * std::sqrt(errors)));
  }

 private:
  struct Statistics : Moments<Wide> {
    Wide normal(Wide x) const { return (x - this->mean) * rstd; }
    /// Of what cancels in `normal`: kernels may scale x and the mean apart.
    Wide size(Wide x) const { return (std::abs(x) + std::abs(this->mean)) * rstd * coarseness; }
    /// The scale of the error that the statistics bring to `normal`.
    Wide error(Wide x) const { return (this->mean_scale * rstd) + (std::abs(normal(x)) * spread); }

    Wide rstd = 0;
    Wide coarseness = 1;  ///< A saved rstd that is denormal has fewer digits.
    Wide spread = 1;      ///< The scale of rstd's error, over rstd.
    Total<Wide> shift;    ///< Of the upstream gradient, times a layer's weight.
    Total<Wide> tilt;     ///< Of that times `normal`.
    Wide tilt_error = 0;
    Wide farthest = 0;  ///< From the mean.
  };

  /// The elements that share a weight.
  Groups sharers() const { return by_channel_ ? groups_ : groups_.swapped(); }

  Wide parameter(const std::optional<Tensor>& tensor, Groups::Place place, Wide absent) const {
    return tensor ? element<Wide>(*tensor, by_channel_ ? place.group : place.member) : absent;
  }

  const Statistics& statistics(std::int64_t group, bool with_upstream = false) {
    return summaries_.of(group, [&] {
      Statistics s;
      Members<Wide> xs(x_, groups_, group);
      if (running_) {
        s.mean = element<Wide>(problem_.input(mean_input), group);
        s.variance = element<Wide>(problem_.input(variance_input), group);
      } else {
        static_cast<Moments<Wide>&>(s) = {xs, groups_.size(), centred_, model_};
      }
      s.rstd = 1 / std::sqrt(s.variance + eps_);
      s.coarseness = std::max<Wide>(1, denormal_scale(problem_) / s.rstd);
      if (!running_) s.spread = s.drift + std::abs(s.mean * s.rstd);
      // Welford's updates lose a spread of an ulp or two of the mean, and rstd is then anything.
      if (!running_ &&
          4 * model_.epsilon() * std::abs(s.mean) * std::sqrt(s.variance) > s.variance + eps_) {
        s.spread = 0x1p80;
        s.mean_scale = s.spread / s.rstd;
      }
      if (!with_upstream) return s;
      Members<Wide> gs(problem_.upstream(), groups_, group);
      for (std::int64_t k = 0; k < groups_.size(); ++k) {
        const Wide x = xs.next();
        const Wide g = gs.next() * (by_channel_ ? 1 : parameter(weight_, {group, k}, 1));
        if (centred_) s.shift.add(g);
        s.tilt.add(g * s.normal(x));
        s.farthest = std::max(s.farthest, std::abs(x - s.mean));
        s.tilt_error += std::abs(g) * s.size(x);
      }
      s.tilt_error += s.mean_scale * s.rstd * std::abs(s.shift.sum);
      return s;
    });
  }

  Problem problem_;
  Tensor x_;
  std::optional<Tensor> weight_;
  std::optional<Tensor> bias_;
  Groups groups_;
  Allowance allowance_;
  SumModel model_;
  Summaries<Statistics> summaries_;
  Wide eps_;
  bool by_channel_;
  bool centred_;
  bool running_;
};

void reference(const Problem& problem, std::size_t output, Sizes indices,
               std::span<Expected> expected) {
  with_wide(problem.dtype(), [&]<class Wide>(Wide) {
    Normalisation<Wide> norm(problem, indices);
    const std::size_t input = problem.output(output).argument();
    std::ranges::transform(indices, expected.begin(), [&](std::int64_t index) {
      if (problem.pass() != Pass::backward) return norm.output(index);
      if (input == x_input) return norm.input_gradient(index);
      return input == weight_input ? norm.weight_gradient(index) : norm.bias_gradient(index);
    });
  });
}

}  // namespace

void define_norm(Backend& backend) {
  const std::string bound =
      "8 ulp of |weight| * (|x| + |mean|) * rstd + |bias|, and of sums' errors in the statistics; "
      "f16 and bf16 get that much in f32, and ";
  const Parameter shape{.name = "normalized_shape",
                        .initial = {},
                        .summary = "the last sizes; by default the weight's, or else the last one",
                        .kind = Kind::integer_list};
  const Parameter eps{"eps", 1e-5, "added to the variance"};
  backend.define(
      {.name = "batch_norm",
       .family = "nn",
       .summary = "normalises each channel; inputs: x, weight, bias, running mean and variance",
       .default_inputs = "[[N, C, H, W], [C], [C], [C], [C]]",
       .default_axes = "{N: 4, C: 32, H: 28, W: 28}",
       .bound_summary = bound + "4 ulp for rounded statistics",
       .flags = OPBENCH_OP_BACKWARD,
       .attributes = {{"training", false,
                       "use the batch's statistics; the running ones are not read or updated"},
                      eps},
       .plan = plan_batch,
       .reference = reference});
  backend.define({.name = "layer_norm",
                  .family = "nn",
                  .summary = "normalises the last dimensions; inputs: x, [weight], [bias]",
                  .default_inputs = "[[N, H], [H], [H]]",
                  .default_axes = "{N: 128, H: 768}",
                  .bound_summary = bound + "a rounding for each step",
                  .flags = OPBENCH_OP_BACKWARD,
                  .attributes = {shape, eps},
                  .plan = plan_layer,
                  .reference = reference});
  backend.define(
      {.name = "rms_norm",
       .family = "nn",
       .summary = "divides by the last dimensions' root mean square; inputs: x, [weight]",
       .default_inputs = "[[N, H], [H]]",
       .default_axes = "{N: 128, H: 768}",
       .bound_summary = "8 ulp of |y| * (2 + sqrt(n) / 2); f16 and bf16 get that much in f32, and "
                        "a rounding before and after the weight",
       .flags = OPBENCH_OP_BACKWARD,
       .attributes = {shape,
                      {.name = "eps",
                       .initial = {},
                       .summary = "added to the mean square; by default 2^-23, or "
                                  "2^-52 in f64",
                       .kind = Kind::real}},
       .plan = plan_layer,
       .reference = reference});
}

}  // namespace opbench::ops
