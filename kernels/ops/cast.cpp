// Copies that may change the dtype.
#include <opbench/geometry.hpp>

#include "kernels/common/casts.hpp"
#include "kernels/ops/broadcast.hpp"
#include "kernels/ops/families.hpp"
#include "kernels/ops/target_dtype.hpp"

namespace opbench::ops {
namespace {

using namespace elementwise;

constexpr const char* cast_summary =
    "exact: the nearest value, ties to even, directly or by way of f32. Any integer passes for a "
    "float that the dtype cannot hold, and in f8e4m3 both NaN and 448 pass for an overflow";

/// With one rounding, and no limit on the exponent.
long double nearest_in(FloatFormat format, long double x) {
  const long double ulp = format.ulp(std::abs(static_cast<double>(x)));
  return std::nearbyint(x / ulp) * ulp;
}

/// Where several answers are right, and `actual` is one of them, that is the one expected.
Expected cast_of(long double x, DType from, DType to, long double actual) {
  if (to == boolean) return {x != 0 ? 1.0L : 0.0L, 0};
  if (!is_floating(to)) {
    if (!is_floating(from)) return wrapped(to, static_cast<Whole>(x));
    const long double whole = std::trunc(x);
    return {opbench::rounded(to, whole) == whole ? whole : actual, 0};
  }
  // The checker rounds what is expected.
  if (to == f64 || std::isnan(x)) return {x, 0};
  const FloatFormat format = format_of(to);
  if (to == f8e4m3 && std::isnan(actual)) {
    return {std::abs(nearest_in(format, x)) > format.greatest() ? actual : x, 0};
  }
  const bool rounds_twice = (f64 | i32 | i64).contains(from);
  if (!rounds_twice) return {x, 0};
  const bool is_right = actual == nearest_in(format, x) || actual == opbench::rounded(to, x);
  return {is_right ? actual : x, 0};
}

/// Of `source`, which broadcasts to the output.
void evaluate_cast(const Tensor& source, const Tensor& output, Sizes indices,
                   std::span<Expected> expected) {
  std::ranges::transform(indices, expected.begin(), [&](std::int64_t index) {
    return cast_of(broadcast_at(source, output, index), source.dtype(), output.dtype(),
                   output.at(index));
  });
}

/// Values that both dtypes hold, or nearly.
void fill_source(const Problem& problem, Plan& plan, std::size_t input, DType to) {
  const DType from = problem.input(input).dtype();
  const double low = from == u8 || (to == u8 && is_floating(from)) ? 0 : -100;
  if (from != boolean && to == boolean) {
    plan.randint(input, from == u8 ? 0 : -1, 2);
  } else if (is_floating(from)) {
    plan.uniform(input, low, 100);
  } else if (from != boolean) {
    plan.randint(input, low, 101);
  }
  plan.domain(input, any_value(problem));
}

void plan_to(const Problem& problem, Plan& plan) {
  require_inputs(problem, 1);
  const DType to = target_dtype(problem, cast_dtypes);
  output_like(plan, problem.input(0), to);
  fill_source(problem, plan, 0, to);
  if (problem.pass() != Pass::backward) return;
  require(floats.contains(to), problem, "a `dtype` of f16, bf16, f32 or f64 for its backward pass");
  plan.bytes(count_of(problem.input(0).shape()) *
             static_cast<double>(size_of(problem.dtype()) + size_of(to)));
}

void evaluate_to(const Problem& problem, std::size_t /*output*/, Sizes indices,
                 std::span<Expected> expected) {
  evaluate_cast(problem.pass() == Pass::backward ? problem.upstream() : problem.input(0),
                problem.output(0), indices, expected);
}

void plan_copy(const Problem& problem, Plan& plan) {
  require_at_most(problem, 2);
  require(given(problem, 1).has_value(), problem, "2 inputs: a destination and a source");
  const Tensor to = problem.input(0);
  const Tensor from = problem.input(1);
  require(cast_dtypes.contains(from.dtype()), problem, "a source of one value to an element, not ",
          name_of(from.dtype()), "; `dequantize` reads that");
  const Shape shape = add_broadcast_output(problem, plan, to.dtype());
  fill_source(problem, plan, 1, to.dtype());
  if (problem.pass() != Pass::backward) {
    plan.bytes(bytes_in(to) + static_cast<double>(geometry_of(from).bytes()));
    return;
  }
  require(floats.contains(to.dtype()), problem, "f16, bf16, f32 or f64 for its backward pass");
  const bool to_source = wants_gradient(problem, 1) && floats.contains(from.dtype());
  require(!to_source || from.dtype() == to.dtype() || count_of(from.shape()) == count_of(shape),
          problem, "a source that is either cast or broadcast for its backward pass, not both");
  plan_gradients(problem, plan, shape, exact, true);
  plan.bytes((wants_gradient(problem, 0) ? bytes_in(to) : 0) +
             (to_source ? bytes_in(to) + bytes_in(from) : 0));
}

void evaluate_copy(const Problem& problem, std::size_t output, Sizes indices,
                   std::span<Expected> expected) {
  const Tensor y = problem.output(output);
  if (problem.pass() != Pass::backward)
    return evaluate_cast(problem.input(1), y, indices, expected);
  if (y.dtype() != problem.dtype()) return evaluate_cast(problem.upstream(), y, indices, expected);
  sum_gradient(problem, output, indices, expected,
               [&](std::int64_t) { return scaled(y.argument() == 0 ? 0 : 1, 0); });
}

}  // namespace

void define_cast(Backend& backend) {
  backend.define(
      {.name = "to",
       .family = "cast",
       .summary = "a copy in another dtype; floats are cut towards zero, and integers wrap",
       .bound_summary = std::string(cast_summary) + ". Backward: the same",
       .dtypes = cast_dtypes,
       .flags = OPBENCH_OP_ELEMENTWISE | OPBENCH_OP_BACKWARD,
       .attributes = {{"dtype", std::string("bf16"), "the output's"}},
       .plan = plan_to,
       .reference = evaluate_to,
       .drawn_args = "{dtype: [f16, f32, f64, i8, u8, i32, i64, bool, f8e4m3, f8e5m2]}"});
  backend.define(
      {.name = "copy_",
       .family = "cast",
       .summary = "the second input, broadcast and cast as by `to`, in place of the first",
       .default_inputs = "[[M, N], [M, N]]",
       .bound_summary = std::string(cast_summary) + ". Backward: the same" + summation_summary,
       .dtypes = cast_dtypes,
       .flags = OPBENCH_OP_ELEMENTWISE | OPBENCH_OP_IN_PLACE | OPBENCH_OP_IGNORES_INPUT |
                OPBENCH_OP_BACKWARD,
       .plan = plan_copy,
       .reference = evaluate_copy});
}

}  // namespace opbench::ops
