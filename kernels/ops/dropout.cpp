// Dropout: each element is either dropped or scaled, and independently, at the stated rate.
#include <array>

#include "kernels/ops/chance.hpp"
#include "kernels/ops/domains.hpp"
#include "kernels/ops/elements.hpp"
#include "kernels/ops/families.hpp"

namespace opbench::ops {
namespace {

/// Relative, in half ulps: 1 - p, its reciprocal and the product may each be rounded.
constexpr double roundings = 4;

void plan_dropout(const Problem& problem, Plan& plan) {
  require_inputs(problem, 1);
  const auto p = problem.attribute<double>("p");
  require(p >= 0 && p <= 1, problem, "`p` from 0 to 1");
  const double elements = count_of(problem.input(0).shape());
  output_like(plan, problem.input(0), problem.dtype());
  plan.flops(elements);
  plan.domain(0, any_value(problem));
  // Two masks agree with probability (1 - 2p(1 - p))^elements.
  const bool training = problem.attribute<bool>("train") && problem.pass() != Pass::backward;
  if (training && 2 * p * (1 - p) * elements > 32) plan.draws();
  // The backward pass reads a mask, of a bit an element at least, and not the input.
  const double mask = problem.pass() == Pass::backward ? 0.125 : 0;
  plan.bytes(elements * (2 * static_cast<double>(size_of(problem.dtype())) + mask));
}

/// Counts among the elements whose fate shows, which zeros' and NaNs' does not.
struct Tally {
  std::int64_t seen = 0;
  std::int64_t dropped = 0;
  std::int64_t pairs = 0;
  std::int64_t alike = 0;
};

std::optional<Mismatch> validate_dropout(const Problem& problem) {
  const double p = problem.attribute<bool>("train") ? problem.attribute<double>("p") : 0;
  const double scale = p == 1 ? 0 : 1 / (1 - p);
  const NormalRange range(problem.dtype());
  const double unit = p == 0 ? 0 : std::ldexp(roundings, -digits_of(problem.dtype()));
  const Tensor input = problem.pass() == Pass::backward ? problem.upstream() : problem.input(0);
  std::array<double, 1024> x{};
  std::array<double, 1024> y{};
  Tally tally;
  for (std::int64_t first = 0; first < input.elements(); first += std::ssize(x)) {
    const std::int64_t count = std::min(std::ssize(x), input.elements() - first);
    read_elements<double>(input, first, std::span(x).first(count));
    read_elements<double>(problem.output(0), first, std::span(y).first(count));
    int before = 0;
    // The mask is random, so branches on it would be slow.
    for (std::int64_t i = 0; i < count; ++i) {
      const double kept = x[i] * scale;
      const bool dropped = y[i] == 0;
      const bool scaled = std::abs(y[i] - kept) <= unit * std::max(std::abs(kept), range.least);
      const bool usual = std::abs(kept) * (1 + unit) < range.greatest;
      if (int{dropped} + int{scaled} == 0) [[unlikely]] {
        const bool overflowed = !usual && y[i] == std::copysign(HUGE_VAL, kept);
        if (!overflowed && !(std::isnan(y[i]) && !std::isfinite(x[i]))) {
          return Mismatch{"an element of output 0 is neither 0 nor its input over 1 - p", 0,
                          first + i, kept, y[i]};
        }
      }
      const int shows = int{usual} & int{std::abs(x[i]) >= range.least};
      const int fate = shows * (1 + int{dropped});
      tally.seen += shows;
      tally.dropped += fate >> 1;
      const int paired = static_cast<int>(i & 1) & shows & int{before != 0};
      tally.pairs += paired;
      tally.alike += paired & int{fate == before};
      before = fate;
    }
  }
  const auto judge = [](const char* why, double count, double trials, double due) {
    return beyond_chance(count, trials, due)
               ? std::optional(Mismatch{why, 0, 0, due, count / trials})
               : std::nullopt;
  };
  if (auto found = judge("the wrong share of output 0 is dropped", tally.dropped, tally.seen, p)) {
    return found;
  }
  return judge("neighbours in output 0 depend on each other, in how often they share a fate",
               tally.alike, tally.pairs, p * p + (1 - p) * (1 - p));
}

}  // namespace

void define_dropout(Backend& backend) {
  backend.define(
      {.name = "dropout",
       .family = "nn",
       .summary = "zeroes each element with probability p, and divides the rest by 1 - p",
       .bound_summary = "each element is 0, or within four roundings of x / (1 - p); the rate and "
                        "independence of the zeros are tested",
       .flags = OPBENCH_OP_BACKWARD,
       .attributes = {{"p", 0.5, "the probability of being dropped"},
                      {"train", true, "if false, nothing is dropped or scaled"}},
       .plan = plan_dropout,
       .validate = validate_dropout});
}

}  // namespace opbench::ops
