// Sampling a token from each row of logits, by the inverse of its distribution function.
//
// Tokens weigh exp(logit / temperature). The `top_k` heaviest are kept; and of those, the fewest
// that reach `top_p` of their mass. Laid end to end, heaviest first or in the order of their
// indices, the kept tokens cover [0, 1), and the answer is the one under the row's uniform number.
// Either cut may keep any more of the tokens that tie with its last: libraries that sort keep none,
// and those that compare with a threshold keep all.
#include <opbench/random.hpp>

#include "kernels/common/nucleus.hpp"
#include "kernels/ops/domains.hpp"
#include "kernels/ops/elements.hpp"
#include "kernels/ops/families.hpp"
#include "kernels/ops/summation.hpp"

namespace opbench::ops {
namespace {

enum : std::size_t { logits_input, uniforms_input };

void plan_top_p(const Problem& problem, Plan& plan) {
  require_at_most(problem, 2);
  const Tensor logits = problem.input(logits_input);
  require(logits.rank() > 0 && logits.shape().back() > 0, problem,
          "logits of shape [..., vocabulary], with at least one token");
  const Sizes rows = logits.shape().first(logits.rank() - 1);
  const auto uniforms = given(problem, uniforms_input);
  require(uniforms && uniforms->dtype() == f32 && std::ranges::equal(uniforms->shape(), rows),
          problem, "a uniform number for each row as its second input: {shape: ", text_of(rows),
          ", dtype: f32}");
  const Nucleus nucleus(problem);
  require(nucleus.temperature >= 0.01 && nucleus.temperature <= 100, problem,
          "a `temperature` from 0.01 to 100; for the likeliest token, set `top_k: 1`");
  require(nucleus.top_k > 0, problem, "a `top_k` above 0, or 0 for no limit");
  require(nucleus.top_p > 0 && nucleus.top_p <= 1, problem, "a `top_p` above 0 and at most 1");
  plan.output(i64, rows);
  plan.normal(logits_input, 0, 3);
  // Far past where exp overflows, and short of where f32 blurs the weights.
  plan.domain(logits_input, with_masks(up_to({}, 1024 * nucleus.temperature), rows.size()));
  plan.structured(uniforms_input);
  for (std::int64_t i = 0; uniforms->has_data() && i < uniforms->elements(); ++i) {
    require(uniforms->at(i) >= 0 && uniforms->at(i) <= 1, problem,
            "uniform numbers from 0 to 1; change the second input's `fill`");
  }
  plan.least_reference(16 * count_of(logits.shape()));
}

/// Most of the awkward ones pick the last token that is kept, where a misplaced cut shows.
void generate_uniforms(const Problem& problem, std::size_t /*input*/, std::span<double> values) {
  constexpr std::uint64_t steps = 1 << 24;
  for (std::uint64_t i = 0; double& value : values) {
    const std::uint64_t bits = mix(problem.seed(), i++);
    const std::uint64_t kind = problem.arbitrary_values() ? bits >> 61 : 7;
    const std::uint64_t step = kind < 4 ? steps - 1 : kind == 4 ? 0 : bits % steps;
    value = static_cast<double>(step) / steps;
  }
}

/// All that a kernel which computes in f32 may make of one row.
class Row {
 public:
  Row(const Problem& problem, std::span<const double> logits)
      : nucleus_(problem), model_(problem), logits_(logits), peak_(std::ranges::max(logits)) {
    const auto is_nan = [](double logit) { return std::isnan(logit); };
    defined_ = std::isfinite(peak_) && std::ranges::none_of(logits, is_nan);
    if (defined_) cut_at_p(cut_at_k());
  }

  /// Why this token is not an answer, or null.
  const char* objection(std::int64_t token, double uniform) const {
    if (token < 0 || token >= nucleus_.vocabulary) return "is not in the vocabulary";
    if (!defined_) return nullptr;
    const double logit = logits_[token];
    if (logit < lowest_ || std::isinf(logit)) {
      return "is masked, or cut off by `top_k` or `top_p`";
    }
    if (fits_by_weight(logit, uniform) || fits_by_index(token, uniform)) return nullptr;
    return "is not the one under its row's uniform number, in the order of weights or of indices";
  }

  /// The answer if the fewest tokens are kept, heaviest first.
  std::int64_t answer(double uniform) const {
    if (!defined_) return 0;
    const double logit = kept_[reaching(uniform * least_mass_)].logit;
    return std::ranges::find(logits_, logit) - logits_.begin();
  }

 private:
  struct Token {
    double logit;
    double weight;
  };

  double weight_of(double logit) const { return std::exp((logit - peak_) / nucleus_.temperature); }

  /// A weight's relative error: the exponential's, and that of scaling the logit and the peak.
  double blur(double logit) const {
    return model_.epsilon() *
           (8 + (2 * (std::abs(logit) + std::abs(peak_)) / nucleus_.temperature));
  }

  /// Logits this close may swap places, or tie, once they are weights.
  double tie_width(double logit) const {
    return std::isinf(logit) ? 0 : 2 * nucleus_.temperature * blur(logit);
  }

  /// The least and the greatest mass that `top_k` may leave.
  std::pair<double, double> cut_at_k() {
    std::vector<double> order(logits_.begin(), logits_.end());
    const auto last = order.begin() + nucleus_.top_k - 1;
    if (nucleus_.top_k < nucleus_.vocabulary) {
      std::ranges::nth_element(order, last, std::greater());
      lowest_ = *last - tie_width(*last);
    }
    double least = 0;
    double most = 0;
    for (auto logit = order.begin(); logit != order.end(); ++logit) {
      if (*logit < lowest_ || std::isinf(*logit)) {
        doubtful_ = std::max(doubtful_, *logit);
        continue;
      }
      const double weight = weight_of(*logit);
      kept_.push_back({*logit, weight});
      least += logit <= last ? weight : 0;
      most += weight;
      slack_ += weight * blur(*logit);
    }
    const auto weights = [next = kept_.begin()]() mutable { return (next++)->weight; };
    slack_ += sum_ulps * model_.epsilon() * most *
              model_.drift_of_positive(most, std::ssize(kept_), weights);
    slack_ *= 2;  // A partial sum is compared with a share of a total, and both err.
    return {least, most};
  }

