// What expressions mean, what is refused, and what their reference admits.
#include "engine/core/error.hpp"
#include "engine/core/names.hpp"
#include "kernels/fusion/syntax.hpp"
#include "tests/fusion/expressions.hpp"
#include "tests/kernels/evaluation.hpp"

namespace opbench::test {
namespace {

std::string refusal_of(const std::string& spec) {
  try {
    parse_cases(spec, "f.yaml", {.ops = &ops()});
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

std::string repeated(const std::string& text, std::size_t count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

Case on_values(const std::string& expression, const std::vector<std::vector<double>>& inputs,
               const std::string& dtype = "f32") {
  const std::string shape = fmt::format("[{}], ", inputs[0].size());
  Case c = fused(expression, repeated(shape, inputs.size()), "dtypes: " + dtype);
  for (std::size_t i = 0; i < inputs.size(); ++i) c.inputs[i].fill = repeating(inputs[i]);
  return c;
}

/// Whether the reference admits this as the first element.
bool admits(const Case& c, double value) {
  Evaluation evaluation(c);
  put(evaluation.run().output(), 0, value);
  return evaluation.accepted();
}

TEST_CASE("expressions follow Python's precedence, and truth counts as 0 or 1") {
  const std::pair<const char*, double> meanings[] = {
      {"x - y - z", 1},
      {"x / z / z", 2},
      {"x + y * z", 18},
      {"-x * -(y + +1)", 48},
      {"x0 * 2 * (1 + .5e1) / x2", 48},
      {"x - 4 > z + 1", 1},
      {"(x <= y) + 3 * (x != y)", 3},
      {"where(x == 8, min(y, z), -inf)", 2},
      {"logical_and(x > y, y < z)", 0},
      {"a = x - y; b = a * a; max(b, a) + b", 18},
      {"clamp(x, min=null, max=6.5) + add(y, z, alpha=-2)", 7.5},
      {"y", 5}};
  for (const auto& [expression, meaning] : meanings) {
    INFO(expression);
    Evaluation evaluation(on_values(expression, {{8}, {5}, {2}}));
    CHECK(evaluation.run().results() == std::vector{meaning});
    CHECK(evaluation.accepted());
  }
}

TEST_CASE("a bad expression is refused at its place, with the cause") {
  struct Mistake {
    std::string expression;
    int character;
    const char* cause;
  };
  const Mistake mistakes[] = {
      {"x + rleu(x)", 5, "unknown op 'rleu'; did you mean 'relu'?"},
      {"gate = x; gaet * 2", 11, "unknown name 'gaet'; did you mean 'gate'?"},
      {"gelu(x, aproximate=tanh)", 9, "did you mean 'approximate'?"},
      {"add(x, y, alpha=big)", 11, "'alpha' takes a number"},
      {"x + z", 5, "there is no input 'z'"},
      {"(x + y", 7, "expected an operator or ')', but found the end"},
      {"x ** 2", 4, "pow(x, y)"},
      {"x y", 3, "but found 'y'"},
      {"0 < x < 1", 7, "don't chain"},
      {"x * 1e999", 5, "not a number"},
      {"s = x; y", 1, "nothing uses 's'"},
      {"x = y; x", 1, "has a meaning already"},
      {"1 + exp(x, y)", 5, "exp needs 1 input, not 2"},
      {"clamp(x, 0, 6)", 1, "attributes go by name"},
      {"min(x)", 1, "needs 2 inputs"},
      {"relu_(x)", 1, "in place"},
      {"sgd_([x], [y], [y])", 1, "in place"},
      {"to(x, dtype=i32)", 1, "mixes dtypes"},
      {"argsort(x)", 1, "no one right answer"},
      {"grouped_mm(x, x, x)", 1, "a structured input"},
      {repeated("(", 200) + "x", 65, "deeper than the limit of 64"},
      {repeated("-", 4000) + "x", 65, "deeper than the limit of 64"},
      {"x" + repeated("+x", 257), 514, "more ops than the limit of 256"}};
  for (const auto& [expression, character, cause] : mistakes) {
    const std::string refusal = refusal_of(fmt::format(
        "benchmarks:\n- ops: fused\n  inputs: [[4], [4]]\n  args: {{expr: \"{}\"}}", expression));
    CHECK_THAT(refusal, ContainsSubstring(fmt::format("f.yaml:4:{}: in 'expr', ", 16 + character)));
    CHECK_THAT(refusal, ContainsSubstring(cause));
  }
  CHECK_THROWS_WITH(fusion::parse("x" + repeated(" ", 4096)), ContainsSubstring("4096 bytes"));
}

TEST_CASE("the place of a mistake is found in each of YAML's styles") {
  const std::pair<const char*, const char*> places[] = {
      {"args:\n    expr: x + nope", "4:15"},
      {"args:\n    expr: &nope !!str 'x + nope'", "4:28"},
      {"args:\n    expr: | # s, nope\n      s = x;\n      s + nope\n", "6:11"},
      {"args:\n    expr: \"x +\\n\n       nope\"", "5:8"},
      {"grid: {expr: [x, x * nope]}", "3:24"}};
  for (const auto& [keys, place] : places) {
    CHECK_THAT(refusal_of(fmt::format("benchmarks:\n- ops: fused\n  {}", keys)),
               ContainsSubstring(fmt::format("f.yaml:{}: in 'expr', unknown name 'nope'", place)));
  }
}

TEST_CASE("shapes that an op refuses skip only their case") {
  CHECK_THAT(fused("x + y", "[3], [4]").refusal, ContainsSubstring("don't broadcast"));
  CHECK_THAT(fused("softmax(x, dim=1)", "[3]").refusal, ContainsSubstring("dimension"));
}

TEST_CASE("inputs are chosen to keep an expression finite, and to reach its thresholds") {
  for (const char* expression : {"log(x * y)", "sqrt(1 - x) / y", "y / (x + 1)", "acos(x * y)",
                                 "log(x - y)", "exp(x * y) * 10"}) {
    INFO(expression);
    const auto results =
        Evaluation(fused(expression, "[999], [999]", "dtypes: f16")).run().results();
    CHECK(std::ranges::all_of(results, [](double y) { return std::abs(y) < 1e3; }));
  }
  const auto limited = Evaluation(fused("max(min(x, 20), -20)", "[999]")).run().results();
  CHECK(std::ranges::max(limited) == 20);
  CHECK(std::ranges::min(limited) == -20);
}

TEST_CASE("the bound allows for cancellation and for rounded intermediates, and no more") {
  const Case cancels = on_values("(x + y) - x", {{256}, {0.75}}, "bf16");
  CHECK(admits(cancels, 0.75));  // Fused.
  CHECK(admits(cancels, 0));     // Eager.
  CHECK_FALSE(admits(cancels, 6));
  CHECK_FALSE(admits(on_values("(x + y) - x", {{256}, {0.75}}), 0.7501));
  CHECK(admits(on_values("x * y / y", {{300}, {300}}, "f16"), INFINITY));
  CHECK(admits(on_values("x * y / y", {{300}, {300}}, "f16"), 300));
  CHECK_FALSE(admits(on_values("min(x, y)", {{1}, {2}}), std::nextafter(1.0F, 2.0F)));
}

TEST_CASE("a comparison may flip only where rounding can flip it") {
  for (const double truth : {0, 1}) {
    CHECK(admits(on_values("x + y > x", {{256}, {0.75}}, "bf16"), truth));
    CHECK(admits(on_values("x + y > x", {{256}, {0.75}}), truth) == (truth == 1));
    CHECK(admits(on_values("where(x + y == x, 7, 3)", {{256}, {0.75}}, "bf16"), 3 + (4 * truth)));
  }
  CHECK(admits(on_values("sqrt(x * y - z)", {{1.0078125}, {0.9921875}, {1}}, "bf16"), NAN));
  CHECK(admits(on_values("sqrt(x * y - z)", {{1.0078125}, {0.9921875}, {1}}, "bf16"), 0));
  CHECK_FALSE(admits(on_values("sqrt(x * y - z)", {{2}, {3}, {1}}, "bf16"), NAN));
}

TEST_CASE("a kernel for a slightly different expression is wrong") {
  struct Slip {
    const char* meant;
    const char* computed;
    DTypes dtypes = floats;
  };
  const Slip slips[] = {
      {"x * (min(relu(x), 6) + 3) / 6", "x * (relu(x) + 3) / 6"},
      {"x * (min(relu(x), 6) + 3) / 6", "x * (min(relu(x), 6) + 3) * 0.16667", f32 | f64},
      {"gelu(x + y)", "gelu(x + y, approximate=tanh)", f32 | f64},
      {"sigmoid(x) * tanh(y)", "hardsigmoid(x) * tanh(y)"},
      {"where(x * y > 1, x, y)", "where(x * y > 1.1, x, y)"},
      {"rms_norm(x + y)", "layer_norm(x + y)"},
      {"rms_norm(x + y)", "rms_norm(x + y, eps=0.001)", f32 | f64},
      {"softmax(x * y / 8, dim=0)", "softmax(x * y / 7, dim=0)"}};
  for (const auto& [meant, computed, dtypes] : slips) {
    for (const std::string& dtype : names_of(dtypes)) {
      INFO(computed << " in " << dtype);
      Evaluation right(fused(meant, "[48, 40], [48, 40]", "dtypes: " + dtype));
      REQUIRE(right.run().accepted());
      Case other = fused(computed, "[48, 40], [48, 40]", "dtypes: " + dtype);
      for (std::size_t i = 0; i < 2; ++i) other.inputs[i].fill = right.work().fills[i];
      const std::vector<double> wrong = Evaluation(other).run().results();
      for (std::size_t i = 0; i < wrong.size(); ++i) put(right.output(), i, wrong[i]);
      CHECK_FALSE(right.accepted());
    }
  }
}

TEST_CASE("the bounds of random expressions leave few elements loose") {
  const std::map<DType, double> shares{{f64, 1e-11}, {f32, 1e-3}, {f16, 0.05}, {bf16, 0.4}};
  std::map<DType, int> tried;
  std::map<DType, int> rejected;
  for (const Case& c : random_expressions(120, 2)) {
    Evaluation evaluation(c);
    const std::vector<double> y = evaluation.run().results();
    for (std::size_t i = 0; i < y.size(); i += y.size() / 4) {
      const double error = shares.at(c.dtype) * std::max(1.0, std::abs(y[i]));
      put(evaluation.output(), i, std::isfinite(y[i]) ? y[i] + error : 0);
      ++tried[c.dtype];
      rejected[c.dtype] += evaluation.accepted() ? 0 : 1;
      put(evaluation.output(), i, y[i]);
    }
  }
  for (const auto& [dtype, count] : tried) {
    INFO(name_of(dtype) << ": " << rejected[dtype] << " of " << count);
    CHECK(rejected[dtype] > count * 0.8);
  }
}

TEST_CASE("the reference of one element reads only the row that it needs") {
  for (const char* expression : {"s = x + y; rms_norm(s) * s", "softmax(x * y, dim=1)",
                                 "sum(exp(x) + y, dim=1, keepdim=true) + y"}) {
    INFO(expression);
    const Evaluation evaluation(fused(expression, "[16384, 1024], [16384, 1024]"), false);
    const Tensor x = evaluation.input();
    // Past the first rows, a read would fault.
    REQUIRE(mprotect(x.data<float>() + (1 << 16), (x.elements() - (1 << 16)) * 4, PROT_NONE) == 0);
    CHECK(std::isfinite(evaluation.reference(5000).value));
  }
}

}  // namespace
}  // namespace opbench::test
