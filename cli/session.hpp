// What `run` and `check` both need round the kernels that they call.
#pragma once

#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "engine/run/sweep.hpp"

namespace opbench::cli {

/// From now on Ctrl-C stops the workers. A second one ends the program at once.
void catch_signals();

/// Whether one has come since then.
const std::atomic<bool>& stop_signal();

/// While one exists, what a plugin's op prints in this process goes to standard error.
class OutputAside {
 public:
  OutputAside();
  OutputAside(const OutputAside&) = delete;
  OutputAside& operator=(const OutputAside&) = delete;
  ~OutputAside();

 private:
  engine::Descriptor saved_;
};

/// Makes it if need be. Throws InputError, which starts with `option`.
std::filesystem::path writable_folder(const char* option, std::filesystem::path folder);

/// The signals and the terminal, while kernels are loaded and called.
class Session {
 public:
  /// Throws InputError if `--dump` names a folder that cannot be made or written.
  explicit Session(const Options& options);

  engine::Catalogue open_catalogue(const Options& options) const {
    return cli::open_catalogue(options, config_);
  }
  /// What kernels print goes through the progress bar.
  const engine::WorkerConfig& worker_config(const engine::SweepPlan& plan);
  std::function<void(const engine::Progress&)> progress();
  /// The libraries and sources that a module's workers have loaded so far.
  const std::set<std::string>& loaded_by(const engine::ModuleFile& file) const {
    return config_.loaded[file];
  }
  /// Gives the terminal back.
  void end();

 private:
  engine::WorkerConfig config_;
  std::optional<double> memory_limit_;  ///< For kernels, and not for loading their modules.
  std::optional<OutputAside> aside_{std::in_place};
  std::optional<ProgressBar> bar_{std::in_place};
};

engine::Context context_of(const Options& options, const engine::SweepPlan& plan);

/// Shows what had been found by then.
void print_interrupted(engine::Results& results, const Outputs& outputs);

}  // namespace opbench::cli
