// `opbench history`: results over time.
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <iostream>

#include "cli/history_db.hpp"
#include "cli/options.hpp"
#include "cli/stored.hpp"
#include "cli/verdict.hpp"
#include "engine/core/error.hpp"
#include "engine/core/names.hpp"
#include "engine/core/text.hpp"
#include "engine/report/history/views.hpp"
#include "engine/report/verdict.hpp"

namespace opbench::cli {
namespace {

using namespace engine;

struct HistoryOptions {
  std::size_t last = 0;
  std::optional<std::int64_t> run;
  std::string note;
};

Exit add(const Options& options) {
  Results all;
  for (const std::filesystem::path& file : options.paths) {
    Results results = read_stored({&file, 1}).results;
    const std::size_t left_out = keep_benchmarks(results);
    if (left_out > 0 && results.results.empty()) {
      throw InputError(file.string() +
                       ": its results are unfinished, quick or profiled, so it holds no benchmark; "
                       "finish the sweep with --resume, or run it without --quick and --profile");
    }
    if (left_out > 0) {
      spdlog::warn("{}: left out {} that are unfinished, quick or profiled",
                   printable(file.string()), counted(left_out, "result"));
    }
    for (Result& result : results.results) {
      // The batches of a year of files would fill the memory.
      for (Round& round : result.rounds) round.batches_ns = std::vector<float>();
      result.context += all.contexts.size();
      all.results.push_back(std::move(result));
    }
    all.contexts.insert(all.contexts.end(), results.contexts.begin(), results.contexts.end());
  }
  Store store = open_store(options, Store::Use::create);
  add_to(store, all, options);
  return all_well;
}

void require_among(const char* what, const std::string& name, const std::set<std::string>& names) {
  if (names.contains(name)) return;
  throw InputError(unknown(what, name, std::vector(names.begin(), names.end())));
}

std::vector<Analysis> analyses_of(Store& store, const Options& options) {
  std::vector<History> histories = store.read();
  if (histories.empty()) {
    throw InputError(options.db.string() + ": this history has no runs; `history add` adds them");
  }
  std::set<std::string> machines;
  std::vector<Analysis> analyses;
  for (History& history : histories) {
    machines.insert(history.machine);
    if (!options.machine.empty() && history.machine != options.machine) continue;
    analyses.push_back(analyse(std::move(history), max_slowdown_of(options)));
  }
  if (!options.machine.empty()) require_among("machine", options.machine, machines);
  return analyses;
}

/// The selection comes after the analysis, which learns from every case.
std::vector<SelectedSeries> selected(std::span<const Analysis> analyses, const Options& options) {
  std::vector<Selectable> items;
  std::vector<std::pair<const Analysis*, std::size_t>> places;
  std::set<std::string> backends;
  std::set<std::string> wanted;
  for (const std::string& name : options.backends) wanted.insert(lower(name));
  for (const Analysis& analysis : analyses) {
    for (std::size_t i = 0; i < analysis.history.records.size(); ++i) {
      const Record& r = analysis.history.records[i];
      const auto ran = [](const Measurement& m) { return m.status != Status::skipped; };
      if (std::ranges::none_of(r.measurements, ran)) continue;
      const std::string name = lower(r.backend);
      backends.insert({name, without_knobs(name)});
      if (!wanted.empty() && !wanted.contains(name) && !wanted.contains(without_knobs(name))) {
        continue;
      }
      items.push_back({r.id, r.op, r.dtype, r.device, r.pass, r.tags});
      places.emplace_back(&analysis, i);
    }
  }
  for (const std::string& name : wanted) require_among("back end", name, backends);
  if (items.empty()) throw InputError(options.db.string() + ": every case in it was skipped");
  std::vector<SelectedSeries> all;
  for (const std::size_t index : select(items, options.selection)) {
    const auto [analysis, record] = places[index];
    if (all.empty() || all.back().analysis != analysis) all.push_back({analysis});
    all.back().records.push_back(record);
  }
  return all;
}

std::string format_name(const Options& options) {
  const std::vector<std::string> names{"table", "json", "csv", "markdown"};
  std::string name = options.format.empty() ? "table" : lower(options.format);
  if (name == "md") return "markdown";
  if (std::ranges::count(names, name) == 0) throw InputError(unknown("format", name, names));
  return name;
}

void print(const Document& document, const std::string& format) {
  if (format == "markdown") {
    write_markdown(std::cout, document);
  } else {
    write_text(std::cout, document, screen_of(STDOUT_FILENO));
  }
}

Exit show(const Options& options, const HistoryOptions& own) {
  const std::string format = format_name(options);
  Store store = open_store(options, Store::Use::read);
  const std::vector<Analysis> analyses = analyses_of(store, options);
  const std::vector<SelectedSeries> all = selected(analyses, options);
  if (format == "json") {
    write_trends_json(std::cout, all, own.last);
  } else if (format == "csv") {
    write_trends_csv(std::cout, all, own.last);
  } else {
    Document document;
    for (const SelectedSeries& chosen : all) add_trends(document, chosen, own.last);
    print(document, format);
  }
  return all_well;
}

Exit check(const Options& options) {
  const std::string format = format_name(options);
  Store store = open_store(options, Store::Use::read);
  const std::vector<Analysis> analyses = analyses_of(store, options);
  const std::vector<SelectedSeries> all = selected(analyses, options);
  const std::vector<Finding> findings = findings_of({}, {.history = all});
  if (format == "json") {
    write_check_json(std::cout, all, findings);
  } else if (format == "csv") {
    write_check_csv(std::cout, all);
  } else {
    Document document;
    for (const SelectedSeries& chosen : all) add_check(document, chosen, max_slowdown_of(options));
    add_verdict(document, {.contexts = {}, .results = {}, .findings = findings});
    print(document, format);
  }
  std::cout.flush();  // What is logged next belongs below it.
  return conclude(findings, format == "table");
}

Exit accept(const Options& options, const HistoryOptions& own) {
  const Selection& selection = options.selection;
  if (!own.run && selection.cases.empty() && selection.ops.empty() && selection.tags.empty()) {
    throw InputError("say what to accept, with --case, --op, --tag or --run; --case '*' is all");
  }
  Store store = open_store(options, Store::Use::write);
  const std::vector<Analysis> analyses = analyses_of(store, options);
  std::vector<AcceptedStep> accepted;
  Document document;
  for (const SelectedSeries& chosen : selected(analyses, options)) {
    const History& history = chosen.analysis->history;
    std::vector<OpenRegression> open = open_in(chosen);
    std::erase_if(open, [&](const OpenRegression& one) {
      return own.run && history.sweeps[one.regression->began].number != *own.run;
    });
    if (open.empty()) continue;
    for (const auto& [record, regression] : open) {
      accepted.push_back(to_store(history, *record, regression->to_accept));
    }
    document.emplace_back(Paragraph{{{"Accepted on "}, {history.machine, Tone::strong}, {":"}}});
    add_open(document, history, open);
  }
  if (accepted.empty()) {
    throw InputError("no open regression matches; `opbench history check` lists those that are");
  }
  store.accept(accepted, own.note);
  print(document, "table");
  std::cout.flush();
  spdlog::info("accepted {}", counted(accepted.size(), "regression"));
  return all_well;
}

}  // namespace

Command history_command(Options& options) {
  const auto own = std::make_shared<HistoryOptions>();
  const Option db = required(db_option(options, "The history"));
  const Option limit = option("--max-slowdown", quantity::share, options.max_slowdown,
                              "A regression is a slowdown by more [5%]");
  const Group output{"Output",
                     {option("--format", "NAME", options.format, "table, json, csv or markdown")}};
  Group choice = selection_options(options);
  choice.options.push_back(list_option("--backend", options.backends, "Only these back ends"));
  choice.options.push_back(option("--machine", "LABEL", options.machine, "Only this machine"));
  Group adding{"History", label_options(options)};
  adding.options.insert(adding.options.begin(), db);

  Command adds{.name = "add",
               .summary = "Add results; each counts once, however often it is added",
               .examples = {"opbench history add results.json --db history.db --commit 3f9c2ab"},
               .groups = {{"Arguments",
                           {required(option("results", "FILE", options.paths, "Result files"))}},
                          adding},
               .run = [&options] { return add(options); }};
  Command shows{
      .name = "show",
      .summary = "Show each case's trend, or each run of one case",
      .examples = {"opbench history show --db history.db --op 'log*' --last 30",
                   "opbench history show --db history.db --case exp/512x512/f32/cpu"},
      .groups = {{"History",
                  {db, limit,
                   option("--last", quantity::rounds, own->last, "Only the latest runs")}},
                 choice,
                 output},
      .run = [&options, own] { return show(options, *own); }};
  Command checks{.name = "check",
                 .summary = "Find steps and drift; fail while a regression is open",
                 .examples = {"opbench history check --db history.db --max-slowdown 3%"},
                 .groups = {{"History", {db, limit}}, choice, output},
                 .run = [&options] { return check(options); }};
  Command accepts{
      .name = "accept",
      .summary = "Close the selected regressions, and no others",
      .examples = {"opbench history accept --db history.db --case 'exp/*' --note 'more exact'",
                   "opbench history accept --db history.db --run 41"},
      .groups = {{"History",
                  {db, limit,
                   option("--run", quantity::count, own->run, "Only what began in this run"),
                   option("--note", "TEXT", own->note, "Why; kept in the history")}},
                 choice},
      .run = [&options, own] { return accept(options, *own); }};
  return {.name = "history",
          .summary = "Keep results over time, and find where they changed",
          .examples = {adds.examples.front(), "opbench history check --db history.db"},
          .subcommands = {adds, shows, checks, accepts}};
}

}  // namespace opbench::cli
