#include "engine/machine/topology.hpp"

#include <fmt/format.h>

#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace opbench::test {
namespace {

using namespace engine;
using Cpus = std::vector<int>;

void describe(const Folder& root, int cpu, const std::string& file, const std::string& text) {
  const std::filesystem::path path = fmt::format("sys/devices/system/cpu/cpu{}/{}", cpu, file);
  std::filesystem::create_directories(root / path.parent_path());
  root.write(path, text + "\n");
}

/// Eight CPUs: four cores with two threads each, and two cores to a last-level cache of 8 MiB.
void describe_chiplets(const Folder& root) {
  for (int cpu = 0; cpu < 8; ++cpu) {
    describe(root, cpu, "topology/thread_siblings_list",
             fmt::format("{},{}", cpu % 4, 4 + (cpu % 4)));
    describe(root, cpu, "cache/index0/size", "8192K");
    describe(root, cpu, "cache/index0/level", "3");
    describe(root, cpu, "cache/index0/shared_cpu_list", cpu % 4 < 2 ? "0-1,4-5" : "2-3,6-7");
  }
}

const Cpus all{0, 1, 2, 3, 4, 5, 6, 7};

TEST_CASE("cases stay under one last-level cache until they need more cores") {
  const Folder root;
  describe_chiplets(root);
  const Topology machine(all, 7, root.path());
  CHECK(machine.pool_for(1) == Cpus{2, 3, 6, 7});
  CHECK(machine.pool_for(2) == Cpus{2, 3});
  CHECK(machine.pool_for(3) == Cpus{2, 3, 0});
  CHECK(machine.pool_for(99).size() == 8);
  CHECK(machine.caches(2).last == 8 << 20);
  CHECK(machine.caches(3).last == 16 << 20);
  CHECK(machine.home() == "2,3,6,7; 2 of 4 cores");
  CHECK(Topology(Cpus{0, 1}, 0, root.path()).home().empty());
}

TEST_CASE("cases stay off small cores, however Linux tells them") {
  const Folder root;
  describe_chiplets(root);
  const std::string way = GENERATE("cpu_capacity", "cpufreq/cpuinfo_max_freq", "atom");
  if (way == "atom") {
    std::filesystem::create_directories(root / "sys/devices/cpu_atom");
    root.write("sys/devices/cpu_atom/cpus", "1-3,5,6-7\n");
  } else {
    for (const int cpu : all) describe(root, cpu, way, cpu % 4 == 0 ? "1024" : "600");
  }
  CHECK(Topology(all, 3, root.path()).pool_for(1) == Cpus{0, 4});
}

}  // namespace
}  // namespace opbench::test
