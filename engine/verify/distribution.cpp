#include "engine/verify/distribution.hpp"

#include <fmt/format.h>

#include <numeric>
#include <opbench/element.hpp>

#include "engine/verify/caller.hpp"
#include "engine/verify/compare.hpp"

namespace opbench::engine {
namespace {

constexpr double false_alarm = 1e-9;
constexpr std::size_t wanted_samples = std::size_t{1} << 16;
constexpr int most_draws = 256;
constexpr int most_redraws = 64;
constexpr std::size_t quantiles = 1024;
constexpr std::size_t window = 64;

/// The op's distribution, as far as the output's dtype can follow it.
class Law {
 public:
  Law(const Work& work, const opbench_problem& call)
      : work_(&work),
        call_(&call),
        dtype_(static_cast<DType>(call.outputs[0].dtype)),
        lowest_(static_cast<double>(rounded(dtype_, work.lowest))),
        highest_(static_cast<double>(rounded(dtype_, work.highest))) {}

  /// A generator may have no more bits than the dtype, and may round on the way.
  double slack() const {
    return is_floating(dtype_) ? std::ldexp(1.0, 1 - std::min(format_of(dtype_).digits, 24)) : 0;
  }
  double at_most(double x) const { return cdf(x + slack(x)); }
  double below(double x) const {
    return cdf(x - std::max(slack(x), work_->whole_numbers ? 1. : 0));
  }
  /// No less than the probability of drawing exactly x.
  double chance(double x) const { return std::min(1.0, at_most(x) - below(x) + slack()); }

  /// The element's value, if the op can give it.
  double admit(const Tensor& tensor, std::int64_t index) const {
    const auto x = static_cast<double>(tensor.at(index));
    const bool stated = work_->lowest != 0 || work_->highest != 0;
    if (std::isnan(x) || (stated && (x < lowest_ || x > highest_)) ||
        (work_->whole_numbers && x != std::floor(x))) [[unlikely]] {
      reject(poisoned(tensor, index) ? "an element of output 0 was not written"
                                     : "output 0 holds a value that the distribution cannot give",
             index, std::isnan(x) ? lowest_ : std::clamp(x, lowest_, highest_), x);
    }
    return x;
  }

  [[noreturn]] static void reject(const std::string& why, std::int64_t index, double expected,
                                  double actual, Check check = {INFINITY, 0, "ks"}) {
    check.first_bad = {"output 0", index, expected, actual};
    throw Fault(Status::wrong, why, check);
  }

 private:
  double slack(double x) const {
    if (!is_floating(dtype_)) return 0;
    const double ulp = format_of(dtype_).ulp(std::abs(x));
    return work_->whole_numbers && ulp <= 1 ? 0 : ulp;
  }

  double cdf(double x) const {
    const opbench_op& op = work_->op->raw();
    // An infinity stands for everything that overflows.
    const double largest = std::ldexp(0.999, format_of(dtype_).max_exponent);
    const double probability = op.cdf(op.user, call_, std::clamp(x, -largest, largest));
    if (std::isnan(probability)) throw Fault(Status::failed, "the op's cdf failed");
    return x >= largest ? 1 : x <= -largest ? 0 : probability;
  }

