#include "engine/machine/machine.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gnu/libc-version.h>
#include <sys/utsname.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <set>
#include <sstream>

#include "engine/core/names.hpp"
#include "engine/machine/sysfs.hpp"

namespace opbench::engine {
namespace {

namespace fs = std::filesystem;

using sysfs::first_line;
using sysfs::positive;

/// What follows the first line that starts with `key`, in files such as /proc/cpuinfo.
std::string field(const fs::path& file, const std::string& key) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with(key)) continue;
    const std::size_t value = line.find_first_not_of(": \t", key.size());
    if (value != std::string::npos && value > key.size()) return line.substr(value);
  }
  return "";
}

/// This process's cgroup for a controller, and its ancestors, whose limits bind it too.
std::vector<fs::path> cgroups(const fs::path& root, const std::string& controller) {
  std::vector<fs::path> folders;
  std::ifstream lines(root / "proc/self/cgroup");
  for (std::string number, names, path; std::getline(lines, number, ':') &&
                                        std::getline(lines, names, ':') &&
                                        std::getline(lines, path);) {
    if (!names.empty() && ("," + names + ",").find("," + controller + ",") == names.npos) continue;
    folders.push_back(root / "sys/fs/cgroup" / names);
    for (const fs::path& part : fs::path(path).relative_path()) {
      folders.push_back(folders.back() / part);
    }
  }
  return folders;
}

std::string instruction_sets() {
  const std::set<std::string> notable{"sse4_2",   "avx",     "avx2",        "fma",         "f16c",
                                      "avx512f",  "asimd",   "avx512_bf16", "avx512_fp16", "sve",
                                      "amx_bf16", "asimdhp", "bf16",        "sve2"};
  std::istringstream words(field("/proc/cpuinfo", "flags") + field("/proc/cpuinfo", "Features"));
  std::vector<std::string> found;
  for (std::string word; words >> word;) {
    if (notable.contains(word)) found.push_back(word);
  }
  return fmt::format("{}", fmt::join(found, " "));
}

/// Virtual machines give one name to several generations, so the numbers count too.
std::string model_numbers() {
  const fs::path info = "/proc/cpuinfo";
  const std::string family = field(info, "cpu family");
  return family.empty() ? field(info, "CPU implementer") + "-" + field(info, "CPU part")
                        : family + "-" + field(info, "model");
}

Value text_or_none(const std::string& text) { return text.empty() ? Value() : Value(text); }

}  // namespace

int usable_cpus(const fs::path& root) {
  auto cpus = static_cast<double>(allowed_cpus().size());
  for (const fs::path& folder : cgroups(root, "cpu")) {
    const std::string both = first_line(folder / "cpu.max");
    const auto quota = positive(both + first_line(folder / "cpu.cfs_quota_us"));
    const auto period =
        positive(both.substr(both.find(' ') + 1) + first_line(folder / "cpu.cfs_period_us"));
    // Rounded down: threads beyond the quota would be throttled while they are timed.
    if (quota && period) cpus = std::min(cpus, std::floor(*quota / *period));
  }
  return std::max(1, static_cast<int>(cpus));
}

double free_memory(const fs::path& root) {
  double bytes = 1024 * positive(field(root / "proc/meminfo", "MemAvailable")).value_or(INFINITY);
  for (const fs::path& folder : cgroups(root, "memory")) {
    const auto limit =
        positive(first_line(folder / "memory.max") + first_line(folder / "memory.limit_in_bytes"));
    // The rest of a cgroup's usage is mostly file cache, which gives way.
    const auto used = positive(field(folder / "memory.stat", "anon") +
                               field(folder / "memory.stat", "total_rss"));
    if (limit) bytes = std::min(bytes, *limit - used.value_or(0));
  }
  return bytes;
}

Values describe_cpu() {
  const Caches sizes = caches();
  utsname system{};
  uname(&system);
  const std::string model = field("/proc/cpuinfo", "model name");
  const fs::path first = sysfs::cpu_folder(allowed_cpus()[0]);
  return {
      {"model", model.empty() ? std::string(system.machine) : model},
      {"model_numbers", model_numbers()},
      {"architecture", std::string(system.machine)},
      {"kernel", std::string(system.release)},
      {"usable_cpus", std::int64_t{usable_cpus()}},
      {"home_cpus", text_or_none(topology().home())},
      {"l1_bytes", static_cast<std::int64_t>(sizes.l1)},
      {"l2_bytes", static_cast<std::int64_t>(sizes.l2)},
      {"last_level_bytes", static_cast<std::int64_t>(sizes.last)},
      {"instruction_sets", instruction_sets()},
      {"governor", text_or_none(first_line(first / "cpufreq/scaling_governor"))},
      {"boost", first_line("/sys/devices/system/cpu/cpufreq/boost") == "1" ||
                    first_line("/sys/devices/system/cpu/intel_pstate/no_turbo") == "0"},
      {"smt", first_line("/sys/devices/system/cpu/smt/active") == "1"},
      {"virtual", field("/proc/cpuinfo", "flags").find("hypervisor") != std::string::npos},
      {"clock_source", text_or_none(first_line(
                           "/sys/devices/system/clocksource/clocksource0/current_clocksource"))}};
}

Values describe_build() {
  return {{"compiler", std::string(OPBENCH_COMPILER)},
          {"flags", std::string(OPBENCH_FLAGS)},
          {"libraries", std::string(OPBENCH_LIBRARIES)},
          {"glibc", std::string(gnu_get_libc_version())}};
}

std::string version() { return OPBENCH_VERSION; }

std::string machine_label(const Values& cpu, std::string_view gpu) {
  std::string words = lower(fmt::format("{} {} x{} {}", std::get<std::string>(cpu.at("model")),
                                        std::get<std::string>(cpu.at("model_numbers")),
                                        std::get<std::int64_t>(cpu.at("usable_cpus")), gpu));
  std::ranges::replace_if(words, [](unsigned char c) { return std::isalnum(c) == 0; }, ' ');
  std::istringstream stream(words);
  std::vector<std::string> kept;
  for (std::string word; stream >> word;) {
    if (word != "r" && word != "tm" && word != "cpu" && word != "processor") kept.push_back(word);
  }
  return fmt::format("{}", fmt::join(kept, "-"));
}

}  // namespace opbench::engine
