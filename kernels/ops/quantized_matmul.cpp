// Products of quantised factors. The references work on the exact dequantised values, so a bound
// measures the kernel and not the format.
#include <array>
#include <opbench/names.hpp>

#include "kernels/common/quantized_product.hpp"
#include "kernels/ops/domains.hpp"
#include "kernels/ops/elements.hpp"
#include "kernels/ops/families.hpp"
#include "kernels/ops/summation.hpp"

namespace opbench::ops {
namespace {

constexpr DTypes result_dtypes = f32 | f16 | bf16;

// ---- The bound ----
//
// Beside its sum in f32, a kernel may move each term by some a_k before it adds them:
//
// - In f16 and bf16 it may round a weight's scale, and the dequantised weight, to that dtype.
// - With `quantize_input` it may round x to a multiple of a step d, which is at most a 127th of the
//   row's largest |x|. That moves x by no more than d / 2, and no more than |x|. ggml then keeps d
//   in f16, which moves the rounded x by 2^-11 of itself, or by 127 * 2^-25 where d is denormal.
// - Hopper's fp8 tensor cores cut each term to 14 bits of the largest term or partial sum, and move
//   on to f32 after 128 terms (DeepSeek-V3's report, sections 3.3.2 and 3.5.2).
//
// The moves add up to at most sum a_k. Each changes sign with its x, so where the signs of x are
// independent they behave like a random walk. A rounding error is spread evenly, with a deviation
// of a_k / sqrt(3), so 4 * sqrt(sum a_k^2) is seven deviations: one element in 10^10 or fewer.

constexpr double walk_reach = 4;

double ulps_of(DType result) { return is_narrow(result) ? 1 : sum_ulps; }

/// How far quantising may move each value of a row.
void quantisation_errors(std::span<const double> x, std::span<double> errors) {
  double largest = 0;
  for (const double value : x) largest = std::max(largest, std::abs(value));
  for (std::size_t k = 0; k < x.size(); ++k) {
    const double size = std::abs(x[k]);
    const double to_step = std::min(size, largest / 254);
    errors[k] = to_step + (0x1p-11 * (size + to_step)) + std::min(2 * size, 0x1p-18);
  }
}

/// One element of the product, before its bias.
struct Dot {
  double value = 0;
  double size = 0;     ///< Of the terms that a kernel adds.
  double moves = 0;    ///< The sum of the a_k.
  double squares = 0;  ///< Of their squares.
  double largest_weight = 0;
};

/// Turns all that an element may be off by into a scale. An ulp exceeds 2^-digits of its number.
Expected expect(const Problem& problem, const Dot& dot, double terms, std::optional<double> bias,
                bool independent) {
  const double value = dot.value + bias.value_or(0);
  const double size = dot.size + std::abs(bias.value_or(0));
  if (!std::isfinite(size)) return {value, 0};
  const DType dtype = problem.output(0).dtype();
  const double rounding = std::ldexp(1.0, -digits_of(dtype));
  constexpr double scalings = 4;  // A term is rounded as often as that before it is added.
  double error = sum_ulps * 0x1p-24 * SumModel(problem).scale(value, size, terms + scalings);
  error += independent ? std::min(dot.moves, walk_reach * std::sqrt(dot.squares)) : dot.moves;
  if (is_narrow(dtype)) {
    // A library may round the product, and add the bias as a step of its own.
    const double least = format_of(dtype).least();
    if (bias && std::abs(dot.value) + error > format_of(dtype).greatest()) return left_out(value);
    if (bias) error += rounding * (std::abs(dot.value) + error + least);
    error += rounding * (std::abs(value) + error + least);
  }
  const double scale = error / rounding / ulps_of(dtype);
  // No ulp of f16 is wider than 32.
  return scale > format_of(dtype).greatest() ? left_out(value) : Expected{value, scale};
}

// ---- The reference ----

/// Reads a factor's codes through a table, which is several times faster than decoding each.
class Codes {
 public:
  explicit Codes(const ValueMatrix& codes) : codes_(codes) {
    const std::size_t count = nibble_pairs.contains(codes.dtype) ? 16 : values_.size();
    for (std::size_t bits = 0; bits < count; ++bits) {
      values_[bits] = value_of_code(codes.dtype, static_cast<std::uint8_t>(bits));
    }
  }
  double at(std::int64_t row, std::int64_t k) const { return values_[codes_.bits(row, k)]; }

