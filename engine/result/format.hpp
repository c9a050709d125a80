// What tells a result file from other files.
#pragma once

#include <string>
#include <string_view>

namespace opbench::engine {

inline constexpr const char* result_format = "opbench-result";
inline constexpr const char* journal_format = "opbench-journal";

/// Rises only when a reader of the version before would misread a file. New keys don't raise it.
inline constexpr int result_version = 1;

/// The `reason` of a baseline-only entry. In files without `baseline_only`, nothing else marks one.
inline constexpr const char* only_in_baseline = "the baseline has it, and this sweep does not";

inline bool is_sqlite(std::string_view head) { return head.starts_with("SQLite format 3"); }

/// Whether a file that starts with this text is a result file, or what is left of one.
bool is_result_file(std::string_view head);

/// If a file that starts with this text is of a kind that people take for a result file or a spec,
/// what it is and what to do with it; or "".
std::string foreign_refusal(std::string_view head);

}  // namespace opbench::engine
