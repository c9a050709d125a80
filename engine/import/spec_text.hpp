// An imported case as an entry of a spec.
#pragma once

#include "engine/import/model.hpp"

namespace opbench::engine::traces {

inline constexpr std::size_t spec_width = 100;

/// The lines of the case's entry, without `cache`, `calls` and `share`. It is the same for the same
/// work.
std::string entry_text(const Case& c);

}  // namespace opbench::engine::traces
