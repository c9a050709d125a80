#include "engine/machine/topology.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sched.h>

#include <algorithm>
#include <map>

#include "engine/machine/sysfs.hpp"

namespace opbench::engine {
namespace {

/// A chip's favoured cores gain a few percent on their fellows, and its small cores lose far more.
constexpr double alike = 0.85;

/// Of a list such as "0-3,8".
bool lists(const std::string& list, int cpu) {
  std::istringstream ranges(list);
  for (int low = 0, high = 0; ranges >> low; ranges.ignore()) {
    high = low;
    if (ranges.peek() == '-') ranges.ignore() >> high;
    if (low <= cpu && cpu <= high) return true;
  }
  return false;
}

std::vector<int> affinity() {
  cpu_set_t mask;
  CPU_ZERO(&mask);
  sched_getaffinity(0, sizeof mask, &mask);
  std::vector<int> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &mask)) cpus.push_back(cpu);
  }
  return cpus.empty() ? std::vector{sched_getcpu()} : cpus;
}

}  // namespace

Topology::Cpu Topology::read(int number, const std::filesystem::path& root) {
  using sysfs::first_line;
  using sysfs::positive;
  const std::filesystem::path folder = sysfs::cpu_folder(number, root);
  Cpu cpu{.number = number, .package = first_line(folder / "topology/physical_package_id")};
  cpu.speed = positive(first_line(folder / "cpu_capacity")).value_or(1) *
              positive(first_line(folder / "cpufreq/cpuinfo_max_freq")).value_or(1) *
              (lists(first_line(root / "sys/devices/cpu_atom/cpus"), number) ? 0.5 : 1);
  for (int index = 0;; ++index) {
    const std::filesystem::path cache = folder / fmt::format("cache/index{}", index);
    const auto kibibytes = positive(first_line(cache / "size"));
    if (!kibibytes) break;
    if (first_line(cache / "type") == "Instruction") continue;
    const auto bytes = static_cast<std::size_t>(*kibibytes) << 10;
    const std::string level = first_line(cache / "level");
    (level == "1" ? cpu.caches.l1 : cpu.caches.last) = bytes;
    if (level == "2") cpu.caches.l2 = bytes;
    if (level != "1") cpu.domain = first_line(cache / "shared_cpu_list");
  }
  return cpu;
}

Topology::Topology(std::span<const int> allowed, int near, const std::filesystem::path& root) {
  std::map<std::string, int> threads_seen;
  for (const int number : allowed) {
    const std::string core =
        sysfs::first_line(sysfs::cpu_folder(number, root) / "topology/thread_siblings_list");
    ordered_.push_back(read(number, root));
    ordered_.back().thread = core.empty() ? 0 : threads_seen[core]++;
  }
  const double fastest = std::ranges::max(ordered_, {}, &Cpu::speed).speed;
  const auto is_slow = [&](const Cpu& cpu) { return cpu.speed < alike * fastest; };
  const Cpu first = std::ranges::max(ordered_, {}, [&](const Cpu& cpu) {
    return std::tuple(!is_slow(cpu), cpu.caches.last, cpu.number == near);
  });
  const auto rank = [&](const Cpu& cpu) {
    return std::tuple(cpu.thread, is_slow(cpu), cpu.package != first.package,
                      cpu.domain != first.domain);
  };
  std::ranges::stable_sort(ordered_, {}, rank);
  for (const Cpu& cpu : ordered_) {
    cpus_.push_back(cpu.number);
    if (is_slow(cpu) || cpu.package != first.package || cpu.domain != first.domain) continue;
    home_.push_back(cpu.number);
    if (cpu.thread == 0) ++home_cores_;
  }
}

std::vector<int> Topology::pool_for(int threads) const {
  if (threads == 1) return home_;
  const std::size_t count =
      std::clamp(static_cast<std::size_t>(threads), home_cores_, cpus_.size());
  return {cpus_.begin(), cpus_.begin() + static_cast<std::ptrdiff_t>(count)};
}

Caches Topology::caches(int threads) const {
  std::map<std::string, std::size_t> domains;
  const std::size_t count = std::clamp<std::size_t>(threads, 1, ordered_.size());
  for (const Cpu& cpu : std::span(ordered_).first(count)) {
    domains[cpu.domain] = cpu.caches.last;
  }
  Caches sizes = ordered_.front().caches;
  sizes.last = 0;
  for (const auto& [domain, bytes] : domains) sizes.last += bytes;
  return sizes;
}

std::string Topology::home() const {
  const auto cores = static_cast<std::size_t>(std::ranges::count(ordered_, 0, &Cpu::thread));
  if (cores == home_cores_) return "";
  return fmt::format("{}; {} of {} cores", fmt::join(home_, ","), home_cores_, cores);
}

const Topology& topology() {
  static const Topology found(affinity(), sched_getcpu());
  return found;
}

}  // namespace opbench::engine
