// Looking up rows of a table, one by one or in bags. Gradients are dense.
#include "kernels/ops/families.hpp"
#include "kernels/ops/indexing.hpp"

namespace opbench::ops {
namespace {

using namespace indexing;

Split table_of(const Problem& problem) {
  const Tensor weight = problem.input(0);
  require(weight.rank() == 2, problem, "a weight of shape [rows, width], not ",
          text_of(weight.shape()));
  return {weight.shape(), 0};
}

void plan_embedding(const Problem& problem, Plan& plan) {
  require_indexed(problem, 1, "weight and indices");
  plan.weight(0);
  const Split table = table_of(problem);
  const Tensor indices = problem.input(1);
  const auto padding = problem.optional_attribute<std::int64_t>("padding_idx");
  require(!padding || (*padding >= 0 && *padding < table.size), problem,
          "a `padding_idx` from 0 to the last row");
  plan_indices(problem, plan, table.size, padding.value_or(0));
  Shape shape(indices.shape().begin(), indices.shape().end());
  shape.push_back(table.inner);
  plan.output(problem.dtype(), shape);
  plan_picks(problem, plan, count_of(shape), Occurrences::cost(indices.elements(), table));
}

void embedding(const Problem& problem, std::size_t /*output*/, Sizes indices,
               std::span<Expected> expected) {
  const auto frozen = problem.optional_attribute<std::int64_t>("padding_idx").value_or(-1);
  select_slices(problem, table_of(problem), frozen, indices, expected);
}

void plan_embedding_bag(const Problem& problem, Plan& plan) {
  require_indexed(problem, 2, "weight, indices and offsets");
  plan.weight(0);
  const Split table = table_of(problem);
  const Tensor indices = problem.input(1);
  const Tensor offsets = problem.input(2);
  const auto mode = problem.attribute<std::string>("mode");
  require(mode == "sum" || mode == "mean" || mode == "max", problem,
          "a `mode` of sum, mean or max");
  require(indices.rank() == 1 && offsets.rank() == 1, problem,
          "indices and offsets with one dimension each");
  require(offsets.elements() > 0 && problem.input(0).elements() > 0, problem,
          "at least one bag, and a weight that is not empty");
  const double count = count_of(indices.shape());
  const double bags = count_of(offsets.shape());
  const auto width = static_cast<double>(table.inner);
  plan_indices(problem, plan, table.size);
  plan.ramp(2, 0, count / bags);
  // Which of several rows is the largest, when one of them is NaN, follows no rule.
  plan.domain(0, mode == "max" ? Domain{} : values_for(problem, 1));
  plan.domain(2, {.low = 0, .high = count, .flags = OPBENCH_DOMAIN_OFFSETS});
  plan.output(problem.dtype(), Shape{offsets.elements(), table.inner});

  const bool backward = problem.pass() == Pass::backward;
  const double whole = bytes_in(problem.input(0));
  plan.bytes(bytes_in(indices) + bytes_in(offsets) + bytes_in(problem, bags * width) +
             (backward ? whole : std::min(whole, bytes_in(problem, count * width))));
  plan.flops((backward && mode == "max" ? bags : count) * width);
  if (backward || mode != "max") plan.bound(Terms::bound(problem));
  // The terms of a mean's gradient are rounded, so they have no exact sum.
  if (backward && mode != "mean") plan.sum_terms(Occurrences::cost(indices.elements(), table));
  if (!backward && mode != "max") plan.sum_terms(1 + (indices.elements() / offsets.elements()));
  if (mode == "mean") plan.sum_bound(2);
}

class Bags {
 public:
  explicit Bags(const Problem& problem)
      : problem_(problem),
        weight_(problem.input(0)),
        width_(weight_.shape()[1]),
        picks_(problem, weight_.shape()[0]),
        starts_(read_indices(problem.input(2), problem.input(1).elements() + 1)),
        mean_(problem.attribute<std::string>("mode") == "mean"),
        max_(problem.attribute<std::string>("mode") == "max") {
    if (starts_[0] != 0 || !std::ranges::is_sorted(starts_)) {
      throw std::invalid_argument("offsets must start at 0 and never fall; change their `fill`");
    }
    starts_.push_back(problem.input(1).elements());
  }

