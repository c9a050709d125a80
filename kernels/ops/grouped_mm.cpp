// A matrix product for each expert, over uneven groups of rows.
#include <array>

#include "kernels/common/grouped_product.hpp"
#include "kernels/ops/families.hpp"
#include "kernels/ops/products.hpp"
#include "kernels/ops/projection.hpp"
#include "kernels/ops/structure.hpp"

namespace opbench::ops {
namespace {

using enum GroupedProduct::Input;
using std::to_string;

void require_shapes(const Problem& problem) {
  require_structured(problem, 2, 1, "a and b", "offsets");
  const Sizes a = problem.input(activations).shape();
  const Sizes b = problem.input(weights).shape();
  const Sizes ends = problem.input(offsets).shape();
  require(a.size() == 2 && b.size() == 3 && a[1] == b[1] && b[0] > 0 &&
              std::ranges::equal(ends, b.first(1)),
          problem, "shapes [M, K], [E, K, N] and [E], with E above 0, not ", text_of(a), ", ",
          text_of(b), " and ", text_of(ends));
  require(a[0] <= INT32_MAX && b[0] <= 1 << 24, problem,
          "fewer than 2^31 rows, and at most 2^24 experts");
}

/// The sizes of the groups that have rows. They are as many as a router that chose at random would
/// fill, less one in 16 where that is all; and their shares are spread exponentially.
Shape usual_sizes(std::int64_t rows, std::int64_t experts) {
  const auto all = static_cast<double>(experts);
  const double reached = std::ceil(all * (1 - std::pow(1 - 1 / all, static_cast<double>(rows))));
  const std::int64_t idle = experts > 2 ? (experts + 15) / 16 : 0;
  Shape sizes(std::min({static_cast<std::int64_t>(reached), experts - idle, rows}));
  std::vector<double> shares(sizes.size() + 1);
  for (std::int64_t i = 1; i < std::ssize(shares); ++i) {
    shares[i] = shares[i - 1] - std::log(scattered(i));
  }
  const auto spare = static_cast<double>(rows - std::ssize(sizes));
  const auto before = [&](std::size_t i) {
    return std::llround(shares[i] / shares.back() * spare);
  };
  for (std::size_t i = 0; i < sizes.size(); ++i) sizes[i] = 1 + before(i + 1) - before(i);
  return sizes;
}

Shape checked_sizes(const Problem& problem) {
  const std::int64_t rows = problem.input(activations).shape()[0];
  Shape sizes;
  std::int64_t begin = 0;
  for (std::size_t i = 0; const std::int64_t end : whole_numbers_in(problem.input(offsets))) {
    require(end >= begin, problem, "offsets that never fall, from 0 on, but offset ",
            to_string(i++), " is ", to_string(end), " after ", to_string(begin),
            "; each is where its group ends, and not its size");
    if (end > begin) sizes.push_back(end - begin);
    begin = end;
  }
  require(begin == rows, problem, "offsets that end at the ", to_string(rows),
          " rows of a, not at ", to_string(begin),
          begin < rows ? "; later rows would have no result, so leave them out of a"
                       : "; change their `fill`");
  return sizes;
}

void plan_grouped(const Problem& problem, Plan& plan) {
  require_shapes(problem);
  const Tensor a = problem.input(activations);
  const Tensor b = problem.input(weights);
  const Shape shape{a.shape()[0], b.shape()[2]};
  plan.output(problem.dtype(), shape);
  set_domains(problem, plan, values_for(problem, 2));
  plan.structured(offsets);
  plan.weight(weights);
  plan.bound(ProductBound(problem, false).ulps());

  const Shape sizes = problem.input(offsets).has_data() ? checked_sizes(problem)
                                                        : usual_sizes(shape[0], b.shape()[0]);
  const double used =
      bytes_in(problem, static_cast<double>(sizes.size()) * count_of(b.shape().last(2)));
  const double product = 2 * count_of(shape) * static_cast<double>(a.shape()[1]);
  double bytes = bytes_in(problem, count_of(shape)) + bytes_in(problem.input(offsets));
  double flops = 0;
  std::int64_t terms = 0;
  const bool backward = problem.pass() == Pass::backward;
  if (!backward || wants_gradient(problem, activations)) {
    bytes += bytes_in(a) + used;
    flops += product;
    terms = b.shape()[backward ? 2 : 1];
  }
  if (backward && wants_gradient(problem, weights)) {
    bytes += bytes_in(a) + bytes_in(b);  // An expert with no rows has a gradient too, of zeros.
    flops += product;
    for (const std::int64_t size : sizes) terms = std::max(terms, size);
  }
  plan.bytes(bytes);
  plan.flops(flops);
  plan.sum_terms(terms);
}

/// One expert has every row; or groups end anywhere, or beside a tile's edge, and many are empty.
void generate_awkward(std::int64_t rows, Dice& dice, std::span<double> ends) {
  const std::int64_t kind = dice.below(4);
  const std::int64_t only = std::clamp<std::int64_t>(
      dice.below(3 * std::ssize(ends)) - std::ssize(ends), 0, std::ssize(ends) - 1);
  std::int64_t end = 0;
  for (std::int64_t i = 0; i < std::ssize(ends); ++i) {
    if (kind == 0) {
      end = i < only ? 0 : rows;
    } else if (kind == 1) {
      end += (std::int64_t{1} << dice.below(8)) + dice.below(3) - 1;
    } else if (dice.below(3) > 0) {
      end = dice.below(rows + 1);
    }
    ends[i] = static_cast<double>(std::min(end, rows));
  }
  ends.back() = static_cast<double>(rows);
  std::ranges::sort(ends);
}

/// The seed chooses which experts have no rows. The others' sizes keep their order, since a kernel
/// may divide them among its threads.
void generate(const Problem& problem, std::size_t /*input*/, std::span<double> ends) {
  const std::int64_t rows = problem.input(activations).shape()[0];
  Dice dice(problem.seed());
  if (problem.arbitrary_values()) return generate_awkward(rows, dice, ends);
  const Shape sizes = usual_sizes(rows, std::ssize(ends));
  Shape chosen = dice.distinct(std::ssize(sizes), std::ssize(ends));
  std::ranges::sort(chosen);
  std::ranges::fill(ends, 0);
  for (std::size_t i = 0; i < sizes.size(); ++i) ends[chosen[i]] = static_cast<double>(sizes[i]);
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
}

void multiply(const Problem& problem, std::size_t output, Sizes indices,
              std::span<Expected> expected) {
  const GroupedProduct product(problem, output);
  const auto& left = product.left;
  const auto& right = product.right;
  const ProductBound bound(problem, false);
  const Shape ends = whole_numbers_in(problem.input(offsets));
  for (std::size_t i = 0; i < indices.size(); ++i) {
    const std::int64_t line = indices[i] / product.columns;
    const std::int64_t expert = product.cuts_depth
                                    ? line / product.rows
                                    : std::ranges::upper_bound(ends, line) - ends.begin();
    const std::int64_t begin = expert == 0 ? 0 : ends[expert - 1];
    const std::int64_t row = product.cuts_depth ? line % product.rows : line - begin;
    const GroupedProduct::Part part = product.part(expert, begin, ends[expert]);
    const Summation loop{part.depth, left.column_stride, right.row_stride};
    const ProductSum sum =
        sum_products({problem.input(left.tensor), part.left + row * left.row_stride},
                     {problem.input(right.tensor),
                      part.right + indices[i] % product.columns * right.column_stride},
                     {&loop, 1});
    expected[i] = bound.expect(sum, static_cast<double>(part.depth), 0);
  }
}

/// It sees every row, so one that went to the wrong expert is found. The result is folded along N,
/// and a gradient along K.
Shape screen(const Problem& problem, std::size_t output) {
  if (problem.input(activations).elements() == 0 || problem.input(weights).elements() == 0) {
    return {};
  }
  std::array<std::optional<Fold>, 2> folds{std::nullopt, Fold{2}};
  if (problem.pass() == Pass::backward) folds = {Fold{1}, Fold{1}};
  return suspects_by_projection(problem, output, {1}, folds, multiply);
}

}  // namespace

void define_grouped_mm(Backend& backend) {
  backend.define({.name = "grouped_mm",
                  .family = "llm",
                  .summary = "each group of a's rows times its expert's matrix in b; the offsets "
                             "are where the groups end",
                  .default_inputs = "[[M, K], [E, K, N], {shape: [E], dtype: i32}]",
                  .default_axes = "{E: 6, M: 96, K: 64, N: 48}",
                  .bound_summary = ProductBound::summary(),
                  .flags = OPBENCH_OP_BACKWARD,
                  .attributes = {ProductBound::attribute()},
                  .plan = plan_grouped,
                  .reference = multiply,
                  .screen = screen,
                  .generate = generate});
}

}  // namespace opbench::ops
