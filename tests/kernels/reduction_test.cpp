// Reductions, softmax and the normalisation layers: long sums, known values and refusals.
#include "tests/kernels/evaluation.hpp"

namespace opbench::test {
namespace {

Case case_from(const std::string& entry) { return cases_of(entry).at(0); }

/// With a stride of 0 the ones take no memory.
double over_ones(const char* op, std::int64_t count, const char* dtype) {
  Evaluation evaluation(
      case_from(fmt::format("ops: {}, dtypes: {}, inputs: [{{shape: [{}], strides: [0]}}]", op,
                            dtype, count)),
      false);
  put(evaluation.input(), 0, 1);
  return evaluation.run().results().back();
}

/// For an upstream gradient of 1.
std::vector<double> gradient_at(const char* op, const std::vector<double>& x) {
  Evaluation evaluation(case_of(op, x, "passes: backward"));
  put(evaluation.input(1), 0, 1);
  CHECK(evaluation.run().accepted());
  return evaluation.results();
}

TEST_CASE("long sums neither stall nor overflow", "[large]") {
  CHECK(over_ones("mean", 70'000, "f16") == 1);
  CHECK(over_ones("sum", 1 << 25, "f32") == 1 << 25);
  CHECK(over_ones("cumsum", 70'000, "bf16") == 70'144);
}

TEST_CASE("a sum that lacks one of its terms fails the exact probes") {
  Evaluation evaluation(
      case_from("ops: sum, dtypes: bf16, inputs: [{shape: [50000], fill: {values: [1, -1]}}]"));
  REQUIRE(evaluation.work().sum_terms == 50'000);
  put(evaluation.input(), 49'999, 0);
  CHECK(evaluation.run().results()[0] == 1);
  put(evaluation.input(), 49'999, -1);
  CHECK_THROWS_AS(compare_outputs(evaluation.work(), evaluation.problem(), 1, {.exact_sums = true}),
                  Fault);
}

TEST_CASE("prod's fill neither overflows nor vanishes", "[large]") {
  for (const Case& c : cases_of("ops: prod, dtypes: [f16, bf16, f32], inputs: [[N]], "
                                "grid: {N: [30, 6000, 7000, 90000, 200000]}")) {
    INFO(c.id);
    const double product = Evaluation(c).run().results()[0];
    CHECK((product > 1e-3 && product < 1e3 && product != 1));
  }
}

TEST_CASE("zeros, ties and NaN follow PyTorch") {
  CHECK(gradient_at("prod", {2, 0, 3}) == std::vector<double>{0, 6, 0});
  CHECK(gradient_at("prod", {0, 0, 3}) == std::vector<double>{0, 0, 0});
  CHECK(gradient_at("amax", {3, 1, 3}) == std::vector{0.5, 0.0, 0.5});
  for (const std::size_t place : {0, 20, 70, 82}) {
    std::vector<double> x(83, 1);
    x[place] = NAN;
    CHECK(std::isnan(Evaluation(case_of("amax", x)).run().results()[0]));
  }
}

TEST_CASE("variance is stable, and the textbook formula's error is rejected") {
  Evaluation evaluation(case_of("var", {10'001, 10'002, 10'003}));
  CHECK(evaluation.run().results()[0] == 1);
  put(evaluation.output(), 0, 0);  // What the mean square less the squared mean gives in f32.
  CHECK_FALSE(evaluation.accepted());
}

TEST_CASE("zeros are no softmax of 100,000 classes", "[large]") {
  for (const Case& c : cases_of("ops: softmax, dtypes: [f16, bf16, f32], inputs: [[100000]]")) {
    const Evaluation untouched(c);
    CHECK_FALSE(untouched.accepted());
  }
}

TEST_CASE("a check on new inputs does not use the summaries of the last") {
  Evaluation evaluation(case_from("ops: softmax, inputs: [[100, 100]], args: {dim: 0}"));
  CHECK(evaluation.run().accepted());
  put(evaluation.input(), 0, 9);
  CHECK(evaluation.reference(0).value > 0.8);
  CHECK(evaluation.run().accepted());
}

TEST_CASE("reductions and layers say why they refuse a case") {
  check_refusals({
      {"ops: sum, args: {dim: [1, -1]}", "each `dim` only once"},
      {"ops: amax, inputs: [[3, 0]]", "at least one element"},
      {"ops: var, inputs: [[5, 1]], args: {dim: 1}", "`correction`"},
      {"ops: norm, args: {p: 0}, passes: backward", "at least 1"},
      {"ops: cross_entropy, inputs: [[4, 9], [9]]", "target of shape [4]"},
      {"ops: cross_entropy, args: {reduction: max}", "mean, sum or none"},
      {"ops: layer_norm, inputs: [[4, 9], [4]]", "[4, 9] does not end in [4]"},
      {"ops: layer_norm, inputs: [[4, 9], [9], [8]]", "bias of shape [9]"},
      {"ops: batch_norm, inputs: [[4, 9]]", "running mean and variance"},
      {"ops: batch_norm, inputs: [[1, 9]], args: {training: true}", "more than one value"},
  });
}

}  // namespace
}  // namespace opbench::test