  Expected output(std::int64_t index) const {
    const std::int64_t bag = index / width_;
    const std::int64_t column = index % width_;
    if (size(bag) == 0) return {};
    if (max_) return {value(largest(bag, column), column), 0};
    Terms terms(static_cast<double>(weight_.shape()[0]));
    for (std::int64_t k = starts_[bag]; k < starts_[bag + 1]; ++k) terms.add(value(k, column));
    const Expected y = terms.result(problem_, mean_ ? size(bag) : 1);
    return mean_ && overflows(problem_, y.value * size(bag)) ? left_out(y.value) : y;
  }

  Expected gradient(std::int64_t index) {
    const std::int64_t column = index % width_;
    Terms terms;
    for (const std::int64_t k : picks_.of(index / width_)) {
      const std::int64_t bag = std::ranges::upper_bound(starts_, k) - starts_.begin() - 1;
      if (max_ && largest(bag, column) != k) continue;
      terms.add(problem_.upstream().at(bag * width_ + column) / (mean_ ? size(bag) : 1));
    }
    return terms.result(problem_);
  }

 private:
  std::int64_t size(std::int64_t bag) const { return starts_[bag + 1] - starts_[bag]; }
  long double value(std::int64_t k, std::int64_t column) const {
    return value_in(weight_,
                    picks_.all()[k] * weight_.strides()[0] + column * weight_.strides()[1]);
  }
  /// As in PyTorch, the first of equals wins, and NaN only if it starts the bag.
  std::int64_t largest(std::int64_t bag, std::int64_t column) const {
    std::int64_t best = starts_[bag];
    for (std::int64_t k = best + 1; k < starts_[bag + 1]; ++k) {
      if (value(k, column) > value(best, column)) best = k;
    }
    return best;
  }

  Problem problem_;
  Tensor weight_;
  std::int64_t width_;
  Occurrences picks_;
  Shape starts_;
  bool mean_;
  bool max_;
};

void embedding_bag(const Problem& problem, std::size_t /*output*/, Sizes indices,
                   std::span<Expected> expected) {
  Bags bags(problem);
  const bool backward = problem.pass() == Pass::backward;
  for (std::size_t i = 0; i < indices.size(); ++i) {
    expected[i] = backward ? bags.gradient(indices[i]) : bags.output(indices[i]);
  }
}

}  // namespace

void define_embedding(Backend& backend) {
  backend.define({.name = "embedding",
                  .family = "nn",
                  .summary = "the row of weight that each index names",
                  .default_inputs = "[[V, D], {shape: [B, T], dtype: i64}]",
                  .default_axes = "{V: 1000, D: 64, B: 4, T: 128}",
                  .bound_summary = picks_bound_summary(),
                  .flags = OPBENCH_OP_BACKWARD,
                  .attributes = {{"padding_idx", {}, "a row that gets no gradient", Kind::integer}},
                  .plan = plan_embedding,
                  .reference = embedding});
  backend.define(
      {.name = "embedding_bag",
       .family = "nn",
       .summary = "rows of weight, reduced over bags of indices; a bag runs from its offset to the "
                  "next, and an empty one gives 0",
       .default_inputs = "[[V, D], {shape: [B*L], dtype: i64}, {shape: [B], dtype: i64}]",
       .default_axes = "{V: 1000, D: 64, B: 64, L: 16}",
       .bound_summary = std::string("max is exact; ") + Terms::bound_summary,
       .flags = OPBENCH_OP_BACKWARD,
       .attributes = {{"mode", std::string("mean"), "sum, mean or max"}},
       .plan = plan_embedding_bag,
       .reference = embedding_bag,
       .drawn_args = "{mode: [sum, max]}"});
}

}  // namespace opbench::ops
