// Random matrices of a known condition, which take no longer to make than to write.
//
// Each has a diagonal from 1 to 2; random pairs of variables with a correlation of ±1/2; and small
// independent elements, whose matrix has a 2-norm of about 1/4. So it is positive definite, with a
// condition number of about 12 at most. The pairs put large products into the updates of a blocked
// factorisation, where low precision would otherwise hide. For a general matrix the rows then take
// random signs, and none stays in its place. Among hard values, some of those have pairs that are
// nearly dependent, which shows a method that squares the condition number.
#pragma once

#include <opbench/random.hpp>

#include "kernels/ops/rules.hpp"

namespace opbench::ops {

class MatrixSource {
 public:
  explicit MatrixSource(const Problem& problem)
      : seed_(problem.seed()),
        awkward_(problem.arbitrary_values()),
        faint_(std::ldexp(1, -digits_of(problem.dtype()) / 2)),
        n_(problem.input(0).shape().back()),
        // First-order bounds need n times the condition number to stay far below 1 / u.
        gap_(std::min(0.5, std::max(faint_, std::ldexp(static_cast<double>(n_ + 1),
                                                       10 - digits_of(problem.dtype()))))) {}

  void positive_definite(double* a) {
    draw(a, false);
    for (std::int64_t i = 0; i < n_; ++i) {
      for (std::int64_t j = 0; j < i; ++j) a[(i * n_) + j] = a[(j * n_) + i];
    }
    // Cholesky's method is indifferent to the units of each variable.
    for (std::int64_t i = 0; awkward_ && i < n_; ++i) {
      const double units = std::ldexp(1, static_cast<int>(below(9)) - 4);
      for (std::int64_t j = 0; j < n_; ++j) {
        a[(i * n_) + j] *= units;
        a[(j * n_) + i] *= units;
      }
    }
  }

  void in_need_of_pivots(double* a) {
    const bool nearly_dependent = awkward_ && below(3) == 0;
    draw(a, nearly_dependent);
    // Sattolo's shuffle makes one cycle.
    for (std::int64_t i = n_ - 1; i > 0; --i) {
      std::swap_ranges(a + (i * n_), a + ((i + 1) * n_), a + (below(i) * n_));
    }
    for (std::int64_t i = 0; i < n_; ++i) {
      const double factor = sign();
      for (std::int64_t j = 0; j < n_; ++j) a[(i * n_) + j] *= factor;
      // Not 0, which a solver that only steps round zeros would survive.
      if (n_ > 1 && !nearly_dependent) a[(i * n_) + i] *= faint_;
    }
  }

 private:
  /// Where the small elements are faint or zero, a wrong pivot is ruinous.
  void draw(double* a, bool nearly_dependent) {
    const double scale = awkward_ ? std::ldexp(1, static_cast<int>(below(25)) - 12) : 1;
    const std::int64_t kind = nearly_dependent ? 0 : awkward_ ? below(8) : 1;
    const double share = kind > 1 ? faint_ : static_cast<double>(kind);
    const double reach = scale * share * 0.2 / std::sqrt(static_cast<double>(n_));
    for (std::int64_t i = 0; i < n_ * n_; ++i) a[i] = reach * ((2 * unit()) - 1);
    Shape order(n_);
    for (std::int64_t i = 0; i < n_; ++i) {
      a[i * (n_ + 1)] = scale * (1 + unit());
      order[i] = i;
      std::swap(order[i], order[below(i + 1)]);
    }
    const double correlation = nearly_dependent ? 1 - gap_ : 0.5;
    for (std::int64_t k = 1; k < n_; k += 2) {
      const std::int64_t i = order[k - 1];
      const std::int64_t j = order[k];
      a[(i * n_) + j] = a[(j * n_) + i] =
          sign() * std::sqrt(a[i * (n_ + 1)] * a[j * (n_ + 1)]) * correlation;
    }
  }

  double unit() { return to_unit(mix(seed_, drawn_++)); }
  double sign() { return unit() < 0.5 ? -1 : 1; }
  std::int64_t below(std::int64_t limit) {
    return static_cast<std::int64_t>(mix(seed_, drawn_++) % static_cast<std::uint64_t>(limit));
  }

  std::uint64_t seed_;
  std::uint64_t drawn_ = 0;
  bool awkward_;
  double faint_;
  std::int64_t n_;
  double gap_;
};

}  // namespace opbench::ops
