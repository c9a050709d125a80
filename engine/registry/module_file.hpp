#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace opbench::engine {

/// How a worker starts, so that a build which is not the working tree's finds its own files.
struct Surroundings {
  std::filesystem::path folder{};          ///< Its working directory, if not opbench's.
  std::vector<std::string> environment{};  ///< "NAME=value"

  auto operator<=>(const Surroundings&) const = default;
};

/// What a worker loads: a shared library, or a Python file.
struct ModuleFile {
  std::filesystem::path path;
  std::string python{};  ///< The interpreter, for a Python file.
  Surroundings surroundings{};

  bool is_python() const { return !python.empty(); }
  auto operator<=>(const ModuleFile&) const = default;
};

}  // namespace opbench::engine
