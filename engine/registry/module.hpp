// A module loaded into this process.
#pragma once

#include <opbench/abi.h>

#include <filesystem>

#include "engine/registry/op.hpp"

namespace opbench::engine {

/// Loads it for the life of the process. Throws InputError if the file is missing, is not a
/// module, or was built for another ABI version.
opbench_module load_module(const std::filesystem::path& file);

/// Adds the module's ops. The first definition of a name stands.
void add_ops(const opbench_module& module, Ops& ops, bool plugin = false);

}  // namespace opbench::engine
