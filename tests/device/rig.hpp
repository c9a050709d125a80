// The real program and the real checker, with the fake GPU in place of the cuda module.
#pragma once

#include "engine/registry/module.hpp"
#include "engine/spec/spec.hpp"
#include "engine/verify/checker.hpp"
#include "tests/support/in_process.hpp"
#include "tests/sweep/sweep.hpp"

namespace opbench::test {

inline const std::filesystem::path fakes = binary_folder / "tests/fake";

/// The program finds its modules beside itself, so a copy of it gets a folder of links.
inline std::string program_with_fake_gpu() {
  namespace fs = std::filesystem;
  static const Folder home;
  if (fs::create_directories(home / "lib/opbench")) {
    fs::create_directories(home / "bin");
    fs::copy_file(binary_folder / "bin/opbench", home / "bin/opbench");
    for (const std::string name : {"ops.so", "internal"}) {
      fs::create_symlink(binary_folder / "lib/opbench" / name, home / ("lib/opbench/" + name));
    }
    fs::create_symlink(fakes / "cuda.so", home / "lib/opbench/cuda.so");
  }
  return word(home / "bin/opbench");
}

/// `entries` are the lines under `benchmarks:`.
inline Sweep fake_sweep(const std::string& entries, const std::string& options,
                        const std::string& environment = "") {
  const Folder folder;
  folder.write("spec.yaml", "benchmarks:\n" + entries);
  const Finished run = folder.shell(environment + " " + program_with_fake_gpu() +
                                    " run spec.yaml -o out.json " + options);
  INFO(run.err);
  REQUIRE(run.status < 2);
  return {run, engine::read_results(folder / "out.json")};
}

/// One case's buffers in this process, with a job for them.
struct Bench {
  explicit Bench(const std::string& keys)
      : work(plan(keys)),
        job{work.signature, engine::place(work.signature, work.flags, false, {}), {}, 1},
        memory(job.placement.bytes()),
        buffers(work, job.placement, memory.data(), 1),
        checker(work, buffers, 1) {}

  static engine::Work plan(const std::string& keys) {
    static engine::Ops ops;
    engine::add_ops(engine::load_built_in_ops(binary_folder / "lib/opbench"), ops);
    const engine::Case c =
        engine::parse_cases("benchmarks: [{" + keys + "}]", "test.yaml", {.ops = &ops}).at(0);
    return c.op->plan(c);
  }

  engine::Work work;
  engine::Job job;
  Memory memory;
  engine::Buffers buffers;
  engine::Checker checker;
};

}  // namespace opbench::test
