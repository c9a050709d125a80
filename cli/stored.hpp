// Stored results, as a command line names them.
#pragma once

#include <filesystem>

#include "engine/result/result.hpp"

namespace opbench::cli {

enum class Times : std::uint8_t { needed, optional };

struct Stored {
  engine::Results results;
  std::vector<std::vector<std::string>> origins;  ///< See ReportOptions::origins.
};

/// Result files or journals, one after another.
Stored read_stored(std::span<const std::filesystem::path> files, Times times = Times::needed);

}  // namespace opbench::cli
