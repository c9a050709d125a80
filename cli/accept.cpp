// `opbench accept`: takes chosen changes into a baseline.
#include "engine/compare/accept.hpp"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <iostream>

#include "cli/history_db.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/stored.hpp"
#include "engine/compare/baseline.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/result/json.hpp"

namespace opbench::cli {
namespace {

using namespace engine;

void require_a_choice(const Options& options) {
  const Selection& chosen = options.selection;
  for (const auto* words : {&chosen.ops, &chosen.tags, &chosen.dtypes, &chosen.devices,
                            &chosen.passes, &chosen.cases, &options.backends}) {
    if (!words->empty()) return;
  }
  throw InputError("say what to accept, as in --case ID or --op NAME; --case '*' accepts all");
}

/// A mark for each entry of the baseline, then for each of the sweep.
std::vector<bool> chosen_of(const Results& base, const Results& sweep, const Options& options) {
  require_backends(options, {&base, &sweep});
  std::vector<Selectable> items = selectable(base.results);
  std::ranges::copy(selectable(sweep.results), std::back_inserter(items));
  std::vector<bool> chosen(items.size());
  const std::size_t count = base.results.size();
  for (const std::size_t i : select(items, options.selection)) {
    chosen[i] = names_backend(options, i < count ? base.results[i] : sweep.results[i - count]);
  }
  return chosen;
}

Table table_of(const std::vector<Accepted>& accepted) {
  Table table{{{"case"}, {"back end"}, {"was", Align::right}, {"now", Align::right}, {"entry"}}};
  const auto time = [](std::optional<double> ns) { return ns ? time_text(*ns) : ""; };
  for (const auto& [id, backend, was_ns, now_ns] : accepted) {
    const char* kept = was_ns ? "replaced" : "added";
    table.rows.push_back(
        {{id}, {backend}, {time(was_ns)}, {time(now_ns)}, {now_ns ? kept : "dropped"}});
  }
  return table;
}

Results chosen_part(Results sweep, std::span<const Accepted> accepted) {
  std::set<std::pair<std::string_view, std::string_view>> named;
  for (const Accepted& one : accepted) named.emplace(one.id, one.backend);
  std::erase_if(sweep.results, [&](const Result& r) { return !named.contains({r.id, r.backend}); });
  return sweep;
}

Exit accept_changes(const Options& options, const std::string& note) {
  require_a_choice(options);
  if (options.db.empty() && (options.max_slowdown || !note.empty())) {
    throw InputError("--max-slowdown and --note are for a history; add --db FILE");
  }
  const Results sweep = read_stored(options.paths).results;
  Acceptances accepted;
  // The baseline is read under its lock, and replaced only once the history has taken its part.
  const std::string fault = OutputFile(options.baseline).replace([&](std::ostream& out) {
    Results base = read_timed(options.baseline);
    forget_baseline(base);
    accepted = accept(base, sweep, chosen_of(base, sweep, options));
    if (accepted.entries.empty()) {
      throw InputError(
          accepted.out_of_scope > 0
              ? "the selection has nothing to accept: that sweep would not have run "
                "it. To drop it, accept a sweep that `run --baseline` found it missing in"
              : "the selection has nothing to accept: on this machine, neither sweep timed it");
    }
    write_results(out, base);
    if (!out.flush() || options.db.empty()) return;
    accept_in_history(sweep, chosen_part(sweep, accepted.entries), options, note);
  });
  if (!fault.empty()) throw std::runtime_error(fault);
  write_text(std::cout, {table_of(accepted.entries)}, screen_of(STDOUT_FILENO));
  if (std::cout.flush() && accepted.out_of_scope > 0) {
    spdlog::info("kept {} that the sweep would not have run",
                 counted(accepted.out_of_scope, "result"));
  }
  return all_well;
}

}  // namespace

Command accept_command(Options& options) {
  const auto note = std::make_shared<std::string>();
  return {
      .name = "accept",
      .summary = "Take an intended change into a baseline",
      .examples = {"opbench accept baseline.json tonight.json --case 'gelu/*' --db history.db"},
      .groups = {{"Arguments",
                  {required(option("baseline", "FILE", options.baseline, "The results to change")),
                   required(option("results", "FILE", options.paths, "The results to take from"))}},
                 stored_selection_options(options),
                 {"History",
                  {db_option(options, "Accept the same in this history"),
                   option("--max-slowdown", quantity::share, options.max_slowdown,
                          "The history's limit [5%]"),
                   option("--note", "TEXT", *note, "Why; kept in the history")}}},
      .run = [&options, note] { return accept_changes(options, *note); }};
}

}  // namespace opbench::cli
