// Between numbers and codes, with given scales and zero points.
#include "kernels/common/code_range.hpp"
#include "kernels/common/quantized.hpp"
#include "kernels/ops/domains.hpp"
#include "kernels/ops/families.hpp"
#include "kernels/ops/target_dtype.hpp"

namespace opbench::ops {
namespace {

constexpr DTypes value_dtypes = f16 | bf16 | f32;

/// Checks inputs 1 and 2, and gives them their values.
ScaleLayout plan_scales(const Problem& problem, Plan& plan, DType codes) {
  require(problem.input_count() == 2 || problem.input_count() == 3, problem,
          "a tensor, its scale and, optionally, a zero point");
  for (std::size_t i = 0; i < problem.input_count(); ++i) {
    require(!problem.input(i).in_list(), problem, "single tensors, not a list");
  }
  require(!problem.input(0).absent(), problem, "a shape for its first input");
  const ScaleLayout layout = scale_layout(problem.input(0), problem.input(1));
  plan.uniform(1, 0.5, 2);
  plan.domain(1, {0x1p-60, 0x1p60});
  if (const auto zero_point = given(problem, 2)) {
    require_zero_point(*zero_point, codes, problem.input(1));
    const auto [low, high] = code_range(codes);
    plan.randint(2, low / 4, (high + 1) / 4 + 1);
    plan.domain(2, {low, high});
  }
  plan.flops(static_cast<double>(layout.rows) * static_cast<double>(layout.columns) *
             (given(problem, 2) ? 2 : 1));
  return layout;
}

/// The scale and zero point of each value, by its row-major index.
class Scales {
 public:
  explicit Scales(const Problem& problem)
      : scale_(problem.input(1)),
        zero_point_(given(problem, 2)),
        layout_(scale_layout(problem.input(0), scale_)) {}

  std::pair<double, double> at(std::int64_t index) const {
    const std::int64_t own = layout_.scale_of(index / layout_.columns, index % layout_.columns);
    return {scale_.at(own), zero_point_ ? zero_point_->at(own) : 0};
  }

