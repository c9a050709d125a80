// Sums of products, for the references and bounds of matrix products and convolutions.
#pragma once

#include "kernels/ops/domains.hpp"
#include "kernels/ops/summation.hpp"

namespace opbench::ops {

/// One index of a sum, and how far each factor moves with it.
struct Summation {
  std::int64_t count;
  std::int64_t left;
  std::int64_t right;
};

/// A tensor from some element on. With no tensor, every element is 1.
struct Factor {
  std::optional<Tensor> tensor{};
  std::int64_t offset = 0;
};

struct ProductSum {
  long double value = 0;
  double size = 0;    ///< The sum of the terms' sizes.
  double pieces = 0;  ///< The sum of the sizes of the innermost sums.
};

/// The loops go from outermost to innermost. `left` must have a tensor.
ProductSum sum_products(const Factor& left, const Factor& right, std::span<const Summation> loops);

/// How far an honest sum of products may be off.
class ProductBound {
 public:
  /// `in_steps`: a library may round a narrow result, and then scale it or add to it.
  ProductBound(const Problem& problem, bool in_steps);

  double ulps() const;
  /// `rounded` is the total size of what such steps round.
  Expected expect(const ProductSum& sum, double terms, double rounded) const;

  static Parameter attribute();
  static std::string summary();

 private:
  DType dtype_;
  SumModel model_;
  bool in_steps_;
  bool tf32_;
};

/// A layer's bias follows its input and weight.
inline constexpr std::size_t bias_input = 2;

/// Refuses anything but two single tensors of the case's dtype, and perhaps a third.
void require_layer_inputs(const Problem& problem);

}  // namespace opbench::ops
