// Well-conditioned random matrices, which take no longer to make than to write.
//
// Each is a diagonal D, of sizes from 1 to 2, plus independent elements whose matrix has a 2-norm
// of about 1/2, so its condition number is about 5 at most. A symmetric one with a positive D is
// positive definite. In the others, no row stays in its place, so every step needs a pivot.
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
        n_(problem.input(0).shape().back()) {}

  void positive_definite(double* a) {
    const Style style = next_style();
    for (std::int64_t i = 0; i < n_; ++i) {
      for (std::int64_t j = 0; j < i; ++j) a[(i * n_) + j] = a[(j * n_) + i] = noise(style);
      a[(i * n_) + i] = style.scale * (1 + unit());
    }
    if (!awkward_) return;
    // Cholesky's method is indifferent to the units of each variable.
    for (std::int64_t i = 0; i < n_; ++i) {
      const double units = std::ldexp(1, static_cast<int>(below(9)) - 4);
      for (std::int64_t j = 0; j < n_; ++j) {
        a[(i * n_) + j] *= units;
        a[(j * n_) + i] *= units;
      }
    }
  }

  void in_need_of_pivots(double* a) {
    const Style style = next_style();
    Shape columns(n_);  // One cycle, by Sattolo's shuffle.
    std::iota(columns.begin(), columns.end(), 0);
    for (std::int64_t i = n_ - 1; i > 0; --i) std::swap(columns[i], columns[below(i)]);
    for (std::int64_t i = 0; i < n_; ++i) {
      double* row = a + (i * n_);
      for (std::int64_t j = 0; j < n_; ++j) row[j] = noise(style);
      row[i] *= faint_;  // Not 0, which a solver that only steps round zeros would survive.
      row[columns[i]] = (below(2) == 0 ? style.scale : -style.scale) * (1 + unit());
    }
  }

 private:
  struct Style {
    double scale;
    double reach;  ///< Of the elements outside D.
  };

  /// Where those elements are faint or zero, any pivot but the right one is ruinous.
  Style next_style() {
    const double reach = 0.4 / std::sqrt(static_cast<double>(n_));
    if (!awkward_) return {1, reach};
    const double scale = std::ldexp(1, static_cast<int>(below(25)) - 12);
    const std::int64_t kind = below(8);
    return {scale, scale * reach * (kind == 0 ? 0 : kind < 6 ? faint_ : 1)};
  }

  double unit() { return to_unit(mix(seed_, drawn_++)); }
  std::int64_t below(std::int64_t limit) {
    return static_cast<std::int64_t>(mix(seed_, drawn_++) % static_cast<std::uint64_t>(limit));
  }
  double noise(const Style& style) { return style.reach * ((2 * unit()) - 1); }

  std::uint64_t seed_;
  std::uint64_t drawn_ = 0;
  bool awkward_;
  double faint_;
  std::int64_t n_;
};

}  // namespace opbench::ops
