// Reading the small files in which Linux describes the machine.
#pragma once

#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>

namespace opbench::engine::sysfs {

inline std::string first_line(const std::filesystem::path& file) {
  std::string line;
  std::getline(std::ifstream(file), line);
  return line;
}

/// The number that the text starts with, if it is positive. Cgroups say "max" or -1 for no limit.
inline std::optional<double> positive(const std::string& text) {
  double number = 0;
  std::istringstream(text) >> number;
  return number > 0 ? std::optional(number) : std::nullopt;
}

inline std::filesystem::path cpu_folder(int cpu, const std::filesystem::path& root = "/") {
  return root / "sys/devices/system/cpu" / ("cpu" + std::to_string(cpu));
}

}  // namespace opbench::engine::sysfs
