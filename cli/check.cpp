// `opbench check`: is it right? With no timing, on cases drawn for each kernel.
#include <spdlog/spdlog.h>

#include "cli/options.hpp"
#include "cli/session.hpp"
#include "cli/verdict.hpp"
#include "engine/check/explore.hpp"
#include "engine/core/text.hpp"

namespace opbench::cli {
namespace {

using namespace engine;

/// With a plugin, the built-in kernels are not in question.
std::vector<std::string> backends_to_check(const Options& options, const Catalogue& catalogue) {
  return options.backends.empty() ? catalogue.contender_names() : options.backends;
}

bool states_cases(const Options& options) {
  return !options.paths.empty() || !options.entry.empty() || !options.inputs.empty();
}

SweepPlan plan_to_check(const Options& options, Catalogue& catalogue) {
  const std::vector<std::string> backends = backends_to_check(options, catalogue);
  const bool by_kernel = !states_cases(options) && !backends.empty();
  return bind_backends(by_kernel ? cases_of_kernels(options, catalogue, backends)
                                 : selected_cases(options, catalogue, backends.empty()),
                       catalogue, backends);
}

Exit check(const Options& options, std::optional<std::size_t> draws) {
  const Outputs outputs(options);
  Session session(options);
  Catalogue catalogue = session.open_catalogue(options);
  const SweepPlan plan = plan_to_check(options, catalogue);
  Results results{{context_of(options, plan)}, {}};
  results.contexts[0].timed = false;

  Explored explored = explore(plan, catalogue.ops(), options.settings, session.worker_config(plan),
                              {.draws = draws,
                               .stated = states_cases(options),
                               .excludes = options.selection.excludes,
                               .before_case = session.progress()});
  results.results = std::move(explored.results);
  session.end();
  if (explored.interrupted) {
    print_interrupted(results, outputs);
    return interrupted;
  }
  if (explored.left_out > 0) {
    spdlog::info("the budget left out {}", counted(explored.left_out, "drawn case"));
  }
  return deliver(results, {.required = {plan.named, options.selection.devices}}, outputs).status;
}

}  // namespace

Command check_command(Options& options) {
  static constexpr Quantity cases{"N", Quantity::Unit::whole, 0, 1e5,
                                  "a whole number from 0 to 100000"};
  const auto draws = std::make_shared<std::optional<std::size_t>>();
  Group drawing{"Draw",
                {option("--draws", cases, *draws, "Cases to draw near each one [up to 240]"),
                 option("--budget", quantity::duration, options.settings.budget,
                        "Draw no more after this time")}};
  return {
      .name = "check",
      .summary = "Check kernels on drawn shapes, with no timing",
      .examples = {"opbench check --plugin mine.so",
                   "opbench check specs/nn.yaml --plugin mine.so --strict",
                   "opbench check --plugin mine.so --tolerance 32ulp,domain=-100:100 --dump wrong"},
      .groups = {spec_arguments(options), selection_options(options), override_options(options),
                 bind_options(options), check_options(options), std::move(drawing),
                 output_options(options)},
      .run = [&options, draws] { return check(options, *draws); }};
}

}  // namespace opbench::cli
