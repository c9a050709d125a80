// Stored results and baselines, as a command line names them.
#pragma once

#include "cli/command.hpp"
#include "engine/compare/baseline.hpp"

namespace opbench::cli {

enum class Times : std::uint8_t { needed, optional };

struct Stored {
  engine::Results results;
  std::vector<std::vector<std::string>> origins;  ///< See ReportOptions::origins.
};

/// Result files or journals, one after another.
Stored read_stored(std::span<const std::filesystem::path> files, Times times = Times::needed);

double max_slowdown_of(const Options& options);

/// `--max-slowdown` and `--any-machine`, after `--baseline` if that is not an argument.
Group gate_options(Options& options, bool with_baseline);

/// All of `options.baseline`.
engine::Baseline whole_baseline(const Options& options);

/// `options.baseline`, if there is one. It expects what the selection and `--backend` take.
std::optional<engine::Baseline> baseline_of(const Options& options);

}  // namespace opbench::cli
