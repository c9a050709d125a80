// Pooling, layout, embedding and sorting: what the conformance suite cannot know.
#include "tests/kernels/evaluation.hpp"

namespace opbench::test {
namespace {

using Numbers = std::vector<double>;

/// Whether the op takes these outputs, given x and the upstream gradient 1, 2, 3...
bool takes(const char* op, const char* keys, const Numbers& x,
           const std::vector<Numbers>& outputs) {
  const Evaluation evaluation(case_of(op, x, keys));
  if (evaluation.problem().input_count > 1) {
    const Tensor upstream = evaluation.input(1);
    for (std::int64_t i = 0; i < upstream.elements(); ++i) put(upstream, i, i + 1);
  }
  for (std::size_t output = 0; output < outputs.size(); ++output) {
    for (std::int64_t i = 0; const double y : outputs[output])
      put(evaluation.output(output), i++, y);
  }
  return evaluation.accepted();
}

TEST_CASE("sort, topk and argmax take any order of ties, and nothing else") {
  const Numbers x{5, 1, 5, 7};
  CHECK(takes("sort", "dtypes: i64", x, {{1, 5, 5, 7}, {1, 2, 0, 3}}));
  CHECK_FALSE(takes("sort", "dtypes: i64", x, {{1, 5, 7, 7}, {1, 2, 0, 3}}));
  CHECK(takes("topk", "args: {k: 2}", x, {{7, 5}, {3, 0}}));
  CHECK(takes("topk", "args: {k: 2}", x, {{7, 5}, {3, 2}}));
  CHECK_FALSE(takes("topk", "args: {k: 2}", x, {{5, 5}, {0, 2}}));
  CHECK_FALSE(takes("topk", "args: {k: 2}", x, {{5, 7}, {0, 3}}));
  CHECK(takes("topk", "args: {k: 2, sorted: false}", x, {{5, 7}, {0, 3}}));
  CHECK(takes("argmax", "dtypes: f32", {5, 1, 5}, {{2}}));
  CHECK_FALSE(takes("argmax", "dtypes: f32", x, {{2}}));
  CHECK(takes("argmin", "dtypes: f32", {1, NAN}, {{1}}));
  CHECK_FALSE(takes("argmin", "dtypes: f32", {1, NAN}, {{0}}));
}

TEST_CASE("a sort's gradient may follow any order of ties, and nothing else") {
  const Numbers x{5, 1, 5, 7};
  CHECK(takes("sort", "passes: backward", x, {{2, 1, 3, 4}}));
  CHECK(takes("sort", "passes: backward", x, {{3, 1, 2, 4}}));
  CHECK_FALSE(takes("sort", "passes: backward", x, {{2, 1, 2, 4}}));
  CHECK_FALSE(takes("sort", "passes: backward", x, {{1, 2, 3, 4}}));
  const char* top = "passes: backward, args: {k: 2}";
  CHECK(takes("topk", top, x, {{2, 0, 0, 1}}));
  CHECK(takes("topk", top, x, {{0, 0, 2, 1}}));
  CHECK_FALSE(takes("topk", top, x, {{2, 0, 2, 1}}));
  CHECK_FALSE(takes("topk", top, x, {{2, 3, 0, 1}}));
  CHECK_FALSE(takes("topk", top, x, {{1, 0, 0, 2}}));
}

TEST_CASE("i64 values that are one double are still told apart") {
  Evaluation evaluation(case_of("argsort", {0, 0}, "dtypes: i64"));
  put(evaluation.input(), 0, 0x1p62L + 1);
  put(evaluation.input(), 1, 0x1p62L);
  CHECK(evaluation.run().results() == Numbers{1, 0});
  put(evaluation.output(), 0, 0);
  put(evaluation.output(), 1, 1);
  CHECK_FALSE(evaluation.accepted());
}

TEST_CASE("narrow means and gradients accumulate in f32") {
  const auto first = [](const std::string& entry) {
    Evaluation evaluation(cases_of(entry + ", dtypes: f16").at(0));
    const Tensor last = evaluation.input(evaluation.problem().input_count - 1);
    for (std::int64_t i = 0; last.is_gradient() && i < last.elements(); ++i) put(last, i, 1);
    return evaluation.run().results()[0];
  };
  CHECK(first("ops: adaptive_avg_pool2d, inputs: [{shape: [1, 70, 1000], fill: {values: [1]}}]") ==
        1);
  CHECK(first("ops: embedding_bag, inputs: [{shape: [2, 1], fill: {values: [1]}}, [70000], [1]]") ==
        1);
  CHECK(first("ops: embedding, inputs: [[1, 1], [4000]], passes: backward") == 4000);
  CHECK(first("ops: gather, inputs: [[1], [4000]], passes: backward") == 4000);
}

TEST_CASE("picked and copied offsets pass 2^31 elements") {
  const std::string far = "{shape: [3], strides: [1100000000]}";
  for (const std::string& entry :
       {"ops: contiguous, inputs: [" + far + "]", "ops: index_select, inputs: [" + far + ", [3]]",
        "ops: gather, inputs: [" + far + ", [3]]"}) {
    Evaluation evaluation(cases_of(entry + ", dtypes: u8").at(0), false);
    for (std::size_t input = 0; input < evaluation.problem().input_count; ++input) {
      for (int i = 0; i < 3; ++i) put(evaluation.input(input), i, input == 0 ? 3 - i : i);
    }
    CHECK(evaluation.run().results() == Numbers{3, 2, 1});
  }
}

TEST_CASE("a reference refuses an index out of range, and does not follow it") {
  for (const char* entry :
       {"ops: gather, inputs: [[4], {shape: [2], fill: {values: [4]}}]",
        "ops: index_select, inputs: [[4], {shape: [2], fill: {values: [-1]}}]",
        "ops: embedding_bag, inputs: [[4, 2], [3], {shape: [2], fill: {values: [2, 1]}}]"}) {
    const Evaluation evaluation(cases_of(entry).at(0));
    INFO(entry);
    CHECK_THROWS_AS(compare_outputs(evaluation.work(), evaluation.problem(), 1), Fault);
  }
}

TEST_CASE("pooling, layout and sorting ops say why they cannot take a case") {
  check_refusals({
      {"ops: max_pool2d, inputs: [[4, 4]]", "[N, C, H, W] or [C, H, W]"},
      {"ops: max_pool2d, args: {padding: 2}", "at most half of `kernel_size`"},
      {"ops: avg_pool1d, inputs: [[1, 1]]", "a window that fits"},
      {"ops: avg_pool1d, args: {stride: [1, 2]}", "one for each pooled dimension"},
      {"ops: cat, inputs: [[2], [2]]", "one list of tensors"},
      {"ops: cat, inputs: [{shapes: [[2, 3], [2, 4]]}]", "[2, 3] and [2, 4]"},
      {"ops: stack, inputs: [{shapes: [[2], [3]]}]", "equal shapes"},
      {"ops: gather, inputs: [[2, 3], [2, 4]]", "no larger than [2, 3]"},
      {"ops: embedding, inputs: [[0, 3], [2]]", "something for indices to pick"},
      {"ops: embedding_bag, args: {mode: min}", "sum, mean or max"},
      {"ops: topk, inputs: [[3]]", "a `k` from 0 to 3"},
      {"ops: argmax, inputs: [[0]]", "at least one value"},
  });
}

}  // namespace
}  // namespace opbench::test
