// Random errors, a few times those that rounding could cause. opbench allows a kernel as much as
// they move the f64 answer.
#pragma once

#include <bit>
#include <opbench/random.hpp>

#include "kernels/torch/traits.hpp"

namespace opbench::torch {

inline double epsilon_of(at::ScalarType type) {
  if (type == at::kBFloat16) return 0x1p-7;
  if (type == at::kHalf) return 0x1p-10;
  return type == at::kDouble ? 0x1p-52 : 0x1p-23;  // Nothing is computed in fp8.
}

/// A guess at the number of terms in the op's longest sum. It may be too high, which only loosens
/// the check. `inputs` has the upstream gradients too.
inline double longest_sum(const Binding& binding, const Problem& problem, Tensors inputs) {
  const auto largest = [&](const auto& measure) {
    std::int64_t most = 1;
    for (const at::Tensor& input : inputs) {
      if (input.defined() && input.numel() > 0 && input.dim() > 0) {
        most = std::max<std::int64_t>(most, measure(input));
      }
    }
    return static_cast<double>(most);
  };
  const auto product = [](const c10::IValue& list) {
    return static_cast<double>(c10::multiply_integers(list.toIntVector()));
  };
  const std::string stem = stem_of(binding);
  const bool backward = problem.pass() == Pass::backward || mentions(stem, {"backward"});
  const double elements = largest([](auto& x) { return x.numel(); });
  const double per_channel = largest([](auto& x) { return x.numel() / x.size(x.dim() > 1); });

  if (is_pointwise(binding)) {
    if (problem.pass() != Pass::backward || mentions(binding.name(), {"_foreach_"})) return 1;
    double fewest = elements;  // A broadcast input's gradient is a sum.
    for (const at::Tensor& input : inputs) {
      if (input.defined()) fewest = std::min(fewest, static_cast<double>(input.numel()));
    }
    return elements / std::max(fewest, 1.0);
  }
  if (mentions(stem, {"conv"}) && !backward) {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const at::Tensor& weight = inputs[i];
      if (binding.argument_of(i).name() != "weight" || weight.dim() < 2) continue;
      const bool transposed =
          mentions(stem, {"transpose"}) || is_true(binding.value_of("transposed"));
      return static_cast<double>(weight.numel()) / static_cast<double>(weight.size(transposed));
    }
  }
  if (mentions(stem, {"conv", "batch_norm", "instance_norm"})) return per_channel;
  if (const c10::IValue shape = binding.value_of("normalized_shape"); shape.isIntList()) {
    return std::max(product(shape), backward ? elements / product(shape) : 1);
  }
  if (const c10::IValue window = binding.value_of("kernel_size"); window.isIntList()) {
    return product(window);
  }
  if (mentions(stem, {"attention"}) || is_matrix_product(binding)) {
    const double longest = largest([](auto& x) { return std::ranges::max(x.sizes()); });
    const bool sums_batches = backward && is_among(binding, "matmul linear");
    return std::max(longest,
                    largest([&](auto& x) { return sums_batches ? x.numel() / x.size(-1) : 1; }));
  }
  const c10::IValue dim = binding.value_of("dim");
  if (dim.isInt() || (dim.isIntList() && !dim.toIntVector().empty())) {
    const std::vector dims = dim.isInt() ? std::vector{dim.toInt()} : dim.toIntVector();
    return largest([&](auto& x) {
      std::int64_t terms = 1;
      for (const std::int64_t d : dims)
        terms *= d >= -x.dim() && d < x.dim() ? x.size(d) : x.numel();
      return std::min(terms, x.numel());
    });
  }
  return elements;
}

