// `opbench submit`: a sweep as a Slurm job array.
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <fstream>
#include <iostream>
#include <memory>
#include <set>

#include "cli/history_db.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/run.hpp"
#include "engine/cluster/slurm.hpp"
#include "engine/core/error.hpp"
#include "engine/core/names.hpp"
#include "engine/core/text.hpp"
#include "engine/machine/system.hpp"

namespace opbench::cli {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

struct Submission {
  engine::SlurmSweep sweep;  ///< Its commands hold only their arguments, so far.
  Words limit;               ///< `--max-slowdown`, if it was given.
  bool print = false;
  bool no_check = false;
};

/// Makes an option also write itself into a job's command line.
void forward(Option& option, Words& command) {
  const std::string name = option.is_argument() ? "" : option.names.substr(option.names.find("--"));
  option.take = [&command, name, is_flag = option.value.empty(),
                 take = std::move(option.take)](const std::string& word) {
    take(word);
    if (!name.empty()) command.push_back(name);
    if (!is_flag) command.push_back(name.empty() ? engine::path_argument(word) : word);
  };
}

/// Those of `run`. What concerns the sweep as a whole goes to the merge job.
std::vector<Group> forwarded_options(Options& options, Submission& request) {
  const std::set<std::string> ours{"--shard", "--resume", "--against", "--build"};
  const std::set<std::string> whole{"Output", "History"};
  std::vector<Group> groups = run_command(options).groups;
  for (Group& group : groups) {
    std::erase_if(group.options, [&](const Option& option) { return ours.contains(option.names); });
    for (Option& option : group.options) {
      engine::SlurmJob& job =
          whole.contains(group.heading) ? request.sweep.merge : request.sweep.run;
      forward(option, option.names == "--max-slowdown" ? request.limit : job.command);
    }
  }
  return groups;
}

/// Slurm's own forms end in a digit, or are a word.
std::string time_limit(const std::string& word) {
  if (word.empty() || std::isdigit(word.front()) == 0 || std::isdigit(word.back()) != 0)
    return word;
  const double seconds = engine::parse_quantity("--time", word, engine::quantity::duration);
  return fmt::format("{:.0f}", std::ceil(seconds / 60));
}

Option raw_option(const char* name, Words& target, const char* help) {
  const auto take = [name, &target](const std::string& word) {
    if (!word.starts_with('-')) {
      throw engine::InputError(fmt::format(
          "{} {}: give one option of sbatch with its value, as in {}=--qos=low", name, word, name));
    }
    target.push_back(word);
  };
  return {name, "OPTION", help, take, Takes::many};
}

Group slurm_options(Submission& request) {
  static constexpr engine::Quantity shards{"N", engine::Quantity::Unit::whole, 1, 1e4,
                                           "a whole number from 1 to 10000"};
  engine::SlurmSweep& sweep = request.sweep;
  const auto for_both = [&sweep](const std::string& option) {
    sweep.run.sbatch_options.push_back(option);
    sweep.merge.sbatch_options.push_back(option);
  };
  using Word = const std::string&;
  return {"Slurm",
          {required(option("--shards", shards, sweep.shards,
                           "The job array's tasks; under Slurm's MaxArraySize")),
           {"--partition", "NAME", "For the shards and the merge job",
            [=](Word word) { for_both("--partition=" + word); }},
           {"--account", "NAME", "For the shards and the merge job",
            [=](Word word) { for_both("--account=" + word); }},
           {"--time", "LIMIT", "For each job: 2h, or as Slurm writes it",
            [=](Word word) { for_both("--time=" + time_limit(word)); }},
           {"--gpus", "[TYPE:]N", "For each shard",
            [&sweep](Word word) { sweep.run.sbatch_options.push_back("--gpus=" + word); }},
           raw_option("--sbatch", sweep.run.sbatch_options, "Any other option, for the shards"),
           raw_option("--merge-sbatch", sweep.merge.sbatch_options, "The same, for the merge job"),
           flag_option("--wait", sweep.wait, "Wait, and end as the sweep does"),
           flag_option("--print", request.print, "Print the script instead of running it"),
           flag_option("--no-check", request.no_check, "Load no spec or plugin on this machine")}};
}

/// What `threads: all` comes to, and so which ids name it, is known only on the nodes.
Options as_checked_here(Options options) {
  const auto names_threads = [](const std::string& glob) {
    return glob.find("threads=") != std::string::npos;
  };
  if (std::ranges::any_of(options.selection.cases, names_threads)) options.selection.cases.clear();
  std::erase_if(options.selection.excludes, names_threads);
  return options;
}

[[noreturn]] void become(const std::string& script) {
  const int descriptor = engine::checked(memfd_create("submit.sh", 0), "memfd_create");
  const std::string file = fmt::format("/proc/self/fd/{}", descriptor);
  if (std::ofstream(file) << script << std::flush) execlp("bash", "bash", file.c_str(), nullptr);
  throw std::system_error(errno, std::generic_category(), "bash");
}

Exit submit(const Options& options, Submission request) {
  if (options.outputs.empty()) {
    throw engine::InputError("name a file for the merged results, as in -o results.json");
  }
  const Outputs writable(options);
  const SweepHistory usable(options, engine::Store::Use::create);
  const bool paired = !request.no_check && check_sweep(as_checked_here(options));

  engine::SlurmSweep& sweep = request.sweep;
  give_limit(
      sweep, request.limit,
      {.pairs = paired, .baseline = !options.baseline.empty(), .history = !options.db.empty()});
  const std::string program = fs::read_symlink("/proc/self/exe");
  sweep.run.command.insert(sweep.run.command.begin(), {program, "run"});
  sweep.merge.command.insert(sweep.merge.command.begin(), {program, "merge"});
  if (options.format.empty()) sweep.merge.command.emplace_back("--format=table");
  sweep.folder = fs::current_path();
  sweep.output = options.outputs.front();
  // Without a result file, the shards' are all that holds the rounds.
  sweep.tidy = std::ranges::any_of(options.outputs, [](const fs::path& file) {
    return lower(file.extension().string()) == ".json";
  });
  const std::string script = engine::submission_script(sweep);
  if (!request.print) become(script);
  std::cout << script;
  return all_well;
}

}  // namespace

Command submit_command(Options& options) {
  const auto request = std::make_shared<Submission>();
  std::vector<Group> groups = forwarded_options(options, *request);
  groups.insert(groups.begin() + 1, slurm_options(*request));
  return {.name = "submit",
          .summary = "Run a sweep as a Slurm job array",
          .examples = {"opbench submit specs --shards 8 --partition bench --wait -o tonight.json",
                       "opbench submit specs --shards 4 --gpus 1 --sbatch=--qos=low -o gpu.json"},
          .groups = std::move(groups),
          .run = [&options, request] { return submit(options, *request); }};
}

}  // namespace opbench::cli
