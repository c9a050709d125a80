// Rotary position embedding. Cosines and sines come from a table, as vLLM's `cos_sin_cache`, so one
// op serves every way of scaling the frequencies, and no bound has to allow for a rounded angle.
// The table's usual values are independent: in a real one, most cosines are too near 1 to tell one
// row or column from the next.
#include "kernels/common/rotation.hpp"
#include "kernels/ops/families.hpp"
#include "kernels/ops/indexing.hpp"

namespace opbench::ops {
namespace {

void require_shapes(const Problem& problem) {
  require_at_most(problem, 3);
  require(given(problem, Rotation::positions_input) && given(problem, Rotation::table_input),
          problem, "the inputs x, positions and a table of cosines and sines");
  const Tensor x = problem.input(Rotation::x_input);
  const Tensor positions = problem.input(Rotation::positions_input);
  const Tensor table = problem.input(Rotation::table_input);
  require(x.rank() >= 2, problem, "an x of shape [..., heads, width], not ", text_of(x.shape()));
  const Sizes tokens = x.shape().first(x.rank() - 2);
  require(std::ranges::equal(positions.shape(), tokens), problem,
          "a position for each token, of shape ", text_of(tokens), ", not ",
          text_of(positions.shape()));
  require((i32 | i64).contains(positions.dtype()), problem, "positions in i32 or i64");
  require(table.rank() == 2 && table.elements() > 0, problem,
          "a table of shape [positions, rotary width] that is not empty, not ",
          text_of(table.shape()));
  require(table.shape()[1] % 2 == 0 && table.shape()[1] <= x.shape().back(), problem,
          "a table whose width is even, and at most a head's ", std::to_string(x.shape().back()),
          ", not ", std::to_string(table.shape()[1]));
  require(table.dtype() == problem.dtype() || (table.dtype() == f32 && is_narrow(problem.dtype())),
          problem, "a table in the case's dtype, or in f32 for f16 and bf16");
}

bool has_wider_table(const Problem& problem) {
  return problem.input(Rotation::table_input).dtype() != problem.dtype();
}

void plan_rope(const Problem& problem, Plan& plan) {
  require_shapes(problem);
  const Rotation r(problem);
  const Tensor x = problem.input(Rotation::x_input);
  plan.output(problem.dtype(), x.shape());
  plan.domain(Rotation::x_input, values_for(problem, 1));
  plan.randint(Rotation::positions_input, 0, static_cast<double>(r.table_rows));
  plan.domain(Rotation::positions_input, indices_below(r.table_rows));
  plan.domain(Rotation::table_input, {.low = -2, .high = 2});  // YaRN scales it by more than 1.
  plan.no_grad(Rotation::table_input);
  const auto tokens = static_cast<double>(r.tokens);
  const double share_of_table = std::min(1.0, tokens / static_cast<double>(r.table_rows));
  plan.bytes((2 * bytes_in(x)) + bytes_in(problem.input(Rotation::positions_input)) +
             (share_of_table * bytes_in(problem.input(Rotation::table_input))));
  plan.flops(6 * tokens * static_cast<double>(r.heads) * static_cast<double>(r.pairs));
  // Two products and their sum lose half an ulp each, and rounding a wider table one more.
  plan.bound(has_wider_table(problem) ? 3 : 2);
}

void rope(const Problem& problem, std::size_t /*output*/, Sizes indices,
          std::span<Expected> expected) {
  const Rotation r(problem);
  const Tensor x = problem.input(r.source());
  const Tensor positions = problem.input(Rotation::positions_input);
  const Tensor table = problem.input(Rotation::table_input);
  const double denormal = has_wider_table(problem) ? format_of(problem.dtype()).least() : 0;
  std::ranges::transform(indices, expected.begin(), [&](std::int64_t index) -> Expected {
    const std::int64_t column = index % r.width;
    const long double own = x.at(index);
    if (column >= 2 * r.pairs) return {own, 0};
    const bool second = r.interleaved ? column % 2 == 1 : column >= r.pairs;
    const std::int64_t apart = r.interleaved ? 1 : r.pairs;
    const long double other = x.at(second ? index - apart : index + apart);
    const auto position = static_cast<std::int64_t>(positions.at(index / r.width / r.heads));
    const std::int64_t angle = (indexing::checked_index(position, r.table_rows) * 2 * r.pairs) +
                               (r.interleaved ? column / 2 : column % r.pairs);
    const long double cos = table.at(angle);
    const long double sin = table.at(angle + r.pairs) * (second != r.backward ? 1 : -1);
    const long double size = (std::abs(own) * (std::abs(cos) + denormal)) +
                             (std::abs(other) * (std::abs(sin) + denormal));
    return unless_unbounded((own * cos) + (other * sin), static_cast<double>(size));
  });
}

}  // namespace

void define_rope(Backend& backend) {
  backend.define(
      {.name = "rope",
       .family = "llm",
       .summary =
           "turns each pair (a, b) of a head into (a cos - b sin, b cos + a sin); inputs: x, "
           "positions, and a table whose rows hold cosines and then sines",
       .default_inputs = "[[T, H, 2*R*F], {shape: [T], dtype: i64}, [P, 2*R]]",
       .default_axes = "{T: 16, H: 4, R: 32, F: 1, P: 64}",
       .bound_summary =
           "2 ulp of |a cos| + |b sin|, so each product may be rounded; 3 with a table "
           "in a wider dtype",
       .flags = OPBENCH_OP_BACKWARD,
       .attributes = {{"interleaved", false,
                       "pair neighbours, as GPT-J does, and not the halves of the rotated part, as "
                       "Llama does"},
                      loose_attribute()},
       .plan = plan_rope,
       .reference = rope});
}

}  // namespace opbench::ops
