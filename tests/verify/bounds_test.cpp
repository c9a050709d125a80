// The bounds bite: every op's built-in kernel passes, and fails once its output is slightly off.
#include <opbench/element.hpp>
#include <opbench/kernel.hpp>

#include "engine/core/names.hpp"
#include "tests/kernels/catalogue.hpp"
#include "tests/kernels/draw.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/in_process.hpp"

namespace opbench::test {
namespace {

using namespace engine;

bool is_random(const Op& op, Pass pass) {
  return op.raw().cdf != nullptr || (op.family == "random" && pass == Pass::forward);
}

/// Its bound lets PyTorch add in 16 bits, and a mean's gradient has no exact sum to probe, so over
/// many terms that cancel only an error past the bound is caught.
bool has_wide_bound(const Signature& signature) {
  return signature.op == "embedding_bag" && signature.pass == Pass::backward &&
         size_of(signature.dtype) == 2;
}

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
    with_any_type(output.dtype(), [&]<class T>(T) {
      const auto set = [&](std::int64_t index, long double value) {
        output.data<T>()[output.offset(index)] = narrow<T>(value);
      };
      if (is_random(*work_->op, work_->signature.pass)) {  // One value in ten becomes the largest.
        long double largest = output.at(0);
        for (std::int64_t i = 0; i < output.elements(); ++i)
          largest = std::max(largest, output.at(i));
        for (std::int64_t i = 0; i < output.elements(); i += 10) set(i, largest);
      } else if (fp8.contains(output.dtype())) {
        *static_cast<std::uint8_t*>(output.raw().dl.data) ^= 1;
      } else if (!floats.contains(output.dtype())) {
        set(0, output.at(0) + (output.at(0) > 0 ? -1 : 1));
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
    if (largest == 1e-30 || has_wide_bound(work_->signature)) return past_bound;
    if (op.reference == nullptr) return share * largest;  // A validation states no bound.
    return std::min(past_bound, share * largest);
  }

  Caller* kernel_;
  Buffers* buffers_;
  const Work* work_;
};

void spoil(const Case& c) {
  INFO(c.id);
  const Work work = c.op->plan(c);
  const Placement placement =
      place(work.signature, work.flags & ~OPBENCH_OP_DATA_DEPENDENT, false, {.l1 = 64});
  Memory memory(placement.bytes());
  Buffers buffers(work, placement, memory.data(), 1);
  std::optional<CpuKernel> kernel;
  try {
    kernel.emplace(eigen(), Job{work.signature, placement, {}, 1}, memory.data());
  } catch (const Fault& refusal) {
    // The conformance suite says which other dtypes a kernel must take.
    INFO(refusal.what());
    CHECK((refusal.status == Status::skipped && c.dtype != f32));
    return;
  }
  Spoiler spoiler(*kernel, buffers, work);
  CHECK_NOTHROW(Checker(work, buffers, 1).first_call(*kernel));
  CHECK_THROWS_AS(Checker(work, buffers, 1).before_timing(spoiler), Fault);
}

TEST_CASE("a dropout that keeps its mask from call to call is caught") {
  Backend fixed("fixed", [](Backend& backend) {
    backend.add("dropout", cpu, f32, [](const Call& call) {
      Random random(1);
      std::ranges::transform(call.input<float>(0), call.output<float>(0).begin(),
                             [&](float x) { return random.unit() < 0.5 ? 0 : 2 * x; });
    });
  });
  CHECK(check_in_process(cases_of("ops: dropout, inputs: [[999]]").at(0), *fixed.module()).reason ==
        "gave the same random numbers in two calls");
}

TEST_CASE("a slight error in any op's output is caught") {
  for (const Op* op : chosen_ops()) {
    for (const Pass pass : passes_of(*op)) {
      for (const DType dtype : all_dtypes) {
        if (!op->dtypes.contains(dtype)) continue;
        if (pass == Pass::backward && !floats.contains(dtype)) continue;
        const double work = is_random(*op, pass) ? 1e4 : 500;  // A test of chance needs samples.
        const Drawing draw{.pass = pass,
                           .dtype = dtype,
                           .least_work = work,
                           .most_work = 10 * work,
                           .plain = true};
        for (const Case& c : draw_cases(*op, draw)) spoil(c);
      }
    }
  }
}

}  // namespace
}  // namespace opbench::test
