// Softmax along one dimension, its logarithm, and the cross-entropy loss built on that.
#include "kernels/ops/families.hpp"
#include "kernels/ops/groups.hpp"

namespace opbench::ops {
namespace {

using namespace grouped;

constexpr double logit_reach = 4;  ///< Shares then differ by a factor of up to 3,000.

/// Even softmax has steps: a kernel may keep the exponentials in its output.
Allowance allowance_of(const Problem& problem) { return {problem.dtype(), Rounding::stepwise}; }

void plan_lines(const Problem& problem, Plan& plan, std::size_t dim, bool takes_masks = true) {
  const Groups lines = Groups::along(problem.input(0), dim);
  plan.uniform(0, -logit_reach, logit_reach);
  plan.domain(0, takes_masks ? with_masks(values_for(problem, 1), dim) : values_for(problem, 1));
  plan.flops((problem.pass() == Pass::backward ? 4 : 5) * count_of(problem.input(0).shape()));
  plan.bound(allowance_of(problem).bound());
  plan.least_reference(static_cast<double>(lines.size()));
}

// ---- softmax and log_softmax ----

Groups lines_of(const Problem& problem) {
  return Groups::along(problem.input(0), problem.attribute<std::size_t>("dim"));
}

void plan_softmax(const Problem& problem, Plan& plan) {
  require_inputs(problem, 1);
  plan.output(problem.dtype(), problem.input(0).shape());
  plan_lines(problem, plan, problem.attribute<std::size_t>("dim"));
}

template <class Wide>
struct Line : Exponentials<Wide> {
  using Exponentials<Wide>::Exponentials;
  Total<Wide> pull;  ///< Of the upstream gradient; for softmax, weighted by the shares.
};

template <class Wide>
void softmax(const Problem& problem, Sizes indices, std::span<Expected> expected) {
  const Tensor x = problem.input(0);
  const Groups lines = lines_of(problem);
  const Allowance allowance = allowance_of(problem);
  const bool is_log = problem.op() == "log_softmax";
  const bool backward = problem.pass() == Pass::backward;
  const Tensor upstream = backward ? problem.upstream() : x;
  const SumModel model(problem);
  const Wide flushed = Allowance::underflow(problem.dtype());
  const Wide least = denormal_scale(problem);  // Of a saved share.
  Summaries<Line<Wide>> summaries(lines, indices);

  std::ranges::transform(indices, expected.begin(), [&](std::int64_t index) {
    const std::int64_t group = lines.place(index).group;
    const Line<Wide>& line = summaries.of(group, [&] {
      Members<Wide> logits(x, lines, group);
      Members<Wide> g(upstream, lines, group);
      Line<Wide> made(logits, lines.size(), model);
      while (backward && made.pull.terms < lines.size()) {
        made.pull.add(g.next() * (is_log ? 1 : std::exp(made.log_share(logits.next()))));
      }
      return made;
    });
    const Wide drift = line.drift;
    const Wide log_share = line.log_share(element<Wide>(x, index));
    if (is_log && !backward) return allowance.expect(log_share, 1 - log_share, drift);
    const Wide share = std::exp(log_share);
    // Rounding x - max is a relative error in the exponential.
    const Wide depth = share == 0 ? 0 : -log_share;
    const Wide spread = drift + (depth / 4);
    if (!backward) return allowance.expect(share, 0, (share * spread) + flushed);
    const auto g = element<Wide>(upstream, index);
    const Wide pull = std::abs(line.pull.sum);
    if (is_log) {
      return allowance.expect(
          g - (share * line.pull.sum), std::abs(g) + (share * pull * (1 + (depth / 2))),
          (share * ((pull * drift) + line.pull.scale(model))) + (flushed * pull));
    }
    const Wide terms = std::abs(g) + line.pull.size;
    const Wide size = (share + least) * terms;
    return allowance.expect(share * (g - line.pull.sum), size,
                            (size * spread) + (share * line.pull.scale(model)) + (flushed * terms));
  });
}

// ---- cross_entropy ----

enum : std::size_t { logits_input, target_input, weight_input };

std::size_t class_dim(const Tensor& x) { return x.rank() == 1 ? 0 : 1; }

void plan_cross_entropy(const Problem& problem, Plan& plan) {
  require_at_most(problem, 3);
  const Tensor x = problem.input(logits_input);
  require(x.rank() > 0, problem, "logits of shape [C], [N, C] or [N, C, ...]");
  const std::int64_t classes = x.shape()[class_dim(x)];
  require(classes > 0, problem, "at least one class");
  Shape shape(x.shape().begin(), x.shape().end());
  shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(class_dim(x)));
  const auto target = given(problem, target_input);
  require(target && target->dtype() == i64 && std::ranges::equal(target->shape(), shape), problem,
          "an i64 target of shape ", text_of(shape), " as its second input");
  require_like(problem, weight_input, "weight", Shape{classes});
  const auto reduction = problem.attribute<std::string>("reduction");
  require(reduction == "mean" || reduction == "sum" || reduction == "none", problem,
          "a `reduction` of mean, sum or none, not '", reduction, "'");
  const auto smoothing = problem.attribute<double>("label_smoothing");
  require(smoothing >= 0 && smoothing <= 1, problem, "a `label_smoothing` from 0 to 1");

