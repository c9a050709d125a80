// A GPU, as the cuda module describes it.
#pragma once

#include "engine/core/case.hpp"

namespace opbench::engine {

struct Gpu {
  std::string name;
  int ordinal = 0;
  std::size_t memory_bytes = 0;
  std::size_t cache_bytes = 0;
  Values details{};  ///< The driver, the clocks and so on.

  /// Whether only one process at a time may use it.
  bool is_exclusive() const {
    const auto mode = details.find("compute_mode");
    return mode != details.end() && mode->second == Value(std::string("exclusive"));
  }
  bool can_trace() const { return details.contains("tracer") && !is_exclusive(); }
};

/// For a result's context.
inline Values describe_gpu(const Gpu& gpu) {
  Values values = gpu.details;
  values["model"] = gpu.name;
  values["ordinal"] = std::int64_t{gpu.ordinal};
  values["memory_bytes"] = static_cast<std::int64_t>(gpu.memory_bytes);
  values["cache_bytes"] = static_cast<std::int64_t>(gpu.cache_bytes);
  return values;
}

}  // namespace opbench::engine
