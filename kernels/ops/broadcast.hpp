// Elementwise ops of several tensors: their output, and gradients summed to each input's shape.
#pragma once

#include "kernels/ops/elementwise.hpp"
#include "kernels/ops/summation.hpp"

namespace opbench::ops::elementwise {

inline constexpr const char* summation_summary =
    "; a broadcast input's gradient gets 8 more, of max(sum of |terms|, |sum| * sqrt(terms) / 2)";

/// Adds the output, in the layout of the first input that has its shape. Returns that shape. An
/// in-place op has its output already.
inline Shape add_broadcast_output(const Problem& problem, Plan& plan, DType dtype) {
  Shape shape;
  for (std::size_t i = 0; i < problem.input_count(); ++i) {
    shape = broadcast(shape, problem.input(i).shape());
  }
  if (problem.op().ends_with('_')) {
    require(std::ranges::equal(problem.input(0).shape(), shape), problem,
            "inputs that broadcast to the first one's shape ", text_of(problem.input(0).shape()),
            ", not to ", text_of(shape));
    return shape;
  }
  for (std::size_t i = 0; i < problem.input_count(); ++i) {
    if (!std::ranges::equal(problem.input(i).shape(), shape)) continue;
    output_like(plan, problem.input(i), dtype);
    return shape;
  }
  plan.output(dtype, shape);
  return shape;
}

/// The element of `x` that is broadcast to `index` of `whole`.
inline long double broadcast_at(const Tensor& x, const Tensor& whole, std::int64_t index) {
  return x.at(x.elements() == whole.elements() ? index
                                               : source_index(index, whole.shape(), x.shape()));
}

/// Sets the backward pass's bound, from that of one term. `exact_terms`: inputs of 0 and ±1 give
/// terms with no rounding error.
inline void plan_gradients(const Problem& problem, Plan& plan, Sizes shape, const Bound& term,
                           bool exact_terms) {
  double terms = 1;
  for (std::size_t i = 0; i < problem.input_count(); ++i) {
    const Tensor x = problem.input(i);
    const bool wanted = floats.contains(x.dtype()) && wants_gradient(problem, i);
    if (wanted && x.elements() > 0) terms = std::max(terms, count_of(shape) / count_of(x.shape()));
  }
  const double summing = is_narrow(problem.dtype()) ? 1 : sum_ulps;
  plan.bound(term.in(problem.dtype()) + (terms > 1 ? summing : 0));
  plan.least_reference(terms);
  if (terms > 1 && exact_terms) plan.sum_terms(static_cast<std::int64_t>(std::min(terms, 0x1p56)));
}

/// Calls `visit` with the row-major index of each element of `whole` that `index` of `part` is
/// broadcast to.
template <class Visit>
void for_each_copy(std::int64_t index, Sizes part, Sizes whole, const Visit& visit) {
  struct Axis {
    std::int64_t size, step, at;
  };
  std::vector<Axis> axes;
  std::int64_t place = 0;
  std::int64_t step = 1;
  for (std::size_t back = 1; back <= whole.size(); ++back) {
    const std::int64_t size = whole[whole.size() - back];
    if (size == 0) return;
    if (back <= part.size() && part[part.size() - back] == size) {
      place += index % size * step;
      index /= size;
    } else {
      axes.push_back({size, step, 0});
    }
    step *= size;
  }
  for (auto axis = axes.begin();;) {
    visit(place);
    for (axis = axes.begin(); axis != axes.end() && ++axis->at == axis->size; ++axis) {
      place -= (axis->size - 1) * axis->step;
      axis->at = 0;
    }
    if (axis == axes.end()) return;
    place += axis->step;
  }
}

/// One input's gradient, from `slope_at(index)`: the derivative of that element of the output.
template <class SlopeAt>
void sum_gradient(const Problem& problem, std::size_t output, Sizes indices,
                  std::span<Expected> expected, const SlopeAt& slope_at) {
  const Tensor gradient = problem.output(output);
  const Tensor upstream = problem.upstream();
  const auto term_at = [&](std::int64_t index) {
    const long double g = upstream.at(index);
    const Expected slope = slope_at(index);
    if (std::isinf(slope.scale)) return left_out(g * slope.value);
    return scaled(g * slope.value, g * std::max<long double>(std::abs(slope.value), slope.scale));
  };
  if (gradient.elements() == upstream.elements()) {
    std::ranges::transform(indices, expected.begin(), term_at);
    return;
  }
  const DType dtype = problem.dtype();
  const double terms = count_of(upstream.shape()) / count_of(gradient.shape());
  const SumModel model(problem);
  for (std::size_t i = 0; i < indices.size(); ++i) {
    long double sum = 0;
    long double size = 0;
    long double squares = 0;
    for_each_copy(indices[i], gradient.shape(), upstream.shape(), [&](std::int64_t index) {
      const Expected term = term_at(index);
      sum += term.value;
      size += term.scale;
      squares += static_cast<long double>(term.scale) * term.scale;
    });
    size = model.scale(sum, size, terms);
    // Narrow terms are summed in f32, but autograd first rounds each, and those errors are random.
    if (is_narrow(dtype)) {
      size = std::ldexp(2 * sum_ulps * size, digits_of(dtype) - 24) +
             2 * model.coherence(terms) * std::sqrt(squares);
    }
    expected[i] = std::isinf(size) ? left_out(sum) : scaled(sum, size);
  }
}

}  // namespace opbench::ops::elementwise
