// The JSON that crosses between the worker and the package in python/opbench.
#pragma once

#include "engine/worker/loaded_module.hpp"

namespace opbench::engine::python {

/// The fields of the package's `Problem`.
std::string problem_text(const Job& job, const opbench_problem& problem);
/// Of the inputs and then the outputs.
std::string addresses_text(const opbench_call& call);

struct Described {
  Manifest manifest;
  std::vector<std::uint32_t> kernel_flags;  ///< For each of the manifest's kernels.
};

/// Throws Fault for a word that opbench does not know.
Described read_manifest(std::string_view text);

/// Hands over each result.
Survey read_evaluation(std::string_view text, std::size_t inputs,
                       const LoadedModule::TakeResult& take);

Fault read_fault(std::string_view text);

}  // namespace opbench::engine::python
