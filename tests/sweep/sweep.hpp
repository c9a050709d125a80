// Runs sweeps with the test plugins on the simulated clock, and reads their results.
#pragma once

#include <algorithm>

#include "engine/result/json.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace opbench::test {

inline const std::string with_gallery = " --plugin " + plugin("gallery") + " ";

struct Sweep : Finished {
  engine::Results stored;

  const engine::Result& at(const std::string& op, const std::string& backend) const {
    const auto found = std::ranges::find_if(stored.results, [&](const engine::Result& result) {
      return result.id.starts_with(op + "/") && result.backend == backend;
    });
    if (found == stored.results.end()) throw std::out_of_range(op + " on " + backend);
    return *found;
  }
  const engine::Result& trick(const std::string& op, const std::string& name) const {
    return at(op, "gallery:trick=" + name);
  }
};

/// `entries` are the lines under `benchmarks:`.
inline Sweep sweep(const Folder& folder, const std::string& entries, const std::string& options) {
  folder.write("spec.yaml", "benchmarks:\n" + entries);
  const Finished run = folder.simulated("run spec.yaml -o out.json " + options);
  INFO(run.err);
  REQUIRE(run.status < 2);
  return {run, engine::read_results(folder / "out.json")};
}

/// A spec entry that runs these gallery tricks beside the built-in kernel.
inline std::string entry(const std::string& op, const std::string& inputs,
                         const std::string& tricks, const std::string& more = "") {
  return "- {ops: " + op + ", inputs: " + inputs + ", " + more +
         "backends: [eigen, {name: gallery, grid: {trick: [" + tricks + "]}}]}\n";
}

/// Processes that work in the folder, apart from the dead that nobody has collected.
inline int processes_in(const Folder& folder) {
  int count = 0;
  for (const std::filesystem::path& process : std::filesystem::directory_iterator("/proc")) {
    std::error_code gone;
    if (std::filesystem::equivalent(process / "cwd", folder.path(), gone)) ++count;
  }
  return count;
}

}  // namespace opbench::test
