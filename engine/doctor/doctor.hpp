// What this machine can do, how noisy it is now, and how to quieten it.
#pragma once

#include "engine/registry/catalogue.hpp"
#include "engine/report/document.hpp"
#include "engine/run/worker.hpp"

namespace opbench::engine {

/// Measures for a few seconds.
Document examine_machine(Catalogue& catalogue, WorkerConfig& config);

}  // namespace opbench::engine
