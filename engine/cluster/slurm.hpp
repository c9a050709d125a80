// A sweep as a Slurm job array, with a merge job that depends on it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace opbench::engine {

struct SlurmJob {
  std::vector<std::string> command;  ///< Without the shard, or the shards' files.
  std::vector<std::string> sbatch_options;
};

struct SlurmSweep {
  std::int64_t shards = 1;
  std::filesystem::path folder;  ///< Where the commands run. Absolute.
  std::filesystem::path output;  ///< The shards' files go beside it.
  SlurmJob run;
  SlurmJob merge;
  bool wait = false;
  bool tidy = false;  ///< Whether a sweep that was waited for, and passed, deletes those files.
};

/// What `--max-slowdown` has to judge in a sweep.
struct LimitUses {
  bool pairs = false;
  bool baseline = false;
  bool history = false;
};

/// Adds the option's words to the command of each job that can apply it.
void give_limit(SlurmSweep& sweep, const std::vector<std::string>& words, LimitUses uses);

/// A bash script that submits the sweep afresh each time that it is run.
std::string submission_script(const SlurmSweep& sweep);

}  // namespace opbench::engine
