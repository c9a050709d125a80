#include "cli/command.hpp"

#include "cli/shell.hpp"

namespace opbench::cli {

std::vector<Command> all_commands(Options& options) {
  return {
      check_command(options),     // To check and measure.
      run_command(options),       //
      list_command(options),      //
      describe_command(options),  //
      report_command(options),    // To use what was measured.
      compare_command(options),   //
      accept_command(options),    //
      history_command(options),   //
      merge_command(options),     //
      submit_command(options),    //
      import_command(options),    //
      doctor_command(options),    //

      completion_command(options),  // For the shell.
      manpage_command(options),     //
  };
}

}  // namespace opbench::cli
