// Runs a command on the kernels of subjects.cpp.
#pragma once

#include "tests/sweep/sweep.hpp"

namespace opbench::test {

inline const std::string with_subjects = " --plugin " + plugin("subjects") + " ";

/// `command` is `check`, or `run` with options that make it quick.
inline Sweep on_subjects(const Folder& folder, const std::string& command,
                         const std::string& options) {
  const Finished run = folder.simulated(command + (command == "run" ? quickly : " ") + options +
                                        with_subjects + "-o out.json");
  INFO(run.err);
  REQUIRE(run.status < 2);
  return {run, engine::read_results(folder / "out.json")};
}

/// The one result of an op on a kind.
inline engine::Result verdict_of(const std::string& op, const std::string& kind,
                                 const std::string& options = "") {
  const Sweep run = on_subjects(Folder(), "run",
                                "--op " + op + " --backend subjects:kind=" + kind + " " + options);
  return run.stored.results.at(0);
}

/// The command that a report gives to repeat its first failure.
inline std::string command_in(const std::string& report) {
  const std::size_t start = report.find("  opbench ");
  REQUIRE(start != std::string::npos);
  return report.substr(start, report.find('\n', start) - start);
}

}  // namespace opbench::test