 private:
  ValueMatrix codes_;
  std::array<float, 256> values_{};
};

class Reference {
 public:
  explicit Reference(const Problem& problem)
      : problem_(problem),
        product_(problem),
        right_(product_.right(problem)),
        right_codes_(right_.codes),
        x_(static_cast<std::size_t>(product_.depth)),
        x_errors_(x_.size()) {}

  Expected at(std::int64_t index) {
    const std::int64_t column = index % product_.columns;
    if (const std::int64_t row = index / product_.columns; row != row_) read_row(row);
    const Dot dot = dot_with(column);
    std::optional<double> bias;
    if (product_.has_bias) bias = product_.bias(problem_).at(0, column);
    const Expected y = expect(problem_, dot, static_cast<double>(x_.size()), bias, independent_);
    return is_narrow(problem_.dtype()) && overflows(problem_, dot.largest_weight)
               ? left_out(y.value)
               : y;
  }

 private:
  void read_row(std::int64_t row) {
    row_ = row;
    if (product_.scales_left) {
      const QuantizedFactor left = product_.left(problem_);
      const Codes codes(left.codes);
      const std::int64_t size = product_.group_size();
      for (std::int64_t group = 0; group < product_.groups; ++group) {
        const double scale = left.scale.at(row, group);
        for (std::int64_t k = group * size; k < (group + 1) * size; ++k) {
          x_[k] = codes.at(row, k) * scale;
        }
      }
    } else {
      read_elements(problem_.input(0), row * product_.depth, std::span(x_));
      if (product_.quantize_input) quantisation_errors(x_, x_errors_);
    }
    // Some hard values are independent draws, but all of one sign.
    independent_ = !problem_.arbitrary_values() &&
                   std::ranges::any_of(x_, [](double x) { return x < 0; }) &&
                   std::ranges::any_of(x_, [](double x) { return x > 0; });
  }

  Dot dot_with(std::int64_t column) const {
    const DType dtype = problem_.dtype();
    const double two_roundings = is_narrow(dtype) ? std::ldexp(2.0, -digits_of(dtype)) : 0;
    const double least = is_narrow(dtype) ? format_of(dtype).least() : 0;
    // Most libraries store i4 with 8 added, and take 8 times the sum of x off at the end.
    // llama.cpp takes that sum before it quantises x, whose errors then meet the stored code.
    const double offsets = product_.codes == i4x2 ? 16 : 0;
    const std::int64_t size = product_.group_size();
    Dot dot;
    for (std::int64_t group = 0; group < product_.groups; ++group) {
      const double scale = right_.scale.at(column, group);
      const double zero = right_.zero_point.at(column, group);
      for (std::int64_t k = group * size; k < (group + 1) * size; ++k) {
        const double code = right_codes_.at(column, k);
        const double weight = (code - zero) * scale;
        // The zero point may be scaled, and rounded, apart from the code.
        const double parts = (std::abs(code) + std::abs(zero)) * std::abs(scale);
        const double x = std::abs(x_[k]);
        const double factor = std::max(std::abs(weight), std::abs((code + (offsets / 2)) * scale));
        const double move = (x_errors_[k] * (offsets > 0 ? factor : std::abs(weight))) +
                            ((x + x_errors_[k]) * two_roundings * (parts + least));
        dot.value += x_[k] * weight;
        dot.size += (x + x_errors_[k]) * (parts + (offsets * std::abs(scale)));
        dot.moves += move;
        dot.squares += move * move;
        dot.largest_weight = std::max(dot.largest_weight, parts);
      }
    }
    if (problem_.device() != cpu && product_.scales_left && fp8.contains(product_.codes)) {
      add_tensor_core_moves(column, dot);
    }
    return dot;
  }

  /// A partial sum is within the sum of its terms' sizes and, as a rule, within three deviations.
  void add_tensor_core_moves(std::int64_t column, Dot& dot) const {
    constexpr std::int64_t stretch = 128;
    for (std::int64_t first = 0; first < product_.depth; first += stretch) {
      const std::int64_t end = std::min(first + stretch, product_.depth);
      double sizes = 0;
      double squares = 0;
      for (std::int64_t k = first; k < end; ++k) {
        const double term =
            x_[k] * right_codes_.at(column, k) * right_.scale.at(column, k / product_.group_size());
        sizes += std::abs(term);
        squares += term * term;
      }
      const double move =
          0x1p-13 * (independent_ ? std::min(sizes, 3 * std::sqrt(squares)) : sizes);
      dot.moves += static_cast<double>(end - first) * move;
      dot.squares += static_cast<double>(end - first) * move * move;
    }
  }

