// Where results go: standard output and the `-o` files.
#pragma once

#include "cli/common.hpp"
#include "engine/result/result.hpp"

namespace opbench::cli {

class Outputs {
 public:
  /// Throws InputError if a format is unknown or a file could not be written.
  explicit Outputs(const Options& options);

  /// Writes standard output alone.
  void print(const engine::Results& results) const;
  /// Replaces the files. Logs each one that fails, and returns whether all were written.
  bool save(const engine::Results& results) const;
};

}  // namespace opbench::cli
