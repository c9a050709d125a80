// Normalisation layers: y = (x - mean) / sqrt(variance + eps) * weight + bias.
#include "kernels/common/channel_groups.hpp"
#include "kernels/ops/families.hpp"
#include "kernels/ops/groups.hpp"

namespace opbench::ops {
namespace {

using namespace grouped;

enum : std::size_t { x_input, weight_input, bias_input, mean_input, variance_input };

bool is_batch_norm(const Problem& problem) { return problem.op() == "batch_norm"; }

bool is_per_channel(const Problem& problem) {
  return is_batch_norm(problem) || ChannelGroups::serves(problem);
}

Allowance allowance_of(const Problem& problem) {
  // PyTorch keeps the statistics of channels in the dtype of the weights.
  const bool stepwise = is_per_channel(problem) || problem.pass() == Pass::backward;
  return {problem.dtype(), stepwise ? Rounding::stepwise : Rounding::once};
}

Shape normalized_shape(const Problem& problem) {
  if (auto shape = problem.optional_attribute<Shape>("normalized_shape")) return *std::move(shape);
  const auto weight = given(problem, weight_input);
  const Sizes shape = weight ? weight->shape() : problem.input(x_input).shape().last(1);
  return {shape.begin(), shape.end()};
}

/// A tensor of the input's shape. If the op has groups of channels, those are a dimension of it.
class View {
 public:
  View(const Problem& problem, const Tensor& tensor) : raw_(tensor.raw()) {
    if (!ChannelGroups::serves(problem)) return;
    const ChannelGroups split(problem);
    shape_ = split.shape;
    strides_ = split.strides_of(tensor);
    raw_.dl.ndim = static_cast<int>(shape_.size());
    raw_.dl.shape = shape_.data();
    raw_.dl.strides = strides_.data();
  }
  View(const View&) = delete;
  View& operator=(const View&) = delete;

  Tensor tensor() const { return Tensor(raw_); }

