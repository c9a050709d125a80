// `opbench bisect`: finds the first commit that is slower or wrong.
#include <spdlog/spdlog.h>

#include <iostream>

#include "cli/options.hpp"
#include "cli/revisions.hpp"
#include "cli/run.hpp"
#include "engine/core/names.hpp"
#include "engine/gate/sweep_gate.hpp"
#include "engine/report/bisected.hpp"

namespace opbench::cli {
namespace {

using namespace engine;

struct BisectOptions {
  std::string good;
  std::string bad = "HEAD";
};

/// Runs `newer`'s plugins in turns with `older`'s, as `run --against` does the working tree's.
std::vector<Result> run_in_turns(const Options& typed, const Checkout& older, const Checkout& newer,
                                 const EntryNames& wanted) {
  Options options = with_plugins_of(newer, typed);
  Session session(options);
  Catalogue catalogue = session.open_catalogue(options);
  const Against against(typed, older, short_commit(older.commit()), catalogue, session);
  if (options.backends.empty()) options.backends = against.backends();
  SweepPlan plan = whole_plan(options, catalogue);
  if (!wanted.empty()) {
    std::erase_if(plan.cases, [&](const PlannedCase& one) {
      const auto next = wanted.lower_bound({one.c.id, ""});
      return next == wanted.end() || next->first != one.c.id;
    });
    plan.comparisons = 0;
  }
  Results results = blank_results(plan, Context());
  SweepGate gate{.baseline = {},
                 .required = {},
                 .paired_slowdown = options.max_slowdown.value_or(default_paired_slowdown),
                 .against_revision = true};
  gate.fit_to(plan, results, options.settings);
  against.bind(plan, results, catalogue);
  plan.comparisons = std::max<std::size_t>(plan.comparisons, 1);
  const SweepHooks hooks{.before_round = session.progress(),
                         .after_round = [](std::size_t, auto) {}};
  if (!sweep(plan, results, options.settings, session.worker_config(plan), hooks, gate.suspicion()))
    throw Interrupted();
  for (const std::string& name : against.backends())
    newer.require_own(session.loaded_by(catalogue.require(name).file));
  gate.baseline = against.take_baseline(results);
  gate.apply(results);
  return std::move(results.results);
}

std::string worst_of(const std::vector<Result>& entries) {
  double worst = 0;
  for (const Result& entry : entries) {
    if (!entry.baseline) continue;
    if (!entry.timing) return ran(entry) ? name_of(entry.status) : "missing";
    worst = std::max(worst, entry.baseline->ratio.value_or(0));
  }
  return worst > 0 ? change_text(worst) + (entries.size() > 1 ? " at worst" : "")
                   : "not comparable";
}

Exit bisect_commits(const Options& options, const BisectOptions& own) {
  const std::string format = lower(options.format.empty() ? "table" : options.format);
  if (format != "table" && format != "json")
    throw InputError(unknown("format", format, std::vector<std::string>{"table", "json"}));
  const Recipe recipe = recipe_of(options, "bisect");
  const Repository& repository = recipe.repository;
  BisectionReport report{
      {}, repository.resolve("--good", own.good), repository.resolve("--bad", own.bad), {}};
  if (repository.line_between(report.good, report.bad).empty()) {
    throw InputError(
        fmt::format("--good {} does not come before --bad {}; name one of its ancestors{}",
                    own.good, own.bad, repository.advice_if_shallow()));
  }
  const auto compare = [&](const std::string& older, const std::string& newer,
                           const EntryNames& wanted) {
    const Checkout before = check_out(recipe, older, &report.builds);
    const Checkout after = check_out(recipe, newer, &report.builds);
    std::vector<Result> entries = run_in_turns(options, before, after, wanted);
    spdlog::info("{} against {}: {}", short_commit(newer), short_commit(older), worst_of(entries));
    return entries;
  };
  const Commits commits{
      .compare = [&](const std::string& older, const std::string& newer,
                     const EntryNames& wanted) -> std::optional<std::vector<Result>> {
        try {
          return compare(older, newer, wanted);
        } catch (const InputError& error) {
          spdlog::warn("passing over {}: {}", short_commit(newer),
                       printable(split_lines(error.what()).at(0)));
          return {};
        }
      },
      .line = [&](const std::string& good,
                  const std::string& bad) { return repository.line_between(good, bad); },
      .branches = [&](const std::string& commit) -> Spans {
        const std::vector<std::string> parents = repository.parents_of(commit);
        const std::string fork =
            parents.size() == 2 ? repository.merge_base(parents[0], parents[1]) : "";
        if (fork.empty()) return {};
        Spans spans{{fork, parents[1]}};
        // If the good commit is on the merged branch, the search has seen neither line.
        const auto follows_good = [&](const std::string& one) {
          return repository.merge_base(report.good, one) == report.good;
        };
        if (!follows_good(parents[0]) && follows_good(parents[1]))
          spans = {{report.good, parents[1]}, {fork, parents[0]}};
        std::erase_if(spans, [](const auto& span) { return span.first == span.second; });
        return spans;
      }};
  const std::vector<Result> at_end = compare(report.good, report.bad, {});
  if (std::ranges::none_of(at_end,
                           [](const Result& r) { return r.baseline && r.baseline->was_ns; })) {
    const auto tried =
        std::ranges::find_if(at_end, [](const Result& r) { return r.predecessor.has_value(); });
    throw InputError(fmt::format(
        "--good {} has a time for none of these cases{}; name a commit at which they run", own.good,
        tried == at_end.end()
            ? ""
            : fmt::format(" ({}: {})", tried->id, tried->predecessor.value().reason)));
  }
  report.found = bisect(commits, report.good, report.bad, at_end);
  std::vector<std::string> named = report.found.untested;
  named.insert(named.end(), {report.found.commit, report.found.merge});
  for (const std::string& commit : named) {
    if (!commit.empty()) report.subjects[commit] = repository.subject_of(commit);
  }
  format == "json" ? write_json(std::cout, report) : print_document(document_of(report));
  return report.is_decided() ? all_well : trouble;
}

Group without(Group group, const std::set<std::string>& names) {
  std::erase_if(group.options, [&](const Option& option) { return names.contains(option.names); });
  return group;
}

}  // namespace

Command bisect_command(Options& options) {
  const auto own = std::make_shared<BisectOptions>();
  return {
      .name = "bisect",
      .summary = "Find the first commit that is slower or wrong",
      .examples =
          {"opbench bisect bench.yaml --plugin build/mine.so --build make --good v1.2 --bad HEAD"},
      .groups = {spec_arguments(options),
                 {"Revisions",
                  {required(option("--good", "REV", own->good, "A commit that is fast and right")),
                   option("--bad", "REV", own->bad, "A later one that is not [HEAD]"),
                   build_option(options, "Builds the plugin in each revision"),
                   option("--max-slowdown", quantity::share, options.max_slowdown,
                          "A commit is bad if it is slower by more [2%]")}},
                 without(selection_options(options), {"--shard"}),
                 override_options(options),
                 without(bind_options(options), {"--machine"}),
                 check_options(options),
                 without(measure_options(options), {"--quick", "--profile", "--resume"}),
                 {"Output", {format_option(options, {"table", "json"})}}},
      .run = [&options, own] { return bisect_commits(options, *own); }};
}

}  // namespace opbench::cli
