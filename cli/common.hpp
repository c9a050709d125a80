// The command line as plain values, and what the commands share.
#pragma once

#include <filesystem>

#include "engine/measure/settings.hpp"
#include "engine/registry/catalogue.hpp"
#include "engine/spec/select.hpp"

namespace opbench::engine {
struct WorkerConfig;
}

namespace opbench::cli {

enum Exit : std::uint8_t { all_well = 0, trouble = 1, bad_input = 2, interrupted = 130 };

/// What several commands take. Each reads those that it declares.
struct Options {
  std::vector<std::filesystem::path> paths;  ///< Specs, folders or result files.
  engine::Selection selection;
  std::string inputs;
  std::string entry;  ///< In place of a spec.

  std::vector<std::string> set;
  std::vector<std::string> threads;
  std::vector<std::string> cache;
  bool graph = false;
  std::vector<std::string> tolerance;

  std::vector<std::string> backends;
  std::vector<std::string> plugins;
  std::vector<std::string> pythons;
  std::string machine;

  engine::Settings settings;
  bool resume = false;
  std::optional<double> max_slowdown;
  std::filesystem::path baseline;
  bool any_machine = false;

  std::filesystem::path db;  ///< A history.
  std::string label;         ///< Of a run in it.
  std::string commit;

  std::string against;  ///< A git revision.
  std::string build;    ///< A shell command.
  std::filesystem::path keep;
  engine::Surroundings surroundings;  ///< Of the plugins, where they are a checkout's.

  std::vector<std::filesystem::path> outputs;
  std::string format;  ///< Empty: the command's default.
};

/// Where the built-in modules lie, relative to this program.
std::filesystem::path module_folder();

/// With the options' plugins. Warns of kernels for ops that nobody defines.
engine::Catalogue open_catalogue(const Options& options);
/// The same, and the configuration keeps the workers that are worth using again.
engine::Catalogue open_catalogue(const Options& options, const engine::WorkerConfig& config);

/// The selected cases of the options' specs; with no spec, those of `--op`; and with neither, those
/// of the plugins' kernels. Unless they are `to_run` on their own back ends, specs may name plugins
/// that are not loaded.
std::vector<engine::Case> selected_cases(const Options& options, engine::Catalogue& catalogue,
                                         bool to_run = false);

/// The selected ones among these back ends' kernels, each on its op's default inputs.
std::vector<engine::Case> cases_of_kernels(const Options& options, engine::Catalogue& catalogue,
                                           std::span<const std::string> backends);

/// The arguments that decide which cases there are, and their ids.
std::vector<std::string> case_arguments(const Options& options);

/// opbench's own folder under an XDG variable, or else under this folder of $HOME.
std::filesystem::path user_folder(const char* variable, const char* under_home);

/// Whether this file descriptor is a terminal, and NO_COLOR is not set.
bool wants_colour(int descriptor);

}  // namespace opbench::cli
