// How far a sum may be off, in any order. Every bound on a sum comes from here.
//
// An addition errs by at most u = half an ulp of its result, so n of them by n u sum |t| (Higham,
// Accuracy and Stability of Numerical Algorithms, chapter 4). Equal terms reach that, since they
// all round the same way. Independent ones err like a random walk, by sqrt(n) u times the size of
// the partial sums, and only that narrower bound can tell f32 from TF32.
#pragma once

#include "kernels/ops/rules.hpp"

namespace opbench::ops {

/// A sum's bound, in ulp of the accumulator at the scales below.
inline constexpr double sum_ulps = 8;

class SumModel {
 public:
  explicit SumModel(const Problem& problem)
      : worst_(problem.arbitrary_values()), epsilon_(problem.dtype() == f64 ? 0x1p-52 : 0x1p-23) {}

  /// For terms that the op itself makes equal.
  SumModel of_equal_terms() const {
    SumModel model = *this;
    model.worst_ = true;
    return model;
  }

  /// Of the type that kernels accumulate in.
  double epsilon() const { return epsilon_; }

  /// The scale of a sum of terms of one sign, over that sum. An ulp is between epsilon / 2 and
  /// epsilon of its number, so `sum_ulps` of n / 8 cover the worst case.
  double drift(double terms) const {
    return std::max({1.0, std::sqrt(terms) / 2, worst_ ? terms / sum_ulps : 0});
  }

  /// What the root sum of squares of that many errors must be multiplied by to bound their sum.
  double coherence(double terms) const { return worst_ ? std::sqrt(std::max(terms, 1.0)) : 1; }

  /// `size` is the sum of the terms' sizes.
  template <class Wide>
  Wide scale(Wide sum, Wide size, double terms) const {
    return std::max<Wide>(size, drift(terms) * (worst_ ? size : std::abs(sum)));
  }

  /// The drift of terms that are not negative, which `next` gives once more. No addition loses more
  /// than its term. One below half an ulp of the sum is lost whole, and that never cancels; nor
  /// does the rounding of terms that lie within a few such ulps of each other.
  template <class Wide, class Next>
  double drift_of_positive(Wide sum, std::int64_t terms, Next next) const {
    const double random = std::max(1.0, std::sqrt(static_cast<double>(terms)) / 2);
    if (terms <= sum_ulps || !(sum > 0) || std::isinf(sum)) return random;
    const Wide half = sum * epsilon_ / 2;
    Wide dropped = 0;
    Wide most_lost = 0;
    Wide least = INFINITY;
    Wide greatest = 0;
    for (std::int64_t k = 0; k < terms; ++k) {
      const Wide term = next();
      dropped += term < half ? term : 0;
      most_lost += std::min(term, half);
      least = std::min(least, term);
      greatest = std::max(greatest, term);
    }
    const Wide lost = worst_ || greatest - least < 8 * half ? most_lost : dropped;
    return random + static_cast<double>(lost / half / sum_ulps);
  }

 private:
  bool worst_;
  double epsilon_;
};

/// A sum, with what its scale needs.
template <class Wide>
struct Total {
  void add(Wide term) {
    sum += term;
    size += std::abs(term);
    ++terms;
    roundings += term != 0 ? 1 : 0;
  }
  Wide scale(const SumModel& model) const { return model.scale(sum, size, roundings); }

  Wide sum = 0;
  Wide size = 0;
  std::int64_t terms = 0;
  std::int64_t roundings = 0;  ///< Adding 0 is exact.
};

}  // namespace opbench::ops
