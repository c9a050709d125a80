#include "cli/history_db.hpp"

#include <spdlog/spdlog.h>

#include "cli/options.hpp"
#include "cli/session.hpp"
#include "cli/stored.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/history/select.hpp"

namespace opbench::cli {

using namespace engine;

Option db_option(Options& options, const char* help) {
  return {"--db", "FILE", help, [&options](const std::string& name) {
            // An unset shell variable must not turn a gate off.
            if (name.empty()) throw InputError("--db: the name is empty; name a file");
            options.db = name;
          }};
}

std::vector<Option> label_options(Options& options) {
  return {
      option("--label", "TEXT", options.label, "The run's name in the history"),
      option("--commit", "SHA", options.commit, "The commit that was measured, if not git's HEAD")};
}

Group history_options(Options& options) {
  Group group{"History", label_options(options)};
  group.options.insert(group.options.begin(),
                       db_option(options, "Add to this history; fail on an open regression"));
  return group;
}

Store open_store(const Options& options, Store::Use use) {
  const auto say = [file = printable(options.db.string())] {
    spdlog::info("waiting for another program that has locked {}", file);
  };
  return {options.db, use, {say, &stop_signal()}};
}

void add_to(Store& store, const Results& results, const Options& options) {
  const Added added =
      store.add(results, options.label.empty() ? options.commit : options.label, options.commit);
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
  consult(store, results, policy);
}

void SweepHistory::consult(Store& store, const Results& results, GatePolicy& policy) {
  analyses_ = analyses_for(store.read(), results, max_slowdown_of(*options_));
  policy.history = select_series(analyses_, results);
  trends_.emplace(*policy.history);
  if (trends_->series.empty() && !results.results.empty()) {
    spdlog::warn("{} has none of these cases on this machine; `opbench history show` lists its own",
                 printable(options_->db.string()));
  }
}

void SweepHistory::add(const Results& results, GatePolicy& policy) {
  if (options_->db.empty()) return;
  try {
    Store store = open_store(*options_, Store::Use::create);
    add_to(store, results, *options_);
    consult(store, results, policy);
  } catch (const std::runtime_error& error) {
    policy.unwritten.emplace_back(error.what());
  }
}

}  // namespace opbench::cli
