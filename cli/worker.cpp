// opbench-worker: the process in which one back end's kernels run. It is a program of its own so
// that it starts quickly, and so that a plugin does not meet opbench's YAML and logging libraries.
#include <iostream>

#include "engine/registry/module.hpp"
#include "engine/worker/loaded_module.hpp"

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::cerr << "opbench starts this program itself; run `opbench --help`\n";
    return 2;
  }
  // opbench starts it as MODULE_FOLDER/internal/opbench-worker.
  opbench::engine::load_built_in_ops(std::filesystem::path(argv[0]).parent_path().parent_path());
  opbench::engine::serve([&] { return opbench::engine::load_shared_library(argv[1]); });
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
