// A sweep's workers: one for each back end, started when it is first needed, and kept through many
// rounds.
#pragma once

#include <memory>

#include "engine/run/derive.hpp"

namespace opbench::engine {

/// A back end at one point of its knobs.
struct BoundBackend {
  std::string label;
  ModuleFile file;
  Values knobs;  ///< All of them.
  std::string hash;
  std::filesystem::file_time_type written;
};

/// Of the file's bytes, in hex.
std::string hash_of_file(const std::filesystem::path& file);

/// Where a worker's code and stack lie can change a time by a few percent.
enum class Renewal : std::uint8_t {
  now_and_then,
  each_cycle_if_cheap,  ///< For rounds that must not share that luck.
  each_cycle
};

class WorkerPool {
 public:
  explicit WorkerPool(const WorkerConfig& config) : config_(&config) {}

  const WorkerConfig& config() const { return *config_; }

  /// Throws Fault if the module is no longer the file that the sweep began with.
  Worker& worker(const BoundBackend& backend);
  /// A second worker for the back end.
  Worker& twin(const BoundBackend& backend);
  void dismiss_twin(const BoundBackend& backend);
  /// One for the back end that reads the GPU's records, and times nothing.
  Worker& tracer(const BoundBackend& backend);
  /// After a few of these, the back end is not traced again.
  void dismiss_tracer(const BoundBackend& backend);
  bool can_trace(const BoundBackend& backend) const;
  /// For a GPU, one that has opened it already, if there is one.
  Worker& probe_worker(Device device);
  /// If the GPU admits one process at a time, ends any other that has opened it.
  void clear_gpu_for(const Worker& worker);
  /// One for each module, which lives as long as the pool.
  Evaluator& evaluator(const ModuleFile& file);
  /// Ends the back end's worker and its twin, and returns the last of what they printed.
  std::string dismiss(const BoundBackend& backend);
  /// Does so if it is cheap, and memory kept from earlier cases would hide what the next one needs.
  void dismiss_if_it_keeps_memory(const BoundBackend& backend);
  /// After a cycle: ends the back end's worker if it is due.
  void renew(const BoundBackend& backend, Renewal renewal);
  void dismiss_all() { workers_.clear(); }

  /// The memory that workers map when they prepare. It replaces what was handed out before.
  std::unique_ptr<SharedMemory> fresh_memory(const Job& job) const;

  /// By evaluator and case id, since each round would find the same.
  std::map<std::pair<ModuleFile, std::string>, Derivation> derivations;

 private:
  struct Slot {
    std::unique_ptr<Worker> worker;
    int cycles = 0;
  };

  enum class Role : std::uint8_t { own, twin, tracer };
  /// A back end may have several modules.
  using Key = std::tuple<std::string, ModuleFile, Role>;

  static Key key_of(const BoundBackend& backend, Role role = Role::own) {
    // Each holds some of the GPU's memory, so all of a module's knobs share one tracer.
    return {role == Role::tracer ? "" : backend.label, backend.file, role};
  }
  Worker& start(const BoundBackend& backend, Role role);
  void start_spares(const BoundBackend& backend);

  const WorkerConfig* config_;
  std::map<Key, Slot> workers_;
  std::map<std::string, int> failed_traces_;  ///< By back end.
  std::map<ModuleFile, Evaluator> evaluators_;
};

}  // namespace opbench::engine
