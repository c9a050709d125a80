// `opbench accept`: takes chosen changes into a baseline.
#include "engine/compare/accept.hpp"

#include <spdlog/spdlog.h>

#include <iostream>

#include "cli/history_db.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/stored.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/history/open.hpp"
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

Table table_of(const std::vector<AcceptedEntry>& accepted) {
  Table table{{{"case"}, {"back end"}, {"was", Align::right}, {"now", Align::right}, {"entry"}}};
  const auto time = [](std::optional<double> ns) { return ns ? time_text(*ns) : ""; };
  for (const auto& [id, backend, was_ns, now_ns] : accepted) {
    const char* kept = was_ns ? "replaced" : "added";
    table.rows.push_back(
        {{id}, {backend}, {time(was_ns)}, {time(now_ns)}, {now_ns ? kept : "dropped"}});
  }
  return table;
}

Exit accept_changes(const Options& options, const std::string& note) {
  require_a_choice(options);
  if (options.db.empty() && (options.max_slowdown || !note.empty())) {
    throw InputError("--max-slowdown and --note are for a history; add --db FILE");
  }
  const Results sweep = read_stored(options.paths).results;
  AcceptOutcome accepted;
  // The baseline is read under its lock, and replaced only once the history has taken its part.
  const std::string fault = OutputFile(options.baseline).replace([&](std::ostream& out) {
    Results base = read_timed(options.baseline);
    accepted = accept(base, sweep, options.selection, options.backends);
    write_results(out, base);
    if (!out.flush() || options.db.empty()) return;
    Store store = open_store(options, Store::Use::write);
    add_to(store, sweep, options);
    const std::vector<AcceptedStep> steps =
        steps_to_accept(store.read(), sweep, accepted.entries, max_slowdown_of(options));
    store.accept(steps, note);
    spdlog::info("accepted {} in {}", counted(steps.size(), "change"),
                 printable(options.db.string()));
  });
  if (!fault.empty()) throw std::runtime_error(fault);
  print_document({table_of(accepted.entries)});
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
