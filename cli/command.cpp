#include "cli/command.hpp"

namespace opbench::cli {

Command whole_program(Options& options) {
  Command program{.name = "opbench",
                  .summary = "Check and time tensor operators",
                  .examples = {},
                  .groups = {{"Options",
                              {{"--version", "", "Print the version", {}},
                               {"--cflags", "", "Print the compiler flags for a plugin", {}}}}}};
  for (const auto command :
       {check_command, run_command, list_command, describe_command, report_command, plot_command,
        compare_command, accept_command, bisect_command, prune_command, history_command,
        merge_command, submit_command, import_command, doctor_command, completion_command,
        manpage_command}) {
    program.subcommands.push_back(command(options));
  }
  return program;
}

void walk(const Command& command,
          const std::function<void(const std::string&, const Command&)>& action,
          const std::string& above) {
  action(above + command.name, command);
  for (const Command& part : command.subcommands) walk(part, action, above + command.name + " ");
}

}  // namespace opbench::cli
