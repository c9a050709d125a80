#include "engine/run/worker_pool.hpp"

#include <fmt/format.h>

#include <fstream>
#include <sstream>

#include "engine/core/random.hpp"
#include "engine/registry/level.hpp"

namespace opbench::engine {
namespace {

/// A plain plugin starts in a few milliseconds, and a framework in hundreds.
constexpr Seconds cheap_start{0.05};
constexpr int cycles_a_worker = 3;
/// Starting dearer workers may take this share of a sweep.
constexpr double start_share = 0.05;

std::string twin_label(const BoundBackend& backend) { return backend.label + "\ntwin"; }

}  // namespace

std::string hash_of_file(const std::filesystem::path& file) {
  std::ostringstream bytes;
  bytes << std::ifstream(file, std::ios::binary).rdbuf();
  return fmt::format("{:016x}", fixed_hash(bytes.view()));
}

Worker& WorkerPool::start(const std::string& label, const BoundBackend& backend) {
  // What a kernel leaked must not count against a later case.
  const auto old = workers_.find(label);
  if (old != workers_.end() &&
      old->second.worker.private_bytes() > std::min(config_->memory_limit / 4, 1e9)) {
    workers_.erase(old);
  }
  // The rounds would otherwise be of two builds.
  std::error_code missing;
  if (std::filesystem::last_write_time(backend.file, missing) != backend.written &&
      hash_of_file(backend.file) != backend.hash) {
    throw Fault(Status::failed,
                fmt::format("{} changed during the sweep; run it again", backend.file.string()));
  }
  return workers_.try_emplace(label, *config_, backend.file).first->second.worker;
}

Worker& WorkerPool::worker(const BoundBackend& backend) { return start(backend.label, backend); }

Worker& WorkerPool::twin(const BoundBackend& backend) {
  return start(twin_label(backend), backend);
}

void WorkerPool::dismiss_twin(const BoundBackend& backend) { workers_.erase(twin_label(backend)); }

Worker& WorkerPool::probe_worker() {
  const auto file = level_folder(config_->module_folder) / "internal" / "probe.so";
  return workers_.try_emplace("", *config_, file).first->second.worker;
}

std::string WorkerPool::dismiss(const BoundBackend& backend) {
  std::string output;
  for (const std::string& label : {backend.label, twin_label(backend)}) {
    if (const auto node = workers_.extract(label)) output += node.mapped().worker.output();
  }
  return output;
}

void WorkerPool::dismiss_if_it_keeps_memory(const BoundBackend& backend) {
  const auto found = workers_.find(backend.label);
  if (found == workers_.end()) return;
  const Worker& worker = found->second.worker;
  if (worker.keeps_memory() && worker.start_cost() < cheap_start) dismiss(backend);
}

void WorkerPool::renew(const BoundBackend& backend, Renewal renewal) {
  const auto found = workers_.find(backend.label);
  if (found == workers_.end()) return;
  auto& [worker, cycles] = found->second;
  const bool due = ++cycles >= cycles_a_worker || renewal != Renewal::now_and_then;
  const bool affordable = renewal == Renewal::each_cycle ||
                          worker.start_cost() < std::max(cheap_start, start_share * worker.age());
  if (due && affordable) dismiss(backend);
}

/// Where copies of weights lie matters to no cache, and clearing new pages for them takes long.
std::unique_ptr<SharedMemory> WorkerPool::fresh_memory(const Job& job) const {
  const Placement& placement = job.placement;
  SharedMemory::renew(config_->memory.get(), placement.bytes(), placement.ring_end());
  return std::make_unique<SharedMemory>(config_->memory.get(), placement.bytes(), !job.checking);
}

}  // namespace opbench::engine
