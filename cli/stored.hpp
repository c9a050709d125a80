// Stored results, as a command line names them.
#pragma once

#include <span>

#include "cli/common.hpp"
#include "engine/result/result.hpp"

namespace opbench::cli {

enum class Times : std::uint8_t { needed, optional };

struct Stored {
  engine::Results results;
  std::vector<std::vector<std::string>> origins;  ///< See ReportOptions::origins.
};

/// Result files or journals, one after another.
Stored read_stored(std::span<const std::filesystem::path> files, Times times = Times::needed);

/// Throws InputError for a file of `opbench check`.
engine::Results read_timed(const std::filesystem::path& file);

std::vector<engine::Selectable> selectable(std::span<const engine::Result> entries);

/// Whether `--backend` takes the entry. Without it, all are taken.
bool names_backend(const Options& options, const engine::Result& entry);
/// Throws InputError if `--backend` names one that none of these has.
void require_backends(const Options& options, std::initializer_list<const engine::Results*> all);

/// Records an explicit `--max-slowdown` as the limit between back ends. Throws InputError if it has
/// nothing to judge.
void hold_pairs_to(engine::Results& results, const Options& options);

/// Records that the selection may have left out some of a model's cases.
void mark_if_narrowed(engine::Results& results, const engine::Selection& selection);

/// Throws InputError if that leaves nothing of something.
void keep_selected(engine::Results& results, const engine::Selection& selection);

}  // namespace opbench::cli
