#include "engine/run/crew.hpp"

#include <fmt/format.h>

#include <fstream>
#include <sstream>

#include "engine/core/random.hpp"
#include "engine/registry/level.hpp"

namespace opbench::engine {
namespace {

/// A plain plugin starts in a few milliseconds, and a framework in hundreds.
constexpr Seconds cheap_start{0.05};
constexpr int passes_a_worker = 3;
/// Starting dearer workers may take this share of a sweep.
constexpr double start_share = 0.05;

std::string twin_label(const Side& side) { return side.label + "\ntwin"; }

}  // namespace

std::string hash_of_file(const std::filesystem::path& file) {
  std::ostringstream bytes;
  bytes << std::ifstream(file, std::ios::binary).rdbuf();
  return fmt::format("{:016x}", fixed_hash(bytes.view()));
}

Worker& Crew::hire(const std::string& label, const Side& side) {
  // What a kernel leaked must not count against a later case.
  const auto old = workers_.find(label);
  if (old != workers_.end() &&
      old->second.worker.private_bytes() > std::min(workshop_->memory_limit / 4, 1e9)) {
    workers_.erase(old);
  }
  // The rounds would otherwise be of two builds.
  std::error_code missing;
  if (std::filesystem::last_write_time(side.file, missing) != side.written &&
      hash_of_file(side.file) != side.hash) {
    throw Fault(Status::failed,
                fmt::format("{} changed during the sweep; run it again", side.file.string()));
  }
  return workers_.try_emplace(label, *workshop_, side.file).first->second.worker;
}

Worker& Crew::worker(const Side& side) { return hire(side.label, side); }

Worker& Crew::twin(const Side& side) { return hire(twin_label(side), side); }

void Crew::dismiss_twin(const Side& side) { workers_.erase(twin_label(side)); }

Worker& Crew::probe_worker() {
  const auto file = level_folder(workshop_->module_folder) / "internal" / "probe.so";
  return workers_.try_emplace("", *workshop_, file).first->second.worker;
}

std::string Crew::dismiss(const Side& side) {
  std::string output;
  for (const std::string& label : {side.label, twin_label(side)}) {
    if (const auto node = workers_.extract(label)) output += node.mapped().worker.output();
  }
  return output;
}

void Crew::dismiss_if_laden(const Side& side) {
  const auto found = workers_.find(side.label);
  if (found == workers_.end()) return;
  const Worker& worker = found->second.worker;
  if (worker.keeps_memory() && worker.start_cost() < cheap_start) dismiss(side);
}

void Crew::renew(const Side& side, Renewal renewal) {
  const auto found = workers_.find(side.label);
  if (found == workers_.end()) return;
  auto& [worker, passes] = found->second;
  const bool due = ++passes >= passes_a_worker || renewal != Renewal::now_and_then;
  const bool affordable = renewal == Renewal::each_pass ||
                          worker.start_cost() < std::max(cheap_start, start_share * worker.age());
  if (due && affordable) dismiss(side);
}

/// Where copies of weights lie matters to no cache, and clearing new pages for them takes long.
std::unique_ptr<SharedMemory> Crew::fresh_memory(const Job& job) const {
  const Placement& placement = job.placement;
  SharedMemory::renew(workshop_->memory.get(), placement.bytes(), placement.ring_end());
  return std::make_unique<SharedMemory>(workshop_->memory.get(), placement.bytes(), !job.checking);
}

}  // namespace opbench::engine
