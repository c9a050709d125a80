// `opbench accept`: takes chosen changes into a baseline.
#include "engine/compare/accept.hpp"

#include <unistd.h>

#include <iostream>

#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/stored.hpp"
#include "engine/compare/baseline.hpp"
#include "engine/core/error.hpp"
#include "engine/report/text.hpp"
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

Exit accept_changes(const Options& options) {
  require_a_choice(options);
  Results base = read_timed(options.baseline);
  Results sweep = read_stored(options.paths).results;
  const OutputFile file(options.baseline);
  forget_baseline(base);
  forget_baseline(sweep);
  const std::vector<Accepted> accepted = accept(base, sweep, chosen_of(base, sweep, options));
  if (accepted.empty()) {
    throw InputError(
        "the selection has nothing to accept: on this machine, neither sweep timed it");
  }
  if (!file.replace([&](std::ostream& out) { write_results(out, base); })) return trouble;
  write_text(std::cout, {table_of(accepted)}, screen_of(STDOUT_FILENO));
  return all_well;
}

}  // namespace

Command accept_command(Options& options) {
  return {
      .name = "accept",
      .summary = "Take an intended change into a baseline",
      .examples = {"opbench accept baseline.json tonight.json --case 'gelu/*'"},
      .groups = {{"Arguments",
                  {required(option("baseline", "FILE", options.baseline, "The results to change")),
                   required(option("results", "FILE", options.paths, "The results to take from"))}},
                 stored_selection_options(options)},
      .run = [&] { return accept_changes(options); }};
}

}  // namespace opbench::cli
