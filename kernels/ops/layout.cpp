// Ops that move elements without changing them.
#include "kernels/ops/families.hpp"
#include "kernels/ops/indexing.hpp"

namespace opbench::ops {
namespace {

using namespace indexing;

std::size_t dim_below(const Problem& problem, std::size_t rank) {
  const auto dim = problem.attribute<std::size_t>("dim");
  require(dim < rank, problem, "a `dim` that its input has");
  return dim;
}

void plan_contiguous(const Problem& problem, Plan& plan) {
  require_inputs(problem, 1);
  plan.output(problem.dtype(), problem.input(0).shape());
  plan.domain(0, any_value(problem));
  if (problem.pass() == Pass::backward) plan.bytes(2 * bytes_in(problem.input(0)));
}

void copy(const Problem& problem, std::size_t /*output*/, Sizes indices,
          std::span<Expected> expected) {
  const Tensor from = problem.pass() == Pass::backward ? problem.upstream() : problem.input(0);
  for (std::size_t i = 0; i < indices.size(); ++i) expected[i] = {from.at(indices[i]), 0};
}

void plan_join(const Problem& problem, Plan& plan) {
  const bool stack = problem.op() == "stack";
  require(problem.input_count() > 0, problem, "at least one tensor");
  const Sizes first = problem.input(0).shape();
  const std::size_t dim = dim_below(problem, first.size() + (stack ? 1 : 0));
  Shape shape(first.begin(), first.end());
  std::int64_t joined = 0;
  double wanted = 0;
  bool channels_last = !stack && first.size() >= 4;
  for (std::size_t i = 0; i < problem.input_count(); ++i) {
    const Tensor x = problem.input(i);
    require(x.in_list() && x.argument() == 0, problem,
            "one list of tensors, as in {shape: [8, 8], count: 4} or {shapes: [[2, 8], [3, 8]]}");
    require(x.dtype() == problem.dtype(), problem, "every input in the case's dtype");
    if (!stack && x.rank() == shape.size()) shape[dim] = x.shape()[dim];
    if (!std::ranges::equal(shape, x.shape())) {
      require(false, problem, stack ? "equal shapes" : "shapes that differ only in `dim`", ", not ",
              text_of(first), " and ", text_of(x.shape()));
    }
    joined += stack ? 1 : shape[dim];
    require(joined <= std::int64_t{1} << 56, problem, "an output of at most 2^56 elements");
    channels_last = channels_last && has_channels_last(x);
    if (wants_gradient(problem, i)) wanted += bytes_in(x);
  }
  set_domains(problem, plan, any_value(problem));
  if (stack) shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(dim), 0);
  shape[dim] = joined;
  if (channels_last) {
    output_channels_last(plan, problem.dtype(), shape);
  } else {
    plan.output(problem.dtype(), shape);
  }
  if (problem.pass() == Pass::backward) plan.bytes(2 * wanted);
}

void join(const Problem& problem, std::size_t output, Sizes indices, std::span<Expected> expected) {
  const bool backward = problem.pass() == Pass::backward;
  const bool stack = problem.op() == "stack";
  const auto dim = problem.attribute<std::size_t>("dim");
  const Tensor joined = result_of(problem);
  const Split whole(joined.shape(), dim);
  const std::size_t parts =
      backward ? problem.output(output).argument() + 1 : problem.input_count();
  Shape starts{0};
  for (std::size_t i = 0; i < parts; ++i) {
    starts.push_back(starts.back() + (stack ? 1 : problem.input(i).shape()[dim]));
  }
  for (std::size_t i = 0; i < indices.size(); ++i) {
    const std::int64_t slice = indices[i] / whole.inner;
    const std::int64_t within = indices[i] % whole.inner;
    if (backward) {
      const std::int64_t size = starts[parts] - starts[parts - 1];
      const std::int64_t from = slice / size * whole.size + starts[parts - 1] + slice % size;
      expected[i] = {joined.at(from * whole.inner + within), 0};
    } else {
      const std::int64_t place = slice % whole.size;
      const auto start = std::ranges::upper_bound(starts, place) - 1;
      const std::int64_t from = slice / whole.size * (start[1] - *start) + place - *start;
      expected[i] = {problem.input(start - starts.begin()).at(from * whole.inner + within), 0};
    }
  }
}

void plan_index_select(const Problem& problem, Plan& plan) {
  require_indexed(problem, 1, "x and index");
  const Tensor x = problem.input(0);
  const Tensor index = problem.input(1);
  const std::size_t dim = dim_below(problem, x.rank());
  require(index.rank() == 1, problem, "an index with one dimension, not ", text_of(index.shape()));
  plan_indices(problem, plan, x.shape()[dim]);
  Shape shape(x.shape().begin(), x.shape().end());
  shape[dim] = index.elements();
  plan.output(problem.dtype(), shape);
  plan_picks(problem, plan, count_of(shape),
             Occurrences::cost(index.elements(), Split(x.shape(), dim)));
}

void index_select(const Problem& problem, std::size_t /*output*/, Sizes indices,
                  std::span<Expected> expected) {
  const Split table(problem.input(0).shape(), problem.attribute<std::size_t>("dim"));
  select_slices(problem, table, -1, indices, expected);
}

void plan_gather(const Problem& problem, Plan& plan) {
  require_indexed(problem, 1, "x and index");
  const Tensor x = problem.input(0);
  const Tensor index = problem.input(1);
  const std::size_t dim = dim_below(problem, x.rank());
  require_index_within(problem, dim);
  plan_indices(problem, plan, x.shape()[dim]);
  plan.output(problem.dtype(), index.shape());
  plan_picks(problem, plan, count_of(index.shape()), index.shape()[dim]);
}

void gather(const Problem& problem, std::size_t /*output*/, Sizes indices,
            std::span<Expected> expected) {
  const bool backward = problem.pass() == Pass::backward;
  const IndexedLines lines(problem, backward ? problem.upstream() : problem.input(0),
                           problem.output(0).shape());
  for (std::size_t i = 0; i < indices.size(); ++i) {
    if (!backward) {
      expected[i] = {lines.picked(indices[i]), 0};
      continue;
    }
    Terms terms;
    lines.add_sent_to(indices[i], terms);
    expected[i] = terms.result(problem);
  }
}

}  // namespace

