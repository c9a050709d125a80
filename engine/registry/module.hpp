// A module loaded into this process.
#pragma once

#include <opbench/host.h>

#include <filesystem>

#include "engine/registry/op.hpp"

namespace opbench::engine {

/// What every module that asks is handed.
const opbench_host& host();

/// Loads the module that defines the built-in ops, and puts them in `host()`. A process does this
/// before it loads any other module.
opbench_module load_built_in_ops(const std::filesystem::path& module_folder);

/// Loads it for the life of the process. Throws InputError if the file is missing, is not a
/// module, or was built for another ABI version.
opbench_module load_module(const std::filesystem::path& file);

/// Adds the module's ops. The first definition of a name stands.
void add_ops(const opbench_module& module, Ops& ops, bool plugin = false);

}  // namespace opbench::engine
