// Operators that are ours, but whose tensors must be seen in another shape, or guessed at.
#pragma once

#include "engine/import/inputs.hpp"

namespace opbench::engine::traces {

/// `name` is a Call's `listed_name`, and `prompts` is as `Trace::prompts_of` gives it.
std::optional<Reading> respell(std::string_view name, const Arguments& arguments,
                               std::int64_t prompts);

}  // namespace opbench::engine::traces