 private:
  Tensor scale_;
  std::optional<Tensor> zero_point_;
  ScaleLayout layout_;
};

// ---- quantize ----

void plan_quantize(const Problem& problem, Plan& plan) {
  require_at_most(problem, 3);
  const DType codes = target_dtype(problem, code_dtypes);
  const ScaleLayout layout = plan_scales(problem, plan, codes);
  require(layout.columns % values_per_element(codes) == 0, problem, "rows of even length for ",
          name_of(codes), ", which has two values to a byte");
  Shape shape(problem.input(0).shape().begin(), problem.input(0).shape().end());
  shape.back() /= values_per_element(codes);
  plan.output(codes, shape);
  // A scale below 1 takes some of these beyond the codes.
  plan.uniform(0, -code_range(codes).high, code_range(codes).high);
  plan.domain(0, any_value(problem));
}

double nearest_code(DType codes, double x) {
  const auto [low, high] = code_range(codes);
  x = std::clamp<double>(x, low, high);
  if (codes == i8 || codes == i4x2) return std::nearbyint(x);
  const double ulp = (codes == f4x2 ? FloatFormat{2, 0, 3} : format_of(codes)).ulp(std::abs(x));
  return std::nearbyint(x / ulp) * ulp;
}

/// `actual` if that is right, and otherwise the nearest code.
double expected_code(DType codes, double x, double scale, double zero_point, double actual) {
  // Four ulp of f32 hold a reciprocal, a product and a sum, or a GPU's fast division.
  constexpr double slack = 0x1p-21;
  const double quotient = x / scale;
  if (std::isnan(quotient) || !std::isnormal(1 / static_cast<float>(scale))) return actual;
  const double error =
      std::isinf(quotient) ? 0 : slack * (std::abs(quotient) + std::abs(zero_point));
  const double sum = quotient + zero_point;
  const bool is_right =
      actual >= nearest_code(codes, sum - error) && actual <= nearest_code(codes, sum + error);
  return is_right ? actual : nearest_code(codes, sum);
}

void evaluate_quantize(const Problem& problem, std::size_t /*output*/, Sizes indices,
                       std::span<Expected> expected) {
  const Tensor x = problem.input(0);
  const Tensor y = problem.output(0);
  const Scales scales(problem);
  const auto code = [&](std::int64_t index) {
    const auto [scale, zero_point] = scales.at(index);
    return expected_code(y.dtype(), static_cast<double>(x.at(index)), scale, zero_point,
                         code_at(y, index));
  };
  const auto nibble = [&](std::int64_t index) {
    const auto value = static_cast<float>(code(index));
    return y.dtype() == f4x2 ? to_f4(value) : static_cast<unsigned>(static_cast<int>(value)) & 15U;
  };
  std::ranges::transform(indices, expected.begin(), [&](std::int64_t index) {
    if (!nibble_pairs.contains(y.dtype())) return Expected{code(index), 0};
    return Expected{static_cast<long double>(nibble(2 * index) | nibble((2 * index) + 1) << 4), 0};
  });
}

// ---- dequantize ----

void plan_dequantize(const Problem& problem, Plan& plan) {
  require(given(problem, 0) && code_dtypes.contains(problem.input(0).dtype()), problem,
          "codes of i8, i4x2, f8e4m3, f8e5m2 or f4x2 as its first input; the case's dtype is the "
          "output's");
  const Tensor codes = problem.input(0);
  const ScaleLayout layout = plan_scales(problem, plan, codes.dtype());
  Shape shape(codes.shape().begin(), codes.shape().end());
  shape.back() = layout.columns;
  plan.output(problem.dtype(), shape);
  if (codes.dtype() == i8) plan.randint(0, -128, 128);
  if (fp8.contains(codes.dtype())) plan.uniform(0, -448, 448);
  plan.domain(0, any_value(problem));
  for (std::size_t i = 0; i < problem.input_count(); ++i) {
    if (given(problem, i)) plan.weight(i);
  }
  plan.bound(given(problem, 2) ? 1.5 : is_narrow(problem.dtype()) ? 0.501 : 0.5);
}

void evaluate_dequantize(const Problem& problem, std::size_t /*output*/, Sizes indices,
                         std::span<Expected> expected) {
  const Scales scales(problem);
  std::ranges::transform(indices, expected.begin(), [&](std::int64_t index) {
    const auto [scale, zero_point] = scales.at(index);
    const double code = code_at(problem.input(0), index);
    const double terms = zero_point == 0 ? 0 : std::max(std::abs(code), std::abs(zero_point));
    return unless_unbounded((code - zero_point) * scale, terms * std::abs(scale));
  });
}

}  // namespace

void define_quantize(Backend& backend) {
  const std::string scales = ", {shape: [M, G], dtype: f32}, {shape: null, dtype: i8}]";
  const char* axes = "{M: 64, G: 8, S: 32}";
  backend.define(
      {.name = "quantize",
       .family = "quantized",
       .summary = "the code nearest to x / scale + zero_point, clamped to the codes' range",
       .default_inputs = "[[M, G*S]" + scales,
       .default_axes = axes,
       .bound_summary = "exact, but either code passes within 2^-21 (|x / scale| + |zero_point|) "
                        "of a tie, and any code for NaN",
       .dtypes = value_dtypes,
       .attributes = {{"dtype", std::string("i8"), "the codes': i8, i4x2, f8e4m3, f8e5m2 or f4x2"}},
       .plan = plan_quantize,
       .reference = evaluate_quantize,
       .drawn_args = "{dtype: [i4x2, f8e4m3, f8e5m2, f4x2]}"});
  backend.define({.name = "dequantize",
                  .family = "quantized",
                  .summary = "(code - zero_point) * scale, in the case's dtype",
                  .default_inputs = "[{shape: [M, G*S], dtype: i8}" + scales,
                  .default_axes = axes,
                  .bound_summary =
                      "0.5 ulp, and 0.501 in f16 and bf16, which pass through f32; with a zero "
                      "point, 1.5 ulp of max(|y|, |code * scale|, |zero_point * scale|)",
                  .dtypes = value_dtypes,
                  .plan = plan_dequantize,
                  .reference = evaluate_dequantize});
}

}  // namespace opbench::ops
