// opbench run
#include "cli/run.hpp"

#include <spdlog/spdlog.h>

#include "cli/history_db.hpp"
#include "cli/keeper.hpp"
#include "cli/options.hpp"
#include "cli/revisions.hpp"
#include "cli/run_journal.hpp"
#include "cli/session.hpp"
#include "cli/stored.hpp"
#include "cli/verdict.hpp"
#include "engine/cluster/split.hpp"
#include "engine/compare/predecessors.hpp"
#include "engine/core/quantity.hpp"
#include "engine/core/text.hpp"
#include "engine/gate/sweep_gate.hpp"
#include "engine/measure/statistics.hpp"

namespace opbench::cli {
namespace {

using namespace engine;

void say_what_the_budget_bought(const Results& results, const SweepSummary& summary,
                                Seconds budget) {
  std::vector<double> rounds;
  std::vector<double> half_widths;
  for (const Result& result : results.results) {
    if (!result.timing) continue;
    rounds.push_back(static_cast<double>(result.rounds.size()));
    if (const auto& interval = result.timing->interval_ns) {
      half_widths.push_back(100 * ((interval->high / result.timing->time_ns) - 1));
    }
  }
  if (rounds.empty()) return;
  const std::string precision =
      half_widths.empty()
          ? "one round gives no interval, so the precision is unknown"
          : fmt::format("the precision is ±{:.1f}% in the median and ±{:.1f}% at worst{}",
                        quantile(half_widths, 0.5), quantile(half_widths, 1),
                        half_widths.size() < rounds.size() ? ", and unknown after one round" : "");
  spdlog::info(
      "the sweep took {} of its budget of {}, which cut {} short; with {:.0f} to {:.0f} rounds, {}",
      format_seconds(summary.elapsed.count()), format_seconds(budget.count()),
      counted(summary.cut_short, "case"), quantile(rounds, 0), quantile(rounds, 1), precision);
  if (summary.elapsed > 1.1 * budget && quantile(rounds, 0.5) == 1) {
    spdlog::warn(
        "the budget is too small for one round of every case; raise it, lower --min-time, "
        "or use --shard");
  }
}

SweepGate gate_for(const Options& options, std::optional<Baseline> baseline,
                   const Catalogue& catalogue, const SweepPlan& whole, const Results& blank) {
  SweepGate gate{.baseline = std::move(baseline),
                 .required = {whole.named.empty() ? catalogue.contender_names() : whole.named,
                              options.selection.devices, options.max_slowdown},
                 .has_history = !options.db.empty(),
                 .against_revision = !options.against.empty()};
  gate.fit_to(whole, blank, options.settings);
  return gate;
}

/// Returns whether the sweep came to its end.
bool measure(Session& session, const SweepPlan& plan, Results& results, const Settings& settings,
             const SweepGate& gate, RunJournal& journal) {
  const int cpus = usable_cpus();
  if (std::ranges::any_of(plan.cases, [&](const auto& one) { return one.c.threads > cpus; })) {
    spdlog::warn("some cases have more threads than the {} that opbench may use",
                 counted(cpus, "CPU"));
  }
  const SweepHooks hooks{
      .before_round = session.progress(),
      .after_round = [&](std::size_t first, auto entries) { journal.append(first, entries); }};
  const std::optional<SweepSummary> summary =
      sweep(plan, results, settings, session.worker_config(plan), hooks, gate.suspicion());
  session.end();
  if (summary && settings.budget) say_what_the_budget_bought(results, *summary, *settings.budget);
  return summary.has_value();
}

/// The revision that `--against` names, and the working tree, both built.
struct Builds {
  explicit Builds(const Options& options) {
    if (options.against.empty()) {
      build_working_tree(options);
      return;
    }
    if (!options.baseline.empty() || !options.keep.empty()) {
      throw InputError(
          "--against compares with a revision, and --baseline and --keep with stored results; give "
          "one or the other");
    }
    const Repository& repository = recipe.emplace(recipe_of(options, "--against")).repository;
    const std::string commit = repository.resolve("--against", options.against);
    name = commit.starts_with(options.against)
               ? short_commit(commit)
               : fmt::format("{} ({})", options.against, short_commit(commit));
    if (const std::string fork = repository.merge_base(commit, "HEAD");
        !fork.empty() && fork != commit) {
      spdlog::warn(
          "{} has commits that HEAD lacks, and their effect counts too; to leave it out, give "
          "--against {}",
          printable(name), short_commit(fork));
    }
    build_working_tree(options);
    older.emplace(check_out(*recipe, commit));
  }

