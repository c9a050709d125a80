#include "engine/compare/baseline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/compare/change.hpp"
#include "engine/compare/differences.hpp"
#include "engine/compare/join.hpp"
#include "engine/compare/predecessors.hpp"
#include "engine/core/error.hpp"
#include "engine/measure/ratios.hpp"
#include "engine/measure/statistics.hpp"
#include "engine/result/format.hpp"

namespace opbench::engine {
namespace {

/// The scatter on a busy shared machine. A sweep with enough cases may show that its own is less,
/// but never more, or many regressions would excuse each other.
constexpr double most_scatter = 0.03;
constexpr double least_scatter = 0.005;
constexpr std::size_t enough_cases = 30;
/// How far such a machine's clock moves a whole sweep.
constexpr double most_unexplained = 0.06;
/// Fewer cases would be their own shift, and excuse themselves.
constexpr std::size_t fewest_to_share = 8;

/// An entry that both sweeps timed.
struct Pair {
  Result* now;
  const Result* was;
  Contrast contrast;
};

double scatter_of(std::span<const Pair> pairs) {
  std::vector<double> changes;
  for (const Pair& pair : pairs) {
    const auto& [reading, error] = pair.contrast;
    if (error) changes.push_back(reading.quotient - reading.clock.value_or(0));
  }
  if (changes.size() < enough_cases) return most_scatter;
  const double median = quantile(changes, 0.5);
  for (double& change : changes) change = std::abs(change - median);
  return std::clamp(1.5 * quantile(changes, 0.9), least_scatter, most_scatter);
}

using PairsByBackend = std::map<std::string, std::vector<Pair>>;

std::vector<Shift> judge_pairs(const PairsByBackend& by_backend, const Baseline& baseline) {
  std::map<std::string, std::vector<Reading>> readings;
  for (const auto& [backend, pairs] : by_backend) {
    for (const Pair& pair : pairs) readings[backend].push_back(pair.contrast.reading);
  }
  auto [shifts, unfollowed] = correct_for_clock(readings);
  for (const Shift& shift : shifts) {
    const std::vector<Pair>& pairs = by_backend.at(shift.backend);
    const double shared = pairs.size() < fewest_to_share ? 0 : std::log(shift.median);
    const Conditions conditions{
        .unfollowed = unfollowed,
        .unexplained = std::clamp(shared, -most_unexplained, most_unexplained),
        .scatter = scatter_of(pairs)};
    for (const Pair& pair : pairs) {
      Change change = change_of(pair.contrast, conditions, baseline.max_slowdown);
      change.to = baseline.name;
      change.was_ns = pair.was->timing.value().time_ns;
      // Turns cannot see a change in what both builds load, so then the times have a say too.
      std::optional<Change>& held = pair.now->baseline;
      if (!held || (change.trips && !held->trips)) held = std::move(change);
    }
  }
  return shifts;
}

Change paired_change(const Predecessor& older, const Baseline& baseline) {
  const Ratio& ratio = older.ratio.value();
  return {.to = baseline.name,
          .verdict = ratio.verdict,
          .ratio = ratio.value,
          .interval = ratio.interval,
          .was_ns = older.time_ns,
          .trips = standing_of(ratio, baseline.paired_slowdown) != Standing::within,
          .paired_limit = baseline.paired_slowdown};
}

Change loss_of(const Result& was, Status status, const Baseline& baseline) {
  return {.to = baseline.name,
          .verdict = status == Status::skipped ? Verdict::missing : Verdict::broken,
          .was_ns = was.timing.value().time_ns,
          .trips = true};
}

/// The baseline's context that has the most entries in common with this one.
const Context* counterpart(const Context& context, const std::map<std::size_t, std::size_t>& shared,
                           const Baseline& baseline) {
  const std::vector<Context>& all = baseline.results.contexts;
  if (!shared.empty()) {
    return &all.at(
        std::ranges::max_element(shared, {}, [](const auto& item) { return item.second; })->first);
  }
  const auto found = std::ranges::find_if(all, [&](const Context& base) {
    return baseline.any_machine || is_same_machine(base, context);
  });
  return found == all.end() ? nullptr : &*found;
}

Result baseline_only_entry(const Result& was, std::size_t context, const Baseline& baseline) {
  Result entry;
  entry.id = was.id;
  entry.op = was.op;
  entry.backend = was.backend;
  entry.dtype = was.dtype;
  entry.device = was.device;
  entry.pass = was.pass;
  entry.params = was.params;
  entry.tags = was.tags;
  entry.calls = was.calls;
  entry.traced = was.traced;
  entry.context = context;
  entry.spec_entry = was.spec_entry;
  entry.source = was.source;
  entry.reason = only_in_baseline;
  entry.baseline = loss_of(was, Status::skipped, baseline);
  entry.baseline->baseline_only = true;
  return entry;
}

[[noreturn]] void refuse(const Baseline& baseline, const std::string& cause) {
  throw InputError(fmt::format(
      "{}: this baseline {}. Make one on this machine, give both one name with `run --machine`, or "
      "add --any-machine",
      baseline.name, cause));
}

/// Each goes after the last entry of its case, or else at the end.
void insert_by_case(std::vector<Result>& entries, std::vector<Result> more) {
  std::map<std::pair<std::size_t, std::string>, std::size_t> places;
  std::vector<std::pair<std::size_t, Result*>> order;
  for (Result& entry : entries) {
    places[{entry.context, entry.id}] = order.size();
    order.emplace_back(order.size(), &entry);
  }
  for (Result& entry : more) {
    const auto place = places.try_emplace({entry.context, entry.id}, order.size()).first;
    order.emplace_back(place->second, &entry);
  }
  std::ranges::stable_sort(order, {}, [](const auto& item) { return item.first; });
  std::vector<Result> all;
  all.reserve(order.size());
  for (const auto& [place, entry] : order) all.push_back(std::move(*entry));
  entries = std::move(all);
}

}  // namespace

void expect_only(Baseline& baseline, const Selection& selection,
                 std::span<const std::string> backends) {
  const std::vector<Result>& entries = baseline.results.results;
  baseline.expected = matching(selectable(entries), selection);
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (!is_on_any(entries[i], backends)) baseline.expected[i] = false;
  }
}