void define_layout(Backend& backend) {
  const auto define = [&](OpDefinition op) {
    op.family = "layout";
    op.dtypes = every_dtype;
    op.flags = OPBENCH_OP_BACKWARD;
    if (op.bound_summary.empty()) op.bound_summary = "exact";
    backend.define(std::move(op));
  };
  const auto dim = [](const char* summary, std::uint32_t flags = 0) {
    return Parameter{"dim", std::int64_t{0}, summary, Kind::integer, true, flags};
  };
  define({.name = "contiguous",
          .summary = "a row-major copy, made even if the input is row-major already",
          .default_inputs = "[{shape: [M, N], layout: transposed}]",
          .plan = plan_contiguous,
          .reference = copy});
  define({.name = "cat",
          .summary = "a list of tensors, joined along dim",
          .default_inputs = "[{shape: [M, N], count: T}]",
          .default_axes = "{M: 64, N: 256, T: 4}",
          .attributes = {dim("the dimension to join along")},
          .plan = plan_join,
          .reference = join});
  define({.name = "stack",
          .summary = "a list of tensors of one shape, joined along a new dimension",
          .default_inputs = "[{shape: [M, N], count: T}]",
          .default_axes = "{M: 64, N: 256, T: 4}",
          .attributes = {dim("where the new dimension goes", OPBENCH_PARAMETER_INSERTED)},
          .plan = plan_join,
          .reference = join});
  define({.name = "index_select",
          .summary = "the slices of x along dim that a vector of indices names",
          .default_inputs = "[[M, N], {shape: [K], dtype: i64}]",
          .default_axes = "{M: 256, N: 256, K: 256}",
          .bound_summary = picks_bound_summary(),
          .attributes = {dim("the dimension to select along")},
          .plan = plan_index_select,
          .reference = index_select});
  define({.name = "gather",
          .summary = "for each index, the element of x at its place but with that index along dim",
          .default_inputs = "[[M, N], {shape: [M, N], dtype: i64}]",
          .default_axes = "{M: 128, N: 256}",
          .bound_summary = picks_bound_summary(),
          .attributes = {dim("the dimension that the indices count along")},
          .plan = plan_gather,
          .reference = gather});
}

}  // namespace opbench::ops
