// Adding elements or slices at the places that indices name. Each op's gradient picks them again.
#include <opbench/geometry.hpp>

#include "kernels/ops/families.hpp"
#include "kernels/ops/indexing.hpp"

namespace opbench::ops {
namespace {

using namespace indexing;

/// Returns `dim`.
std::size_t require_scattered(const Problem& problem) {
  require(problem.input_count() == 3 && given(problem, 1) && given(problem, 2), problem,
          "the inputs x, index and source");
  require_at_most(problem, 3);
  const Tensor x = problem.input(0);
  const Tensor source = problem.input(2);
  require((i32 | i64).contains(problem.input(1).dtype()), problem, "indices in i32 or i64");
  require(source.dtype() == problem.dtype() && source.rank() == x.rank(), problem,
          "a source in the case's dtype, with as many dimensions as x");
  const auto dim = problem.attribute<std::size_t>("dim");
  require(dim < x.rank(), problem, "a `dim` that its input has");
  return dim;
}

/// `added` elements of the source go to x, of which `touched` are read and written.
void plan_sums(const Problem& problem, Plan& plan, std::size_t dim, double added, double touched) {
  plan_indices(problem, plan, problem.input(0).shape()[dim]);
  for (const std::size_t input : {0, 2}) plan.domain(input, values_for(problem, 1));
  const auto indices =
      static_cast<double>(geometry_of(problem.input(1)).bytes());  // It may repeat.
  if (problem.pass() != Pass::backward) {
    plan.bytes(indices + bytes_in(problem, added + (2 * touched)));
    plan.flops(added);
    plan.bound(Terms::scattered_bound(problem));
    plan.summed_input(2);
    plan.least_reference(64 * count_of(problem.input(1).shape()));
    return;
  }
  const double whole = wants_gradient(problem, 0) ? bytes_in(problem.input(0)) : 0;
  const double picked = wants_gradient(problem, 2) ? bytes_in(problem, added) : 0;
  const double read = std::max(whole, std::min(picked, bytes_in(problem.input(0))));
  plan.bytes(read + whole + picked + (picked > 0 ? indices : 0));
  plan.least_reference(count_of(problem.input(1).shape()));
}

/// Gives the gradient of x, if that is what this output is.
bool passes_through(const Problem& problem, std::size_t output, Sizes indices,
                    std::span<Expected> expected) {
  if (problem.pass() != Pass::backward || problem.output(output).argument() != 0) return false;
  const Tensor dy = problem.upstream();
  for (std::size_t i = 0; i < indices.size(); ++i) expected[i] = {dy.at(indices[i]), 0};
  return true;
}

void plan_index_add(const Problem& problem, Plan& plan) {
  const std::size_t dim = require_scattered(problem);
  const Tensor x = problem.input(0);
  const Tensor index = problem.input(1);
  require(index.rank() == 1, problem, "an index with one dimension, not ", text_of(index.shape()));
  Shape shape(x.shape().begin(), x.shape().end());
  shape[dim] = index.elements();
  require_like(problem, 2, "source", shape);
  const auto alpha = problem.attribute<double>("alpha");
  require(std::abs(alpha) <= format_of(problem.dtype()).greatest(), problem,
          "an `alpha` that its dtype holds");
  plan_sums(problem, plan, dim, count_of(shape), std::min(count_of(shape), count_of(x.shape())));
  if (problem.pass() == Pass::backward) {
    plan.bound(alpha == 1 ? 0 : 2);
  } else if (alpha == 1) {  // Other products are rounded, so they have no exact sum.
    plan.sum_terms(1 + Occurrences::cost(index.elements(), Split(x.shape(), dim)));
  }
}

void index_add(const Problem& problem, std::size_t output, Sizes indices,
               std::span<Expected> expected) {
  if (passes_through(problem, output, indices, expected)) return;
  const bool backward = problem.pass() == Pass::backward;
  const Tensor x = problem.input(0);
  const Tensor from = backward ? problem.upstream() : problem.input(2);
  const Split table(x.shape(), problem.attribute<std::size_t>("dim"));
  const long double alpha = problem.attribute<double>("alpha");
  Occurrences picks(problem, table.size);
  const std::int64_t count = std::ssize(picks.all());
  for (std::size_t i = 0; i < indices.size(); ++i) {
    const auto [outer, slice, within] = table.places(indices[i], backward ? count : table.size);
    if (backward) {
      const std::int64_t row = (outer * table.size) + picks.all()[slice];
      expected[i] = {alpha * from.at((row * table.inner) + within), 0};
      continue;
    }
    Terms terms = Terms::scattered();
    terms.add(x.at(indices[i]));
    for (const std::int64_t place : picks.of(slice)) {
      terms.add(alpha * from.at((((outer * count) + place) * table.inner) + within));
    }
    expected[i] = terms.result(problem);
  }
}

void plan_scatter_add(const Problem& problem, Plan& plan) {
  const std::size_t dim = require_scattered(problem);
  const Tensor x = problem.input(0);
  const Tensor index = problem.input(1);
  const Sizes source = problem.input(2).shape();
  require_index_within(problem, dim);
  require(std::ranges::equal(index.shape(), source, std::less_equal()), problem,
          "an index no larger than the source, ", text_of(source), ", not ",
          text_of(index.shape()));
  require(problem.pass() != Pass::backward || std::ranges::equal(index.shape(), source), problem,
          "an index of the source's shape in the backward pass, as PyTorch does");
  plan.output(problem.dtype(), x.shape());
  plan_sums(problem, plan, dim, count_of(index.shape()), count_of(x.shape()));
  if (problem.pass() != Pass::backward) plan.sum_terms(1 + index.shape()[dim]);
}

void scatter_add(const Problem& problem, std::size_t output, Sizes indices,
                 std::span<Expected> expected) {
  if (passes_through(problem, output, indices, expected)) return;
  const bool backward = problem.pass() == Pass::backward;
  const IndexedLines lines(problem, backward ? problem.upstream() : problem.input(2),
                           problem.output(output).shape());
  for (std::size_t i = 0; i < indices.size(); ++i) {
    if (backward) {
      expected[i] = {lines.picked(indices[i]), 0};
      continue;
    }
    Terms terms = Terms::scattered();
    terms.add(problem.input(0).at(indices[i]));
    lines.add_sent_to(indices[i], terms);
    expected[i] = terms.result(problem);
  }
}

}  // namespace

void define_scatter(Backend& backend) {
  const std::string sums = "as gather's gradient, with x as a term; backward, exact";
  const Parameter dim{"dim", std::int64_t{0}, "the dimension that the indices count along",
                      Kind::integer, true};
  backend.define({.name = "index_add_",
                  .family = "layout",
                  .summary = "adds alpha times each slice of source along dim to the slice of x "
                             "that its index names",
                  .default_inputs = "[[M, N], {shape: [K], dtype: i64}, [K, N]]",
                  .default_axes = "{M: 128, N: 128, K: 128}",
                  .bound_summary = sums + ", or 2 ulp with an alpha",
                  .flags = OPBENCH_OP_IN_PLACE | OPBENCH_OP_BACKWARD,
                  .attributes = {dim, {"alpha", 1.0, "the factor of source"}},
                  .plan = plan_index_add,
                  .reference = index_add});
  backend.define({.name = "scatter_add",
                  .family = "layout",
                  .summary = "x, with each element of source added at its own place but with its "
                             "index along dim",
                  .default_inputs = "[[M, N], {shape: [M, N], dtype: i64}, [M, N]]",
                  .default_axes = "{M: 64, N: 128}",
                  .bound_summary = sums,
                  .flags = OPBENCH_OP_BACKWARD,
                  .attributes = {dim},
                  .plan = plan_scatter_add,
                  .reference = scatter_add});
}

}  // namespace opbench::ops
