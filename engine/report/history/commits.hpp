// The commits of a history's sweeps, as reports name them and link to them.
#pragma once

#include "engine/history/history.hpp"

namespace opbench::engine {

/// The one that it recorded, or else its label if that looks like a hash. The commit may be empty.
Revision revision_of(const PastSweep& sweep);

/// "3f9c2ab01d", "3f9c2ab01d-dirty" or "".
std::string commit_text(const PastSweep& sweep);
/// Empty if it only repeats the commit.
std::string label_text(const PastSweep& sweep);

/// These are empty unless the commits are hashes, and the repository's page is on the web.
std::string commit_url(const PastSweep& sweep);
/// Also empty if the two have one commit, or different repositories.
std::string compare_url(const PastSweep& before, const PastSweep& after);

}  // namespace opbench::engine
