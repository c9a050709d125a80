// How a sweep measures.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "engine/core/case.hpp"

namespace opbench::engine {

using Seconds = std::chrono::duration<double>;

struct Settings {
  Seconds min_time{0.001};
  double precision = 0.01;
  Seconds timeout{60};  ///< For one call or one preparation.
  Seconds spread{1};    ///< The least time that a case's rounds span.
  std::optional<int> rounds{};
  std::optional<std::int64_t> iterations{};
  std::optional<std::int64_t> warmup{};
  std::optional<Seconds> budget{};
  std::uint64_t seed = 1;
  std::optional<double> memory_limit{};  ///< In bytes. Unset: most of what is free.
  int ordinal = 0;                       ///< Which GPU.
  bool profile = false;                  ///< One call of each case, for a profiler.
  bool quick = false;                    ///< Few rounds, with no waits between them.
  bool strict = false;                   ///< What would be a caveat is wrong.
  std::string dump{};                    ///< A folder for the tensors of wrong calls.
};

/// The key in a context's settings of `--tolerance`, as it was typed.
inline constexpr const char* stated_tolerance = "tolerance";
/// Likewise of each `--python`, one a line.
inline constexpr const char* stated_pythons = "python";

/// As a result's context records them.
Values values_of(const Settings& settings);

}  // namespace opbench::engine
