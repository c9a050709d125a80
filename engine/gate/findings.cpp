#include "engine/gate/findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "engine/compare/baseline.hpp"
#include "engine/core/error.hpp"
#include "engine/core/names.hpp"
#include "engine/core/text.hpp"
#include "engine/gate/commit_range.hpp"
#include "engine/history/open.hpp"

namespace opbench::engine {
namespace {

FindingKind kind_of_failure(Status status) {
  switch (status) {
    case Status::wrong: return FindingKind::wrong;
    case Status::crashed: return FindingKind::crashed;
    case Status::timeout: return FindingKind::timeout;
    default: return FindingKind::failed;
  }
}

class Judge {
 public:
  Judge(const Results& results, bool several_machines)
      : results_(&results), cases_(by_case(results)), several_machines_(several_machines) {}

  void statuses() {
    for (const Result& r : results_->results) {
      if (is_failure(r)) add(kind_of_failure(r.status), r, failure_message(r));
      if (r.flags.contains(flag::untimed) && context_of(r).paired_limit) {
        add(FindingKind::undecided, r,
            fmt::format("{} has no time on {}, so --max-slowdown cannot judge it", r.id,
                        r.backend));
      }
    }
    const auto open = std::ranges::count_if(results_->results, is_unfinished);
    if (open == 0) return;
    add(FindingKind::incomplete, fmt::format("the sweep stopped with {} to go; `--resume` goes on",
                                             counted(open, "result")));
  }

  void baselines() {
    for (const Result* r : worst_first(*results_)) {
      const Change& change = r->baseline.value();
      const std::optional<BaselineSummary>& baseline = context_of(*r).baseline;
      if (change.ratio) {
        ratio(
            *r, ratio_in(change),
            change.paired_limit.value_or(baseline ? baseline->max_slowdown : default_max_slowdown),
            "in");
      } else if (change.verdict == Verdict::missing) {
        missing(*r);
      } else if (change.verdict == Verdict::inconclusive && r->predecessor) {
        add(FindingKind::undecided, *r,
            fmt::format("{} on {} has only another machine's time in {}, and could not be paired "
                        "with that build: {}",
                        r->id, r->backend, change.to, r->predecessor->reason));
      }
    }
  }

  void pairs() {
    for (const CaseResults entries : cases_) {
      const std::optional<double> limit = context_of(entries[0]).paired_limit;
      for (const Result& r : entries.subspan(limit ? 1 : entries.size())) {
        if (entries[0].status == Status::ok && !ran(r)) missing(r);
        if (r.ratio) ratio(r, *r.ratio, limit.value(), "on");
      }
    }
  }

  /// What only a whole sweep can show. A shard leaves it to `merge`.
  void sweep(std::span<const Context> shards) {
    std::vector<const Result*> entries;
    for (const Result& r : results_->results) {
      const Context* context = &context_of(r);
      if (context >= &shards.front() && context <= &shards.back()) entries.push_back(&r);
    }
    gpus(shards, entries);
    if (const std::string gaps = gaps_in(shards); !gaps.empty()) {
      add(FindingKind::incomplete, gaps + ", so the results are marked incomplete");
    }
    if (!missing_shards(shards).empty()) return;
    const std::optional<ShardRecord>& shard = shards[0].shard;
    std::int64_t whole = 0;
    for (const Context& one : shards) whole += shard ? one.shard.value().entries : 0;
    if (shard && std::ssize(entries) >= whole) requirements(shard->required, entries);
    if (std::ranges::none_of(entries, [](const Result* r) { return r->timing.has_value(); }))
      return;
    const auto& baseline = shards[0].baseline;
    // A change may bring a first kernel or mend the only one, and nothing is then slower.
    const auto is_first = [](const Result* r) {
      if (!r->timing) return true;
      return r->predecessor && r->baseline && r->baseline->verdict == Verdict::added &&
             (r->predecessor->status == Status::skipped || r->predecessor->status == Status::wrong);
    };
    if (baseline && !std::ranges::all_of(entries, is_first) &&
        std::ranges::none_of(entries, [](const Result* r) {
          return r->baseline && (r->baseline->was_ns || r->baseline->trips);
        })) {
      add(FindingKind::undecided, baseline->name + " has a time for none of these cases");
    }
    if (shards[0].paired_limit && findings_.empty() &&
        std::ranges::none_of(entries, [](const Result* r) { return r->ratio.has_value(); })) {
      add(FindingKind::undecided,
          "no case was timed on two back ends, so --max-slowdown judged none");
    }
  }

