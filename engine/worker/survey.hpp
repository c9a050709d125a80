// Asks a module about its foreign ops: the worker's side of `foreign.h`.
#pragma once

#include <filesystem>

#include "engine/registry/problem.hpp"

namespace opbench::engine {

/// `opbench_survey` explains these.
struct InputUse {
  bool written = false;
  double low = 0;
  double high = 0;
};

struct Survey {
  std::vector<InputUse> inputs{};
  bool data_dependent = false;
};

/// These throw Fault. The module must be loaded.
std::string schemas_of(const std::filesystem::path& module_file);
Survey survey_of(const std::filesystem::path& module_file, const Signature& signature);

}  // namespace opbench::engine
