// A history, as `--db` names it to any command.
#pragma once

#include "cli/command.hpp"
#include "engine/gate/findings.hpp"
#include "engine/history/store.hpp"
#include "engine/history/trends.hpp"

namespace opbench::cli {

Option db_option(Options& options, const char* help);
/// `--label` and `--commit`.
std::vector<Option> label_options(Options& options);
/// For `run`.
Group history_options(Options& options);

/// It says so if it must wait for another program, and heeds Ctrl-C meanwhile.
engine::Store open_store(const Options& options, engine::Store::Use use);

/// Logs what came of it.
void add_to(engine::Store& store, const engine::Results& results, const Options& options);

/// What `--db` adds to a sweep's report and its gate; without it, nothing.
class SweepHistory {
 public:
  /// Throws InputError if the history could not be so used, so that nothing is measured in vain.
  SweepHistory(const Options& options, engine::Store::Use use);

  /// Gives the policy the sweep's cases in the history. It must not outlive this.
  void consult(const engine::Results& results, engine::GatePolicy& policy);
  /// The same, once the sweep is added. If it cannot be, the policy is told.
  void add(const engine::Results& results, engine::GatePolicy& policy);

  const engine::Trends* trends() const { return trends_ ? &*trends_ : nullptr; }

 private:
  void consult(engine::Store& store, const engine::Results& results, engine::GatePolicy& policy);

  const Options* options_;
  std::vector<engine::Analysis> analyses_;
  std::optional<engine::Trends> trends_;
};

}  // namespace opbench::cli
