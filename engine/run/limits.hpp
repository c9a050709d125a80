// What this machine can do at best. Plain loops measure it, in a worker and under the same timer as
// any kernel.
#pragma once

#include "engine/run/worker_pool.hpp"

namespace opbench::engine {

struct Probe {
  enum class Loop : std::uint8_t { read, fill, update, copy, arithmetic };

  Loop loop = Loop::copy;
  std::size_t bytes = 0;  ///< Its working set.
  int threads = 1;
  bool cold = false;
  Device device = cpu;  ///< A GPU only copies and does arithmetic.
  DType dtype = f32;    ///< Of a GPU's arithmetic.

  auto operator<=>(const Probe&) const = default;
};

/// One short round: the bytes moved, or the operations done, in a nanosecond. Throws Fault.
double run_probe(WorkerPool& pool, const Probe& probe, std::size_t round);

class Limits {
 public:
  /// What a case must do at the least.
  struct Workload {
    struct Part {
      Probe probe;
      double amount = 0;      ///< Bytes or operations.
      bool certain = true;    ///< No special unit may do it faster.
      bool is_whole = false;  ///< The case moves just the memory that the probe does.
    };

    std::vector<Part> parts;
  };

  explicit Limits(WorkerPool& pool) : pool_(&pool) {}

  Workload workload_of(const Work& work, Cache cache) const;
  /// After a round of these entries. Runs each probe in two of the early cycles, and again
  /// whenever a kernel has beaten it.
  void probe(const Workload& workload, std::span<const Result> results);
  /// Takes the finished entries' rates for proof of what the machine can do.
  void admit(const Workload& workload, std::span<const Result> results);
  /// Sets their `fraction_of_limit`, and `beyond-limit`, by the best rates so far.
  void judge(const Workload& workload, std::span<Result> results) const;

 private:
  struct Best {
    double rate = 0;        ///< Of the probe; 0 if it has failed.
    double by_kernels = 0;  ///< Of checked kernels that did the same, and did it better.
    std::optional<std::size_t> round{};
    Seconds spent{};
  };

  void run(const Probe& probe, std::size_t round, bool beaten);
  double rate_of(Probe probe, bool with_kernels) const;

  WorkerPool* pool_;
  std::map<Probe, Best> best_;
};

}  // namespace opbench::engine