  void requirements(const Requirements& required, std::span<const Result* const> entries) {
    const bool timed = std::ranges::all_of(results_->contexts, &Context::timed);
    bool all_ran = true;
    const auto require = [&](const std::string& what, const std::string& backend, auto is_its) {
      auto own = entries | std::views::filter(is_its);
      if (std::ranges::any_of(own, [](const Result* r) { return ran(*r) || is_unfinished(*r); }))
        return;
      all_ran = false;
      findings_.push_back(
          {.kind = FindingKind::idle,
           .backend = backend,
           .message = fmt::format("{} {} nothing{}", what, timed ? "timed" : "checked",
                                  own.empty() ? "" : ": " + own.front()->reason)});
    };
    for (const std::string& name : required.backends) {
      require("back end " + name, name, [&](const Result* r) { return is_on_backend(*r, name); });
    }
    for (const std::string& name : required.devices) {
      require("device " + name, "",
              [&](const Result* r) { return parse_device(name) == r->device; });
    }
    if (all_ran && required.something) require("the sweep", "", [](const Result*) { return true; });
  }

  void history(const SelectedSeries& chosen) {
    const History& past = chosen.history;
    const std::vector<OpenRegression> all = open_in(chosen);
    const auto since = [&](const Regression& open) {
      const PastSweep& sweep = past.sweeps[open.began];
      return fmt::format(
          "since run {} of the history ({})", sweep.number,
          sweep.label.empty() ? sweep.started.substr(0, sweep.started.find('T')) : sweep.label);
    };
    const auto add_range = [&](const Record& record, const Regression& open) {
      const auto first =
          std::ranges::lower_bound(record.measurements, open.began, {}, &Measurement::sweep);
      if (first == record.measurements.begin()) return;
      const std::optional<Revision>& good = past.sweeps[first[-1].sweep].revision;
      // A drift has built up until now.
      const PastSweep& bad =
          past.sweeps[open.kind == Regression::Kind::drift ? record.measurements.back().sweep
                                                           : open.began];
      if (good) add_commit_range(findings_.back(), good->commit, bad.revision, bad.scope);
    };
    const auto single = [&](const OpenRegression& one) {
      const auto& [record, open] = one;
      findings_.push_back(
          {FindingKind::regression, record->id, record->backend,
           fmt::format("{} is {} on {} {}", record->id,
                       open->ratio > 0 ? change_text(open->ratio) : name_of(open->kind),
                       record->backend, since(*open)),
           named(past.machine)});
      add_range(*record, *open);
    };
    for (const std::vector<OpenRegression>& step : shared_steps(all)) {
      const auto& [record, typical] = step[step.size() / 2];
      if (step.size() == 1) {
        single(step[0]);
        continue;
      }
      findings_.push_back(
          {FindingKind::shared, "", record->backend,
           fmt::format("{} on {} are {} together, {}", counted(step.size(), "case"),
                       record->backend, change_text(typical->ratio), since(*typical)),
           named(past.machine)});
      add_range(*record, *typical);
    }
    for (const OpenRegression& one : all) {
      const bool said =
          one.regression->ratio == 0 && untimed_.contains({one.record->id, one.record->backend});
      if (!one.regression->shared && !said) single(one);
    }
  }

  /// Those that the results alone could not give again.
  void stored(bool with_history) {
    for (const Finding& one : results_->findings) {
      if (one.kind == FindingKind::idle || one.kind == FindingKind::unwritten ||
          (is_from_history(one) && with_history)) {
        findings_.push_back(one);
      }
    }
  }

  void add(FindingKind kind, std::string message) {
    findings_.push_back({.kind = kind, .message = std::move(message)});
  }

  std::vector<Finding> take() {
    std::set<Finding> seen;
    std::erase_if(findings_, [&](const Finding& one) { return !seen.insert(one).second; });
    return std::move(findings_);
  }

 private:
  const Context& context_of(const Result& r) const { return results_->contexts.at(r.context); }

  std::string named(const std::string& machine) const { return several_machines_ ? machine : ""; }

