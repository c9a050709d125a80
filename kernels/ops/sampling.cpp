// Random ops in which each element has parameters of its own. Putting each value through its own
// distribution function must give independent uniform numbers.

#include <array>
#include <random>

#include "kernels/ops/chance.hpp"
#include "kernels/ops/elements.hpp"
#include "kernels/ops/families.hpp"
#include "kernels/ops/incomplete.hpp"

namespace opbench::ops {
namespace {

constexpr std::int64_t most_pairs = 4096;  // The test runs in every spot check too.
constexpr int bins = 256;

using Parameters = std::array<double, 2>;

struct Law {
  const char* name;
  const char* summary;
  std::vector<std::pair<double, double>> fills;  ///< One for each input.
  std::vector<Domain> domains;
  double (*cdf)(const Parameters&, double x);
  double (*chance_of_zero)(const Parameters&);  ///< Null for a continuous distribution.

  bool counts() const { return chance_of_zero != nullptr; }
};

/// Nothing, if the element's parameters make no distribution: then any value passes.
std::optional<Parameters> parameters_at(const Problem& problem, std::int64_t index) {
  Parameters values{};
  for (std::size_t i = 0; i < problem.input_count(); ++i) {
    const Tensor input = problem.input(i);
    const bool whole = input.elements() == problem.output(0).elements();
    values.at(i) = static_cast<double>(
        input.at(whole ? index : source_index(index, problem.output(0).shape(), input.shape())));
  }
  if (values[0] >= 0 && std::isfinite(values[0]) && values[1] >= 0 && values[1] < 1) return values;
  return {};
}

/// The first element of output 0 that is `bad(index, value)`.
template <class Bad>
std::optional<Mismatch> find_bad(const Problem& problem, const char* why, const Bad& bad) {
  const Tensor y = problem.output(0);
  std::array<double, 1024> buffer{};
  for (std::int64_t first = 0; first < y.elements(); first += std::ssize(buffer)) {
    const auto values = std::span(buffer).first(std::min(std::ssize(buffer), y.elements() - first));
    read_elements<double>(y, first, values);
    for (std::int64_t i = 0; i < std::ssize(values); ++i) {
      if (bad(first + i, values[i])) return Mismatch{why, 0, first + i, 0, values[i]};
    }
  }
  return {};
}

/// Where the uniform number behind a value lies. It is an interval, since the value was rounded.
struct Interval {
  double low;
  double high;
};

class Sample {
 public:
  Sample(const Law& law, const Problem& problem)
      : law_(&law),
        problem_(&problem),
        range_(problem.dtype()),
        // A generator may work in f32, and round on the way.
        epsilon_(std::ldexp(1.0, 1 - std::min(digits_of(problem.dtype()), 23))),
        random_(problem.seed()) {}

  void add_pair(std::int64_t index) {
    const auto first = add(index);
    const auto second = index + 1 < problem_->output(0).elements() ? add(index + 1) : std::nullopt;
    if (!first || !second) return;
    const auto side = [](const Interval& u) { return int{u.low > 0.5} - int{u.high < 0.5}; };
    ++pairs_;
    alike_ += side(*first) * side(*second) > 0 ? 1 : 0;
    unlike_ += side(*first) * side(*second) < 0 ? 1 : 0;
  }

  std::optional<Mismatch> verdict() const {
    if (count_ == 0) return {};
    // Kolmogorov and Smirnov's distance, with Massart's bound.
    const double allowed = std::sqrt(surprise_limit / (2 * count_)) + incomplete_error;
    double surely = 0;
    double perhaps = 0;
    for (int bin = 0; bin < bins; ++bin) {
      surely += highs_[bin] / count_;
      perhaps += lows_[bin] / count_;
      const double due = (bin + 1.0) / bins;
      const double share = std::clamp(due, std::min(surely, perhaps), perhaps);
      if (std::abs(share - due) <= allowed) continue;
      return Mismatch{
          "output 0 has the wrong distribution, in its share of values below a quantile", 0, 0, due,
          share};
    }
    // The distance is blind to rare events.
    if (law_->counts() && beyond_chance(zeros_, count_, std::min(due_zeros_ / count_, 1.0))) {
      return Mismatch{"output 0 has the wrong distribution, in its share of zeros", 0, 0,
                      due_zeros_ / count_, zeros_ / count_};
    }
    const double most = std::max(alike_, unlike_);
    if (most > pairs_ / 2 && beyond_chance(most, pairs_, 0.5 + 2 * incomplete_error)) {
      return Mismatch{"neighbouring values in output 0 depend on each other", 0, 0, 0.5,
                      alike_ / pairs_};
    }
    return {};
  }

 private:
  std::optional<Interval> add(std::int64_t index) {
    const auto parameters = parameters_at(*problem_, index);
    if (!parameters) return {};
    const auto x = static_cast<double>(problem_->output(0).at(index));
    const Interval u = interval_of(*parameters, x);
    const auto bin = [](double at) { return static_cast<int>(std::fmin(at * bins, bins - 1)); };
    ++lows_[bin(std::fmax(u.low, 0))];
    ++highs_[bin(std::fmax(u.high, 0))];
    ++count_;
    if (law_->counts()) {
      zeros_ += x == 0 ? 1 : 0;
      due_zeros_ += law_->chance_of_zero(*parameters);
    }
    return u;
  }

