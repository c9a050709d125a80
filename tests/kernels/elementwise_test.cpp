// Refusals and numerics of the elementwise families.
#include "kernels/common/elementwise_rows.hpp"
#include "tests/kernels/draw.hpp"
#include "tests/kernels/evaluation.hpp"

namespace opbench::test {
namespace {

TEST_CASE("an elementwise op says why it cannot take a case") {
  check_refusals({
      {"ops: add, dtypes: i32, args: {alpha: 0.5}", "a whole number"},
      {"ops: clamp_min, dtypes: u8, args: {min: -1}", "that the dtype holds"},
      {"ops: mvlgamma, args: {p: 0}", "`p` from 1"},
      {"ops: softplus, args: {beta: 0}", "other than 0"},
      {"ops: eq, passes: backward", "no backward pass"},
      {"ops: where, inputs: [[2], [2]]", "3 inputs"},
      {"ops: where, inputs: [{shape: [2], dtype: f32}, [2], [2]]", "a bool condition"},
      {"ops: weighted_sum, inputs: [[2], [1], [2]]", "pairs"},
      {"ops: weighted_sum, inputs: [[2], [2]]", "one element"},
      {"ops: weighted_sum, inputs: [[2], [1], [3], [1]]", "[2] and [3]"},
      {"ops: foreach_exp, inputs: [[2]]", "one list"},
  });
}

TEST_CASE("a missing row, or an attribute that a row does not read, is an error") {
  struct Row {
    const char* op;
  };
  CHECK_THROWS_WITH(row_for("mish", std::vector<Row>{{"silu"}}, &Row::op), "no row is named mish");

  const auto read_nothing = [](const char* entry) {
    const Evaluation evaluation(cases_of(entry).at(0), false);
    require_no_attributes(Problem(evaluation.problem(), nullptr));
  };
  CHECK_NOTHROW(read_nothing("ops: foreach_exp"));
  CHECK_THROWS_WITH(read_nothing("ops: leaky_relu"),
                    "the row of leaky_relu does not read `negative_slope`");
}

// In f16, x + 1536 rounds to a whole number, so the op's input is known only to lie between two.
// A kernel that does not round gives op(x), which may be beyond the op's values at both.
TEST_CASE("each op of one tensor states the extremes that lie inside an interval") {
  std::vector<double> x;
  for (int sixteenths = -111; sixteenths <= 111; ++sixteenths) x.push_back(sixteenths / 16.0);
  for (const Op* op : chosen_ops()) {
    if (!is_pointwise(*op) || op->family == "binary" || op->has(OPBENCH_OP_IN_PLACE)) continue;
    INFO(op->name);
    const std::vector<double> y = Evaluation(case_of(op->name, x, "dtypes: f16")).run().results();
    const Evaluation fused(case_of(
        "fused", x, fmt::format("dtypes: f16, args: {{expr: '{}(x + 1536 - 1536)'}}", op->name)));
    for (std::int64_t i = 0; i < std::ssize(y); ++i) put(fused.output(), i, y[i]);
    CHECK(fused.accepted());
  }
}

TEST_CASE("an integer remainder never traps") {
  Evaluation evaluation(cases_of("ops: remainder, dtypes: i32, inputs: ["
                                 "{shape: [4], fill: {values: [7, -2147483648, -7, 7]}},"
                                 "{shape: [4], fill: {values: [0, -1, 3, -3]}}]")
                            .at(0));
  CHECK(text_of(evaluation.run().results()) == "0 0 2 -2 ");
  CHECK(evaluation.accepted());
}

TEST_CASE("a broadcast input's gradient is summed in more than its own precision") {
  const auto sum_of = [](std::int64_t count, const char* dtype, double first) {
    const std::string entry = fmt::format(
        "ops: add, passes: backward, dtypes: {}, inputs: [[], {{shape: [{}], grad: false}}]", dtype,
        count);
    Evaluation evaluation(cases_of(entry).at(0), false);
    for (std::int64_t i = 0; i < count; ++i) put(evaluation.input(2), i, i == 0 ? first : 1);
    return evaluation.run().results().at(0);
  };
  CHECK(sum_of(60000, "f16", 1) == 60000);
  // A running f32 sum would stay at 2^24. Only the first term's own lane may lose its ones.
  CHECK(sum_of(200001, "f32", 0x1p24) >= 0x1p24 + 200000 - 64);
}

}  // namespace
}  // namespace opbench::test
