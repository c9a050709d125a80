// Whether a sweep did what its command line asked.
#pragma once

#include "engine/report/sections.hpp"
#include "engine/result/shards.hpp"

namespace opbench::cli {

/// Logs each demand that is not met. `done` is what the command does to a case.
bool meets(std::span<const engine::CaseResults> cases, const engine::Demands& demands,
           const char* done = "timed");

}  // namespace opbench::cli