  Problem problem_;
  QuantizedProduct product_;
  QuantizedFactor right_;
  Codes right_codes_;
  std::int64_t row_ = -1;
  std::vector<double> x_;  ///< That row of the left factor.
  std::vector<double> x_errors_;
  bool independent_ = false;
};

void multiply(const Problem& problem, std::size_t /*output*/, Sizes indices,
              std::span<Expected> expected) {
  Reference reference(problem);
  std::ranges::transform(indices, expected.begin(), [&](auto i) { return reference.at(i); });
}

// ---- Plans ----

/// Of x, a scale or a bias. No product of two, with two codes, leaves the range of f32.
constexpr Domain moderate{.low = -0x1p32, .high = 0x1p32, .least = 0x1p-32};

/// Codes take their whole range, on which a narrow or a saturating sum fails.
void plan_codes(const Problem& problem, Plan& plan, std::size_t input) {
  const DType dtype = problem.input(input).dtype();
  if (fp8.contains(dtype)) {
    plan.uniform(input, -16, 16);
    plan.domain(input, {});
  } else {
    plan.randint(input, dtype == i8 ? -128 : 0, dtype == i8 ? 128 : 256);
  }
}

/// Scales differ by up to eight times, so that another group's shows. ggml's may be negative.
void plan_scale(const Problem& problem, Plan& plan, std::size_t input) {
  plan.uniform(input, 0x1p-6, 0x1p-3);
  Domain domain = moderate;
  if (problem.input(input).dtype() == f8e8m0) {
    domain.low = domain.least;
    domain.flags = OPBENCH_DOMAIN_NO_ZERO;
  }
  plan.domain(input, domain);
}

void plan_product(const Problem& problem, Plan& plan, DType result) {
  const QuantizedProduct product(problem);
  const Sizes left = problem.input(0).shape();
  Shape shape(left.begin(), left.end());
  shape.back() = product.columns;
  if (const auto bias = given(problem, 4)) {
    require(bias->rank() == 1 && bias->shape()[0] == product.columns, problem, "a bias of shape ",
            text_of(Sizes(shape).last(1)), ", not ", text_of(bias->shape()));
    require(bias->dtype() == result, problem, "a bias in its result's dtype, ", name_of(result));
    plan.domain(4, moderate);
  }
  plan.output(result, shape);
  const auto depth = static_cast<double>(product.depth);
  plan.flops(count_of(shape) * ((2 * depth) + (product.has_bias ? 1 : 0)));
  plan.least_reference(depth);
  plan.bound(ulps_of(result));
  plan_codes(problem, plan, 1);
  plan_scale(problem, plan, 2);
  for (std::size_t i = 1; i < problem.input_count(); ++i) {
    if (i != 2 || !product.scales_left) plan.weight(i);
  }
}

void plan_linear(const Problem& problem, Plan& plan) {
  require_at_most(problem, 5);
  require(given(problem, 1) && given(problem, 2), problem, "an input, a weight and its scale");
  const Tensor x = problem.input(0);
  const Tensor weight = problem.input(1);
  require(weight.rank() == 2, problem, "a weight of shape [outputs, inputs], not ",
          text_of(weight.shape()));
  require(code_dtypes.contains(weight.dtype()), problem,
          "a weight of i8, i4x2, f4x2, f8e4m3 or f8e5m2; for ", name_of(weight.dtype()),
          ", use linear");
  const ScaleLayout layout = scale_layout(weight, problem.input(2));
  require(x.rank() > 0 && x.shape().back() == layout.columns, problem,
          "an input whose last size is the ", std::to_string(layout.columns),
          " values in a row of its ", name_of(weight.dtype()), " weight, not ", text_of(x.shape()));
  if (const auto zero_point = given(problem, 3)) {
    require_zero_point(*zero_point, weight.dtype(), problem.input(2));
    const double half = weight.dtype() == i8 ? 128 : 8;
    plan.randint(3, -half / 4, (half / 4) + 1);
    plan.domain(3, {.low = -half, .high = half - 1, .flags = OPBENCH_DOMAIN_WHOLE});
  }
  plan_product(problem, plan, problem.dtype());
  Domain activations = moderate;
  activations.flags = OPBENCH_DOMAIN_NON_FINITE;
  // A step that is kept in f16 overflows near 2^23, and an infinite one means nothing.
  plan.domain(0, problem.attribute<bool>("quantize_input") ? up_to(moderate, 0x1p22) : activations);
  plan.spike(1);
}

DType out_dtype_of(const Problem& problem) {
  const auto name = problem.attribute<std::string>("out_dtype");
  for (const DType dtype : {f32, f16, bf16}) {
    if (name == name_of(dtype)) return dtype;
  }
  throw Unsupported("scaled_mm needs an out_dtype of f32, f16 or bf16, not " + name);
}

/// The groups along dimension `inner` of a factor.
std::int64_t require_scale(const Problem& problem, std::size_t factor, std::size_t inner) {
  const Tensor scale = problem.input(factor + 2);
  const Sizes shape = problem.input(factor).shape();
  const char* name = factor == 0 ? "scale_a" : "scale_b";
  require(scale_dtypes.contains(scale.dtype()), problem, "a ", name,
          " of f32, f16, bf16, f8e4m3 or f8e8m0, not ", name_of(scale.dtype()),
          "; state its dtype");
  if (scale.elements() == 1) return 1;
  require(scale.rank() == 2 && scale.shape()[1 - inner] == shape[1 - inner] &&
              scale.shape()[inner] > 0 && shape[inner] % scale.shape()[inner] == 0,
          problem, "a ", name, " of one number, or of its factor's shape ", text_of(shape),
          " with the inner size replaced by a number of groups that divides it, not ",
          text_of(scale.shape()));
  return scale.shape()[inner];
}

void plan_scaled_mm(const Problem& problem, Plan& plan) {
  require_at_most(problem, 5);
  require(given(problem, 1) && given(problem, 2) && given(problem, 3), problem,
          "two matrices, and then the scale of each");
  const Tensor a = problem.input(0);
  const Tensor b = problem.input(1);
  require(a.rank() == 2 && b.rank() == 2 && a.shape()[1] == b.shape()[0], problem,
          "matrices of shapes [M, K] and [K, N], not ", text_of(a.shape()), " and ",
          text_of(b.shape()));
  require(a.dtype() == i8 ? b.dtype() == i8 : fp8.contains(b.dtype()), problem,
          "two matrices of i8, or two of 8-bit floats");
  const std::int64_t a_groups = require_scale(problem, 0, 1);
  const std::int64_t b_groups = require_scale(problem, 1, 0);
  require(a_groups == b_groups || a_groups == 1 || b_groups == 1, problem,
          "equally many groups in both scales, or one group in either, not ",
          std::to_string(a_groups), " and ", std::to_string(b_groups));
  plan_product(problem, plan, out_dtype_of(problem));
  plan_codes(problem, plan, 0);
  plan_scale(problem, plan, 3);
}

}  // namespace

void define_quantized_matmul(Backend& backend) {
  backend.define(
      {.name = "quantized_linear",
       .family = "quantized",
       .summary = "x times the transposed (weight - zero_point) * scale, plus a bias; the last two "
                  "inputs are optional",
       .default_inputs = "[[M, G*S], {shape: [N, G*S/2], dtype: i4x2}, [N, G], "
                         "{shape: [N, G], dtype: i8}, [N]]",
       .default_axes = "{M: 16, N: 64, G: 4, S: 32}",
       .bound_summary =
           "that of linear; and two roundings of each weight to f16 or bf16, and with "
           "quantize_input one of x to a 127th of its row's largest value, as 4 times their root "
           "sum of squares on the usual values and as their sum on others",
       .dtypes = result_dtypes,
       .attributes = {{"quantize_input", false,
                       "lets a kernel round x to int8, with a scale for each row or part of one"}},
       .plan = plan_linear,
       .reference = multiply});
  backend.define(
      {.name = "scaled_mm",
       .family = "quantized",
       .summary = "(a * scale_a) (b * scale_b), plus an optional bias; a scale serves a tensor, a "
                  "row of a or column of b, or a group of one",
       .default_inputs = "[[M, G*S], {shape: [G*S, N], layout: transposed}, "
                         "{shape: [M, G], dtype: f32}, {shape: [G, N], dtype: f32}]",
       .default_axes = "{M: 32, N: 64, G: 1, S: 128}",
       .bound_summary = "8 ulp in f32 of max(sum |a * b|, |y| * sqrt(terms) / 2), of the scaled "
                        "values; f16 and bf16 get a rounding more, or two with a bias",
       .dtypes = i8 | fp8,
       .attributes = {{"out_dtype", std::string("f32"), "of the result: f32, f16 or bf16"}},
       .plan = plan_scaled_mm,
       .reference = multiply,
       .drawn_args = "{out_dtype: [f32, f16, bf16]}"});
}

}  // namespace opbench::ops
