// What the commands that take a baseline share.
#pragma once

#include "cli/command.hpp"
#include "engine/compare/baseline.hpp"

namespace opbench::cli {

/// `--max-slowdown` and `--any-machine`, after `--baseline` if that is not an argument.
Group gate_options(Options& options, bool with_baseline);

/// All of `options.baseline`.
engine::Baseline whole_baseline(const Options& options);

/// `options.baseline`, if there is one. It expects what the selection and `--backend` take.
std::optional<engine::Baseline> baseline_of(const Options& options);

}  // namespace opbench::cli
