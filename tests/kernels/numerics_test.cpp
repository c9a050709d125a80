// Known values of the references and kernels, and proof that the bounds reject wrong answers.
#include "tests/kernels/evaluation.hpp"

namespace opbench::test {
namespace {

constexpr double inf = INFINITY;

/// Every elementwise op that takes these inputs, in every floating dtype.
std::vector<Case> with_reference(const std::string& inputs) {
  std::vector<Case> cases;
  for (const auto& [name, op] : ops()) {
    if (!op.has(OPBENCH_OP_ELEMENTWISE) || op.raw().reference == nullptr) continue;
    for (Case& c : cases_of(
             fmt::format("ops: {}, inputs: {}, dtypes: [f16, bf16, f32, f64]", name, inputs))) {
      if (c.refusal.empty()) cases.push_back(std::move(c));
    }
  }
  return cases;
}

TEST_CASE("references give known values") {
  struct Known {
    const char* op;
    double x;
    long double y;
    const char* args = nullptr;
  };
  // From mpmath, at 30 digits.
  for (const Known& known : {
           Known{"acos", 0.25, 1.31811607165281796575L},
           Known{"cosh", 2.5, 6.13228947966368611662L},
           Known{"digamma", 1, -0.577215664901532860607L},
           Known{"digamma", -2.75, -1.95905526497799700982L},
           Known{"digamma", -0.9990234375, -1023.57463291223407254L},
           Known{"erfc", 3.5, 7.43098372341412745524e-7L},
           Known{"erfinv", 0.5, 0.476936276204469873381L},
           Known{"erfinv", -0.9990234375, -2.33146777362194767232L},
           Known{"expm1", 0.0009765625, 0.000977039492416535242845L},
           Known{"gelu", -1.5, -0.100210801903287099007L},
           Known{"gelu", 1.5, 1.39957157698023292245L, "{approximate: tanh}"},
           Known{"lgamma", 0.5, 0.572364942924700087072L},
           Known{"lgamma", -1.25, 1.36643176123697623455L},
           Known{"log1p", -0.75, -1.38629436111989061883L},
           Known{"logit", 0.125, -1.94591014905531330511L},
           Known{"logit", 1, 1.0986122886681096914L, "{eps: 0.25}"},
           Known{"rsqrt", 3, 0.577350269189625764509L},
           Known{"sigmoid", -2, 0.11920292202211755594L},
           Known{"tan", 1.5, 14.1014199471717193876L},
       }) {
    INFO(known.op << "(" << known.x << ")");
    for (const auto& [dtype, error] : {std::pair{"f32", 2e-15L}, {"f64", 1e-17L}}) {
      const std::string args = known.args == nullptr ? "" : fmt::format(", args: {}", known.args);
      const Evaluation evaluation(
          case_of(known.op, {known.x}, fmt::format("dtypes: {}{}", dtype, args)));
      CHECK(std::abs(evaluation.reference(0).value / known.y - 1) < error);
    }
  }
}

TEST_CASE("matmul and add follow PyTorch's rules") {
  const auto results = [](const std::string& op, const char* a, const char* b,
                          const char* more = "") {
    const char* fill = "fill: {values: [1, 2, 3, 4, 5, 6]}";
    Evaluation evaluation(
        cases_of(fmt::format("ops: {}, inputs: [{{shape: {}, {}}}, {{shape: {}, {}}}]{}", op, a,
                             fill, b, fill, more))
            .at(0));
    CHECK(evaluation.run().accepted());
    const auto shape = evaluation.output().shape();
    return text_of({shape.begin(), shape.end()}) + ": " + text_of(evaluation.results());
  };
  CHECK(results("matmul", "[2, 3]", "[3, 2]") == "2 2 : 22 28 49 64 ");
  CHECK(results("matmul", "[3]", "[3]") == ": 14 ");
  CHECK(results("matmul", "[3]", "[3, 2]") == "2 : 22 28 ");
  CHECK(results("matmul", "[2, 1, 3]", "[3]") == "2 1 : 14 32 ");
  CHECK(results("matmul", "[2, 1, 1, 2]", "[3, 2, 1]") == "2 3 1 1 : 5 11 17 11 25 39 ");
  CHECK(results("add", "[2, 1]", "[3]", ", args: {alpha: 10}") == "2 3 : 11 21 31 12 22 32 ");
}

TEST_CASE("special values agree with PyTorch") {
  struct Known {
    const char* op;
    std::vector<double> x;
    std::vector<double> y;
  };
  for (const Known& known : std::vector<Known>{
           {"sigmoid", {-1000, 100, -inf, inf, NAN}, {0, 1, 0, 1, NAN}},
           {"tanh", {-inf, inf}, {-1, 1}},
           {"relu", {NAN, -inf, inf}, {NAN, 0, inf}},
           {"clamp", {NAN, -inf, inf}, {NAN, -1, 1}},
           {"hardshrink", {NAN, 0.5, -0.5, 0.75}, {NAN, 0, 0, 0.75}},
           {"round", {0.5, 1.5, 2.5, -0.5, -1.5}, {0, 2, 2, -0.0, -2}},
           {"trunc", {-0.5, -1.5}, {-0.0, -1}},
           {"frac", {inf, -1.25}, {NAN, -0.25}},
           {"sign", {NAN, -0.0, -inf}, {0, 0, -1}},
           {"neg", {0.0, -0.0}, {-0.0, 0}},
           {"rsqrt", {0.0, -0.0, inf, -1}, {inf, -inf, 0, NAN}},
           {"logit", {0, 1, 2}, {-inf, inf, NAN}},
           {"lgamma", {0, 1, 2, -3, -inf}, {inf, 0, 0, inf, inf}},
           {"digamma", {0.0, -0.0, -2, inf}, {-inf, inf, NAN, inf}},
           {"erfinv", {-1, 1, -0.0, 1.5}, {-inf, inf, -0.0, NAN}},
           {"long", {-2.75, 2.75}, {-2, 2}},
           {"argsort", {NAN, inf, -inf, 0}, {2, 3, 1, 0}},
           {"unique", {NAN, 2, NAN, -1}, {-1, 2, NAN, NAN}},
       }) {
    for (const char* dtype : {"f16", "bf16", "f32", "f64"}) {
      INFO(known.op << " in " << dtype);
      Evaluation evaluation(case_of(known.op, known.x, fmt::format("dtypes: {}", dtype)));
      CHECK(text_of(evaluation.run().results()) == text_of(known.y));
      CHECK(evaluation.accepted());
    }
  }
  CHECK(Evaluation(case_of("sigmoid", {-100})).run().results()[0] == 0);
}

TEST_CASE("a value gives the same answer in a packet and in the tail") {
  const std::vector<double> values{0.3, 0.77, -0.61, 1.9, -3.4, 0.997, 9.2};
  for (Case& c : with_reference("[[329]]")) {
    c.inputs[0].fill = repeating(values);
    const std::vector<double> y = Evaluation(c).run().results();
    INFO(c.id);
    CHECK(text_of({y.begin(), y.end() - 7}) == text_of({y.begin() + 7, y.end()}));
  }
}

TEST_CASE("offsets pass 2^31 elements") {
  for (const char* op : {"neg", "argsort"}) {
    Evaluation evaluation(
        cases_of(fmt::format(
                     "ops: {}, inputs: [{{shape: [3], strides: [1100000000]}}], dtypes: f16", op))
            .at(0),
        false);
    for (int i = 0; i < 3; ++i) put(evaluation.input(), i, 3 - i);
    CHECK(text_of(evaluation.run().results()) == (op[0] == 'n' ? "-3 -2 -1 " : "2 1 0 "));
  }
}

TEST_CASE("narrow products accumulate in f32") {
  const char* ones = "{shape: [60000], fill: {values: [1]}}";
  Evaluation evaluation(
      cases_of(fmt::format("ops: matmul, inputs: [{0}, {0}], dtypes: f16", ones)).at(0));
  CHECK(evaluation.run().results()[0] == 60000);
}

TEST_CASE("matmul's bound takes a plain f32 sum of any data, and rejects f16 products") {
  const auto accepted = [](int depth, const char* fill, bool through_f16) {
    const Evaluation evaluation(cases_of(fmt::format("ops: matmul, inputs: [{{shape: [16, {0}], "
                                                     "fill: {1}}}, {{shape: [{0}], fill: {1}}}]",
                                                     depth, fill))
                                    .at(0));
    const auto read = [&](std::size_t input, int index) {
      const float value = evaluation.input(input).data<float>()[index];
      return through_f16 ? static_cast<float>(Half(value)) : value;
    };
    for (int row = 0; row < 16; ++row) {
      float sum = 0;
      for (int k = 0; k < depth; ++k) sum += read(0, row * depth + k) * read(1, k);
      put(evaluation.output(), row, sum);
    }
    return evaluation.accepted();
  };
  for (const int depth : {4, 256, 16384}) {
    INFO(depth);
    CHECK(accepted(depth, "{uniform: [-1, 1]}", false));
    CHECK(accepted(depth, "{uniform: [0, 1]}", false));
    CHECK_FALSE(accepted(depth, "{uniform: [-1, 1]}", true));
  }
}

TEST_CASE("argsort and unique take any order of ties, and nothing else") {
  const auto accepted = [](const char* op, const std::vector<double>& y, int count = 0) {
    const Evaluation evaluation(case_of(op, {5, 1, 5, NAN}));
    for (std::int64_t i = 0; const double value : y) put(evaluation.output(), i++, value);
    if (count > 0) put(evaluation.output(1), 0, count);
    return evaluation.accepted();
  };
  CHECK(accepted("argsort", {1, 0, 2, 3}));
  CHECK(accepted("argsort", {1, 2, 0, 3}));
  CHECK_FALSE(accepted("argsort", {1, 0, 0, 3}));
  CHECK_FALSE(accepted("argsort", {3, 1, 0, 2}));
  CHECK_FALSE(accepted("argsort", {1, 0, 2, 4}));
  CHECK(accepted("unique", {1, 5, NAN, 99}, 3));
  CHECK_FALSE(accepted("unique", {1, 5, 5, NAN}, 4));
  CHECK_FALSE(accepted("unique", {5, 1, NAN, 0}, 3));
}

TEST_CASE("spellings of one piece of work share an id") {
  for (const auto& [entry, id] : std::vector<std::pair<const char*, const char*>>{
           {"ops: sum, inputs: [[2, 3, 4]], args: {dim: [-1, 0]}", "sum/2x3x4/dim=0x2/f32/cpu"},
           {"ops: stack, inputs: [{shape: [3], count: 2}], args: {dim: -1}",
            "stack/2:3/dim=1/f32/cpu"},
           {"ops: conv2d, inputs: [[1, 1, 8, 8], [1, 1, 3, 3]], args: {stride: [2, 2], "
            "dilation: [1, 1], padding: [1, 0]}",
            "conv2d/1x1x8x8,1x1x3x3/padding=1x0,stride=2/f32/cpu"},
           {"ops: embedding, inputs: [[9, 4], [5]], passes: backward",
            "embedding/9x4,5.i64/f32/cpu/backward"},
       }) {
    CHECK(cases_of(entry).at(0).id == id);
  }
}

TEST_CASE("an op says why it cannot take a case") {
  check_refusals({
      {"ops: add, inputs: [[2, 3], [4]]", "[2, 3] and [4] don't broadcast"},
      {"ops: matmul, inputs: [[2, 3], [4, 5]]", "are 3 and 4"},
      {"ops: matmul, inputs: [[], []]", "at least one dimension"},
      {"ops: exp, inputs: [[2], [2]]", "1 input, not 2"},
      {"ops: exp, inputs: [{shape: [2], count: 3}]", "not a list"},
      {"ops: mul, inputs: [[2], {shape: [2], dtype: f64}]", "the case's dtype"},
      {"ops: clamp, args: {min: 2}", "`min` below `max`"},
      {"ops: gelu, args: {approximate: erf}", "none or tanh"},
      {"ops: exp, inputs: [{shape: [2], grad: false}], passes: backward", "takes a gradient"},
      {"ops: lstm, grid: {T: 1000, H: 8192}", "and the limit is"},
      {"ops: normal_, args: {std: 0}", "`std` above 0"},
      {"ops: random_, args: {to: 1000}, dtypes: bf16", "every integer"},
  });
}

}  // namespace
}  // namespace opbench::test
