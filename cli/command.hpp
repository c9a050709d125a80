// The commands and their options as plain data, for the parser, the completions and the man page.
#pragma once

#include <functional>

#include "cli/common.hpp"
#include "engine/core/text.hpp"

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
  std::vector<std::string> choices{};  ///< For completion.

  bool is_argument() const { return !names.starts_with('-'); }
  std::vector<std::string> spellings() const { return engine::split_at(names, ','); }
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
Command bisect_command(Options& options);
Command prune_command(Options& options);
Command list_command(Options& options);
Command describe_command(Options& options);
Command report_command(Options& options);
Command plot_command(Options& options);
Command compare_command(Options& options);
Command accept_command(Options& options);
Command history_command(Options& options);
Command merge_command(Options& options);
Command submit_command(Options& options);
Command import_command(Options& options);
Command doctor_command(Options& options);
Command completion_command(Options& options);
Command manpage_command(Options& options);

/// `opbench` itself, with its own flags, and every other command as a subcommand.
Command whole_program(Options& options);

/// Calls `action("opbench history add", command)` for this command and all those under it.
void walk(const Command& command,
          const std::function<void(const std::string&, const Command&)>& action,
          const std::string& above = "");

}  // namespace opbench::cli