  std::optional<Recipe> recipe;
  std::optional<Checkout> older;
  std::string name;
};

Exit run(Options options) {
  Outputs outputs(options);
  std::optional<Baseline> baseline = baseline_of(options);
  const Builds builds(options);
  std::optional<Keeper> keeper;
  if (!options.keep.empty()) keeper.emplace(options.keep);
  Session session(options);

  // Load, expand, select and bind.
  Catalogue catalogue = session.open_catalogue(options);
  std::optional<Against> against;
  if (builds.older) against.emplace(options, *builds.older, builds.name, catalogue, session);
  if (against && options.backends.empty()) options.backends = against->backends();
  SweepPlan plan = whole_plan(options, catalogue);
  Results results = blank_results(plan, context_of(options, plan));
  SweepGate gate = gate_for(options, std::move(baseline), catalogue, plan, results);
  if (const std::string& shard = options.selection.shard; !shard.empty()) {
    keep_shard(parse_shard(shard), plan, results, gate.required);
  }
  mark_if_narrowed(results, options.selection);
  if (against) against->bind(plan, results, catalogue);
  if (against || (keeper && gate.baseline &&
                  keeper->bind(*gate.baseline, plan, results, catalogue, session))) {
    gate.paired_slowdown = options.max_slowdown.value_or(default_paired_slowdown);
  }
  gate.require_judgeable(results);
  SweepHistory history(options, Store::Use::create);

  // Measure.
  RunJournal journal(options, results);
  if (!measure(session, plan, results, options.settings, gate, journal)) {
    take_predecessors(results);
    print_interrupted(results, outputs);
    journal.keep();
    return interrupted;
  }

  // Judge and report.
  if (against) gate.baseline = against->take_baseline(results);
  if (keeper) keeper->settle(results, session);
  GatePolicy policy = gate.apply(results);
  if (keeper) policy.unwritten = keeper->store(results, catalogue, session);
  history.add(results, policy);
  outputs.set_trends(history.trends());
  const auto [status, kept] = deliver(results, std::move(policy), outputs);
  kept ? journal.remove() : journal.keep();
  return status;
}

Group revision_options(Options& options) {
  // An unset shell variable must not turn a gate off.
  const auto named = [](const char* name, const char* value, auto& target, const char* help) {
    return Option{name, value, help, [name, &target](const std::string& word) {
                    if (word.empty())
                      throw InputError(fmt::format("{}: the name is empty; give one", name));
                    target = word;
                  }};
  };
  return {"Older builds",
          {named("--against", "REV", options.against,
                 "Pair the plugin with this git revision's; fail if slower"),
           build_option(options, "Builds the plugin; runs first, and in each revision"),
           named("--keep", "DIR", options.keep,
                 "Store the builds here, and pair with the baseline's")}};
}

}  // namespace

SweepPlan whole_plan(Options options, Catalogue& catalogue) {
  options.selection.shard.clear();
  SweepPlan plan = bind_backends(selected_cases(options, catalogue, options.backends.empty()),
                                 catalogue, options.backends);
  for (const std::string& plugin : catalogue.plugin_names()) {
    const auto is_bound = [&](auto& one) { return without_knobs(one.second.label) == plugin; };
    if (plan.cases.empty() || std::ranges::any_of(plan.backends, is_bound)) continue;
    const BackendInfo* unused = catalogue.find(plugin);
    if (unused->manifest.ops.empty()) spdlog::warn("--backend leaves out the plugin {}", plugin);
  }
  return plan;
}

bool check_sweep(const Options& options) {
  const OutputAside aside;
  Catalogue catalogue = open_catalogue(options);
  const SweepPlan plan = whole_plan(options, catalogue);
  gate_for(options, baseline_of(options), catalogue, plan, blank_results(plan, {}));
  return plan.has_pairs();
}

Command run_command(Options& options) {
  return {.name = "run",
          .summary = "Check and time cases",
          .examples = {"opbench run specs/unary.yaml --tag short -o results.json",
                       "opbench run --op matmul --inputs 64x256,256x128 --dtype f32,bf16",
                       "opbench run specs/unary.yaml --op relu --plugin mine.so --max-slowdown 2%",
                       "opbench run bench.yaml --plugin build/mine.so --against main --build make",
                       "opbench run specs --tag short --baseline baseline.json -o tonight.json"},
          .groups = {spec_arguments(options), selection_options(options), override_options(options),
                     bind_options(options), check_options(options), measure_options(options),
                     gate_options(options, true), revision_options(options),
                     history_options(options), output_options(options)},
          .run = [&] { return run(options); }};
}

}  // namespace opbench::cli
