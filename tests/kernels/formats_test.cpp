// Casts and quantisation: what honest kernels may do, and what faulty ones get wrong.
#include <opbench/kernel.hpp>
#include <opbench/names.hpp>

#include "kernels/common/code_range.hpp"
#include "kernels/common/quantized.hpp"
#include "tests/kernels/evaluation.hpp"
#include "tests/kernels/verdict.hpp"

namespace opbench::test {
namespace {

enum class Way : std::uint8_t {
  divides,
  multiplies,
  rounds_ties_away,
  truncates,
  swaps_nibbles,
  takes_the_last_scale,
  does_not_clamp,
  drops_the_zero_point
};

/// The kernels below have no other state.
Way way = Way::divides;

std::pair<float, float> scale_and_zero_point(const Call& call, std::int64_t index) {
  const ScaleLayout layout = scale_layout(call.input_tensor(0), call.input_tensor(1));
  // A group's first value alone gets the scale before its own.
  if (way == Way::takes_the_last_scale && index > 0) --index;
  const std::int64_t own = layout.scale_of(index / layout.columns, index % layout.columns);
  const bool shifted = call.input_count() > 2 && way != Way::drops_the_zero_point;
  return {call.input_tensor(1).at(own), shifted ? call.input_tensor(2).at(own) : 0};
}

unsigned code_of(DType dtype, float x) {
  if (way != Way::does_not_clamp) x = std::clamp(x, code_range(dtype).low, code_range(dtype).high);
  if (dtype == i8 || dtype == i4x2) {
    x = way == Way::truncates          ? std::trunc(x)
        : way == Way::rounds_ties_away ? std::round(x)
                                       : std::rint(x);
    return static_cast<unsigned>(narrow<std::int32_t>(x));
  }
  if (way == Way::truncates) {
    const int fraction_bits = dtype == f4x2 ? 1 : format_of(dtype).digits - 1;
    x = std::bit_cast<float>(std::bit_cast<std::uint32_t>(x) & (~0U << (23 - fraction_bits)));
  }
  if (dtype == f8e4m3) return std::abs(x) > 464 ? 0x7f : Float8E4M3(x).bits;
  return dtype == f4x2 ? to_f4(x) : Float8E5M2(x).bits;
}

void quantize(const Call& call) {
  const Tensor y = call.output_tensor(0);
  auto* bytes = static_cast<std::uint8_t*>(y.raw().dl.data);
  const auto code = [&](std::int64_t index) {
    const auto [scale, zero_point] = scale_and_zero_point(call, index);
    const auto x = static_cast<float>(call.input_tensor(0).at(index));
    return code_of(y.dtype(), (way == Way::multiplies ? x * (1 / scale) : x / scale) + zero_point);
  };
  const int low = way == Way::swaps_nibbles ? 1 : 0;
  for (std::int64_t i = 0; i < y.elements(); ++i) {
    bytes[i] = nibble_pairs.contains(y.dtype())
                   ? (code((2 * i) + low) & 15) | (code((2 * i) + 1 - low) << 4)
                   : code(i);
  }
}

void dequantize(const Call& call) {
  for (std::int64_t i = 0; i < call.output_tensor(0).elements(); ++i) {
    const auto [scale, zero_point] = scale_and_zero_point(call, i);
    const auto code =
        static_cast<float>(code_at(call.input_tensor(0), way == Way::swaps_nibbles ? i ^ 1 : i));
    put(call.output_tensor(0), i,
        way == Way::multiplies ? (code * scale) - (zero_point * scale)
                               : (code - zero_point) * scale);
  }
}

Status verdict(Way chosen, const std::string& entry) {
  way = chosen;
  const Case c = cases_of(entry).at(0);
  UNSCOPED_INFO("way " << static_cast<int>(chosen));
  return verdict_on(c, c.op->name == "quantize" ? &quantize : &dequantize);
}

TEST_CASE("quantize admits either side of a tie, and no other code") {
  for (const DType codes : {i8, i4x2, f8e4m3, f8e5m2, f4x2}) {
    const bool whole = codes == i8 || codes == i4x2;
    for (const char* dtype : {"f32", "bf16"}) {
      const std::string entry =
          fmt::format("ops: quantize, dtypes: {}, inputs: [[8, 96], [8, 3]{}], args: {{dtype: {}}}",
                      dtype, whole ? ", [8, 3]" : "", name_of(codes));
      for (const Way honest : {Way::divides, Way::multiplies, Way::rounds_ties_away}) {
        CHECK(verdict(honest, entry) == Status::ok);
      }
      std::vector faults{Way::truncates, Way::takes_the_last_scale};
      if (codes != f4x2) faults.push_back(Way::does_not_clamp);
      if (nibble_pairs.contains(codes)) faults.push_back(Way::swaps_nibbles);
      if (whole) faults.push_back(Way::drops_the_zero_point);
      for (const Way fault : faults) CHECK(verdict(fault, entry) == Status::wrong);
    }
  }
}

TEST_CASE("the denormals of an 8-bit scale are not optional") {
  const auto flushes = [](const Call& call) {
    for (std::int64_t i = 0; i < call.output_tensor(0).elements(); ++i) {
      const long double scale = call.input_tensor(1).at(i / 16);
      put(call.output_tensor(0), i, scale < 0x1p-6 ? 0 : code_at(call.input_tensor(0), i) * scale);
    }
  };
  CHECK(verdict_on("ops: dequantize, inputs: [{shape: [8, 64], dtype: f4x2}, "
                   "{shape: [8, 8], dtype: f8e4m3}]",
                   flushes) == Status::wrong);
}

TEST_CASE("dequantize admits a product for each term, and no slip in the layout") {
  for (const char* dtype : {"f32", "bf16"}) {
    const std::string entry = fmt::format(
        "ops: dequantize, dtypes: {}, inputs: [{{shape: [8, 48], dtype: i4x2}}, [8, 3], [8, 3]]",
        dtype);
    for (const Way honest : {Way::divides, Way::multiplies})
      CHECK(verdict(honest, entry) == Status::ok);
    for (const Way fault :
         {Way::swaps_nibbles, Way::takes_the_last_scale, Way::drops_the_zero_point}) {
      CHECK(verdict(fault, entry) == Status::wrong);
    }
  }
}

/// Whether the cast of `x` may be `y`.
bool admits(const char* from, const char* to, double x, long double y) {
  const Evaluation cast(
      case_of("to", {x}, fmt::format("dtypes: {}, args: {{dtype: {}}}", from, to)));
  put(cast.output(), 0, y);
  return cast.accepted();
}

TEST_CASE("a cast has several right answers only where libraries differ") {
  CHECK(admits("f32", "f8e4m3", 465, 448));
  CHECK(admits("f32", "f8e4m3", 465, NAN));
  CHECK_FALSE(admits("f32", "f8e4m3", 464, NAN));
  CHECK_FALSE(admits("f32", "f8e4m3", 465, -448));

  CHECK(admits("f32", "i8", 128, 127));
  CHECK(admits("f32", "i8", 128, -128));
  CHECK(admits("f32", "i32", NAN, 0));
  CHECK_FALSE(admits("f32", "i8", 127.5, -128));
  CHECK_FALSE(admits("f32", "i8", -2.75, -3));
  CHECK_FALSE(admits("i32", "i8", 128, 127));

  constexpr double tie = 1 + 0x1p-8;
  CHECK(admits("f32", "bf16", tie, 1));
  CHECK_FALSE(admits("f32", "bf16", tie, 1 + 0x1p-7));
  CHECK(admits("f64", "bf16", tie + 0x1p-40, 1));
  CHECK(admits("f64", "bf16", tie + 0x1p-40, 1 + 0x1p-7));
  CHECK_FALSE(admits("f64", "bf16", tie + 0x1p-20, 1));
}

TEST_CASE("the vector casts to and from 8-bit floats are right on every bit pattern") {
  for (const auto& [from, to] : {std::pair{f16, f8e4m3},
                                 {f16, f8e5m2},
                                 {bf16, f8e4m3},
                                 {bf16, f8e5m2},
                                 {f8e4m3, f32},
                                 {f8e5m2, f32}}) {
    const std::int64_t count = std::int64_t{1} << (8 * size_of(from));
    Evaluation cast(cases_of(fmt::format("ops: to, inputs: [[{}]], dtypes: {}, args: {{dtype: {}}}",
                                         count, name_of(from), name_of(to)))
                        .at(0),
                    false);
    with_word(from, [&]<class Word>(Word) {
      auto* words = static_cast<Word*>(cast.input().raw().dl.data);
      std::iota(words, words + count, Word{});
    });
    INFO(name_of(from) << " to " << name_of(to));
    CHECK(cast.run().accepted());
  }
}

TEST_CASE("casts and quantisers say why they cannot take a case") {
  check_refusals({
      {"ops: to, args: {dtype: float16}", "one of f16, bf16"},
      {"ops: to, args: {dtype: i32}, passes: backward", "for its backward pass"},
      {"ops: copy_, inputs: [[3], [2, 3]]", "the first one's shape [3]"},
      {"ops: copy_, inputs: [[3], {shape: [3], dtype: i4x2}]", "`dequantize`"},
      {"ops: copy_, inputs: [[2, 3], {shape: [3], dtype: f16}], passes: backward", "not both"},
      {"ops: quantize, inputs: [[4, 8]]", "its scale"},
      {"ops: quantize, args: {dtype: u8}", "one of i8, f8e4m3"},
      {"ops: quantize, inputs: [[4, 7], []], args: {dtype: i4x2}", "even length"},
      {"ops: quantize, inputs: [[4, 8], [4, 3]]", "does not divide into 3 groups"},
      {"ops: quantize, inputs: [[4, 8], [], []], args: {dtype: f4x2}", "only i8 and i4x2"},
      {"ops: dequantize, inputs: [{shape: [4, 8], dtype: f32}, []]", "codes of i8"},
  });
}

}  // namespace
}  // namespace opbench::test
