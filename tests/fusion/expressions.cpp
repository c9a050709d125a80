#include "tests/fusion/expressions.hpp"

#include <opbench/host.hpp>

#include "engine/core/names.hpp"
#include "engine/core/random.hpp"
#include "tests/kernels/catalogue.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/in_process.hpp"

namespace opbench::test {
namespace {

using namespace engine;

// The test links the fusion library, as a module does, but nobody loads it.
[[gnu::constructor]] void attach_to_engine() { opbench_module_attach(&host()); }

class Writer {
 public:
  explicit Writer(std::uint64_t seed) : random_(seed) {
    for (const auto& [name, op] : ops()) {
      if (!op.has(OPBENCH_OP_ELEMENTWISE) || op.has(OPBENCH_OP_IN_PLACE)) continue;
      if (op.raw().reference == nullptr || name == "half" || name == "long") continue;
      if (op.family == "cast") continue;
      if (op.default_inputs == "[[M, N]]") of_one_.push_back(name);
      if (op.default_inputs == "[[M, N], [M, N]]") of_two_.push_back(name);
    }
  }

  /// Its results have the shape of x.
  std::string expression() {
    names_ = {"x", "y", "z"};
    const std::string shared = value(2);
    names_.emplace_back("s");
    const std::string sign = pick({"+", "-", "*"});
    const std::string first = value(3);
    return fmt::format("s = x {} {}; {} + s{}", sign, shared, first,
                       random_.below(3) == 0 ? ", s" : "");
  }

  std::string inputs() {
    return pick({"[5, 131], [5, 131], [5, 131]", "[7, 64], [64], [7, 1]", "[3, 5, 9], [5, 1], []",
                 "[300], {shape: [300], strides: [3]}, [1]",
                 "{shape: [17, 33], layout: transposed}, [17, 33], [33]"});
  }

 private:
  std::string pick(const std::vector<std::string>& choices) {
    return choices[random_.below(choices.size())];
  }

  /// One draw to a statement, since the order in which arguments are evaluated is not fixed.
  std::string value(int depth) {
    if (depth == 0 || random_.below(8) == 0) return pick(names_);
    const std::string a = value(depth - 1);
    const std::uint64_t form = random_.below(10);
    if (form < 4) return fmt::format("{}({})", pick(of_one_), a);
    const std::string b =
        random_.below(3) == 0 ? pick({"2", "-1", "0.1", "3.5"}) : value(depth - 1);
    if (form < 6) return fmt::format("({}({}, {}) * 1)", pick(of_two_), a, b);
    if (form < 9) return fmt::format("({} {} {})", a, pick({"+", "-", "*", "/"}), b);
    const std::string c = value(depth - 1);
    return fmt::format("where({} {} {}, {}, {})", a, pick({"<", ">="}), b, c, a);
  }

  Random random_;
  std::vector<std::string> of_one_;
  std::vector<std::string> of_two_;
  std::vector<std::string> names_;
};

}  // namespace

Case fused(const std::string& expression, const std::string& inputs, const std::string& keys) {
  return cases_of(fmt::format(R"(ops: fused, args: {{expr: "{}"}}, inputs: [{}], {})", expression,
                              inputs, keys))
      .at(0);
}

std::vector<Case> random_expressions(std::size_t count, std::uint64_t seed) {
  Writer writer(seed);
  std::vector<Case> cases;
  while (cases.size() < count) {
    const std::string expression = writer.expression();
    const DType dtype = std::array{f32, bf16, f64, f16}[cases.size() % 4];
    cases.push_back(fused(expression, writer.inputs(), "dtypes: " + name_of(dtype)));
  }
  return cases;
}

fusion::Loop lowered(const Case& c) {
  const AbiProblem problem(c.op->plan(c).signature);
  return fusion::lower({problem.raw(), nullptr});
}

void check_kernel(const Case& c, const opbench_module& module, bool thorough) {
  const std::string entry = spec_entry(c);
  const Outcome outcome = check_in_process(c, module, fixed_hash(entry), thorough);
  INFO(entry << "\n" << outcome.reason);
  CHECK(outcome.status == Status::ok);
}

}  // namespace opbench::test
