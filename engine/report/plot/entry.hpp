// A result, with what a plot must know of it besides.
#pragma once

#include "engine/result/result.hpp"

namespace opbench::engine::plot {

/// What only a case's id says of it. docs/specs.md has the form.
struct IdParts {
  std::string name;  ///< The op's, unless the spec gave it another.
  std::string inputs{};
  std::vector<std::string> attributes{};  ///< "dim=0"
  std::int64_t threads = 1;
  Cache cache = Cache::hot;
  bool graph = false;
  std::string serial_id{};  ///< Of the same case on one thread.
};

IdParts parts_of(const Result& result);

struct Entry {
  const Result* result = nullptr;
  IdParts id;
  std::string machine{};
  /// Empty if its machine's sweeps count as one: they differ in no build, and repeat no result.
  std::string sweep{};
  const Result* serial = nullptr;  ///< The same case and back end on one thread, in that sweep.
};

/// One for each result, which must outlive it. `names` has one for each context.
std::vector<Entry> entries_of(const Results& results, std::span<const std::string> names);

}  // namespace opbench::engine::plot
