// The bounds bite: every op's built-in kernel passes, and fails once its output is slightly off.
#include "engine/core/names.hpp"
#include "engine/registry/module.hpp"
#include "engine/spec/spec.hpp"
#include "engine/verify/element.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/in_process.hpp"
#include "tests/support/program.hpp"

namespace opbench::test {
namespace {

using namespace engine;

/// Spoils output 0 after each call.
class Spoiler final : public Caller {
 public:
  Spoiler(Caller& kernel, Buffers& buffers, const Work& work)
      : kernel_(&kernel), buffers_(&buffers), work_(&work) {}

  double setup() override { return kernel_->setup(); }

  std::vector<double> call(const Calls& calls) override {
    std::vector<double> elapsed = kernel_->call(calls);
    const opbench_problem& call = buffers_->last_call();
    const Tensor output(call.outputs[0]);
    with_type(output.dtype(), [&]<class T>(T) {
      const auto set = [&](std::int64_t index, long double value) {
        output.data<T>()[output.offset(index)] = narrow<T>(value);
      };
      if (work_->op->raw().cdf != nullptr) {  // One value in ten becomes the largest.
        long double largest = output.at(0);
        for (std::int64_t i = 0; i < output.elements(); ++i)
          largest = std::max(largest, output.at(i));
        for (std::int64_t i = 0; i < output.elements(); i += 10) set(i, largest);
      } else if (output.dtype() == boolean) {
        set(0, 1 - output.at(0));
      } else {
        set(0, output.at(0) + nudge(call, output));
      }
    });
    return elapsed;
  }

 private:
  /// Just over twice the bound, since the kernel may already be off the other way; and never more
  /// than a small share of the output's largest value, however wide the bound.
  long double nudge(const opbench_problem& call, const Tensor& output) const {
    if (!floats.contains(output.dtype())) return 1;
    const opbench_op& op = work_->op->raw();
    const std::int64_t index = 0;
    opbench_expected expected{};
    opbench_message message;
    if (op.reference != nullptr) op.reference(op.user, &call, 0, &index, 1, &expected, &message);
    const FloatFormat format = format_of(output.dtype());
    const double size = std::max(std::abs(static_cast<double>(output.at(0))), expected.scale);
    double largest = 1e-30;
    for (std::int64_t i = 0; i < output.elements(); ++i) {
      largest = std::max(largest, std::abs(static_cast<double>(output.at(i))));
    }
    const double share = format.digits < 24 ? 0.1 : output.dtype() == f32 ? 1e-4 : 1e-12;
    const double past_bound = ((2 * work_->bound) + 2) * format.ulp(size);
    return largest == 1e-30 ? past_bound : std::min(past_bound, share * largest);
  }

  Caller* kernel_;
  Buffers* buffers_;
  const Work* work_;
};

TEST_CASE("a slight error in any op's output is caught") {
  Ops ops;
  add_ops(load_module(binary_folder / "lib/opbench/ops.so"), ops);
  const opbench_module eigen = load_module(binary_folder / "lib/opbench/eigen.so");
  for (const auto& [name, op] : ops) {
    const AdHoc request{.ops = {name}, .dtypes = names_of(op.dtypes)};
    SpecContext context{.ops = &ops};
    if (op.default_axes == "{M: 512, N: 512}") context.set = {"M=16", "N=32"};
    for (const Case& c : ad_hoc_cases(request, context)) {
      INFO(c.id);
      const Work work = op.plan(c);
      const Placement placement =
          place(work.signature, op.raw().flags & ~OPBENCH_OP_DATA_DEPENDENT, false, {.l1 = 64});
      Memory memory(placement.bytes());
      Buffers buffers(work, placement, memory.data(), 1);
      Instance kernel(eigen, {work.signature, placement, {}, 1}, memory.data());
      Spoiler spoiler(kernel, buffers, work);
      CHECK_NOTHROW(Checker(work, buffers, 1).before_timing(kernel));
      CHECK_THROWS_AS(Checker(work, buffers, 1).before_timing(spoiler), Fault);
    }
  }
}

}  // namespace
}  // namespace opbench::test
