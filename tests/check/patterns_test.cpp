// Hard values stay inside each op's domain, and a large product's one bad element is found.
#include "engine/verify/patterns.hpp"

#include "tests/kernels/evaluation.hpp"

namespace opbench::test {
namespace {

TEST_CASE("core patterns hold normal numbers up to 2^24, inside the stated domain") {
  for (const auto& [name, op] : ops()) {
    for (const double reach : {0x1p24, 100.0}) {
      Case c = cases_of("ops: " + name).at(0);
      if (reach < 0x1p24) c.tolerance = Tolerance{.domain = Range{-reach, reach}};
      const Work work = op.plan(c);
      const Patterns patterns(work, 1);
      for (const Patterns::Recipe* recipe : Patterns::core()) {
        const auto pattern = patterns.make(*recipe, 1);
        for (std::size_t i = 0; pattern && i < pattern->fills.size(); ++i) {
          const DType dtype = work.signature.inputs[i].geometry.dtype;
          if (dtype != f32 || pattern->fills[i] == work.fills[i]) continue;
          if (pattern->fills[i].generator) continue;  // A structured input has no domain.
          const auto usual = domain_of(work.fills[i]).value();
          const auto is_outside = [&](double x) {
            const bool is_usual = x >= 2 * usual.low - 1 && x <= 2 * usual.high + 1;
            return !is_usual && (std::abs(x) > reach || x < work.domains[i].value().low ||
                                 x > work.domains[i]->high);
          };
          const std::vector<double> values = sample_of(pattern->fills[i], dtype, 300, 1);
          INFO(name << ", input " << i << ": " << pattern->name);
          CHECK(std::ranges::none_of(values, is_outside));
          CHECK(std::ranges::all_of(values, [](float x) { return x == 0 || std::isnormal(x); }));
        }
      }
    }
  }
}

TEST_CASE("one wrong element is found in any output of a large product") {
  for (const char* entry : {
           "ops: matmul, inputs: [[200, 100], [100, 300]], dtypes: [f32, bf16]",
           "ops: matmul, inputs: [[3, 1, 70, 60], [2, 60, 80]]",
           "ops: matmul, inputs: [[20, 300, 50], [50]]",
           "ops: linear, inputs: [[4, 50, 100], [300, 100], [300]], dtypes: f16",
           "ops: addmm, inputs: [[200, 1], [200, 90], [90, 100]], args: {alpha: 2, beta: 0.5}",
           "ops: conv2d, inputs: [[2, 32, 20, 20], [48, 16, 3, 3], [48]], args: {groups: 2, "
           "padding: 1}",
           "ops: conv_transpose1d, inputs: [[32, 300], [32, 24, 5], [48]], args: {groups: 2, "
           "stride: 2}",
       }) {
    for (const Case& c : cases_of(std::string(entry) + ", passes: [forward, backward]")) {
      Evaluation evaluation(c);
      evaluation.run();
      const auto compare = [&] {
        return compare_outputs(evaluation.work(), evaluation.problem(), 1,
                               {.budget = 1e4, .screened = true});
      };
      CHECK_NOTHROW(compare());
      for (std::size_t output = 0; output < evaluation.problem().output_count; ++output) {
        const Tensor y = evaluation.output(output);
        if (y.elements() < 2000) continue;
        INFO(c.id << ", output " << output);
        std::int64_t index = y.elements() * 5 / 7;
        while (std::abs(y.at(index)) < 0.5) ++index;
        const long double right = y.at(index);
        put(y, index, 0);
        CHECK_THROWS_AS(compare(), Fault);
        put(y, index, right);
      }
    }
  }
}

TEST_CASE("offsets that would share one place are skipped") {
  const Case c =
      cases_of("ops: embedding_bag, inputs: [[9, 4], [16], {shape: [4], strides: [0]}]").at(0);
  CHECK_THAT(c.refusal, ContainsSubstring("cannot overlap"));
}

}  // namespace
}  // namespace opbench::test
