// What `run` and `check` both need round the kernels that they call.
#pragma once

#include "cli/common.hpp"
#include "cli/progress.hpp"
#include "engine/run/lineup.hpp"

namespace opbench::cli {

/// From now on Ctrl-C stops a workshop's work. A second one ends the program at once.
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

/// Throws InputError if `--dump` names a folder that cannot be made or written.
void make_dump_folder(const engine::Settings& settings);

engine::Context context_of(const Options& options, const engine::Lineup& lineup);

/// What kernels print goes through the bar.
engine::Workshop workshop_for(const engine::Settings& settings, const engine::Lineup& lineup,
                              ProgressBar& bar);

}  // namespace opbench::cli
