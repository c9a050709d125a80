// The bounds of quantised products admit the usual roundings, and still catch the usual faults.
#include <opbench/element.hpp>
#include <opbench/kernel.hpp>

#include "kernels/common/quantized_product.hpp"
#include "tests/kernels/catalogue.hpp"
#include "tests/kernels/verdict.hpp"
#include "tests/support/catch.hpp"

namespace opbench::test {
namespace {

using engine::Status;

enum class Flaw : std::uint8_t {
  none,
  swapped_nibbles,
  last_groups_scale,  ///< It takes the scale of the group before.
  no_zero_point,
  saturating_pairs,  ///< As pmaddubsw does, on x + 128.
  short_sums,        ///< A group is summed in 16 bits.
  dropped_term,
  input_of_six_bits,
  one_step_for_all_rows
};

struct Recipe {
  Flaw flaw = Flaw::none;
  /// How many values of x share a step, which is kept in f16 as by ggml. 0 leaves x as it is.
  std::int64_t block = 0;
  bool exact_offset = false;    ///< i4 has 8 added, which is taken off with the unrounded x.
  bool narrow_weights = false;  ///< Scales and weights are rounded to the dtype of x.
};

/// x as multiples of steps.
struct SteppedRow {
  std::vector<double> codes;
  std::vector<double> steps;
  std::vector<double> errors{};
};

SteppedRow row_of(const QuantizedProduct& product, const Call& call, const Recipe& recipe,
                  std::int64_t row) {
  SteppedRow x{std::vector<double>(product.depth), std::vector<double>(product.depth, 1)};
  for (std::int64_t k = 0; k < product.depth; ++k) {
    x.codes[k] = static_cast<double>(call.input_tensor(0).at((row * product.depth) + k));
    if (product.scales_left)
      x.steps[k] = product.left(call).scale.at(row, k / product.group_size());
  }
  const std::vector<double> exact = x.codes;
  for (std::int64_t first = 0; recipe.block > 0 && first < product.depth; first += recipe.block) {
    double step = 0;
    for (std::int64_t k = first; k < first + recipe.block; ++k) {
      step = std::max(step,
                      std::abs(x.codes[k]) / (recipe.flaw == Flaw::input_of_six_bits ? 31 : 127));
    }
    const Tensor all = call.input_tensor(0);
    for (std::int64_t i = 0; recipe.flaw == Flaw::one_step_for_all_rows && i < all.elements();
         ++i) {
      step = std::max(step, std::abs(static_cast<double>(all.at(i))) / 127);
    }
    for (std::int64_t k = first; step > 0 && k < first + recipe.block; ++k) {
      x.codes[k] = std::rint(x.codes[k] / step);
      x.steps[k] = static_cast<double>(rounded(f16, step));
    }
  }
  for (std::int64_t k = 0; recipe.exact_offset && k < product.depth; ++k) {
    x.errors.push_back((x.codes[k] * x.steps[k]) - exact[k]);
  }
  return x;
}

double dot(const QuantizedProduct& product, const QuantizedFactor& right, const SteppedRow& x,
           std::int64_t column, const Recipe& recipe, DType dtype) {
  const auto has = [&](Flaw flaw) { return recipe.flaw == flaw; };
  const auto narrowed = [&](double value) {
    return recipe.narrow_weights ? static_cast<double>(rounded(dtype, value)) : value;
  };
  const std::int64_t size = product.group_size();
  double total = 0;
  for (std::int64_t group = 0; group < product.groups; ++group) {
    const bool mistaken = has(Flaw::last_groups_scale) && group + 1 == product.groups;
    const double scale = narrowed(right.scale.at(column, mistaken ? group - 1 : group));
    const double zero = has(Flaw::no_zero_point) ? 0 : right.zero_point.at(column, group);
    for (std::int64_t k = group * size; recipe.exact_offset && k < (group + 1) * size; ++k) {
      total += 8 * scale * x.errors[k];
    }
    double whole = 0;
    for (std::int64_t k = group * size; k < (group + 1) * size; k += 2) {
      double pair = 0;
      for (const std::int64_t i : {k, k + 1}) {
        if (has(Flaw::dropped_term) && i + 1 == product.depth) continue;
        const double code = right.codes.at(column, has(Flaw::swapped_nibbles) ? i ^ 1 : i);
        total += x.codes[i] * x.steps[i] * narrowed((code - zero) * scale);
        pair += (x.codes[i] + 128) * code;
        whole += x.codes[i] * code;
      }
      if (has(Flaw::saturating_pairs)) {
        total += (std::clamp(pair, -32768.0, 32767.0) - pair) * x.steps[k] * scale;
      }
    }
    if (has(Flaw::short_sums)) {
      total += (std::remainder(whole, 65536) - whole) * x.steps[group * size] * scale;
    }
  }
  return total;
}

auto prepare(const Recipe& recipe, const Problem& problem) {
  return [recipe, product = QuantizedProduct(problem)](const Call& call) {
    const Tensor y = call.output_tensor(0);
    for (std::int64_t row = 0; row < product.rows; ++row) {
      const SteppedRow x = row_of(product, call, recipe, row);
      for (std::int64_t column = 0; column < product.columns; ++column) {
        const double sum = dot(product, product.right(call), x, column, recipe, y.dtype());
        with_type(y.dtype(), [&]<class T>(T) {
          y.data<T>()[(row * product.columns) + column] = narrow<T>(sum);
        });
      }
    }
  };
}

Status verdict(const std::string& entry, Recipe recipe) {
  return verdict_on(entry, [&](const Problem& problem) { return prepare(recipe, problem); });
}

/// As deep as a real layer, since the bound grows with the depth.
std::string linear(DType codes, const char* dtype, bool quantize_input, bool zero_point = false,
                   int rows = 1) {
  return fmt::format(
      "ops: quantized_linear, dtypes: {}, args: {{quantize_input: {}}}, inputs: [[{}, 4096], "
      "{{shape: [8, {}], dtype: {}}}, {{shape: [8, 32], dtype: f32}}, {}]",
      dtype, quantize_input, rows, codes == i8 ? 4096 : 2048, codes == i8 ? "i8" : "i4x2",
      zero_point ? "[8, 32]" : "null");
}

TEST_CASE("quantized_linear admits a rounded input only with quantize_input") {
  for (const DType codes : {i8, i4x2}) {
    for (const std::int64_t block : {32, 4096}) {
      CHECK(verdict(linear(codes, "f32", true, true), {.block = block}) == Status::ok);
      CHECK(verdict(linear(codes, "f32", false), {.block = block}) == Status::wrong);
    }
    CHECK(verdict(linear(codes, "bf16", false), {.block = 4096}) == Status::wrong);
  }
}

TEST_CASE("a quantised input may have an exact offset, but not one step for all of its rows") {
  CHECK(verdict(linear(i4x2, "f32", true), {.block = 32, .exact_offset = true}) == Status::ok);
  CHECK(verdict(linear(i4x2, "f32", true, false, 2), {Flaw::one_step_for_all_rows, 4096}) ==
        Status::wrong);
}

TEST_CASE("quantized_linear admits weights that are dequantised to the dtype of x") {
  CHECK(verdict(linear(i8, "f16", false, true), {.narrow_weights = true}) == Status::ok);
  CHECK(verdict(linear(i4x2, "bf16", false, true), {.narrow_weights = true}) == Status::ok);
}

TEST_CASE("the faults of quantized_linear are caught, whether or not it may quantise its input") {
  const char* dtype = GENERATE("f32", "bf16");
  const bool quantize = GENERATE(false, true);
  const auto with = [&](DType codes, Flaw flaw) {
    return verdict(linear(codes, dtype, quantize, flaw == Flaw::no_zero_point),
                   {flaw, quantize ? 128 : 0});
  };
  CHECK(with(i4x2, Flaw::none) == Status::ok);
  CHECK(with(i4x2, Flaw::swapped_nibbles) == Status::wrong);
  CHECK(with(i4x2, Flaw::last_groups_scale) == Status::wrong);
  CHECK(with(i4x2, Flaw::no_zero_point) == Status::wrong);
  CHECK(with(i4x2, Flaw::dropped_term) == Status::wrong);
  CHECK(with(i4x2, Flaw::short_sums) == Status::wrong);
  CHECK(with(i8, Flaw::short_sums) == Status::wrong);
  CHECK(with(i8, Flaw::saturating_pairs) == Status::wrong);
  if (quantize) CHECK(with(i4x2, Flaw::input_of_six_bits) == Status::wrong);
}

TEST_CASE("the faults of scaled_mm are caught") {
  const std::string entry =
      fmt::format("ops: scaled_mm, args: {{out_dtype: {}}}, grid: {{M: 2, N: 4, G: 32, S: 128}}",
                  GENERATE("f32", "bf16"));
  CHECK(verdict(entry, {}) == Status::ok);
  for (const Flaw flaw :
       {Flaw::last_groups_scale, Flaw::saturating_pairs, Flaw::short_sums, Flaw::dropped_term}) {
    CHECK(verdict(entry, {flaw}) == Status::wrong);
  }
}

TEST_CASE("quantised products refuse inputs that do not fit, with the cause") {
  const auto refuses = [](const char* entry, const char* cause) {
    const std::string refusal = cases_of(entry).at(0).refusal;
    INFO(entry << ": " << refusal);
    CHECK(refusal.find(cause) != std::string::npos);
  };
  refuses("ops: quantized_linear, inputs: [[2, 64], [4, 64], [4, 2]]",
          "the 128 values in a row of its i4x2 weight");
  refuses("ops: quantized_linear, inputs: [[2, 64], [4, 32], [4, 3]]", "into 3 groups");
  refuses("ops: quantized_linear, inputs: [[2, 64], [4, 32]]", "a weight and its scale");
  refuses("ops: quantized_linear, inputs: [[2, 8], {shape: [4, 8], dtype: f32}, [4, 1]]",
          "use linear");
  refuses("ops: quantized_linear, inputs: [[2, 8], {shape: [4, 4], dtype: f4x2}, [4, 1], [4, 1]]",
          "take a zero point");
  refuses("ops: quantized_linear, inputs: [[2, 8], [4, 4], [4, 1], null, [2]]",
          "a bias of shape [4]");
  refuses("ops: scaled_mm, inputs: [[2, 8], [8, 4], [2, 1], [1, 4]]", "not i8; state its dtype");
  refuses("ops: scaled_mm, args: {out_dtype: i32}", "f32, f16 or bf16, not i32");
  refuses(
      "ops: scaled_mm, inputs: [[2, 8], [8, 4], {shape: [2, 1], dtype: f32}, "
      "{shape: [4, 1], dtype: f32}]",
      "a scale_b of one number");
  refuses(
      "ops: scaled_mm, inputs: [[2, 8], [8, 4], {shape: [2, 2], dtype: f32}, "
      "{shape: [4, 4], dtype: f32}]",
      "not 2 and 4");
}

TEST_CASE("an op that takes no f32 has its first dtype by default") {
  CHECK(cases_of("ops: scaled_mm").at(0).dtype == i8);
  CHECK_FALSE(cases_of("ops: scaled_mm, dtypes: f32").at(0).refusal.empty());
}

}  // namespace
}  // namespace opbench::test
