// What Linux says about this machine, and about this process's share of it.
#pragma once

#include <filesystem>

#include "engine/core/case.hpp"
#include "engine/machine/topology.hpp"

namespace opbench::engine {

/// The allowed CPUs, capped by the cgroups' quotas. Tests give a `root` of their own.
int usable_cpus(const std::filesystem::path& root = "/");

/// The bytes that this process could still take, by the system and by its cgroups.
double free_memory(const std::filesystem::path& root = "/");

/// For a result's context.
Values describe_cpu();
Values describe_build();
std::string version();

/// From the CPU's model and count: "amd-epyc-26-2-x2". A GPU's model follows.
std::string machine_label(const Values& cpu, std::string_view gpu = "");

}  // namespace opbench::engine
