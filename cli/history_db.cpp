#include "cli/history_db.hpp"

#include <spdlog/spdlog.h>

#include "cli/options.hpp"
#include "cli/session.hpp"
#include "engine/compare/baseline.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/history/open.hpp"

namespace opbench::cli {
namespace {

using namespace engine;

/// A sweep that finds no GPU has another machine label, and would start a history of its own.
void require_its_gpu(const Results& results, Store& store, const Options& options) {
  std::set<std::pair<std::string, std::string_view>> skipped;
  for (const Result& r : results.results) {
    const Context& context = results.contexts.at(r.context);
    if (r.device != cpu && !r.timing && context.gpu.empty())
      skipped.emplace(context.machine + "-", r.id);
  }
  if (skipped.empty()) return;
  for (const History& history : store.read()) {
    for (const Record& record : history.records) {
      if (record.device == cpu || record.pass == Pass::compile) continue;
      for (const Context& context : results.contexts) {
        const std::string prefix = context.machine + "-";
        if (!history.machine.starts_with(prefix) || !skipped.contains({prefix, record.id}))
          continue;
        throw InputError(fmt::format(
            "{}: {} had a GPU, and this sweep found none, so it is not added. If that is intended, "
            "run with --device cpu or another --machine",
            options.db.string(), history.machine));
      }
    }
  }
}

std::vector<History> histories_for(const Results& results, Store& store) {
  std::vector<History> histories = store.read();
  std::erase_if(histories, [&](const History& history) {
    return std::ranges::count(results.contexts, history.machine, &Context::machine) == 0;
  });
  return histories;
}

Results benchmarks_in(Results results) {
  keep_benchmarks(results);
  return results;
}

}  // namespace

Option db_option(Options& options, const char* help) {
  return {"--db", "FILE", help, [&options](const std::string& name) {
            // An unset shell variable must not turn a gate off.
            if (name.empty()) throw InputError("--db: the name is empty; name a file");
            options.db = name;
          }};
}

std::vector<Option> label_options(Options& options) {
  const auto take = [&options](const std::string& label) {
    if (!options.label.empty())
      throw InputError("--label and --commit both name the run; drop one");
    options.label = label;
  };
  return {{"--label", "TEXT", "The run's name in the history", take},
          {"--commit", "SHA", "The same, for a commit", take}};
}

Group history_options(Options& options) {
  Group group{"History", label_options(options)};
  group.options.insert(group.options.begin(),
                       db_option(options, "Add to this history; fail on an open regression"));
  return group;
}

double max_slowdown_of(const Options& options) {
  return options.max_slowdown.value_or(default_max_slowdown);
}

Store open_store(const Options& options, Store::Use use) {
  const auto say = [file = printable(options.db.string())] {
    spdlog::info("waiting for another program that has locked {}", file);
  };
  return {options.db, use, {say, &stop_signal()}};
}

void add_to(Store& store, const Results& benchmarks, const Options& options) {
  require_its_gpu(benchmarks, store, options);
  const Added added = store.add(benchmarks, options.label);
  const std::string file = printable(options.db.string());
  if (added.entries > 0 || added.known == 0) {
    spdlog::info("added {} to {}", counted(added.entries, "result"), file);
  }
  if (added.known == 0) return;
  spdlog::info("{} has {} already{}", file, counted(added.known, "result"),
               added.kept_label.empty()
                   ? ""
                   : fmt::format(", and keeps the label '{}'", printable(added.kept_label)));
}

SweepHistory::SweepHistory(const Options& options, Store::Use use) : options_(&options) {
  if (options.db.empty()) {
    if (!options.label.empty()) throw InputError("--label names a run in a history; add --db FILE");
    return;
  }
  if (use == Store::Use::read) return;
  if (options.settings.profile) {
    throw InputError("--profile makes no benchmark for --db to keep; drop one");
  }
  for (const std::filesystem::path& output : options.outputs) {
    if (weakly_canonical(absolute(output)) != weakly_canonical(absolute(options.db))) continue;
    throw InputError(output.string() + ": the output would replace the history; name another file");
  }
  open_store(options, use).read();
}

void SweepHistory::consult(const Results& results, GatePolicy& policy) {
  if (options_->db.empty()) return;
  Store store = open_store(*options_, Store::Use::read);
  for (History& history : histories_for(results, store)) {
    analyses_.push_back(analyse(std::move(history), max_slowdown_of(*options_)));
  }
  policy.history = records_of(analyses_, results);
  trends_ = trends_of(*policy.history);
  if (trends_->series.empty() && !results.results.empty()) {
    spdlog::warn("{} has none of these cases on this machine; `opbench history show` lists its own",
                 printable(options_->db.string()));
  }
}

void SweepHistory::add(const Results& results, GatePolicy& policy) {
  if (options_->db.empty()) return;
  try {
    Store store = open_store(*options_, Store::Use::create);
    add_to(store, benchmarks_in(results), *options_);
    consult(results, policy);
  } catch (const std::runtime_error& error) {
    policy.unwritten.emplace_back(error.what());
  }
}

/// Each machine's history is taken as it was after that sweep, so what later runs added stays open.
void accept_in_history(const Results& sweep, const Results& accepted, const Options& options,
                       const std::string& note) {
  Store store = open_store(options, Store::Use::write);
  add_to(store, benchmarks_in(sweep), options);
  const std::string started = std::ranges::max(sweep.contexts, {}, &Context::started).started;
  std::vector<Analysis> analyses;
  for (History& history : histories_for(sweep, store)) {
    const auto later = std::ranges::upper_bound(history.sweeps, started, {}, &PastSweep::started);
    const auto count = static_cast<std::uint32_t>(later - history.sweeps.begin());
    analyses.push_back(analyse(until(std::move(history), count), max_slowdown_of(options)));
  }
  std::vector<AcceptedStep> steps;
  for (const SelectedSeries& chosen : records_of(analyses, accepted)) {
    std::ranges::move(accept_latest(chosen), std::back_inserter(steps));
  }
  store.accept(steps, note);
  spdlog::info("accepted {} in {}", counted(steps.size(), "change"),
               printable(options.db.string()));
}

}  // namespace opbench::cli
