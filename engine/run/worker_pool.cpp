#include "engine/run/worker_pool.hpp"

#include <fmt/format.h>

#include <array>
#include <fstream>

#include "engine/core/random.hpp"
#include "engine/registry/level.hpp"

namespace opbench::engine {
namespace {

constexpr int cycles_a_worker = 3;
/// A ratio near 1 asks for this many more workers, and Python takes a second or two for each.
constexpr int started_together = 3;
/// Starting dearer workers may take this share of a sweep.
constexpr double start_share = 0.05;

}  // namespace

std::string hash_of_file(const std::filesystem::path& file) {
  std::ifstream in(file, std::ios::binary);
  std::string block(std::size_t{1} << 16, '\0');
  std::uint64_t hash = fnv("");
  while (in.read(block.data(), std::ssize(block)).gcount() > 0) {
    hash = fnv(std::string_view(block).substr(0, static_cast<std::size_t>(in.gcount())), hash);
  }
  return fmt::format("{:016x}", mix(hash, 0));
}

Worker& WorkerPool::start(const BoundBackend& backend, Role role) {
  // The rounds would otherwise be of two builds.
  const std::filesystem::path& path = backend.file.path;
  std::error_code missing;
  if (std::filesystem::last_write_time(path, missing) != backend.written &&
      hash_of_file(path) != backend.hash) {
    throw Fault(Status::failed,
                fmt::format("{} changed during the sweep; run it again", path.string()));
  }
  const Key key = key_of(backend, role);
  if (const auto old = workers_.find(key); old != workers_.end()) {
    // What a kernel leaked must not count against a later case.
    Worker& worker = *old->second.worker;
    if (worker.grown_bytes() <= std::min(config_->memory_limit / 4, 1e9)) return worker;
  }
  auto spare = config_->spares.extract(backend.file);
  Slot slot{spare ? std::move(spare.mapped()) : std::make_unique<Worker>(*config_, backend.file)};
  return *workers_.insert_or_assign(key, std::move(slot)).first->second.worker;
}

Worker& WorkerPool::worker(const BoundBackend& backend) { return start(backend, Role::own); }

Worker& WorkerPool::twin(const BoundBackend& backend) { return start(backend, Role::twin); }

void WorkerPool::dismiss_twin(const BoundBackend& backend) {
  workers_.erase(key_of(backend, Role::twin));
}

Worker& WorkerPool::tracer(const BoundBackend& backend) { return start(backend, Role::tracer); }

void WorkerPool::dismiss_tracer(const BoundBackend& backend) {
  workers_.erase(key_of(backend, Role::tracer));
  ++failed_traces_[backend.label];
}

bool WorkerPool::can_trace(const BoundBackend& backend) const {
  constexpr int most_failures = 3;
  const auto failed = failed_traces_.find(backend.label);
  return config_->gpu && config_->gpu->can_trace() &&
         (failed == failed_traces_.end() || failed->second < most_failures);
}

void WorkerPool::clear_gpu_for(const Worker& worker) {
  if (!config_->gpu || !config_->gpu->is_exclusive()) return;
  std::erase_if(workers_, [&](const auto& other) {
    return other.second.worker.get() != &worker && other.second.worker->has_opened_gpu();
  });
}

Worker& WorkerPool::probe_worker(Device device) {
  for (const auto& [key, slot] : workers_) {
    const auto& [label, module, role] = key;
    const bool is_plain = role == Role::own && !module.is_python();
    if (device != cpu && is_plain && slot.worker->has_opened_gpu()) return *slot.worker;
  }
  const ModuleFile file{level_folder(config_->module_folder) / "internal" / "probe.so"};
  Slot& slot = workers_[{"", file, Role::own}];
  if (!slot.worker) slot.worker = std::make_unique<Worker>(*config_, file);
  return *slot.worker;
}

Evaluator& WorkerPool::evaluator(const ModuleFile& file) {
  return evaluators_.try_emplace(file, *config_, file).first->second;
}

std::string WorkerPool::dismiss(const BoundBackend& backend) {
  std::string output;
  for (const Role role : {Role::own, Role::twin}) {
    if (const auto node = workers_.extract(key_of(backend, role))) {
      output += node.mapped().worker->output();
    }
  }
  return output;
}

void WorkerPool::dismiss_if_it_keeps_memory(const BoundBackend& backend) {
  const auto found = workers_.find(key_of(backend));
  if (found == workers_.end()) return;
  const Worker& worker = *found->second.worker;
  if (worker.keeps_memory() && worker.start_cost() < cheap_start && !worker.has_opened_gpu()) {
    dismiss(backend);
  }
}

void WorkerPool::renew(const BoundBackend& backend, Renewal renewal) {
  const auto found = workers_.find(key_of(backend));
  if (found == workers_.end()) return;
  auto& [worker, cycles] = found->second;
  // CUDA takes a second to start.
  if (worker->has_opened_gpu() && renewal != Renewal::each_cycle) return;
  const bool due = ++cycles >= cycles_a_worker || renewal != Renewal::now_and_then;
  const bool affordable = renewal == Renewal::each_cycle ||
                          worker->start_cost() < std::max(cheap_start, start_share * worker->age());
  if (!due || !affordable) return;
  const bool starts_ahead = renewal == Renewal::each_cycle && backend.file.is_python() &&
                            usable_cpus() > 1 && !config_->spares.contains(backend.file) &&
                            worker->private_bytes() * started_together < config_->memory_limit / 4;
  dismiss(backend);
  if (starts_ahead) start_spares(backend);
}

/// They load side by side, and are all waited for, so that none is busy while a kernel is timed.
void WorkerPool::start_spares(const BoundBackend& backend) {
  std::array<std::unique_ptr<Worker>, started_together> workers;
  for (auto& worker : workers) worker = std::make_unique<Worker>(*config_, backend.file);
  for (auto& worker : workers) {
    try {
      worker->inspect();
      config_->spares.emplace(backend.file, std::move(worker));
    } catch (const Fault&) {  // NOLINT(bugprone-empty-catch): a case will meet it, and say so.
    }
  }
}

/// Where copies of weights lie matters to no cache, and clearing new pages for them takes long.
std::unique_ptr<SharedMemory> WorkerPool::fresh_memory(const Job& job) const {
  const Placement& placement = job.placement;
  SharedMemory::renew(config_->memory.get(), placement.bytes(), placement.ring_end());
  return std::make_unique<SharedMemory>(config_->memory.get(), placement.bytes(), !job.checking);
}

}  // namespace opbench::engine
