// A module's kernel, bound to a job and prepared in this process: all that is the same on every
// device.
#pragma once

#include <chrono>

#include "engine/verify/caller.hpp"
#include "engine/verify/derived.hpp"
#include "engine/verify/placement.hpp"

namespace opbench::engine {

/// What a worker needs to prepare a case.
struct Job {
  Signature signature;
  Placement placement;
  Values knobs;
  std::uint64_t seed = 0;
  std::string kernel_name{};  ///< A kernel under this name is preferred to the op's.
  bool compile = false;       ///< The signature's pass is then the forward one.
  int ordinal = 0;
  /// The module with the device table. Empty on the CPU, and to compile with no device.
  std::string device_module{};
  bool graph = false;
  bool profile = false;
  bool probe = false;        ///< Measures a limit of the device, with the engine's own kernels.
  bool checking = false;     ///< Nothing is timed, so the memory past the buffers is fenced off.
  std::string definition{};  ///< The file that defines the op, if that is a Python one.
  Evaluation evaluation{};   ///< If the op's function is to run, and no kernel.
  /// A GPU's own records are read. Any calls then give one's time there, and the scratch bytes.
  bool traced = false;
};

/// The least time between two readings of the clock, in nanoseconds.
double clock_cost();

/// Everything throws Fault.
class Kernel : public Caller {
 public:
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;
  ~Kernel() override;

  const std::string& note() const { return note_; }
  double prepare_ns() const { return prepare_ns_; }
  bool has_setup() const { return kernel_.setup != nullptr; }
  /// Of the last `call` or `compile`, or else of the first preparation.
  const Breakdown& breakdown() const { return breakdown_; }

  /// Whether what it allocates from now on is counted. A job that is `checking` starts so.
  void meter(bool on) { metered_ = on; }

  double setup() override;
  /// Releases the kernel, untimed, and prepares it again, once for each of the batches' calls.
  /// Returns each batch's nanoseconds. The last preparation stays, and needs its `setup`.
  std::vector<double> compile(std::span<const std::int64_t> batches);

 protected:
  using Clock = std::chrono::steady_clock;

  /// Prepares the module's first kernel that takes the job. `shared` is the memory shared with
  /// opbench, and `tensors` is that or its mirror on a device.
  Kernel(const opbench_module& module, const Job& job, std::byte* shared, std::byte* tensors,
         void* stream);

  /// Less the clock's own cost.
  static double net_since(Clock::time_point start);

  /// Waits for whatever the kernel has started.
  virtual void synchronise() {}
  /// These elements of the shared memory have just changed.
  virtual void poked(std::span<const Poke> /*pokes*/) {}

  /// `setup` leaves out the copies of the weights, since only timed calls use them, and packing
  /// them all for each check would take most of a case's time.
  void set_up_copies();
  /// Calls on successive sets of the ring, and perhaps with successive copies of the weights.
  /// Returns the nanoseconds that this process spent.
  double run(std::size_t first, std::size_t calls, bool on_copies = false);
  /// Leaves the old values in the pokes.
  void swap_in(std::span<Poke> pokes);
  /// Has the last call's results copied out, if the kernel keeps them elsewhere.
  void collect();
  /// The same with the poked inputs put back meanwhile. Returns its nanoseconds.
  double time_collect(std::vector<Poke> pokes);
  /// Shows opbench that this process is not hung.
  void beat() const;

  bool synchronises() const { return (kernel_.flags & OPBENCH_KERNEL_SYNCHRONISES) != 0; }
  /// The tensors of the set at this place in the order of use.
  std::byte* base_of(std::size_t set) const { return ring_[set % placement_.sets].base; }
  const Placement& placement() const { return placement_; }
  std::byte* shared() const { return shared_; }
  void set_breakdown(Breakdown breakdown) { breakdown_ = std::move(breakdown); }

 private:
  struct Set {
    std::byte* base = nullptr;
    std::byte* weights = nullptr;  ///< A copy, in place of its own.
    void* state = nullptr;
  };

  static double since(Clock::time_point start);
  void require(opbench_status status) const;
  bool collects() const;
  double prepare();
  void release();
  void end_phase(std::string_view name);
  void average_phases(double total_ns, std::int64_t preparations);
  void aim(const Set& set);
  void set_up_to(std::size_t count);
  void teardown();

  Placement placement_;
  std::byte* shared_;
  AbiProblem problem_;
  bool metered_;
  std::vector<opbench_tensor> tensors_;
  opbench_kernel kernel_{};
  opbench_call call_{};
  opbench_message message_{};
  std::vector<Set> ring_;  ///< In the order of use: the sets, then each copy with its set.
  std::size_t set_up_ = 0;
  bool prepared_ = false;
  std::string note_;
  double prepare_ns_ = 0;
  std::optional<Clock::time_point> phase_start_;  ///< Only while preparing.
  Breakdown breakdown_;
};

}  // namespace opbench::engine