void require_comparable(const Baseline& baseline, const Results& sweep) {
  const Results& base = baseline.results;
  const Join join(base, sweep, baseline.any_machine);
  if (std::ranges::none_of(base.contexts,
                           [&](auto& c) { return join.context_for(c).has_value(); })) {
    refuse(baseline, fmt::format("is of {}, not of {}", machines_of(base), machines_of(sweep)));
  }
  // A cluster may give a shard to another kind of node, where the gate would have nothing to judge.
  const Join anywhere(base, sweep, true);
  std::set<std::size_t> stranded;
  std::set<std::size_t> compared;
  for (const Result& entry : sweep.results) {
    if (!join.matches(entry).empty()) compared.insert(entry.context);
    if (!anywhere.matches(entry).empty()) stranded.insert(entry.context);
  }
  for (const std::size_t context : stranded) {
    if (compared.contains(context)) continue;
    refuse(baseline,
           "has these cases only for other machines than " + sweep.contexts.at(context).machine);
  }
}

void require_intervals(const Baseline& baseline, const Results& sweep) {
  const Join join(baseline.results, sweep, baseline.any_machine);
  for (const Result& entry : sweep.results) {
    if (entry.flags.contains(flag::quick)) {
      throw InputError(fmt::format(
          "the time for {} on {} is of a --quick run, which no gate takes; run it again without",
          entry.id, entry.backend));
    }
    const Result* was = join.timed_match(entry);
    if (was == nullptr) continue;
    const bool quick = was->flags.contains(flag::quick);
    if (was->timing->interval_ns && !quick) continue;
    throw InputError(fmt::format(
        "{}: this baseline's time for {} on {} is of {}, so no gate could judge by it. Make the "
        "baseline again with more rounds, or `opbench accept` a new time for that case",
        baseline.name, was->id, was->backend,
        quick                                 ? "a --quick run"
        : was->flags.contains(flag::profiled) ? "one profiled call"
                                              : "one round"));
  }
}

void require_common_cases(const Baseline& baseline, const Results& sweep) {
  const Results& base = baseline.results;
  const Join join(base, sweep, true);  // `require_comparable` has more to say of machines.
  const auto is_common = [&](const Result& entry) { return join.timed_match(entry) != nullptr; };
  if (sweep.results.empty() || std::ranges::any_of(sweep.results, is_common)) return;
  const auto timed =
      std::ranges::find_if(base.results, [](auto& r) { return r.timing.has_value(); });
  throw InputError(fmt::format(
      "{}: this baseline has a time for none of these cases, such as {} on {}{}. Give the back "
      "ends the labels that they had, or make a new baseline",
      baseline.name, sweep.results[0].id, sweep.results[0].backend,
      timed == base.results.end() ? ""
                                  : fmt::format("; it has {} on {}", timed->id, timed->backend)));
}