  void add(FindingKind kind, const Result& r, std::string message) {
    findings_.push_back({kind, r.id, r.backend, std::move(message), named(context_of(r).machine)});
    if (r.baseline && r.baseline->trips && kind != FindingKind::undecided) {
      add_commit_range(findings_.back(), r.baseline->commit, context_of(r).revision,
                       context_of(r).scope);
    }
    if (!r.timing) untimed_.emplace(r.id, r.backend);
  }

  void missing(const Result& r) {
    if (is_unfinished(r)) return;
    add(FindingKind::missing, r,
        fmt::format("{} is missing on {}: {}", r.id, r.backend,
                    r.flags.contains(flag::untimed) ? "it was checked, but not timed" : r.reason));
  }

  void ratio(const Result& r, const Ratio& ratio, double limit, const char* place) {
    const Standing standing = standing_of(ratio, limit);
    if (standing == Standing::within || is_unfinished(r)) return;
    const std::string contrast =
        fmt::format("{} on {} {} {} {}", change_text(ratio.value), r.backend,
                    ratio.value >= 3 ? "as" : "than", place, ratio.to);
    if (standing == Standing::slower) {
      const bool moved =
          r.baseline && r.baseline->paired_limit && r.predecessor && r.predecessor->only_moved;
      return add(FindingKind::slower, r,
                 r.id + " is " + contrast +
                     (moved ? "; its instructions are the same and have only moved, so try "
                              "-falign-functions=4096 -falign-loops=64"
                            : ""));
    }
    add(FindingKind::undecided, r,
        fmt::format("{} seems {}, and {}", r.id, contrast,
                    ratio.interval ? "its rounds are too noisy to clear it"
                                   : "one round can decide nothing"));
  }

  /// Cases for an absent GPU are skipped quietly, but not if that was the luck of the draw.
  void gpus(std::span<const Context> shards, std::span<const Result* const> entries) {
    if (std::ranges::all_of(shards, [](const Context& shard) { return shard.gpu.empty(); })) return;
    std::set<std::int64_t> without;
    for (const Result* r : entries) {
      const Context& context = context_of(*r);
      if (r->device != cpu && context.gpu.empty()) without.insert(context.shard.value().index);
    }
    for (const std::int64_t index : without) {
      add(FindingKind::incomplete,
          fmt::format("shard {} found no GPU, though others did; run it on a node with one",
                      index));
    }
  }

  const Results* results_;
  std::vector<CaseResults> cases_;
  bool several_machines_;
  std::vector<Finding> findings_;
  std::set<std::pair<std::string_view, std::string_view>> untimed_;  ///< Those with a finding.
};

}  // namespace

std::vector<Finding> findings_of(const Results& results, const GatePolicy& policy) {
  const std::vector<SelectedSeries> history =
      policy.history.value_or(std::vector<SelectedSeries>());
  const auto is_elsewhere = [&](const Context& c) {
    return c.machine != results.contexts[0].machine;
  };
  Judge judge(results, history.size() > 1 || std::ranges::any_of(results.contexts, is_elsewhere));
  judge.statuses();
  judge.baselines();
  judge.pairs();
  for (const std::span<const Context> shards : sweeps_of(results.contexts)) judge.sweep(shards);
  std::vector<const Result*> all;
  all.reserve(results.results.size());
  for (const Result& r : results.results) all.push_back(&r);
  if (!all.empty()) judge.requirements(policy.required, all);  // A shard may be empty.
  for (const SelectedSeries& chosen : history) judge.history(chosen);
  judge.stored(!policy.history);
  for (const std::string& cause : policy.unwritten) judge.add(FindingKind::unwritten, cause);
  return judge.take();
}

void hold_pairs_to(Results& results, std::optional<double> max_slowdown, bool with_history) {
  if (!max_slowdown) return;
  bool has_pairs = false;
  for (const CaseResults entries : by_case(results)) {
    if (entries.size() == 1) continue;
    has_pairs = true;
    Context& context = results.contexts[entries[0].context];
    // With a history it has another use, and a baseline has held each back end to its own past.
    if (!with_history || !context.baseline) context.paired_limit = max_slowdown;
  }
  if (has_pairs || with_history) return;
  throw InputError(
      "--max-slowdown compares back ends, and these cases have one each; drop it, or add "
      "--baseline or --db");
}

}  // namespace opbench::engine