class Jitter {
 public:
  /// `inputs` are as given.
  Jitter(const Binding& binding, const Problem& problem, Tensors inputs)
      : seed_(problem.seed()), together_(seed_ % 2 == 1) {
    const auto narrow_to = [&](at::ScalarType type) {
      if (at::isFloatingType(type) && epsilon_of(type) > epsilon_of(narrowest_)) narrowest_ = type;
    };
    if (const c10::IValue type = binding.value_of("dtype"); type.isInt()) {
      narrow_to(type.toScalarType());
    }
    cast_ = narrowest_;
    for (const at::Tensor& input : inputs) {
      if (input.defined()) narrow_to(input.scalar_type());
    }
    // With integers alone, PyTorch computes in f32.
    if (problem.dtype() != f64) narrow_to(at::kFloat);

    const double terms = std::max(longest_sum(binding, problem, inputs), 1.0);
    const double drift = std::max(std::sqrt(terms), problem.arbitrary_values() ? terms / 8 : 0);
    const double epsilon = epsilon_of(narrowest_ == at::kDouble ? at::kDouble : at::kFloat);
    fine_ = std::min(4 * epsilon * drift, 0.125);
    // Independent errors would cancel in a sum of like terms, whose roundings grow with it.
    shared_ = terms > 1 && !mentions(stem_of(binding), {"cumprod"}) && stem_of(binding) != "prod"
                  ? epsilon * std::sqrt(terms)
                  : 0;
  }

  /// The least precise floating dtype that the call deals in.
  at::ScalarType narrowest() const { return narrowest_; }
  /// In half of the runs, the call's numbers are rounded to that dtype, as some kernels do.
  bool rounds_numbers() const { return seed_ / 2 % 2 == 1; }

  double scaled(double number) { return number * (1 + fine_ * signed_unit(next_stream())); }

  /// Changes each element in proportion to its size. The tensor is dense, and in f64; it stands
  /// for one of this dtype.
  void scale(const at::Tensor& tensor, at::ScalarType type) {
    const std::uint64_t stream = next_stream();
    const double base = 1 + shared_ * signed_unit(stream);
    const double fine = fine_;
    const double both = fine_ + std::max(coarse(type), coarse(cast_));
    const bool together = together_;
    std::uint64_t index = 0;
    for (double& x : elements_of(tensor)) {
      const double u =
          signed_unit(mix(stream, together ? std::bit_cast<std::uint64_t>(x) : index++));
      x *= base + u * (std::abs(x) == 1 ? fine : both);
    }
  }

  /// Changes each element in proportion to the largest.
  void shift(const at::Tensor& tensor) {
    double largest = 0;
    for (const double x : elements_of(tensor)) {
      if (std::isfinite(x)) largest = std::max(largest, std::abs(x));
    }
    const std::uint64_t stream = next_stream();
    std::uint64_t index = 0;
    for (double& x : elements_of(tensor)) {
      x += largest * (fine_ + coarse(narrowest_)) * signed_unit(mix(stream, index++));
    }
  }

  /// Puts equal elements in a random order, and keeps that of the others.
  void break_ties(const at::Tensor& tensor) {
    constexpr double huge = 0x1p1000;
    const std::uint64_t stream = next_stream();
    std::uint64_t index = 0;
    for (double& x : elements_of(tensor)) {
      const double finite = std::isnan(x) ? 2 * huge : std::clamp(x, -huge, huge);
      x = finite + (std::abs(finite) + 1 / huge) * 0x1p-48 * signed_unit(mix(stream, index++));
    }
  }

 private:
  /// For a value that is kept in 16 bits on the way.
  static double coarse(at::ScalarType type) {
    return at::elementSize(type) == 2 ? 1.5 * epsilon_of(type) : 0;
  }
  static double signed_unit(std::uint64_t bits) { return 2 * to_unit(bits) - 1; }
  static std::span<double> elements_of(const at::Tensor& tensor) {
    return {tensor.data_ptr<double>(), static_cast<std::size_t>(tensor.numel())};
  }
  std::uint64_t next_stream() { return mix(seed_, streams_++); }

  std::uint64_t seed_;
  bool together_;  // Equal values move alike, as their roundings would.
  std::uint64_t streams_ = 0;
  at::ScalarType narrowest_ = at::kDouble;
  at::ScalarType cast_;  // What a `dtype` argument may turn the inputs into.
  double fine_;          // For arithmetic in f32 or f64.
  double shared_;        // By all of a tensor's elements.
};

}  // namespace opbench::torch
