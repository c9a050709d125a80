// Every back end meets one reference on the same seeded expressions. OPBENCH_MODULE names the one
// for the [eager] tests, in place of eigen.
#include <unistd.h>

#include "engine/core/names.hpp"
#include "kernels/fusion/loop.hpp"
#include "tests/fusion/expressions.hpp"
#include "tests/kernels/catalogue.hpp"
#include "tests/support/checked.hpp"
#include "tests/support/in_process.hpp"

namespace opbench::test {
namespace {

using namespace engine;

const std::filesystem::path jit_file = OPBENCH_MODULE_DIR "/jit.so";
const std::filesystem::path nvrtc_file = OPBENCH_MODULE_DIR "/nvrtc.so";

opbench_module eager() {
  const char* file = std::getenv("OPBENCH_MODULE");
  return file == nullptr ? eigen() : load_backend(file);
}

std::vector<Case> drawn() {
  const char* count = std::getenv("OPBENCH_EXPRESSIONS");
  return random_expressions(count == nullptr ? 120 : std::stoul(count), 1);
}

/// Prepares and releases the module's kernel for a case.
void compile(const opbench_module& module, const Case& c, int times = 1) {
  const AbiProblem problem(c.op->plan(c).signature);
  const std::span kernels(module.kernels, module.kernel_count);
  const auto kernel = std::ranges::find(kernels, c.op->name, &opbench_kernel::op);
  REQUIRE(kernel != kernels.end());
  for (int i = 0; i < times; ++i) {
    void* state = nullptr;
    opbench_message message{};
    if ((*kernel)->prepare((*kernel)->user, &problem.raw(), &state, &message) != OPBENCH_OK) {
      FAIL(spec_entry(c) << ": " << message.text);
    }
    (*kernel)->release(state);
  }
}

std::size_t instructions_in(const std::string& expression) {
  return lowered(fused(expression, "[9], [9]")).body.size();
}

TEST_CASE("random expressions run eagerly", "[eager]") {
  for (const Case& c : drawn()) check_kernel(c, eager());
}

TEST_CASE("expressions over ops that are not elementwise run eagerly", "[eager]") {
  const std::pair<const char*, const char*> expressions[] = {
      {"s = x + y; rms_norm(s, z), s", "[9, 67], [9, 67], [67]"},
      {"layer_norm(x * y, null, z + 1)", "[3, 5, 33], [5, 1], [33]"},
      {"softmax(where(y > 0, x * 0.3, -9), dim=0)", "{shape: [33, 17], layout: transposed}, [17]"},
      {"log_softmax(x * y / 8, dim=1), softmax(x * y / 8, dim=1)", "[40, 3], [40, 3]"},
      {"x - mean(x * x, dim=[0, -1], keepdim=true), sum(abs(x))", "[5, 7, 9]"},
      {"matmul(relu(x + 0.1), y * 2) + z", "[2, 9, 33], [33, 7], [7]"},
      {"a = x + softmax(x, dim=1); b = a + softmax(a, dim=0); b + softmax(b, dim=1)", "[7, 9]"},
      {"cat([x * y, y], dim=-1) / 3", "[4, 5], [4, 5]"},
      {"embedding(x, y) * 3", "[50, 8], {shape: [7], dtype: i64}"},
      {"half(x * y), long(x * 9) + 1, x > y, y, y", "[33], [33]"},
      {"rms_norm(x + y)", "[0, 5], [5]"}};
  for (const auto& [expression, inputs] : expressions) {
    for (const std::string& dtype : names_of(floats)) {
      check_kernel(fused(expression, inputs, "dtypes: " + dtype), eager(), true);
    }
  }
}

TEST_CASE("two steps of one op don't share their references' summaries", "[eager]") {
  check_kernel(fused("softmax(x, dim=0) + softmax(y, dim=0)", "[64, 160], [64, 160]"), eager());
}

TEST_CASE("an expression whose check would need too much memory is skipped") {
  CHECK_THAT(fused("sum(x * y)", "[30000, 1], [1, 30000]").refusal, ContainsSubstring("2^26"));
}

TEST_CASE("lowering folds constants, shares work and drops what no result needs") {
  CHECK(instructions_in("x * (sqrt(4) - 1) / 1 - 0") == 1);
  CHECK(instructions_in("exp(x * y) + exp(y * x)") == 5);
  CHECK(instructions_in("where(1 < 2, pow(-(-x), 2), log(y))") == 2);
}

TEST_CASE("the jit compiles random expressions and every plain elementwise op", "[jit]") {
  const opbench_module jit = load_backend(jit_file);
  for (const Case& c : drawn()) check_kernel(c, jit);
  for (const auto& [name, op] : ops()) {
    if (!op.has(OPBENCH_OP_ELEMENTWISE) || op.raw().reference == nullptr) continue;
    const bool takes_lists = op.family == "foreach" || op.family == "optimizer";
    if (!takes_lists && op.family != "cast") compile(jit, cases_of("ops: " + name).at(0));
  }
  const Outcome declined = check_in_process(fused("softmax(x, dim=0)", "[9]"), jit);
  CHECK(declined.status == Status::skipped);
  CHECK(declined.reason == "softmax is not elementwise");
}

// A sanitizer would hold on to freed memory.
TEST_CASE("the jit gives back the memory of what it compiled", "[jit+unsanitized]") {
  const opbench_module jit = load_backend(jit_file);
  const auto resident_after = [&](int compilations) {
    compile(jit, fused("x * (min(relu(x), 6) + 3) / 6", "[512]"), compilations);
    std::int64_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    return pages * getpagesize();
  };
  const std::int64_t before = resident_after(100);
  CHECK(resident_after(500) - before < 500 * 1024);  // One leaked page each would be 4 times that.
}

TEST_CASE("NVRTC compiles the generated source, with or without a GPU", "[nvrtc]") {
  const opbench_module nvrtc = load_backend(nvrtc_file);
  REQUIRE(nvrtc.unavailable == nullptr);
  for (const Case& c : random_expressions(8, 1)) compile(nvrtc, c);
  for (const std::string& dtype : names_of(floats)) {
    compile(nvrtc, fused("digamma(x) + logit(x) + sigmoid(x) + erfinv(x) + lgamma(x) + erfc(x) + "
                         "remainder(x, 3) + hypot(x, inf) + gelu(x), long(x), half(x), x > 0",
                         "[1001]", "dtypes: " + dtype));
  }
}

TEST_CASE("a spec shows eager, compiled and compile time side by side", "[jit]") {
  const auto results = checked_results("opbench run " + word(source_folder / "specs/fusion.yaml") +
                                       " --device cpu --case 'swish*/512/f32/*'");
  REQUIRE(results.size() == 4);
  CHECK(results[3]["backend"] == "jit");
  CHECK(results[3]["pass"] == "compile");
}

}  // namespace
}  // namespace opbench::test
