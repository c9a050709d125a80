// What the conformance suite cannot know about matrix products and convolutions.
#include "tests/kernels/evaluation.hpp"

namespace opbench::test {
namespace {

TEST_CASE("products and convolutions say why they cannot take a case") {
  check_refusals({
      {"ops: bmm, inputs: [[1, 2, 3], [4, 3, 5]]", "equally many matrices"},
      {"ops: addmm, inputs: [[3, 2, 5], [2, 3], [3, 5]]", "broadcasts to [2, 5]"},
      {"ops: linear, inputs: [[2, 3], [3, 5]]", "are 3 and 5"},
      {"ops: linear, inputs: [[2, 3], [5, 3], [3]]", "a bias of shape [5]"},
      {"ops: linear, inputs: [[2, 3], null]", "not null"},
      {"ops: conv2d, inputs: [[1, 4, 5, 5], [6, 4, 3, 3]], args: {groups: 2}", "8 input channels"},
      {"ops: conv2d, inputs: [[1, 4, 5, 5], [6, 1, 3, 3]], args: {groups: 4}", "that divide"},
      {"ops: conv2d, inputs: [[1, 4, 5, 4], [6, 4, 3, 3]], args: {dilation: 2, stride: 2}",
       "dilated filter"},
      {"ops: conv2d, args: {stride: [1, 2, 3]}", "one for each axis"},
      {"ops: conv1d, args: {stride: 0}", "`stride` from 1"},
      {"ops: conv1d, args: {padding: 9223372036854775807}", "to 2^20"},
      {"ops: conv_transpose1d, args: {output_padding: 1}", "below its `stride`"},
      {"ops: conv_transpose1d, args: {padding: 999}", "leaves some output"},
  });
}

TEST_CASE("a convolution's channels come last if its input's or its weight's do") {
  const auto channel_stride = [](const char* input, const char* weight) {
    const Case c =
        cases_of(fmt::format("ops: conv2d, inputs: [{{shape: [2, 3, 4, 4], layout: {}}}, "
                             "{{shape: [5, 3, 1, 1], layout: {}}}]",
                             input, weight))
            .at(0);
    return c.op->plan(c).signature.outputs[0].geometry.strides[1];
  };
  CHECK(channel_stride("contiguous", "contiguous") == 16);
  CHECK(channel_stride("channels_last", "contiguous") == 1);
  CHECK(channel_stride("contiguous", "channels_last") == 1);
}

TEST_CASE("allow_tf32 admits factors cut to 11 bits, but not to 8") {
  const auto accepted = [](bool allowed, int bits) {
    const Evaluation evaluation(
        cases_of(
            fmt::format("ops: conv1d, inputs: [[1, 3, 64], [1, 3, 1]], args: {{allow_tf32: {}}}",
                        allowed))
            .at(0));
    const auto cut = [&](std::size_t input, int index) {
      const auto word = std::bit_cast<std::uint32_t>(evaluation.input(input).data<float>()[index]);
      return std::bit_cast<float>(word >> (24 - bits) << (24 - bits));
    };
    for (int i = 0; i < 64; ++i) {
      float sum = 0;
      for (int c = 0; c < 3; ++c) sum += cut(0, c * 64 + i) * cut(1, c);
      put(evaluation.output(), i, sum);
    }
    return evaluation.accepted();
  };
  CHECK(accepted(false, 24));
  CHECK_FALSE(accepted(false, 11));
  CHECK(accepted(true, 11));
  CHECK_FALSE(accepted(true, 8));
}

TEST_CASE("a narrow convolution sums its gradients in f32") {
  const char* one = "fill: {values: [1]}";
  Evaluation evaluation(cases_of(fmt::format("ops: conv1d, dtypes: f16, passes: backward, inputs: "
                                             "[{{shape: [3, 1, 20000], {}}}, [1, 1, 1], [1]]",
                                             one))
                            .at(0));
  for (std::int64_t i = 0; i < 60000; ++i) put(evaluation.input(3), i, 1);
  CHECK(evaluation.run().results(1)[0] == 60000);
  CHECK(evaluation.results(2)[0] == 60000);
}

}  // namespace
}  // namespace opbench::test
