// A worker process, as opbench sees it. Whatever goes wrong in it becomes a Fault.
#pragma once

#include <atomic>
#include <functional>

#include "engine/core/error.hpp"
#include "engine/machine/machine.hpp"
#include "engine/machine/system.hpp"
#include "engine/measure/settings.hpp"
#include "engine/worker/protocol.hpp"

namespace opbench::engine {

inline Seconds wall_time() { return std::chrono::steady_clock::now().time_since_epoch(); }

/// A plain plugin starts in a few milliseconds, and a framework in hundreds.
inline constexpr Seconds cheap_start{0.05};

class Worker;

/// What all of a sweep's workers share.
struct WorkerConfig {
  WorkerConfig(std::filesystem::path folder, Seconds limit);
  WorkerConfig(const WorkerConfig&) = delete;
  WorkerConfig& operator=(const WorkerConfig&) = delete;
  ~WorkerConfig();

  std::filesystem::path module_folder;
  Descriptor memory;
  Seconds timeout;
  double memory_limit = 0.8 * free_memory();
  std::optional<Gpu> gpu;                             ///< If a case needs one, and it is there.
  const std::atomic<bool>* stop = nullptr;            ///< A signal handler sets it.
  std::function<void(std::string_view)> on_output{};  ///< Gets what kernels print.
  /// Those that were dear to start, and have only been inspected.
  mutable std::multimap<ModuleFile, std::unique_ptr<Worker>> spares;
  /// The libraries and sources that each module's workers have loaded.
  mutable std::map<ModuleFile, std::set<std::string>> loaded;

  /// Sends a job to the GPU.
  void choose_gpu(Job& job) const {
    job.ordinal = gpu.value().ordinal;
    job.device_module = module_folder / "cuda.so";
  }

  void heed_stop() const {
    if (stop != nullptr && *stop) throw Interrupted();
  }
};

/// Between requests it is stopped, so that its idle threads take no time from another worker.
class Worker final : public Caller {
 public:
  struct Prepared {
    std::string note;
    double elapsed_ns = 0;
  };

  /// It starts loading at once. It maps `memory`, or else the configuration's.
  Worker(const WorkerConfig& config, const ModuleFile& file, const Descriptor* memory = nullptr);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() override;

  /// Describes the GPU too, if the module drives one and the ordinal is not negative.
  Manifest inspect(int ordinal = -1);
  /// Of the module's foreign ops.
  std::string schemas();
  Survey survey(const Job& job);
  Reply evaluate(const Job& job);
  /// `memory` is this process's view of the job's buffers, and must last until `release`.
  Prepared prepare(const Job& job, std::span<const int> cpus, const std::byte* memory);
  double setup() override;
  std::vector<double> call(const Calls& calls) override;
  std::vector<double> compile(const std::vector<std::int64_t>& batches);
  bool mirrored() const override { return mirrored_; }
  void upload(std::span<const Extent> extents) override;
  void download(std::span<const Extent> extents) override;
  void release();

  /// Of the last `prepare`, `call` or `compile`.
  const Breakdown& breakdown() const { return breakdown_; }
  /// Of the last request, if its calls were sampled.
  const std::vector<SampledFunction>& functions() const { return functions_; }
  /// Of the last request.
  const Usage& usage() const { return usage_; }
  /// Whether kernels that it has released have left memory of their own behind, as a cache does.
  bool keeps_memory() const { return keeps_memory_; }
  /// Whether it failed to answer the last request.
  bool is_busy() const { return running_; }
  /// What it took to start and to load its module. Python and CUDA do most of that in a first case.
  Seconds start_cost() const { return start_cost_; }
  Seconds age() const { return wall_time() - born_; }
  /// Notes that it times this case. Returns whether it has before.
  bool has_timed(const Case& c) { return !timed_.insert(&c).second; }
  double private_bytes() const;
  /// On a GPU, since its first case: NVIDIA's libraries alone may take gigabytes.
  double grown_bytes() const { return private_bytes() - settled_bytes_.value_or(0); }
  bool has_opened_gpu() const { return has_opened_gpu_; }
  /// The end of what it has printed since `prepare`.
  const std::string& output() const { return output_; }

 private:
  Reply ask(const Request& request, const char* doing);
  void await_reply(const char* doing, Seconds timeout);
  void take_output();
  void check_memory() const;
  std::uint64_t steps() const;
  bool ended() const;
  Fault death(const char* doing);

  const WorkerConfig* config_;
  std::set<std::string>* files_;
  pid_t process_ = 0;
  Descriptor channel_;
  Descriptor printed_;
  bool loaded_ = false;
  std::set<Request::Kind> firsts_;  ///< The requests whose first counts towards the start.
  bool mirrored_ = false;
  bool has_opened_gpu_ = false;
  std::optional<double> settled_bytes_;
  bool has_setup_ = false;
  bool running_ = false;
  bool stays_running_ = false;  ///< Nothing is timed, and it needs no threads that might spin.
  Breakdown breakdown_;
  Usage usage_;
  std::vector<SampledFunction> functions_;
  std::set<const Case*> timed_;
  bool keeps_memory_ = false;
  Seconds born_ = wall_time();
  Seconds start_cost_{};
  std::vector<int> repin_;
  const std::byte* memory_ = nullptr;
  double shared_bytes_ = 0;
  std::string output_;
  std::size_t output_bytes_ = 0;
};

/// Loads the module in a worker, and says what it offers. Throws InputError.
Manifest inspect(const WorkerConfig& config, const ModuleFile& file, int ordinal = 0);

/// The message for an interpreter that could not be started, with this `errno`.
std::string missing_interpreter(const std::string& python, int error);

}  // namespace opbench::engine