  plan.output(problem.dtype(), reduction == "none" ? shape : Shape{});
  // Smoothing takes the logarithm of every class's share, so a hidden class makes the loss
  // infinite.
  plan_lines(problem, plan, class_dim(x), smoothing == 0);
  plan.randint(target_input, 0, static_cast<double>(classes));
  plan.domain(target_input,
              indices_below(classes, problem.attribute<std::int64_t>("ignore_index")));
  plan.uniform(weight_input, 0.5, 1.5);
  plan.domain(weight_input, {.low = 0x1p-4, .high = 0x1p4});
  plan.no_grad(weight_input);
  if (reduction != "none" && problem.pass() != Pass::backward) {
    plan.least_reference(count_of(x.shape()));
    plan.spike(256);
  }
}

/// A sample's loss is the sum over the classes of -mass * log(share).
template <class Wide>
class CrossEntropy {
 public:
  explicit CrossEntropy(const Problem& problem)
      : problem_(problem),
        x_(problem.input(logits_input)),
        weight_(given(problem, weight_input)),
        samples_(Groups::along(x_, class_dim(x_))),
        allowance_(allowance_of(problem)),
        model_(problem),
        reduction_(problem.attribute<std::string>("reduction")),
        ignored_(problem.attribute<std::int64_t>("ignore_index")),
        smoothing_(problem.attribute<double>("label_smoothing")) {}

  Expected loss(std::int64_t index) const {
    const bool each = reduction_ == "none";
    const std::int64_t end = each ? index + 1 : samples_.count();
    Wide loss = 0;
    Wide mass = 0;
    Wide accumulated = 0;
    Wide steps = 0;
    for (std::int64_t n = each ? index : 0; n < end; ++n) {
      const Sample sample = sample_at(n);
      loss += sample.loss;
      mass += sample.mass;
      accumulated += sample.mass * sample.drift;
      steps += sample.loss + sample.depths;
    }
    const Wide by = divisor();
    if (overflows(problem_, steps)) return left_out(loss / by);
    accumulated +=
        loss * (model_.drift(end - index) + (smoothing_ > 0 ? model_.drift(samples_.size()) : 0));
    // PyTorch adds the losses in the case's dtype, in a tree of up to three levels of 16.
    const Wide added =
        problem_.arbitrary_values() ? std::max<Wide>(1, std::min<Wide>(end - index, 48) / 8) : 1;
    return allowance_.expect(loss / by, std::abs(((added * loss) + mass) / by),
                             std::abs(accumulated / by));
  }

  void gradients(Sizes indices, std::span<Expected> expected) const {
    const Wide by = divisor();
    // Autograd adds up the smoothing's gradient over the classes, and its terms are equal.
    const Wide smoothed = smoothing_ > 0 ? model_.of_equal_terms().drift(samples_.size()) : 0;
    const Wide averaging = reduction_ == "mean" ? model_.drift(samples_.count()) : 0;
    const Wide flushed = Allowance::underflow(problem_.dtype());
    const bool each = reduction_ == "none";
    const Tensor upstream = problem_.upstream();
    Summaries<Sample> summaries(samples_, indices);
    std::ranges::transform(indices, expected.begin(), [&](std::int64_t index) {
      const Groups::Place place = samples_.place(index);
      const Sample& sample = summaries.of(place.group, [&] { return sample_at(place.group); });
      if (sample.target == ignored_) return Expected{0, 0};
      const Wide g = element<Wide>(upstream, each ? place.group : 0) / by;
      const Wide log_share = sample.log_share(element<Wide>(x_, index));
      const Wide push = g * sample.mass * std::exp(log_share);
      const Wide pull = g * mass_of(place.member, sample.target);
      const Wide size = std::abs(push) + std::abs(pull);
      const Wide parts = 1 + (smoothing_ > 0 ? std::exp(log_share) * samples_.size() : 0);
      const Wide stored =
          size + (push == 0 ? 0 : std::abs(push * log_share / 2)) +
          (parts * denormal_scale(problem_) * std::max<Wide>(1, weight_of(place.member)));
      return allowance_.expect(push - pull, stored,
                               (size * (sample.drift + averaging)) + (std::abs(push) * smoothed) +
                                   (flushed * (1 + std::abs(g * sample.mass))));
    });
  }

