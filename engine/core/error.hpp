#pragma once

#include <stdexcept>

namespace opbench::engine {

/// Bad usage or a bad input file. The message is complete: place, cause and remedy.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace opbench::engine
