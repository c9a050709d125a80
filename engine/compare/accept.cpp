#include "engine/compare/accept.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "engine/compare/baseline.hpp"
#include "engine/compare/differences.hpp"
#include "engine/compare/join.hpp"
#include "engine/core/error.hpp"
#include "engine/spec/shard.hpp"

namespace opbench::engine {
namespace {

void require_benchmark(const Result& entry) {
  std::string fault;
  if (is_failure(entry)) fault = name_of(entry.status);
  if (entry.timing && !entry.timing->interval_ns) fault = "of one round";
  for (const char* word : {flag::unfinished, flag::profiled, flag::quick}) {
    if (entry.flags.contains(word)) fault = word;
  }
  if (fault.empty()) return;
  throw InputError(
      fmt::format("{} on {} cannot be accepted: it is {}. Run it again, or --exclude it", entry.id,
                  entry.backend, fault));
}

/// A mark for each entry of the baseline, then for each of the sweep.
std::vector<bool> chosen_of(const Results& base, const Results& sweep, const Selection& selection,
                            std::span<const std::string> backends) {
  require_backends(backends, {&base, &sweep});
  std::vector<Selectable> items = selectable(base.results);
  std::ranges::copy(selectable(sweep.results), std::back_inserter(items));
  std::vector<bool> chosen(items.size());
  const std::size_t count = base.results.size();
  for (const std::size_t i : select(items, selection)) {
    chosen[i] = is_on_any(i < count ? base.results[i] : sweep.results[i - count], backends);
  }
  return chosen;
}

std::vector<std::string> words_of(const Context& context, const char* option) {
  return context.scope && context.scope->contains(option) ? context.scope->at(option)
                                                          : std::vector<std::string>();
}

bool lies_in(const std::string& file, const std::string& path) {
  return file == path || file.starts_with(path + '/') ||
         (path == "." && !file.starts_with('/') && !file.starts_with(".."));
}

/// Whether the sweep would have run the entry's case, had its spec still held it.
bool covers(const Context& sweep, const Result& entry, const Context& its) {
  const auto words = [&](const char* option) { return words_of(sweep, option); };
  const std::string file =
      std::filesystem::path(entry.source.substr(0, entry.source.rfind(':'))).lexically_normal();
  const auto holds_it = [&](const std::string& spec) {
    const auto hides_it = [&](const std::string& folder) {
      return lies_in(file, folder) && !lies_in(spec, folder);
    };
    return lies_in(file, spec) && std::ranges::none_of(words("unread"), hides_it);
  };
  return std::ranges::any_of(words("specs"), holds_it) &&
         words("overrides") == words_of(its, "overrides") &&
         sweep.backends.contains(without_knobs(entry.backend)) &&
         is_on_any(entry, words("backend")) &&
         matching(selectable({&entry, 1}),
                  {words("op"), words("tag"), words("dtype"), words("device"), words("pass"),
                   words("case"), words("exclude")})[0];
}

/// What a sweep says of an entry of the baseline.
enum class Seen : std::uint8_t { absent, missing, skipped, run };

/// `named_alone`: the selection takes nothing that the sweep timed, so it can only mean to drop.
bool is_gone(const Results& sweep, const Result& entry, const Context& its, Seen seen,
             bool named_alone) {
  if (seen == Seen::skipped) return true;
  return std::ranges::any_of(sweep.contexts, [&](const Context& context) {
    const std::optional<ShardRecord>& shard = context.shard;
    if (!is_same_machine(context, its)) return false;
    if (shard && !Shard{shard->index, shard->count}.holds(entry.id)) return false;
    if (!context.scope) return named_alone || seen == Seen::missing;
    return covers(context, entry, its) || (named_alone && seen == Seen::missing);
  });
}

/// Keeps the contexts that have entries, each once. A gap is filled from the end, so that the other
/// entries keep their numbers, and their lines stay out of a diff.
void drop_spare_contexts(Results& results) {
  std::vector<Context>& contexts = results.contexts;
  std::vector<std::size_t> places(contexts.size());
  for (std::size_t i = 0; i < contexts.size(); ++i) {
    const auto is_twin = [&own = contexts[i]](const Context& other) {
      return other.started == own.started && other.backends == own.backends &&
             other.revision == own.revision && differences_of(other, own).empty();
    };
    places[i] =
        static_cast<std::size_t>(std::ranges::find_if(contexts, is_twin) - contexts.begin());
  }
  std::set<std::size_t> used;
  for (Result& entry : results.results) used.insert(entry.context = places.at(entry.context));
  std::size_t gap = 0;
  for (const std::size_t context : used) {
    if (context < used.size()) continue;
    while (used.contains(gap)) ++gap;
    contexts[gap] = std::move(contexts[context]);
    places[context] = gap++;
  }
  for (Result& entry : results.results) entry.context = places[entry.context];
  contexts.resize(used.size());
}

}  // namespace

void keep_what_a_gate_reads(Result& entry) {
  std::erase_if(entry.rounds, [](const Round& round) { return round.turns_only; });
  const auto shorten = [](double& x) {
    const std::string digits = fmt::format("{:.6g}", x);
    std::from_chars(std::to_address(digits.begin()), std::to_address(digits.end()), x);
  };
  for (Round& round : entry.rounds) {
    round.batches_ns.clear();
    round.pairing.reset();
    for (double* x : {&round.elapsed_ns, &round.best_ns, &round.median_ns, &round.spike_share,
                      &round.at_s, &round.cycle_ns})
      shorten(*x);
  }
}

AcceptOutcome accept(Results& base, const Results& sweep, const Selection& selection,
                     std::span<const std::string> backends) {
  forget_baseline(base);
  const std::vector<bool> chosen = chosen_of(base, sweep, selection, backends);
  const std::size_t count = base.results.size();
  const Join join(base, sweep, false);
  AcceptOutcome done;
  std::vector<AcceptedEntry>& accepted = done.entries;
  std::map<std::size_t, const Result*> replacements;
  std::vector<bool> superseded(count);
  std::vector<const Result*> added;
  for (std::size_t i = 0; i < sweep.results.size(); ++i) {
    if (!chosen.at(count + i)) continue;
    const Result& now = sweep.results[i];
    require_benchmark(now);
    if (!now.timing) continue;
    AcceptedEntry& one =
        accepted.emplace_back(AcceptedEntry{now.id, now.backend, {}, now.timing->time_ns});
    const std::vector<std::size_t> matches = join.matches(now);
    for (const std::size_t match : matches) superseded[match] = true;
    if (matches.empty()) {
      added.push_back(&now);
      continue;
    }
    replacements[matches[0]] = &now;
    if (const auto& timing = base.results[matches[0]].timing) one.was_ns = timing->time_ns;
  }
  // A case may be chosen by a tag that it has since lost. It is still there, and is not dropped.
  std::vector<Seen> seen(count);
  for (const Result& now : sweep.results) {
    const Seen how = ran(now) ? Seen::run : is_baseline_only(now) ? Seen::missing : Seen::skipped;
    for (const std::size_t match : join.matches(now)) seen[match] = std::max(seen[match], how);
  }
  const bool named_alone = accepted.empty();

  std::vector<Result> entries;
  const auto take = [&](const Result& now) {
    entries.emplace_back(now).context += base.contexts.size();
    keep_what_a_gate_reads(entries.back());
  };
  for (std::size_t i = 0; i < count; ++i) {
    const Result& was = base.results[i];
    const Context& its = base.contexts.at(was.context);
    const bool lost = chosen.at(i) && was.timing && seen[i] != Seen::run;
    if (const auto replacement = replacements.find(i); replacement != replacements.end()) {
      take(*replacement->second);
    } else if (lost && is_gone(sweep, was, its, seen[i], named_alone)) {
      accepted.push_back({was.id, was.backend, was.timing->time_ns, {}});
    } else if (!superseded[i]) {
      entries.push_back(was);
      done.out_of_scope += lost && join.context_for(its) ? 1 : 0;
    }
  }
  for (const Result* now : added) take(*now);
  if (accepted.empty()) {
    throw InputError(
        done.out_of_scope > 0
            ? "the selection has nothing to accept: that sweep would not have run "
              "it. To drop it, accept a sweep that `run --baseline` found it missing in"
            : "the selection has nothing to accept: on this machine, neither sweep timed it");
  }
  if (std::ranges::none_of(entries, [](auto& r) { return r.timing.has_value(); })) {
    throw InputError(
        "that would leave the baseline with no time at all; run the sweep again, or delete the "
        "file");
  }
  base.results = std::move(entries);
  base.contexts.insert(base.contexts.end(), sweep.contexts.begin(), sweep.contexts.end());
  forget_baseline(base);
  drop_spare_contexts(base);
  return done;
}

}  // namespace opbench::engine
