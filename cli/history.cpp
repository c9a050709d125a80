// `opbench history`: results over time.
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <iostream>

#include "cli/history_db.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/stored.hpp"
#include "cli/verdict.hpp"
#include "engine/core/error.hpp"
#include "engine/core/names.hpp"
#include "engine/core/text.hpp"
#include "engine/history/select.hpp"
#include "engine/report/history/views.hpp"
#include "engine/report/html/dashboard.hpp"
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
    const std::size_t left_out = keep_benchmarks(results, file);
    if (left_out > 0) {
      spdlog::warn("{}: left out {} that are unfinished, quick or profiled",
                   printable(file.string()), counted(left_out, "result"));
    }
    append(all, std::move(results));
  }
  Store store = open_store(options, Store::Use::create);
  add_to(store, all, options);
  return all_well;
}

/// What the command line selects of the history.
struct Query {
  Query(const Options& options, Store::Use use)
      : store(open_store(options, use)),
        analyses(analyses_of(store.read(), options.db, options.machine, max_slowdown_of(options))),
        selected(select_series(analyses, options.db, options.selection, options.backends)) {}

  Store store;
  std::vector<Analysis> analyses;
  std::vector<SelectedSeries> selected;
};

const std::vector<std::string> check_formats{"table", "json", "csv", "markdown"};
const std::vector<std::string> show_formats{"table", "json", "csv", "markdown", "html"};

std::string format_name(const Options& options, const std::vector<std::string>& names) {
  std::string name = options.format.empty() ? "table" : lower(options.format);
  if (name == "md") return "markdown";
  if (std::ranges::count(names, name) == 0) throw InputError(unknown("format", name, names));
  return name;
}

std::string extensions_of(const std::vector<std::string>& formats) {
  std::vector<std::string_view> extensions;
  extensions.reserve(formats.size());
  for (const std::string& name : formats) extensions.push_back(format_named(name).extension);
  return joined(extensions);
}

std::string format_of_file(const std::filesystem::path& file) {
  for (const std::string& name : show_formats) {
    if (format_named(name).extension == lower(file.extension().string())) return name;
  }
  throw InputError(fmt::format("{}: the extension names no format; end the name with one of {}",
                               file.string(), extensions_of(show_formats)));
}

void print(const Document& document, const std::string& format) {
  if (format == "markdown") {
    write_markdown(std::cout, document);
  } else {
    print_document(document);
  }
}

void write_trends(std::ostream& out, const Screen& screen, const std::string& format,
                  std::span<const SelectedSeries> all, const DashboardOptions& options) {
  const std::size_t last = options.last_sweeps;
  if (format == "json") {
    write_trends_json(out, all, last);
  } else if (format == "csv") {
    write_trends_csv(out, all, last);
  } else if (format == "html") {
    write_dashboard(out, all, options);
  } else {
    Document document;
    for (const SelectedSeries& chosen : all) add_trends(document, chosen, last);
    format == "markdown" ? write_markdown(out, document) : write_text(out, document, screen);
  }
}

Exit show(const Options& options, const HistoryOptions& own) {
  const std::string printed = format_name(options, show_formats);
  refuse_to_replace(files_read(options), options.outputs);
  std::vector<std::pair<OutputFile, std::string>> files;
  files.reserve(options.outputs.size());
  for (const auto& name : options.outputs) files.emplace_back(name, format_of_file(name));
  const Query query(options, Store::Use::read);
  const auto write = [&](std::ostream& out, const Screen& screen, const std::string& format) {
    write_trends(out, screen, format, query.selected,
                 {options.db.filename(), own.last, max_slowdown_of(options)});
  };
  Exit status = all_well;
  for (const auto& file : files) {
    const std::string cause =
        file.first.replace([&](std::ostream& out) { write(out, {}, file.second); });
    if (cause.empty()) continue;
    spdlog::error("{}", cause);
    status = trouble;
  }
  if (files.empty() || !options.format.empty()) write(std::cout, screen_of(STDOUT_FILENO), printed);
  return status;
}

Exit check(const Options& options) {
  const std::string format = format_name(options, check_formats);
  const Query query(options, Store::Use::read);
  const std::vector<SelectedSeries>& all = query.selected;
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
  return exit_status_of(findings, format == "table");
}

Exit accept(const Options& options, const HistoryOptions& own) {
  const Selection& selection = options.selection;
  if (!own.run && selection.cases.empty() && selection.ops.empty() && selection.tags.empty()) {
    throw InputError("say what to accept, with --case, --op, --tag or --run; --case '*' is all");
  }
  Query query(options, Store::Use::write);
  std::vector<AcceptedStep> accepted;
  Document document;
  for (const SelectedSeries& chosen : query.selected) {
    const History& history = chosen.history;
    const std::vector<OpenRegression> open = open_in(chosen, own.run);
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
  query.store.accept(accepted, own.note);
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
  const std::string files = "Write a file (" + extensions_of(show_formats) + ")";
  Group choice = selection_options(options);
  choice.options.push_back(list_option("--backend", options.backends, "Only these back ends"));
  choice.options.push_back(option("--machine", "LABEL", options.machine, "Only this machine"));
  Group adding{"History", label_options(options)};
  adding.options.insert(adding.options.begin(), db);

  Command adds{.name = "add",
               .summary = "Add results; each counts once, however often added",
               .examples = {"opbench history add results.json --db history.db --commit 3f9c2ab"},
               .groups = {{"Arguments",
                           {required(option("results", "FILE", options.paths, "Result files"))}},
                          adding},
               .run = [&options] { return add(options); }};
  Command shows{
      .name = "show",
      .summary = "Show each case's trend, or each run of one case",
      .examples = {"opbench history show --db history.db --op 'log*' --last 30",
                   "opbench history show --db history.db --case exp/512x512/f32/cpu",
                   "opbench history show --db history.db -o index.html"},
      .groups = {{"History",
                  {db, limit,
                   option("--last", quantity::rounds, own->last, "Only the latest runs")}},
                 choice,
                 {"Output",
                  {option("-o,--output", "FILE", options.outputs, files.c_str()),
                   format_option(options, show_formats)}}},
      .run = [&options, own] { return show(options, *own); }};
  Command checks{.name = "check",
                 .summary = "Find steps and drift; fail on an open regression",
                 .examples = {"opbench history check --db history.db --max-slowdown 3%"},
                 .groups = {{"History", {db, limit}},
                            choice,
                            {"Output", {format_option(options, check_formats)}}},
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
