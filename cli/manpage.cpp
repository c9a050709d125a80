// `opbench manpage`: every command and option, in roff.
#include <iostream>
#include <map>

#include "cli/command.hpp"
#include "engine/machine/machine.hpp"

namespace opbench::cli {
namespace {

constexpr const char* description = R"(.SH DESCRIPTION
A spec is a YAML file that names ops, shapes and dtypes.
opbench compares each kernel's answer with a reference, times only those that are right,
and says how far each number can be trusted.
.PP
A bundled spec goes by its name, as in
.BR "opbench run unary" ;
.B opbench list \-\-specs
shows them.
Every command takes
.BR \-\-help .
)";

constexpr const char* closing = R"(.SH EXIT STATUS
.TP
0
All is well.
.TP
1
There are findings: a kernel failed, a gate tripped or could not judge, something that was named
did not run, or an output could not be written.
.TP
2
Bad usage, or a bad input file.
.TP
130
Interrupted.
.SH ENVIRONMENT
.TP
.B NO_COLOR
Turns colour off.
.TP
.B OPBENCH_MAX_LEVEL
The highest x86\-64 level of a package's kernels to use, such as x86\-64\-v3.
.TP
.B XDG_STATE_HOME
Holds the journal of a sweep that has no output file.
.SH SEE ALSO
The manual, in
.I share/doc/opbench
under the folder where opbench is installed.
)";

/// Left alone, roff would set dashes and quotes that a shell does not take.
std::string roff(std::string_view text) {
  std::string escaped = text.starts_with('.') ? "\\&" : "";
  for (const char c : text) {
    switch (c) {
      case '\\': escaped += "\\e"; break;
      case '-': escaped += "\\-"; break;
      case '\'': escaped += "\\(aq"; break;
      case '`': escaped += "\\(ga"; break;
      default: escaped += c;
    }
  }
  return escaped;
}

/// An argument goes by its own name, which says more than FILE.
std::string value_of(const Option& option) {
  if (!option.is_argument()) return option.value;
  std::string name = option.names;
  for (char& c : name) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return name;
}

std::string entries_of(const Group& group) {
  std::string text;
  for (const Option& option : group.options) {
    const std::string names = roff(engine::joined(option.spellings()));
    text +=
        fmt::format(".TP\n{}\\fI{}\\fR\n{}\n", option.is_argument() ? "" : "\\fB" + names + "\\fR ",
                    roff(value_of(option)), roff(option.help));
  }
  return text;
}

std::string usage_of(const std::string& path, const Command& command) {
  std::string usage = path;
  for (const Group& group : command.groups) {
    for (const Option& option : group.options) {
      if (!option.required && !option.is_argument()) continue;
      const std::string words = (option.is_argument() ? "" : option.spellings().at(0) + " ") +
                                value_of(option) + (option.takes == Takes::one ? "" : "...");
      usage += option.required ? " " + words : " [" + words + "]";
    }
  }
  return command.subcommands.empty() ? usage : usage + " COMMAND";
}

Exit write_page() {
  Options unused;
  const Command program = whole_program(unused);
  std::cout << fmt::format(
      ".TH OPBENCH 1 \"\" \"opbench {}\"\n.nh\n.ad l\n.SH NAME\nopbench \\- {}\n.SH SYNOPSIS\n"
      ".B opbench\n.I COMMAND\n.RI [ OPTIONS ]\n{}{}.SH COMMANDS\n",
      engine::version(), program.summary, description, entries_of(program.groups.at(0)));
  std::map<std::string, std::string> first_to_take;  // By a group's text, which is given once.
  const auto describe = [&](const std::string& path, const Command& command) {
    std::cout << fmt::format(".SS {}\n{}.\n", roff(usage_of(path, command)), roff(command.summary));
    for (const Group& group : command.groups) {
      const std::string entries = entries_of(group);
      const auto [first, is_new] = first_to_take.try_emplace(group.heading + entries, path);
      std::cout << ".PP\n" << roff(group.heading);
      if (is_new || group.options.size() == 1) {
        std::cout << ":\n.RS 2\n" << entries << ".RE\n";
      } else {
        std::cout << ": as for\n.BR \"" << first->second << "\" .\n";
      }
    }
    std::cout << ".PP\nExamples:\n.RS 2\n";
    for (const std::string& example : command.examples) {
      std::cout << ".in +2\n.ti -2\n" << roff(example) << "\n.in\n";
    }
    std::cout << ".RE\n";
  };
  for (const Command& command : program.subcommands) walk(command, describe, "opbench ");
  std::cout << closing;
  return all_well;
}

}  // namespace

Command manpage_command(Options& /*options*/) {
  return {.name = "manpage",
          .summary = "Print the man page",
          .examples = {"opbench manpage | man -l -"},
          .run = write_page};
}

}  // namespace opbench::cli