 private:
  opbench_tensor raw_;
  Shape shape_;
  Shape strides_;
};

Groups groups_of(const Problem& problem, const View& input) {
  const Tensor x = input.tensor();
  if (is_batch_norm(problem)) return Groups::along(x, 1).swapped();
  const std::size_t first =
      ChannelGroups::serves(problem) ? 2 : x.rank() - normalized_shape(problem).size();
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
  const View x(problem, problem.input(x_input));
  plan.least_reference(backward && !is_batch_norm(problem)
                           ? elements
                           : static_cast<double>(groups_of(problem, x).size()));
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

void plan_channel_groups(const Problem& problem, Plan& plan) {
  require_at_most(problem, 3);
  const Tensor x = problem.input(x_input);
  require(x.rank() >= 2 && x.rank() <= 7 && x.elements() > 0, problem,
          "an input of shape [N, C, ...] that is not empty, with at most 7 dimensions");
  const Sizes channels = x.shape().subspan(1, 1);
  if (problem.op() == "group_norm") {
    const auto groups = problem.attribute<std::int64_t>("num_groups");
    require(groups > 0 && channels[0] % groups == 0, problem, "a `num_groups` that divides its ",
            std::to_string(channels[0]), " channels, not ", std::to_string(groups));
  } else {
    require(count_of(x.shape().subspan(2)) > 1, problem,
            "more than one value in each channel of a sample");
  }
  output_like(plan, x, problem.dtype());
  plan_norm(problem, plan, channels, 6);
}

template <class Wide>
class Normalisation {
 public:
  Normalisation(const Problem& problem, Sizes indices)
      : problem_(problem),
        input_(problem, problem.input(x_input)),
        upstream_(problem, result_of(problem)),
        x_(input_.tensor()),
        weight_(given(problem, weight_input)),
        bias_(given(problem, bias_input)),
        groups_(groups_of(problem, input_)),
        allowance_(allowance_of(problem)),
        model_(problem),
        summaries_(groups_, indices),
        eps_(problem.optional_attribute<double>("eps").value_or(problem.dtype() == f64 ? 0x1p-52
                                                                                       : 0x1p-23)),
        by_channel_(is_batch_norm(problem)),
        per_channel_(is_per_channel(problem)),
        centred_(problem.op() != "rms_norm"),
        running_(by_channel_ && !problem.attribute<bool>("training")) {
    if (ChannelGroups::serves(problem)) split_.emplace(problem);
  }

  Expected output(std::int64_t index) {
    const Groups::Place place = groups_.place(index);
    const Statistics& s = statistics(place.group);
    const auto x = element<Wide>(x_, index);
    const Wide weight = parameter(weight_, place, 1);
    const Wide bias = parameter(bias_, place, 0);
    const Wide size = (std::abs(weight) * s.size(x)) + std::abs(bias);
    if (per_channel_ && overflows(problem_, std::max({s.size(x), std::abs(x - s.mean),
                                                      std::abs(weight) * s.rstd}))) {
      return left_out((s.normal(x) * weight) + bias);
    }
    const Wide denormal =
        denormal_scale(problem_) * (std::abs(x) + std::abs(s.mean));  // Of weight * rstd.
    Expected y = allowance_.expect((s.normal(x) * weight) + bias, size + denormal,
                                   size + (std::abs(weight) * s.error(x)));
    if (per_channel_ || !is_narrow(problem_.dtype())) return y;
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
    // A rounded variance and a rounded rstd put 1.5 roundings in rstd, and the tilt's term has its
    // cube. With the result's own that is 5.5, and the bound alone allows 4.
    const Wide roundings = split_ && is_narrow(problem_.dtype()) ? 1.5 : 1;
    // A layer that rounds before its weight also rounds each g, and both means inherit those
    // errors.
    const bool rounds_g = weight_ && !per_channel_ && is_narrow(problem_.dtype());
    const Wide walk = std::sqrt(s.shift_squares) + (s.size(x) * std::sqrt(s.tilt_squares));
    const Wide size =
        std::abs(g) + std::abs(shift) +
        (rounds_g ? model_.coherence(groups_.size()) * walk / n : 0) +
        (s.size(x) * ((roundings * std::abs(tilt)) + std::abs(s.mean * s.rstd * shift)));
    const Wide sums =
        (s.shift.scale(model_) + (s.size(x) * (s.tilt.scale(model_) + s.tilt_error))) / n;
    return allowance_.expect(
        factor * (g - shift - (s.normal(x) * tilt)), std::abs(factor) * size * s.coarseness,
        std::abs(factor) * ((size * s.spread) + sums + (s.error(x) * std::abs(tilt))));
  }

  Expected bias_gradient(std::int64_t index) {
    if (split_) return over_planes(index, bias_input);
    Members<Wide> g(problem_.upstream(), sharers(), index);
    Total<Wide> total;
    for (const std::int64_t n = sharers().size(); total.terms < n;) total.add(g.next());
    return allowance_.expect(total.sum, 0, total.scale(model_));
  }

  Expected weight_gradient(std::int64_t index) {
    if (split_) return over_planes(index, weight_input);
    if (by_channel_) {
      const ChannelSum tilt = tilt_of(statistics(index, true));
      if (overflows(problem_, tilt.largest_step)) return left_out(tilt.value);
      return allowance_.expect(tilt.value, tilt.stored, tilt.accumulated);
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

    void add_upstream(Wide x, Wide g, bool centred) {
      if (centred) shift.add(g);
      tilt.add(g * normal(x));
      shift_squares += centred ? g * g : 0;
      tilt_squares += g * g * normal(x) * normal(x);
      farthest = std::max(farthest, std::abs(x - this->mean));
      tilt_error += std::abs(g) * size(x);
    }
    void end_upstream() { tilt_error += this->mean_scale * rstd * std::abs(shift.sum); }

    Wide rstd = 0;
    Wide coarseness = 1;  ///< A saved rstd that is denormal has fewer digits.
    Wide spread = 1;      ///< The scale of rstd's error, over rstd.
    Total<Wide> shift;    ///< Of the upstream gradient, times a layer's weight.
    Total<Wide> tilt;     ///< Of that times `normal`.
    Wide shift_squares = 0;
    Wide tilt_squares = 0;
    Wide tilt_error = 0;
    Wide farthest = 0;  ///< From the mean.
  };

  /// Of terms that share their statistics. See `Allowance::expect`.
  struct ChannelSum {
    Wide value;
    Wide stored;
    Wide accumulated;
    Wide largest_step;
  };

  /// PyTorch keeps the terms, and their sum before it is scaled, in the dtype.
  ChannelSum tilt_of(const Statistics& s) const {
    const Wide tilt = std::abs(s.tilt.sum);
    const Wide steps =
        problem_.arbitrary_values() ? s.tilt_error + (denormal_scale(problem_) * s.rstd) : 0;
    return {s.tilt.sum, tilt + std::abs(s.mean * s.rstd * s.shift.sum) + steps,
            s.tilt.scale(model_) + s.tilt_error + (tilt * s.spread),
            std::max(s.tilt_error / s.rstd, s.farthest)};
  }

  /// A parameter's gradient, as the sum of each sample's. A kernel may round those to the dtype.
  Expected over_planes(std::int64_t channel, std::size_t input) {
    const Groups planes(x_.shape(), [](std::size_t d) { return d > 2; });
    Total<Wide> total;
    Wide squares = 0;
    Wide accumulated = 0;
    bool overflowed = false;
    for (std::int64_t plane = channel; plane < planes.count(); plane += split_->channels) {
      Statistics s = statistics(plane / split_->width);
      Members<Wide> xs(x_, planes, plane);
      Members<Wide> gs(upstream_.tensor(), planes, plane);
      for (std::int64_t k = 0; k < planes.size(); ++k) s.add_upstream(xs.next(), gs.next(), true);
      s.end_upstream();
      const ChannelSum part = input == weight_input ? tilt_of(s)
                                                    : ChannelSum{s.shift.sum, std::abs(s.shift.sum),
                                                                 s.shift.scale(model_), 0};
      total.add(part.value);
      squares += part.stored * part.stored;
      accumulated += part.accumulated;
      overflowed |= overflows(problem_, std::max(part.largest_step, std::abs(part.value)));
    }
    if (overflowed) return left_out(total.sum);
    return allowance_.expect(total.sum, model_.coherence(split_->samples) * std::sqrt(squares),
                             accumulated + total.scale(model_));
  }

  /// The elements that share a weight.
  Groups sharers() const { return by_channel_ ? groups_ : groups_.swapped(); }

  Wide parameter(const std::optional<Tensor>& tensor, Groups::Place place, Wide absent) const {
    if (!tensor) return absent;
    if (!split_) return element<Wide>(*tensor, by_channel_ ? place.group : place.member);
    return element<Wide>(*tensor, (place.group % split_->groups * split_->width) +
                                      (place.member / split_->positions));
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
      Members<Wide> gs(upstream_.tensor(), groups_, group);
      for (std::int64_t k = 0; k < groups_.size(); ++k) {
        const Wide g = gs.next() * (by_channel_ ? 1 : parameter(weight_, {group, k}, 1));
        s.add_upstream(xs.next(), g, centred_);
      }
      s.end_upstream();
      return s;
    });
  }

  Problem problem_;
  View input_;
  View upstream_;
  Tensor x_;
  std::optional<Tensor> weight_;
  std::optional<Tensor> bias_;
  Groups groups_;
  Allowance allowance_;
  SumModel model_;
  Summaries<Statistics> summaries_;
  Wide eps_;
  std::optional<ChannelGroups> split_;
  bool by_channel_;   ///< Whether a group is a channel.
  bool per_channel_;  ///< Whether the parameters are the channels'.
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

const std::string bound =
    "8 ulp of |weight| * (|x| + |mean|) * rstd + |bias|, and of sums' errors in the statistics; "
    "f16 and bf16 get that much in f32, and ";
const std::string per_channel_bound = bound + "4 ulp for rounded statistics";
const Parameter eps{"eps", 1e-5, "added to the variance"};

}  // namespace

void define_norm(Backend& backend) {
  const Parameter shape{.name = "normalized_shape",
                        .initial = {},
                        .summary = "the last sizes; by default the weight's, or else the last one",
                        .kind = Kind::integer_list};
  backend.define(
      {.name = "batch_norm",
       .family = "nn",
       .summary = "normalises each channel; inputs: x, weight, bias, running mean and variance",
       .default_inputs = "[[N, C, H, W], [C], [C], [C], [C]]",
       .default_axes = "{N: 4, C: 32, H: 28, W: 28}",
       .bound_summary = per_channel_bound,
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
                       .kind = Kind::real},
                      loose_attribute()},
       .plan = plan_layer,
       .reference = reference});
}

void define_group_norm(Backend& backend) {
  backend.define(
      {.name = "group_norm",
       .family = "nn",
       .summary = "normalises each group of a sample's channels; inputs: x, [weight], [bias]",
       .default_inputs = "[[N, 4*S, H, W], [4*S], [4*S]]",
       .default_axes = "{N: 2, S: 8, H: 14, W: 14}",
       .bound_summary = per_channel_bound,
       .flags = OPBENCH_OP_BACKWARD,
       .attributes = {{"num_groups", std::int64_t{2}, "how many groups the channels form"}, eps},
       .plan = plan_channel_groups,
       .reference = reference,
       .drawn_args = "{num_groups: [1, 3, 4]}"});
  backend.define({.name = "instance_norm",
                  .family = "nn",
                  .summary = "normalises each channel of each sample; inputs: x, [weight], [bias]",
                  .default_inputs = "[[N, C, H, W], [C], [C]]",
                  .default_axes = "{N: 2, C: 32, H: 14, W: 14}",
                  .bound_summary = per_channel_bound,
                  .flags = OPBENCH_OP_BACKWARD,
                  .attributes = {eps},
                  .plan = plan_channel_groups,
                  .reference = reference});
}

}  // namespace opbench::ops
