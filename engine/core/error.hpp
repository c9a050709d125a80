#pragma once

#include <stdexcept>

namespace opbench::engine {

/// Bad usage or a bad input file. The message is complete: place, cause and remedy.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Thrown when the user asks the command to stop.
struct Interrupted {};

}  // namespace opbench::engine