  void cut_at_p(std::pair<double, double> mass) {
    const double earliest = (nucleus_.top_p * mass.first) - slack_;
    const double latest = (nucleus_.top_p * mass.second) + slack_;
    // Tokens that together weigh less than what is cut off need no sorting.
    const double light = std::min(1.0, (mass.second - latest) / static_cast<double>(kept_.size()));
    std::erase_if(kept_, [&](const Token& token) {
      if (token.weight < light) doubtful_ = std::max(doubtful_, token.logit);
      return token.weight < light;
    });
    std::ranges::sort(kept_, std::greater(), &Token::logit);
    const double last = kept_[reaching(latest)].logit;
    lowest_ = std::max(lowest_, last - tie_width(last));
    const std::size_t fewest = reaching(earliest) + 1;
    for (const Token& token : std::span(kept_).first(fewest)) least_mass_ += token.weight;
    if (fewest < kept_.size()) doubtful_ = kept_[fewest].logit;
    doubtful_ += tie_width(doubtful_);
  }

  /// The first place at which the sorted tokens weigh this much, or the last.
  std::size_t reaching(double mass) const {
    std::size_t place = 0;
    for (double sum = kept_[0].weight; sum < mass && place + 1 < kept_.size();) {
      sum += kept_[++place].weight;
    }
    return place;
  }

  bool fits_by_weight(double own, double uniform) const {
    const double width = tie_width(own);
    double before = 0;
    double through = 0;
    double most_mass = 0;
    for (const double logit : logits_) {
      if (logit < lowest_) continue;
      const double weight = weight_of(logit);
      before += logit > own + width ? weight : 0;
      through += logit >= own - width ? weight : 0;
      most_mass += weight;
    }
    return uniform * most_mass >= before - slack_ && uniform * least_mass_ <= through + slack_;
  }

  /// The token lies earliest if the doubtful ones before it are cut and those after it kept.
  bool fits_by_index(std::int64_t token, double uniform) const {
    struct Mass {
      double least = 0;
      double most = 0;
    };
    const auto mass_of = [&](std::span<const double> part) {
      Mass mass;
      for (const double logit : part) {
        if (logit < lowest_) continue;
        const double weight = weight_of(logit);
        mass.least += logit > doubtful_ ? weight : 0;
        mass.most += weight;
      }
      return mass;
    };
    const Mass before = mass_of(logits_.first(token));
    const Mass after = mass_of(logits_.subspan(token + 1));
    const double own = weight_of(logits_[token]);
    return uniform * (before.least + own + after.most) >= before.least - slack_ &&
           uniform * (before.most + own + after.least) <= before.most + own + slack_;
  }

  Nucleus nucleus_;
  SumModel model_;
  std::span<const double> logits_;
  double peak_;
  bool defined_ = false;
  std::vector<Token> kept_;
  double lowest_ = -HUGE_VAL;    ///< Every kernel cuts the logits below this.
  double doubtful_ = -HUGE_VAL;  ///< Every kernel keeps those above this.
  double least_mass_ = 0;        ///< That both cuts may leave.
  double slack_ = 0;             ///< What rounding may do to a comparison of masses.
};

std::optional<Mismatch> validate_top_p(const Problem& problem) {
  const Tensor logits = problem.input(logits_input);
  const Tensor tokens = problem.output(0);
  std::vector<double> values(logits.shape().back());
  for (std::int64_t i = 0; i < tokens.elements(); ++i) {
    const auto uniform = static_cast<double>(problem.input(uniforms_input).at(i));
    read_elements<double>(logits, i * std::ssize(values), values);
    const Row row(problem, values);
    const std::int64_t token = tokens.data<const std::int64_t>()[i];
    if (const char* why = row.objection(token, uniform)) {
      return Mismatch{std::string("a token ") + why, 0, i, static_cast<double>(row.answer(uniform)),
                      static_cast<double>(token)};
    }
  }
  return std::nullopt;
}

}  // namespace

void define_top_p(Backend& backend) {
  backend.define(
      {.name = "top_p_sample",
       .family = "llm",
       .summary = "a token for each row, after temperature, top-k and top-p; inputs: logits, and "
                  "for each row a number in [0, 1) at which to invert the distribution function",
       .default_inputs = "[[B, V], {shape: [B], dtype: f32}]",
       .default_axes = "{B: 6, V: 1000}",
       .bound_summary = "the kept tokens may lie in the order of their weights or their indices; a "
                        "cut may keep ties; sums of weights may err as in f32",
       .dtypes = Nucleus::dtypes,
       .flags = OPBENCH_OP_DATA_DEPENDENT,
       .attributes = {{"temperature", 1.0, "divides the logits, before either cut"},
                      {"top_k", std::int64_t{0}, "keep this many tokens; 0 keeps all"},
                      {"top_p", 0.9,
                       "of those, keep the fewest that hold this share of their mass"}},
       .plan = plan_top_p,
       .validate = validate_top_p,
       .drawn_args = "{temperature: [0.3, 0.7, 2.5], top_k: [1, 2, 5, 50], top_p: [0.3, 0.7, 1]}",
       .generate = generate_uniforms});
}

}  // namespace opbench::ops
