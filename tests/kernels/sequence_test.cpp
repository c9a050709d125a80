// The checks of the random ops, and the refusals and sensitivity of attention and the LSTM.
#include <functional>

#include "tests/kernels/draw.hpp"
#include "tests/kernels/evaluation.hpp"
#include "tests/support/in_process.hpp"

namespace opbench::test {
namespace {

Case one_case(const std::string& entry) { return cases_of(entry).at(0); }

/// Each input is one value, repeated.
Case constant_case(const std::string& op, const std::vector<double>& parameters) {
  Case c = one_case(fmt::format("ops: {}, grid: {{M: 64, N: 128}}", op));
  for (std::size_t i = 0; i < parameters.size(); ++i) c.inputs[i].fill = repeating({parameters[i]});
  return c;
}

/// Whether the op accepts, for `judged`, what its kernel gives for `run`.
bool passes_for(const Case& run, const Case& judged) {
  const std::vector<double> y = Evaluation(run).run().results();
  const Evaluation evaluation(judged);
  for (std::int64_t i = 0; i < std::ssize(y); ++i) put(evaluation.output(), i, y[i]);
  return evaluation.accepted();
}

/// Whether the op still accepts its kernel's output once element i has become `change(y, i)`.
bool survives(const Case& c,
              const std::function<double(const std::vector<double>&, std::int64_t)>& change) {
  Evaluation evaluation(c);
  REQUIRE(evaluation.run().accepted());
  const std::vector<double> y = evaluation.results();
  for (std::int64_t i = 0; i < std::ssize(y); ++i) put(evaluation.output(), i, change(y, i));
  return evaluation.accepted();
}

/// The outputs of successive calls of the module under test, one after another.
std::vector<double> draws(const Case& c, int calls) {
  const char* file = std::getenv("OPBENCH_MODULE");
  static const opbench_module module = file == nullptr ? eigen() : load_backend(file);
  const Work work = c.op->plan(c);
  const Placement placement = place(work.signature, work.flags, false, {.l1 = 512});
  Memory memory(placement.bytes());
  Buffers buffers(work, placement, memory.data(), 1);
  CpuKernel kernel(module, {work.signature, placement, {}, 1}, memory.data());
  kernel.setup();
  std::vector<double> values;
  for (int call = 0; call < calls; ++call) {
    buffers.call(kernel, {.batches = {1}, .collect = true});
    const Tensor y(buffers.last_call().outputs[0]);
    for (std::int64_t i = 0; i < y.elements(); ++i) values.push_back(static_cast<double>(y.at(i)));
  }
  return values;
}

// An op's own check sees one call, and a sample of that.
TEST_CASE("samplers keep their mean and variance over many calls, and are fresh in each",
          "[conformance][large]") {
  struct Row {
    const char* op;
    std::vector<double> parameters;
    double mean, variance, kurtosis;  // The last is the excess, or just above it.
  };
  std::vector<Row> rows{{"dropout", {1}, 1, 1, -1.99},
                        {"negative_binomial", {8, 0.75}, 24, 96, 0.76}};
  for (const double x : {0.05, 1.0, 9.9, 10.0, 30.0, 1e4, 1e9}) {
    rows.push_back({"poisson", {x}, x, x, 1 / x});
    rows.push_back({"gamma", {x}, x, x, 6 / x});
  }
  for (const Row& row : rows) {
    const Case c = constant_case(row.op, row.parameters);
    if (std::ranges::count(chosen_ops(), c.op) == 0) continue;
    INFO(row.op << ' ' << row.parameters[0]);
    constexpr int calls = 16;
    const std::vector<double> y = draws(c, calls);
    const auto n = static_cast<double>(y.size());
    const std::size_t each = y.size() / calls;
    double sum = 0;
    double squares = 0;
    double with_last_call = 0;
    for (std::size_t i = 0; i < y.size(); ++i) {
      sum += y[i] - row.mean;
      squares += (y[i] - row.mean) * (y[i] - row.mean);
      if (i >= each) with_last_call += (y[i] - row.mean) * (y[i - each] - row.mean);
    }
    constexpr double deviations = 5;
    CHECK(std::abs(sum) < deviations * std::sqrt(n * row.variance));
    CHECK(std::abs(squares / row.variance - n) < deviations * std::sqrt(n * (2 + row.kurtosis)));
    CHECK(std::abs(with_last_call / row.variance) < deviations * std::sqrt(n));
  }
}

TEST_CASE("a sampler with the wrong parameter is caught") {
  struct Row {
    const char* op;
    std::vector<double> right, wrong;
  };
  for (const auto& [op, right, wrong] : std::vector<Row>{
           {"poisson", {0.01}, {0}},
           {"poisson", {3}, {3.3}},
           {"poisson", {1e6}, {1.0002e6}},
           {"gamma", {0.1}, {0.12}},
           {"gamma", {1e4}, {1.002e4}},
           {"negative_binomial", {5, 0.3}, {5, 0.33}},
           {"negative_binomial", {500, 0.9}, {505, 0.9}},
       }) {
    INFO(op << ' ' << right[0]);
    CHECK(passes_for(constant_case(op, right), constant_case(op, right)));
    CHECK_FALSE(passes_for(constant_case(op, wrong), constant_case(op, right)));
  }
}

TEST_CASE("a sampler that repeats itself, or leaves the support, is caught") {
  for (const Case& c : {constant_case("poisson", {20}), constant_case("gamma", {2}),
                        constant_case("negative_binomial", {10, 0.5})}) {
    INFO(c.id);
    CHECK_FALSE(survives(c, [](const auto& y, auto) { return y[0]; }));
    CHECK_FALSE(survives(c, [](const auto& y, auto i) { return y[i / 2 * 2]; }));
    CHECK_FALSE(survives(c, [](const auto& y, auto i) { return i == 8191 ? NAN : y[i]; }));
    CHECK_FALSE(survives(c, [](const auto& y, auto i) { return i == 77 ? -1 : y[i]; }));
  }
  CHECK_FALSE(survives(constant_case("poisson", {20}),
                       [](const auto& y, auto i) { return i == 77 ? 0.5 : y[i]; }));
}

TEST_CASE("dropout with the wrong rate, scale or pattern is caught") {
  const Case c = constant_case("dropout", {3});
  CHECK(survives(c, [](const auto& y, auto i) { return 6 - y[i]; }));
  CHECK_FALSE(survives(c, [](const auto& y, auto i) { return y[i] / 2; }));
  CHECK_FALSE(survives(c, [](const auto& y, auto i) { return i % 7 == 0 ? 0 : y[i]; }));
  CHECK_FALSE(survives(c, [](const auto&, auto i) { return i % 2 == 0 ? 0 : 6; }));
  CHECK_FALSE(survives(c, [](const auto& y, auto i) { return i == 8191 ? NAN : y[i]; }));
}

TEST_CASE("samplers give NaN for parameters that make no distribution") {
  for (const char* op : {"poisson", "gamma"}) {
    CHECK(text_of(Evaluation(case_of(op, {-1, NAN, -INFINITY})).run().results()) == "nan nan nan ");
  }
}

TEST_CASE("attention and the LSTM reject operands rounded to TF32") {
  for (const char* op : {"scaled_dot_product_attention", "lstm"}) {
    for (const char* pass : {"forward", "backward"}) {
      const Case c = one_case(fmt::format("ops: {}, passes: {}", op, pass));
      INFO(c.id);
      // Only the values, or weight_ih.
      const std::size_t input = c.op->name == "lstm" ? 3 : 2;
      Evaluation evaluation(c);
      const std::span exact = evaluation.input(input).span<float>();
      const std::vector saved(exact.begin(), exact.end());
      for (float& x : exact) x = static_cast<float>(Half(x));
      evaluation.run();
      std::ranges::copy(saved, exact.begin());
      CHECK_FALSE(evaluation.accepted());
    }
  }
}

TEST_CASE("attention, the LSTM and the random ops say why they refuse a case") {
  const std::string attention = "ops: scaled_dot_product_attention, ";
  for (const auto& [entry, reason] : std::vector<std::pair<std::string, std::string>>{
           {attention + "inputs: [[4, 8], [5, 7], [5, 8]]", "[..., S, E]"},
           {attention + "inputs: [[4, 3, 8], [2, 5, 8], [2, 5, 8]]", "`enable_gqa`"},
           {attention + "inputs: [[4, 3, 8], [3, 5, 8], [3, 5, 8]], args: {enable_gqa: true}",
            "a multiple"},
           {attention + "inputs: [[4, 8], [5, 8], [5, 8], [2, 4, 5]]", "broadcasts to [4, 5]"},
           {attention + "inputs: [[4, 8], [5, 8], [5, 8], [4, 5]], args: {is_causal: true}",
            "not both"},
           {"ops: lstm, inputs: [[2, 3, 4], [1, 3, 5], [1, 3, 5], [20, 5], [20, 5]]",
            "weight_ih of shape [20, 4]"},
           {"ops: lstm, inputs: [[2, 3, 4], [1, 3, 5], [1, 3, 5], [20, 4], [20, 5], [20]]",
            "or neither"},
           {"ops: dropout, args: {p: 1.5}", "from 0 to 1"},
           {"ops: random_, args: {to: 257}, dtypes: u8", "from 0 to 255"},
       }) {
    INFO(entry << ": " << one_case(entry).refusal);
    CHECK(one_case(entry).refusal.find(reason) != std::string::npos);
  }
}

}  // namespace
}  // namespace opbench::test
