// The domains that ops declare, from which the checker draws its hard values.
#pragma once

#include "kernels/ops/rules.hpp"

namespace opbench::ops {

/// For an element that proves nothing.
inline Expected left_out(long double value) { return {value, HUGE_VAL}; }

/// PyTorch keeps some steps in the case's dtype. Where hard values make one of this size overflow,
/// the element proves nothing.
inline bool overflows(const Problem& problem, long double step) {
  return problem.arbitrary_values() && std::isfinite(step) &&
         2 * std::abs(step) > format_of(problem.dtype()).greatest();
}

/// Likewise, hard values can make such a step denormal. It then errs as a number of this size does.
inline double denormal_scale(const Problem& problem) {
  return problem.arbitrary_values() ? format_of(problem.dtype()).least() : 0;
}

/// An infinite input can leave the answer finite, and its scale not.
inline Expected unless_unbounded(long double value, double scale) {
  if (std::isfinite(scale)) return {value, scale};
  return std::isfinite(value) ? left_out(value) : Expected{value, 0};
}

/// NaN and infinities have a meaning in the forward pass. What a gradient is there, libraries
/// don't agree.
inline Domain any_value(const Problem& problem) {
  return {.flags =
              problem.pass() == Pass::backward ? 0U : std::uint32_t{OPBENCH_DOMAIN_NON_FINITE}};
}

/// The values of which a product of `factors` neither overflows nor underflows in the type that
/// kernels compute in, with room for a sum of 2^30 such products.
inline Domain values_for(const Problem& problem, double factors) {
  const double exponent = std::floor((problem.dtype() == f64 ? 992 : 96) / factors);
  Domain domain = any_value(problem);
  if (!floats.contains(problem.dtype())) return domain;
  domain.high = std::exp2(exponent);
  domain.low = -domain.high;
  domain.least = std::exp2(-exponent);
  return domain;
}

inline Domain up_to(Domain domain, double reach) {
  domain.high = std::min(domain.high, reach);
  domain.low = -domain.high;
  return domain;
}

/// Logits, of which -inf hides some along `dim`.
inline Domain with_masks(Domain domain, std::size_t dim) {
  domain.flags |= OPBENCH_DOMAIN_MASKS;
  domain.dim = static_cast<std::int32_t>(dim);
  return domain;
}

inline Domain indices_below(std::int64_t size, std::int64_t marker = 0) {
  return {.low = 0,
          .high = static_cast<double>(std::max<std::int64_t>(size, 1) - 1),
          .flags = OPBENCH_DOMAIN_INDICES,
          .marker = marker};
}

/// Of every input.
inline void set_domains(const Problem& problem, Plan& plan, const Domain& domain) {
  for (std::size_t i = 0; i < problem.input_count(); ++i) plan.domain(i, domain);
}

}  // namespace opbench::ops