  const Work* work_;
  const opbench_problem* call_;
  DType dtype_;
  double lowest_;
  double highest_;
};

/// Kolmogorov and Smirnov's distance, with Massart's bound. Returns the median too.
std::pair<Check, double> check_shape(const Law& law, const std::vector<double>& values) {
  std::vector<double> sorted;
  const std::size_t stride = std::max<std::size_t>(1, values.size() / wanted_samples) | 1;
  for (std::size_t i = 0; i < values.size(); i += stride) sorted.push_back(values[i]);
  std::ranges::sort(sorted);
  const auto n = static_cast<double>(sorted.size());
  Check check{0, std::sqrt(std::log(2 / false_alarm) / (2 * n)) + law.slack(), "ks",
              std::ssize(values)};
  for (std::size_t q = 0; q <= quantiles; ++q) {
    const double x = sorted[q * (sorted.size() - 1) / quantiles];
    const auto [first, last] = std::ranges::equal_range(sorted, x);
    const double fewer = static_cast<double>(first - sorted.begin()) / n;
    const double no_more = static_cast<double>(last - sorted.begin()) / n;
    const double excess = std::isinf(x) ? 0 : no_more - law.at_most(x);
    const double lack = std::isinf(x) ? 0 : law.below(x) - fewer;
    check.max_error = std::max({check.max_error, excess, lack});
    if (check.max_error <= check.bound) continue;
    Law::reject(fmt::format("output 0 has the wrong distribution, in its share of values {} {:.4g}",
                            excess > lack ? "up to" : "below", x),
                std::ranges::find(values, x) - values.begin(),
                excess > lack ? law.at_most(x) : law.below(x), excess > lack ? no_more : fewer,
                check);
  }
  return {check, sorted[sorted.size() / 2]};
}

/// Neighbours must fall on the same side of the median as often as chance has it.
void check_neighbours(const std::vector<double>& values, double median) {
  const std::size_t count = values.size() / 2;
  if (count == 0) return;
  const bool tied = std::ranges::none_of(values, [&](double x) { return x < median; });
  const auto low = [&](std::size_t i) { return tied ? values[i] <= median : values[i] < median; };
  double lows = 0;
  double alike = 0;
  for (std::size_t i = 0; i < count; ++i) {
    lows += (low(2 * i) ? 1 : 0) + (low((2 * i) + 1) ? 1 : 0);
    alike += low(2 * i) == low((2 * i) + 1) ? 1 : 0;
  }
  const auto n = static_cast<double>(count);
  const double p = lows / (2 * n);
  const double expected = (p * p) + ((1 - p) * (1 - p));
  if (std::abs((alike / n) - expected) > 2 * std::sqrt(std::log(2 / false_alarm) / (2 * n))) {
    Law::reject("neighbouring values in output 0 depend on each other, in how often they agree", 0,
                expected, alike / n);
  }
}

/// Threads that share a seed, or a block that is copied, repeat the first values.
void check_repeats(const Law& law, const std::vector<double>& values) {
  if (values.size() < 2 * window) return;
  const std::span<const double> opening(values.data(), window);
  double chance = static_cast<double>(values.size());
  for (const double x : opening) chance *= law.chance(x);
  if (chance > false_alarm) return;
  const auto again =
      std::search(values.begin() + window, values.end(), opening.begin(), opening.end());
  if (again == values.end()) return;
  Law::reject("the first random values come again", again - values.begin(), NAN, *again);
}

/// Draws until every element has changed, or one has stayed too long for chance. Nothing is
/// poisoned, or a kernel could refill only what is.
void check_fresh(const Law& law, std::span<const double> first, const Sampler& draw) {
  std::vector<std::int64_t> stuck(first.size());
  std::iota(stuck.begin(), stuck.end(), 0);
  for (int draws = 1; draws <= most_redraws && !stuck.empty(); ++draws) {
    const Tensor tensor(draw(false).outputs[0]);
    std::erase_if(stuck, [&](std::int64_t i) { return law.admit(tensor, i) != first[i]; });
    bool decidable = false;
    for (const std::int64_t i : std::span(stuck).last(std::min(stuck.size(), quantiles))) {
      const double chance = std::isinf(first[i]) ? 1 : law.chance(first[i]);
      const auto elements = static_cast<double>(first.size());
      if (elements * std::pow(chance, draws) < false_alarm) {
        Law::reject(fmt::format("an element of output 0 was the same in {} calls", draws + 1), i,
                    NAN, first[i]);
      }
      decidable = decidable || elements * std::pow(chance, most_redraws) < false_alarm;
    }
    if (!decidable) return;
  }
}

}  // namespace

Check check_distribution(const Work& work, const Sampler& draw) {
  const opbench_problem& call = draw(true);
  const auto elements = static_cast<std::size_t>(call.outputs[0].elements);
  if (elements == 0) return {.unit = "ks"};
  const Law law(work, call);
  // Every element is admitted; the statistics take no more than this many, from the front.
  constexpr std::size_t most_kept = std::size_t{1} << 22;
  std::vector<double> values;
  for (int draws = 0; draws < most_draws && values.size() < wanted_samples; ++draws) {
    const Tensor tensor(draws == 0 ? call.outputs[0] : draw(true).outputs[0]);
    for (std::int64_t i = 0; i < tensor.elements(); ++i) {
      const double x = law.admit(tensor, i);
      if (values.size() < most_kept) values.push_back(x);
    }
  }
  check_fresh(law, std::span(values).last(std::min(elements, most_kept)), draw);
  check_repeats(law, values);
  const auto [check, median] = check_shape(law, values);
  check_neighbours(values, median);
  return check;
}

void check_support(const Work& work, const opbench_problem& call,
                   std::span<const std::int64_t> indices) {
  const Tensor tensor(call.outputs[0]);
  if (tensor.elements() == 0) return;
  const Law law(work, call);
  for (const std::int64_t index : indices) law.admit(tensor, index % tensor.elements());
}

}  // namespace opbench::engine
