// Joins the cases that differ only in a length that grows by a token at a time.
#pragma once

#include "engine/import/model.hpp"

namespace opbench::engine::traces {

/// Each doubling of the length keeps one case, of about the mean length, with the calls of all.
void join_growing_cases(std::vector<Entry>& entries, std::size_t steps);

}  // namespace opbench::engine::traces
