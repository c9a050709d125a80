// An edit elsewhere can move a loop, and so change its speed. This tells that from an edit to it.
#pragma once

#include "engine/run/case_runner.hpp"

namespace opbench::engine {

/// Flags each older build that beat its successor, though both run the same instructions and some
/// lie otherwise in their pages. It needs `objdump`, and says nothing without.
void find_moved_code(CaseRunner& runner);

}  // namespace opbench::engine
