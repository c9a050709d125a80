// opbench run
#include "cli/run.hpp"

#include <spdlog/spdlog.h>

#include "cli/baseline.hpp"
#include "cli/history_db.hpp"
#include "cli/options.hpp"
#include "cli/progress.hpp"
#include "cli/run_journal.hpp"
#include "cli/session.hpp"
#include "cli/stored.hpp"
#include "cli/verdict.hpp"
#include "engine/cluster/split.hpp"
#include "engine/core/error.hpp"
#include "engine/core/quantity.hpp"
#include "engine/core/text.hpp"
#include "engine/measure/statistics.hpp"
#include "engine/result/break_even.hpp"
#include "engine/run/sweep.hpp"

namespace opbench::cli {
namespace {

using namespace engine;

using Suspects = std::function<std::vector<std::size_t>()>;

/// Finds the cases that more rounds might clear or convict, if the sweep has a gate.
Suspects suspects_for(Lineup& lineup, const Context& context,
                      const std::optional<Baseline>& baseline, std::optional<double> paired_limit) {
  if (!baseline && !paired_limit) return {};
  return [&lineup, &context, &baseline, paired_limit] {
    Results sweep{{context}, std::move(lineup.results)};
    std::set<std::size_t> cases;
    for (const std::size_t entry :
         baseline ? suspects_of(sweep, *baseline) : suspect_pairs(sweep, paired_limit.value())) {
      cases.insert(std::ranges::upper_bound(lineup.firsts, entry) - lineup.firsts.begin() - 1);
    }
    lineup.results = std::move(sweep.results);
    return std::vector(cases.begin(), cases.end());
  };
}

/// Nothing if the sweep was interrupted.
std::optional<SweepSummary> measure(Lineup& lineup, const Settings& settings, RunJournal& journal,
                                    Suspects suspects, bool gates_pairs) {
  ProgressBar bar;
  const Workshop workshop = workshop_for(settings, lineup, bar);
  SweepHooks hooks{
      .before_visit = [&](const Progress& now) { bar.show(now.fraction, now.remaining, now.id); },
      .after_visit = [&](std::size_t first, auto entries) { journal.append(first, entries); }};
  hooks.suspects = std::move(suspects);
  hooks.gates_pairs = gates_pairs;
  try {
    return sweep(lineup, settings, workshop, hooks);
  } catch (const Interrupted&) {
    return {};
  }
}

void say_what_the_budget_bought(const Results& results, const SweepSummary& summary,
                                Seconds budget) {
  std::vector<double> rounds;
  std::vector<double> reaches;
  for (const Result& result : results.results) {
    if (!result.timing) continue;
    rounds.push_back(static_cast<double>(result.rounds.size()));
    if (const auto& interval = result.timing->interval_ns) {
      reaches.push_back(100 * ((interval->high / result.timing->time_ns) - 1));
    }
  }
  if (rounds.empty()) return;
  const std::string precision =
      reaches.empty()
          ? "one round gives no interval, so the precision is unknown"
          : fmt::format("the precision is ±{:.1f}% in the median and ±{:.1f}% at worst{}",
                        quantile(reaches, 0.5), quantile(reaches, 1),
                        reaches.size() < rounds.size() ? ", and unknown after one round" : "");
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

bool has_pairs(const Lineup& lineup) { return lineup.results.size() > lineup.cases.size(); }

/// With a baseline, each back end is held to its own past instead.
std::optional<double> paired_limit_of(const Options& options, const Lineup& whole) {
  return options.baseline.empty() && has_pairs(whole) ? options.max_slowdown : std::nullopt;
}

/// Refuses a gate that could never decide.
void check_gate(const Options& options, Lineup& whole, const std::optional<Baseline>& baseline) {
  if (options.max_slowdown && !baseline && options.db.empty() && !whole.cases.empty() &&
      !has_pairs(whole)) {
    throw InputError(
        "--max-slowdown compares back ends; add --plugin, --backend A,B or --baseline FILE");
  }
  if ((options.max_slowdown || baseline) && options.settings.profile) {
    throw InputError(
        "--profile makes no comparison for --max-slowdown or --baseline to judge; drop one");
  }
  if ((options.max_slowdown || baseline || !options.db.empty()) && options.settings.quick) {
    throw InputError("--quick is too rough for --max-slowdown, --baseline or --db; drop it");
  }
  if ((baseline || paired_limit_of(options, whole)) && options.settings.rounds == 1) {
    throw InputError(
        "--rounds 1 gives no interval, so --max-slowdown or --baseline could judge nothing; give "
        "more rounds, or drop --rounds");
  }
  if (!baseline) return;
  Results cases{{Context()}, std::move(whole.results)};
  require_common_cases(*baseline, cases);
  whole.results = std::move(cases.results);
}

void warn_of_unused_plugins(Catalogue& catalogue, const Lineup& lineup) {
  for (const std::string& plugin : catalogue.plugin_names()) {
    if (lineup.cases.empty() || lineup.backends.contains(plugin)) continue;
    const BackendInfo* unused = catalogue.find(plugin);
    if (unused->manifest.ops.empty()) spdlog::warn("--backend leaves out the plugin {}", plugin);
  }
}

/// Of every shard.
Lineup whole_lineup(Options options, Catalogue& catalogue,
                    const std::optional<Baseline>& baseline) {
  options.selection.shard.clear();
  Lineup lineup = bind_backends(selected_cases(options, catalogue, options.backends.empty()),
                                catalogue, options.backends);
  check_gate(options, lineup, baseline);
  warn_of_unused_plugins(catalogue, lineup);
  return lineup;
}

void warn_of_crowding(const Lineup& lineup) {
  const int cpus = usable_cpus();
  if (std::ranges::any_of(lineup.cases, [&](const Case& c) { return c.threads > cpus; })) {
    spdlog::warn("some cases have more threads than the {} that opbench may use",
                 counted(cpus, "CPU"));
  }
}

Exit run(const Options& options) {
  Outputs outputs(options);
  const std::optional<Baseline> baseline = baseline_of(options);
  make_dump_folder(options.settings);
  catch_signals();
  auto aside = std::make_unique<OutputAside>();
  Catalogue catalogue = open_catalogue(options);
  Lineup lineup = whole_lineup(options, catalogue, baseline);
  Context context = context_of(options, lineup);
  Requirements required{lineup.named.empty() ? catalogue.plugin_names() : lineup.named,
                        options.selection.devices, paired_limit_of(options, lineup)};
  if (const std::string& shard = options.selection.shard; !shard.empty()) {
    record(keep_shard(lineup, parse_shard(shard), required), context);
  }
  warn_of_crowding(lineup);

  Results results{{std::move(context)}, std::move(lineup.results)};
  mark_if_narrowed(results, options.selection);
  if (baseline) {
    require_comparable(*baseline, results);
    require_intervals(*baseline, results);
  }
  SweepHistory history(options, Store::Use::create);
  RunJournal journal(options, results);
  lineup.results = std::move(results.results);
  const std::optional<SweepSummary> summary =
      measure(lineup, options.settings, journal,
              suspects_for(lineup, results.contexts[0], baseline, required.max_slowdown),
              required.max_slowdown.has_value());
  results.results = std::move(lineup.results);
  add_break_evens(results.results);

  aside.reset();
  if (!summary) {
    results.findings = findings_of(results, {});
    outputs.print(results);
    journal.keep();
    return interrupted;
  }
  // Not before now, so that a sweep may be resumed under another limit.
  if (required.max_slowdown) results.contexts[0].settings[paired_limit] = *required.max_slowdown;
  if (baseline) {
    judge(results, *baseline);
    add_missing(results, *baseline);
  }
  GatePolicy policy{.required = required};
  history.add(results, policy);
  outputs.set_trends(history.trends());
  if (const auto budget = options.settings.budget)
    say_what_the_budget_bought(results, *summary, *budget);
  const auto [status, kept] = deliver(results, std::move(policy), outputs);
  kept ? journal.remove() : journal.keep();
  return status;
}

}  // namespace

bool check_sweep(const Options& options) {
  const std::optional<Baseline> baseline = baseline_of(options);
  const OutputAside aside;
  Catalogue catalogue = open_catalogue(options);
  return has_pairs(whole_lineup(options, catalogue, baseline));
}

Command run_command(Options& options) {
  return {
      .name = "run",
      .summary = "Check and time cases",
      .examples = {"opbench run specs/unary.yaml --tag short -o results.json",
                   "opbench run --op matmul --inputs 64x256,256x128 --dtype f32,bf16",
                   "opbench run specs/unary.yaml --op relu --plugin mine.so --max-slowdown 2%",
                   "opbench run specs --tag short --baseline baseline.json -o tonight.json -o "
                   "tonight.html"},
      .groups = {spec_arguments(options), selection_options(options), override_options(options),
                 bind_options(options), check_options(options), measure_options(options),
                 gate_options(options, true), history_options(options), output_options(options)},
      .run = [&] { return run(options); }};
}

}  // namespace opbench::cli
