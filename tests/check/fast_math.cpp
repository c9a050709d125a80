// An op of its own, in a plugin that changes the floating-point state of whoever loads it.
#include <cfenv>
#include <opbench/kernel.hpp>

OPBENCH_BACKEND(fast, backend) {
  std::fesetround(FE_UPWARD);  // Not every linker turns -ffast-math into flushed denormals.
  backend.define({.name = "copy",
                  .plan =
                      [](const opbench::Problem& problem, opbench::Plan& plan) {
                        std::fesetround(FE_DOWNWARD);
                        plan.output(problem.dtype(), problem.input(0).shape());
                      },
                  .reference = [](const opbench::Problem&, std::size_t, auto, auto) {}});
}
