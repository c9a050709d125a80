// Holds elements against their reference, and tells a lack of accuracy from garbage.
#pragma once

#include "engine/verify/compare.hpp"

namespace opbench::engine {

/// An answer is right in kind while its error is under this share of it: it keeps a third of the
/// dtype's digits.
double gross_share(DType dtype);

class Comparator {
 public:
  Comparator(const Work& work, const opbench_problem& call, const CompareOptions& options);

  /// Takes ascending indices. Throws Fault at once for an element that can only be garbage.
  void add(std::size_t output, std::span<const std::int64_t> indices);
  /// Throws Fault if any element was beyond its bound.
  Check finish();

 private:
  struct Miss {
    std::size_t output;
    std::int64_t index;
    long double expected;
    long double actual;
    double error;

    double gap() const { return static_cast<double>(std::abs(actual - expected)); }
  };

  /// Of one output's answers that are not 0.
  struct Answers {
    std::int64_t count = 0;
    std::int64_t exponents = 0;  ///< Their sum.
    bool bitten = false;         ///< Some answer's bound is under an eighth of it.
    double largest = 0;
  };

  template <class T>
  auto wanted(const opbench_expected& expected) const;
  template <class T>
  double ulp_of(double size, const opbench_expected& expected) const;
  template <class T>
  double error_of(T element, const opbench_expected& expected, Answers& answers) const;
  template <class T>
  void look_closer(std::size_t output, std::size_t i, T element);
  bool is_tolerated(const Miss& miss) const;
  double derived_leeway(const Miss& miss, double ulp) const;
  bool is_excused(const Miss& miss, std::size_t i);
  void note_miss(const Miss& miss);
  Fault fault_of(const Miss& miss) const;

  const Work* work_;
  const opbench_problem* call_;
  CompareOptions options_;
  Tolerance tolerance_;
  Check check_;
  std::span<const std::int64_t> indices_;  ///< These three are of the current `add`.
  std::vector<opbench_expected> expected_;
  std::vector<double> leeway_;
  std::vector<Answers> answers_;
  std::vector<double> gross_gaps_;  ///< By output: the largest of the misses that kept no digits.
  std::optional<Miss> first_;
  std::optional<Miss> first_gross_;
  Shortfall shortfall_;
};

}  // namespace opbench::engine
