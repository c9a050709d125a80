#include "kernels/ops/projection.hpp"

#include <deque>
#include <random>

#include "kernels/common/subproblem.hpp"
#include "kernels/ops/indexing.hpp"

namespace opbench::ops {
namespace {

/// They add up to 1, so an addend that is broadcast along the dimension needs no folding.
std::vector<double> weights_for(std::int64_t size) {
  std::mt19937_64 random(size);
  std::vector<double> weights(size);
  for (double& weight : weights) weight = 0.5 + (static_cast<double>(random() >> 11) * 0x1p-53);
  const double sum = std::reduce(weights.begin(), weights.end());
  for (double& weight : weights) weight /= sum;
  return weights;
}

Shape folded_shape(const Tensor& tensor, Fold fold) {
  Shape shape(tensor.shape().begin(), tensor.shape().end());
  shape[fold.dim] = fold.groups;
  return shape;
}

std::vector<double> folded(const Tensor& tensor, Fold fold) {
  constexpr std::int64_t block = 4096;
  const indexing::Split split(tensor.shape(), fold.dim);
  const std::int64_t size = split.size / fold.groups;
  const std::vector<double> weights = weights_for(size);
  std::vector<double> means(tensor.elements() / size);
  std::vector<double> values(block);
  std::int64_t row = 0;
  std::int64_t place = 0;
  std::int64_t within = 0;
  for (std::int64_t first = 0; first < tensor.elements(); first += block) {
    values.resize(std::min(block, tensor.elements() - first));
    read_elements<double>(tensor, first, values);
    for (const double value : values) {
      means[(row * split.inner) + within] += weights[place] * value;
      if (++within < split.inner) continue;
      within = 0;
      if (++place < size) continue;
      place = 0;
      ++row;
    }
  }
  return means;
}

}  // namespace

Shape suspects_by_projection(const Problem& problem, std::size_t output, Fold along,
                             std::span<const std::optional<Fold>> inputs,
                             const Evaluate& reference) {
  constexpr std::size_t worst_rows = 2;
  Subproblem shapes(problem, "");
  std::deque<std::vector<double>> data;
  const auto fold = [&](const Tensor& tensor, Fold how) {
    opbench_tensor made = shapes.contiguous(f64, folded_shape(tensor, how));
    made.dl.data = data.emplace_back(folded(tensor, how)).data();
    made.argument = tensor.raw().argument;
    made.flags |= tensor.raw().flags;
    return made;
  };
  std::vector<opbench_tensor> tensors(problem.raw().inputs,
                                      problem.raw().inputs + problem.input_count());
  for (std::size_t i = 0; i < std::min(inputs.size(), tensors.size()); ++i) {
    if (inputs[i]) tensors[i] = fold(problem.input(i), *inputs[i]);
  }
  const Tensor y = problem.output(output);
  const opbench_tensor actual = fold(y, along);
  opbench_problem raw = problem.raw();
  raw.inputs = tensors.data();
  raw.outputs = &actual;
  raw.output_count = 1;

  Shape rows(actual.elements);
  std::iota(rows.begin(), rows.end(), 0);
  std::vector<Expected> expected(rows.size());
  opbench_message unread;
  reference(Problem(raw, &unread), 0, rows, expected);
  const auto residual = [&](std::int64_t row) {
    const auto gap = static_cast<double>(std::abs(data.back()[row] - expected[row].value));
    return std::isnan(gap) ? HUGE_VAL : gap;
  };
  Shape worst(std::min(worst_rows, rows.size()));
  std::ranges::partial_sort_copy(rows, worst, std::greater(), residual, residual);

  const indexing::Split split(y.shape(), along.dim);
  const std::int64_t size = split.size / along.groups;
  Shape suspects;
  for (const std::int64_t row : worst) {
    for (std::int64_t k = 0; k < size; ++k) {
      suspects.push_back((((row / split.inner * size) + k) * split.inner) + (row % split.inner));
    }
  }
  return suspects;
}

}  // namespace opbench::ops
