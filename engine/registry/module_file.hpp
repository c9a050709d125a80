#pragma once

#include <filesystem>
#include <string>

namespace opbench::engine {

/// What a worker loads: a shared library, or a Python file.
struct ModuleFile {
  std::filesystem::path path;
  std::string python{};  ///< The interpreter, for a Python file.

  bool is_python() const { return !python.empty(); }
  auto operator<=>(const ModuleFile&) const = default;
};

}  // namespace opbench::engine
