#pragma once

#include "cli/common.hpp"

namespace opbench::cli {

/// Throws the InputError that `run` would throw for its specs, plugins and options on any machine.
/// Returns whether some case has several back ends.
bool check_sweep(const Options& options);

}  // namespace opbench::cli