void judge(Results& sweep, const Baseline& baseline) {
  const Results& base = baseline.results;
  const Join join(base, sweep, baseline.any_machine);
  std::vector<std::pair<Result*, std::string>> commits;
  std::vector<PairsByBackend> pairs(sweep.contexts.size());
  std::vector<std::map<std::size_t, std::size_t>> shared(sweep.contexts.size());
  for (Result& now : sweep.results) {
    now.baseline.reset();
    const Result* was = join.timed_match(now);
    if (was == nullptr) {
      if (now.timing) now.baseline = Change{.to = baseline.name, .verdict = Verdict::added};
      continue;
    }
    ++shared[now.context][was->context];
    const Context& then = base.contexts.at(was->context);
    if (then.revision) commits.emplace_back(&now, then.revision->commit);
    if (!now.timing) {
      now.baseline = loss_of(*was, timed_status(now), baseline);
      continue;
    }
    const std::optional<Predecessor>& older = now.predecessor;
    const bool is_paired = older && older->ratio && older->build == build_of(*was, then);
    if (is_paired) now.baseline = paired_change(*older, baseline);
    if (!baseline.any_machine && !is_same_machine(then, sweep.contexts.at(now.context))) {
      if (!is_paired) now.baseline = Change{.to = baseline.name, .trips = true};
    } else if (!is_paired || older->shares_change) {
      pairs[now.context][now.backend].push_back({&now, was, contrast_of(*was, now)});
    }
  }
  for (std::size_t i = 0; i < sweep.contexts.size(); ++i) {
    Context& context = sweep.contexts[i];
    const Context* before = counterpart(context, shared[i], baseline);
    BaselineSummary summary{.name = baseline.name,
                            .started = "",
                            .max_slowdown = baseline.max_slowdown,
                            .shifts = judge_pairs(pairs[i], baseline)};
    if (before == nullptr) {
      summary.differences.push_back({"machine", machines_of(base), context.machine});
    } else {
      summary.started = before->started;
      summary.differences = differences_of(*before, context);
    }
    context.baseline = std::move(summary);
  }
  for (auto& [entry, commit] : commits) entry->baseline.value().commit = std::move(commit);
}

void add_missing(Results& sweep, const Baseline& baseline) {
  const Results& base = baseline.results;
  const Join join(base, sweep, baseline.any_machine);
  std::vector<bool> matched(base.results.size());
  for (const Result& now : sweep.results) {
    for (const std::size_t i : join.matches(now)) matched[i] = true;
  }
  std::vector<Result> missing;
  for (std::size_t i = 0; i < base.results.size(); ++i) {
    const Result& was = base.results[i];
    if (matched[i] || !was.timing || (!baseline.expected.empty() && !baseline.expected[i]))
      continue;
    if (const auto context = join.context_for(base.contexts.at(was.context))) {
      missing.push_back(baseline_only_entry(was, *context, baseline));
    }
  }
  if (!missing.empty()) insert_by_case(sweep.results, std::move(missing));
}

void judge_stored(Results& sweep, const Baseline& baseline, const Selection& selection,
                  std::span<const std::string> backends) {
  forget_baseline(sweep);
  for (Context& context : sweep.contexts) context.paired_limit.reset();
  require_comparable(baseline, sweep);
  // Every case tells of the shift, whichever of them are shown.
  judge(sweep, baseline);
  add_missing(sweep, baseline);
  keep_selected(sweep, selection);
  require_backends(backends, {&sweep});
  std::erase_if(sweep.results, [&](const Result& r) { return !is_on_any(r, backends); });
}

void forget_baseline(Results& sweep) {
  std::erase_if(sweep.results, is_baseline_only);
  for (Result& result : sweep.results) result.baseline.reset();
  for (Context& context : sweep.contexts) context.baseline.reset();
  sweep.findings.clear();
}

std::vector<std::size_t> suspects_of(Results& sweep, const Baseline& baseline) {
  note_predecessors(sweep);
  judge(sweep, baseline);
  std::vector<std::size_t> suspects;
  for (std::size_t i = 0; i < sweep.results.size(); ++i) {
    const std::optional<Change>& change = sweep.results[i].baseline;
    if (change && change->ratio && !change->paired_limit &&
        is_suspect(ratio_in(*change), baseline.max_slowdown)) {
      suspects.push_back(i);
    }
  }
  forget_baseline(sweep);
  return suspects;
}

std::vector<std::size_t> suspect_pairs(const Results& sweep, double max_slowdown, Pairs kind) {
  std::vector<std::size_t> suspects;
  for (std::size_t i = 0; i < sweep.results.size(); ++i) {
    const Result& r = sweep.results[i];
    if (!r.ratio || r.successor.empty() != (kind == Pairs::of_backends)) continue;
    const Ratio ratio = r.successor.empty() ? *r.ratio : inverse_of(*r.ratio, r.backend);
    if (is_suspect(ratio, max_slowdown) && r.rounds.size() < suspect_rounds &&
        standing_of(ratio, max_slowdown) != Standing::slower) {
      suspects.push_back(i);
    }
  }
  return suspects;
}

std::vector<const Result*> worst_first(const Results& sweep) {
  std::vector<const Result*> all;
  for (const Result& result : sweep.results) {
    if (result.baseline) all.push_back(&result);
  }
  std::ranges::stable_sort(all, std::greater{}, [](const Result* result) {
    const Change& change = result->baseline.value();
    return std::tuple(change.trips, change.verdict == Verdict::broken,
                      change.verdict == Verdict::missing, change.ratio.value_or(0));
  });
  return all;
}

}  // namespace opbench::engine