 private:
  struct Sample : Exponentials<Wide> {
    using Exponentials<Wide>::Exponentials;
    std::int64_t target = 0;
    Wide loss = 0;
    Wide mass = 0;
    Wide depths = 0;  ///< The loss's terms without their masses.
  };

  std::int64_t target_at(std::int64_t n) const {
    const auto target = element<std::int64_t>(problem_.input(target_input), n);
    if (target != ignored_ && (target < 0 || target >= samples_.size())) {
      throw std::out_of_range("the target " + std::to_string(target) +
                              " is neither a class nor `ignore_index`; change its `fill`");
    }
    return target;
  }
  Wide weight_of(std::int64_t c) const { return weight_ ? element<Wide>(*weight_, c) : 1; }
  Wide mass_of(std::int64_t c, std::int64_t target) const {
    return weight_of(c) * ((c == target ? 1 - smoothing_ : 0) + (smoothing_ / samples_.size()));
  }

  Sample sample_at(std::int64_t n) const {
    const Members<Wide> logits(x_, samples_, n);
    Sample sample(logits, samples_.size(), model_);
    sample.target = target_at(n);
    if (sample.target == ignored_) return sample;
    const std::int64_t end = smoothing_ > 0 ? samples_.size() : sample.target + 1;
    for (std::int64_t c = smoothing_ > 0 ? 0 : sample.target; c < end; ++c) {
      sample.mass += mass_of(c, sample.target);
      sample.depths -= (1 + weight_of(c)) * sample.log_share(logits[c]);
      sample.loss -= mass_of(c, sample.target) * sample.log_share(logits[c]);
    }
    return sample;
  }

  Wide divisor() const {
    if (reduction_ != "mean") return 1;
    Wide total = 0;
    for (std::int64_t n = 0; n < samples_.count(); ++n) {
      if (const std::int64_t target = target_at(n); target != ignored_) total += weight_of(target);
    }
    return total;
  }

  Problem problem_;
  Tensor x_;
  std::optional<Tensor> weight_;
  Groups samples_;
  Allowance allowance_;
  SumModel model_;
  std::string reduction_;
  std::int64_t ignored_;
  Wide smoothing_;
};

void reference_cross_entropy(const Problem& problem, std::size_t /*output*/, Sizes indices,
                             std::span<Expected> expected) {
  with_wide(problem.dtype(), [&]<class Wide>(Wide) {
    const CrossEntropy<Wide> entropy(problem);
    if (problem.pass() == Pass::backward) return entropy.gradients(indices, expected);
    std::ranges::transform(indices, expected.begin(),
                           [&](std::int64_t index) { return entropy.loss(index); });
  });
}

}  // namespace

void define_softmax(Backend& backend) {
  const auto define = [&](const char* name, const char* summary, const char* bound) {
    backend.define({.name = name,
                    .family = "activation",
                    .summary = summary,
                    .default_axes = "{M: 256, N: 256}",
                    .bound_summary = bound,
                    .flags = OPBENCH_OP_BACKWARD,
                    .attributes = {{.name = "dim",
                                    .initial = std::int64_t{-1},
                                    .summary = "the dimension whose shares add up to 1",
                                    .dimension = true}},
                    .plan = plan_softmax,
                    .reference = [](const Problem& problem, std::size_t, Sizes indices,
                                    std::span<Expected> expected) {
                      with_wide(problem.dtype(), [&]<class Wide>(Wide) {
                        softmax<Wide>(problem, indices, expected);
                      });
                    }});
  };
  define("softmax", "exp(x) over its sum along a dimension",
         "8 ulp of y * (sqrt(n) / 2 + |log y| / 4); f16 and bf16 get that much in f32, and 4 ulp "
         "for rounded steps");
  define("log_softmax", "the logarithm of softmax, without underflow",
         "8 ulp of |y| + 1 + sqrt(n) / 2; f16 and bf16 get that much in f32, and 4 ulp of |y| + 1 "
         "for rounded steps");
  backend.define(
      {.name = "cross_entropy",
       .family = "nn",
       .summary = "the loss of logits against class indices; inputs: logits, target, [weight]",
       .default_inputs = "[[N, C], {shape: [N], dtype: i64}]",
       .default_axes = "{N: 128, C: 1000}",
       .bound_summary = "that of log_softmax, and of a sum over the samples",
       .flags = OPBENCH_OP_BACKWARD,
       .attributes = {{"reduction", std::string("mean"), "mean, sum or none"},
                      {"ignore_index", std::int64_t{-100}, "samples with this target don't count"},
                      {"label_smoothing", 0.0, "the share of a target spread over all classes"}},
       .plan = plan_cross_entropy,
       .reference = reference_cross_entropy,
       .drawn_args =
           "{reduction: [sum, none], ignore_index: [-100, 0, 2], label_smoothing: [0, 0.1, 0.7]}"});
}

}  // namespace opbench::ops
