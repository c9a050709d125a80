// Among which commits a finding's cause lies, and the command that finds it.
#pragma once

#include "engine/result/result.hpp"

namespace opbench::engine {

/// In a sweep's scope: the arguments with which `opbench bisect` runs the same cases and plugins,
/// and those plugins' names.
inline constexpr const char* bisect_arguments = "bisect";
inline constexpr const char* bisect_backends = "plugins";

/// Sets the finding's `commits` and `bisect`, as far as they are known. `scope` is of the sweep at
/// `bad`, in which uncommitted work could be the cause too.
void add_commit_range(Finding& finding, const std::string& good, const std::optional<Revision>& bad,
                      const std::optional<Scope>& scope);

}  // namespace opbench::engine
