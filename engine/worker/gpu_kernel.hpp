// A kernel on a GPU: its calls are queued in laps between marks, which are read when the run ends.
#pragma once

#include <map>

#include "engine/worker/kernel.hpp"
#include "engine/worker/mirror.hpp"

namespace opbench::engine {

/// The mirror is a base so that it is there before the kernel is prepared, and outlasts it.
class GpuKernel final : private Mirror, public Kernel {
 public:
  GpuKernel(const opbench_module& module, const Job& job, std::byte* memory, GpuDevice& gpu);
  ~GpuKernel() override;

  std::vector<double> call(const Calls& calls) override;
  bool mirrored() const override { return true; }
  void upload(std::span<const Extent> extents) override;
  void download(std::span<const Extent> extents) override;

 private:
  using Graph = std::unique_ptr<void, void (*)(void*)>;

  /// Calls. A held stream's queue takes about a thousand launches.
  static constexpr std::size_t usual_lap = 128;

  /// A lap whose marks are not read yet.
  struct Lap {
    std::size_t batch = 0;
    std::size_t calls = 0;
  };

  void synchronise() override { device().finish(); }
  void poked(std::span<const Poke> pokes) override;

  void restore(std::size_t calls);
  void* graph_of(std::size_t calls);
  std::size_t longest_lap() const;
  bool queue_lap(const Lap& lap);
  void hold_less(std::size_t calls);
  void drain();
  std::vector<double> time(const Calls& calls);
  std::vector<double> trace(std::int64_t most_calls);

  // streams.cpp
  std::vector<opbench_transfer> output_windows() const;
  void watch_start();
  void watch_end();

  std::vector<Extent> outputs_;  ///< Within a set.
  bool graph_;
  bool profile_;
  bool traced_;
  bool cold_;
  bool holds_;
  double mark_ns_;
  bool warm_ = false;
  std::size_t most_held_ = usual_lap;
  int lone_calls_unheld_ = 0;

  // Of the request in hand.
  std::size_t next_ = 0;
  std::vector<Lap> laps_;
  std::map<std::pair<std::size_t, std::size_t>, Graph> graphs_;  ///< By first set and calls.
  std::vector<double> elapsed_ns_;
  std::vector<double> host_ns_;  ///< Per call, for each lap.
  bool stamped_ = false;         ///< The waiting laps follow a stamp.
  double cycles_ = 0;
  double stamped_ns_ = 0;
};

}  // namespace opbench::engine
