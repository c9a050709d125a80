// The commands and their options as plain data, for the parser, the completions and the man page.
#pragma once

#include <functional>

#include "cli/common.hpp"

namespace opbench::cli {

enum class Takes : std::uint8_t { one, many, list };

struct Option {
  /// "--op", "-o,--output", or a plain word for an argument. A newer CLI11 refuses an argument
  /// that has an option's name.
  std::string names;
  std::string value;  ///< "FILE"; empty for a flag.
  std::string help;
  std::function<void(const std::string&)> take;  ///< Called with each value.
  Takes takes = Takes::one;
  bool required = false;

  bool is_argument() const { return !names.starts_with('-'); }
};

struct Group {
  std::string heading;
  std::vector<Option> options;
};

struct Command {
  std::string name;
  std::string summary;
  std::vector<std::string> examples;
  std::vector<Group> groups{};
  /// Bad input throws engine::InputError. Data goes to std::cout, and everything else to spdlog.
  std::function<Exit()> run{};
  std::vector<Command> subcommands{};
};

// Each lives in the file of its name, and stores what it is given in `options`.
Command check_command(Options& options);
Command run_command(Options& options);
Command list_command(Options& options);
Command describe_command(Options& options);
Command report_command(Options& options);
Command compare_command(Options& options);
Command accept_command(Options& options);
Command history_command(Options& options);
Command merge_command(Options& options);
Command submit_command(Options& options);
Command import_command(Options& options);
Command doctor_command(Options& options);

std::vector<Command> all_commands(Options& options);

}  // namespace opbench::cli
