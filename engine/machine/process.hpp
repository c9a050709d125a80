// Runs another program to its end.
#pragma once

#include <atomic>
#include <string>
#include <vector>

namespace opbench::engine {

struct Program {
  std::vector<std::string> words;
  std::vector<std::string> environment{};  ///< "NAME=value" sets a variable, and "NAME" unsets it.
  /// It shares this process's standard error and Ctrl-C. Otherwise it has no terminal.
  bool attached = false;
  const std::atomic<bool>* stop = nullptr;  ///< Ends it and all that it started, with Interrupted.
};

struct Ended {
  int status = 0;   ///< As a shell gives it: 128 + N after signal N.
  std::string out;  ///< These two lack their last line ends.
  std::string err;
};

/// Throws std::system_error if it cannot be started.
Ended run_program(const Program& program);

/// Its standard output; "" if it failed or is not there.
std::string output_of(const Program& program);

/// The shared libraries in this process, under the names by which they were found.
std::vector<std::string> loaded_libraries();

}  // namespace opbench::engine