  Interval interval_of(const Parameters& parameters, double x) {
    const auto cdf = [&](double at) { return at < 0 ? 0 : law_->cdf(parameters, at); };
    if (x >= range_.greatest) return {cdf(range_.greatest * (1 - epsilon_)), 1};
    const double reach = x * epsilon_;
    if (!law_->counts()) {
      // PyTorch raises what would underflow to the least normal number.
      if (x <= range_.least) return {0, cdf(range_.least * (1 + epsilon_))};
      return {cdf(x - reach), cdf(std::min(x + reach, range_.greatest))};
    }
    if (reach >= 1) {
      return {cdf(std::ceil(x - reach) - 1), cdf(std::min(std::floor(x + reach), range_.greatest))};
    }
    // A random place within the value's step makes a discrete distribution uniform.
    const double u = std::lerp(cdf(x - 1), cdf(x), static_cast<double>(random_() >> 11) * 0x1p-53);
    return {u, u};
  }

  const Law* law_;
  const Problem* problem_;
  NormalRange range_;
  double epsilon_;
  std::mt19937_64 random_;
  std::array<double, bins> lows_{};
  std::array<double, bins> highs_{};
  double count_ = 0;
  double zeros_ = 0;
  double due_zeros_ = 0;
  double pairs_ = 0;
  double alike_ = 0;
  double unlike_ = 0;
};

std::optional<Mismatch> validate(const Law& law, const Problem& problem) {
  if (problem.pass() == Pass::backward) {
    return find_bad(problem, "the gradient of a count is 0",
                    [](std::int64_t, double x) { return x != 0; });
  }
  const auto impossible = [&, counts = law.counts()](std::int64_t index, double x) {
    const bool whole = (x + 0x1p52) - 0x1p52 == x || x >= 0x1p52;
    return !(x >= 0 && (whole || !counts)) && parameters_at(problem, index).has_value();
  };
  if (auto found = find_bad(
          problem, "an element of output 0 was not written, or the distribution cannot give it",
          impossible)) {
    return found;
  }
  const std::int64_t elements = problem.output(0).elements();
  // Odd, so that the sample meets every lane of a vector.
  const std::int64_t stride = elements < 3 * most_pairs ? 2 : elements / most_pairs | 1;
  Sample sample(law, problem);
  for (std::int64_t index = 0; index < elements; index += stride) sample.add_pair(index);
  return sample.verdict();
}

void plan_sampling(const Law& law, const Problem& problem, Plan& plan) {
  require_inputs(problem, law.fills.size());
  for (std::size_t i = 0; i < law.fills.size(); ++i) {
    plan.uniform(i, law.fills[i].first, law.fills[i].second);
    plan.domain(i, law.domains[i]);
  }
  const Tensor first = problem.input(0);
  if (law.fills.size() == 1) {
    output_like(plan, first, problem.dtype());
  } else {
    plan.output(problem.dtype(), broadcast(first.shape(), problem.input(1).shape()));
  }
  if (problem.pass() == Pass::backward) {
    plan.bytes(bytes_in(first));
  } else if (count_of(first.shape()) >= 1024) {
    plan.draws();
  }
}

std::vector<Law> laws() {
  return {
      {"gamma",
       "gamma random numbers of scale 1, from a tensor of shape parameters",
       {{0.1, 5}},
       {{.low = 0x1p-4, .high = 0x1p10}},
       [](const Parameters& p, double x) { return incomplete_gamma(p[0], x); },
       nullptr},
      {"negative_binomial",
       "the successes before total_count (input 0) failures, in trials that succeed with probs "
       "(input 1)",
       {{1, 20}, {0.1, 0.9}},
       {{.low = 0x1p-2, .high = 0x1p8}, {.low = 0x1p-6, .high = 0.9375}},
       [](const Parameters& p, double x) { return incomplete_beta(p[0], x + 1, 1 - p[1], p[1]); },
       [](const Parameters& p) { return std::exp(p[0] * std::log1p(-p[1])); }},
      {"poisson",
       "Poisson random numbers, from a tensor of rates",
       {{0, 20}},
       {{.low = 0, .high = 0x1p11, .least = 0x1p-10}},
       [](const Parameters& p, double x) { return 1 - incomplete_gamma(x + 1, p[0]); },
       [](const Parameters& p) { return std::exp(-p[0]); }},
  };
}

}  // namespace

void define_sampling(Backend& backend) {
  for (const Law& law : laws()) {
    const bool has_gradient = std::string_view(law.name) == "poisson";
    backend.define(
        {.name = law.name,
         .family = "random",
         .summary = law.summary,
         .default_inputs = law.fills.size() == 1 ? "[[M, N]]" : "[[M, N], [M, N]]",
         .default_axes = "{M: 256, N: 256}",
         .bound_summary = "by support, and by distribution and independence in about 8,192 values",
         .flags = has_gradient ? std::uint32_t{OPBENCH_OP_BACKWARD} : 0U,
         .plan = [law](const Problem& problem, Plan& plan) { plan_sampling(law, problem, plan); },
         .validate = [law](const Problem& problem) { return validate(law, problem); }});
  }
}

}  // namespace opbench::ops
