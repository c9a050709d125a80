// A plugin's op is as new as its kernel, and a crash in this process would end the sweep.
#pragma once

#include <functional>
#include <string>

namespace opbench::engine {

/// Runs the step in a copy of this process, whatever it throws. Returns "" if the copy got through
/// it in time, or else how it ended: "died: Segmentation fault".
std::string rehearse(const std::function<void()>& step, unsigned patience_s);

}  // namespace opbench::engine
