// The journal: a sweep's results so far, appended after every round, in JSON lines.
#pragma once

#include <filesystem>

#include "engine/result/result.hpp"

namespace opbench::engine {

bool is_journal(const std::filesystem::path& file);

/// What the sweep had found when it stopped. Entries that it had not finished are flagged
/// `unfinished`. Throws InputError.
Results read_journal(const std::filesystem::path& file);

}  // namespace opbench::engine
